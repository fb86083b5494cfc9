"""Segment a clean picture by a threshold, which is many times quicker than the network, and truer.

A picture is clean if it has just two colours, or shows print on a colour that the print lacks.
"""

from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.vision.contours.outline import is_cut
from puzzle_nodes.vision.segmentation.quick.background import Foreground
from puzzle_nodes.vision.segmentation.quick.blobs import regions_of
from puzzle_nodes.vision.segmentation.quick.groups import find_groups
from puzzle_nodes.vision.segmentation.quick.keying import keyed_regions
from puzzle_nodes.vision.segmentation.region import Region, Segmentation


def segment_quickly(
    image: Image, foreground: Foreground | None, *, parted: bool = True
) -> Segmentation | None:
    if not foreground or not foreground.plain:
        return Segmentation(regions) if (regions := keyed_regions(image)) else None
    groups, rest = find_groups(image, foreground)
    loose, cut = regions_of(rest, loose=parted)
    fragments = [group for group in groups if _runs_out(group, image.shape)]
    cut += [fragment.rings[0] for fragment in fragments]
    return Segmentation([g for g in groups if g not in fragments] + loose, cut, fragments, True)


def _runs_out(group: Region, shape: tuple[int, ...]) -> bool:
    """A mask that was cropped to its built part has that part's rim along all of its frame."""
    span, slack = Box.around(group.rings[0]).size, 2 * group.contrast.step
    cropped = max(shape[1] - span.real, shape[0] - span.imag) < group.size
    return not cropped and is_cut(group.rings[0], group.size, shape, slack)
