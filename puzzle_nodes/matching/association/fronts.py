"""Pair each piece's back with its front: the shape is from one, and the print from the other."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from puzzle_nodes.matching.association.faces import Faces, Pair
from puzzle_nodes.matching.association.sheets import pair_faces
from puzzle_nodes.model.plane.geometry import mirrored
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.colours import colour_probes, side_colours
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import typical_size


def with_fronts(
    backs: Sequence[Observation], fronts: Sequence[Observation], progress: Progress
) -> tuple[list[Observation], int]:
    """Return the backs as seen from the front, and how many of them have no front.

    A built part needs no front, and keeps the picture of its back.
    """
    turned = [_from_the_front(back) for back in backs]
    loose = [back for back in turned if not back.is_group]
    faces = [front for front in fronts if not front.is_group]
    unpaired = len(loose)
    if loose and faces:
        loose, unpaired = _with_prints(loose, faces, progress)
    printed = iter(loose)
    return [back if back.is_group else next(printed) for back in turned], unpaired


def _with_prints(
    backs: list[Observation], fronts: Sequence[Observation], progress: Progress
) -> tuple[list[Observation], int]:
    faces = Faces(backs, fronts)
    pairs, scale = pair_faces(faces, progress), faces.scale
    # A cut leaves the back wider than the face, and the print is read from the face's edge.
    wider = typical_size(backs) ** 2 - (typical_size(fronts) / scale) ** 2
    inset = max(0, wider / np.abs(np.diff(backs[0].outline)).sum())
    for pair in pairs:
        backs[pair.back] = _printed(backs[pair.back], fronts[pair.front], pair, scale, inset)
    return backs, len(backs) - len(pairs)


def _from_the_front(piece: Observation) -> Observation:
    """Return a piece as it would look if it were flipped left to right, with no print."""
    cutout = piece.cutout
    if cutout:
        patch = Patch.of(cutout)
        last = patch.first_pixel + (patch.image.shape[1] - 1) * patch.step
        cutout = Patch(patch.image[:, ::-1], -last.conjugate(), patch.step).as_cutout()
    return replace(
        piece,
        outline=mirrored(piece.outline),
        sides=None if piece.sides is None else mirrored(piece.sides)[::-1],
        holes=tuple(map(mirrored, piece.holes)),
        cutout=cutout,
        colours=None,
        spot=piece.spot and replace(piece.spot, back=True),
        digest="",
    )


def _printed(
    back: Observation, front: Observation, pair: Pair, scale: float, inset: float
) -> Observation:
    if front.cutout is None:
        return back
    patch, pose = Patch.of(front.cutout), pair.front_from_back
    colours = side_colours(patch.colours_at(pose.apply(colour_probes(back, inset) * scale)))
    step = patch.step / scale
    box = Box.around(back.outline).grown(2 * step)
    first = complex(box.low.real, box.high.imag)
    at = ((pose.apply(first * scale) - patch.first_pixel) / patch.step).conjugate()
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    picture = cv2.warpAffine(
        patch.image,
        np.array([[cos, sin, at.real], [-sin, cos, at.imag]]),
        (math.ceil(box.size.real / step), math.ceil(box.size.imag / step)),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    cutout = Patch(np.asarray(picture, np.uint8), first, step).as_cutout()
    spot = front.spot and replace(front.spot, image=front.image, angle=pose.angle)
    return replace(back, colours=colours, cutout=cutout, spot=spot)
