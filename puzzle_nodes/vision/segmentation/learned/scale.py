"""Find the size of a picture's pieces. The network knows one size, so it runs on a pyramid."""

import math
from collections.abc import Iterator, Sequence

from puzzle_nodes.model.plane.geometry import Image, signed_area, smooth_closed
from puzzle_nodes.model.plane.tabs import PITCH_IN_RADII, tab_radii, usual_tabs
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.learned.instances import (
    LEAST_PX,
    MOST_PX,
    SURE,
    Instance,
    instances_at,
)

MANY = 6
"""So many sure pieces settle the size."""

_LEVELS_PX = (96, 192, 384, 768, 1536, 3072)
"""The root of each level's area. The last is slow, and is tried only if the others show nothing."""

_MARGIN = 0.15
"""At that level, this share of the picture is left out on each side."""

_POWER = 1.5
"""A sure piece counts by this power of its size. By its area, a heap would outvote its pieces."""

_TABS_A_PIECE = 4

_LARGER_THAN_TABS = 1.35
"""A piece is no more than this many times the size that its tabs imply."""


def piece_size(image: Image, least_px: float) -> float | None:
    """Return the usual size at the level of the pyramid where most is surely a piece."""
    across, most, size = math.sqrt(image.shape[0] * image.shape[1]), 0.0, None
    for level in _LEVELS_PX:
        scale = level / across
        if scale * least_px > MOST_PX / 2 or (size and level == _LEVELS_PX[-1]):
            break
        top, left = (round(n * _MARGIN * (level == _LEVELS_PX[-1])) for n in image.shape[:2])
        found, _ = instances_at(image[top : len(image) - top, left : image.shape[1] - left], scale)
        sure = [(own, score) for own, score in sure_sizes(found) if own * scale < MOST_PX]
        if (evidence := sum(own**_POWER * (score - SURE) for own, score in sure)) > most:
            most, size = evidence, typical([own for own, _ in sure])
            # Near the least size, the smaller pieces are missed.
            if len(sure) >= MANY and size * scale > 1.1 * LEAST_PX:
                break
    return size


def sure_sizes(things: Sequence[Instance]) -> Iterator[tuple[float, float]]:
    """Yield the size and the score of each piece that is sure, whether it is loose or joined."""
    for thing in things:
        if thing.score > SURE:
            yield from ((size, thing.score) for size in _sizes_in(thing))


def _sizes_in(thing: Instance) -> list[float]:
    """A faint seam merges two of a group's pieces, so the tabs on its edge have a say too."""
    step = thing.logits.step
    sizes = [math.sqrt(abs(signed_area(each))) for each in thing.members] or [thing.size]
    if thing.size < MOST_PX * step:
        return sizes
    least, most = (size * step / PITCH_IN_RADII for size in (LEAST_PX, MOST_PX))
    rings = (smooth_closed(ring, 1) for ring in (thing.outline, *thing.hollows))
    tabs = usual_tabs([tab_radii(ring, least, most) for ring in rings])
    if len(tabs) <= _TABS_A_PIECE:
        return sizes
    pitch = PITCH_IN_RADII * float(tabs.mean())
    single = [size for size in sizes if size < _LARGER_THAN_TABS * pitch]
    return single + [pitch] * (len(tabs) // _TABS_A_PIECE - len(single))
