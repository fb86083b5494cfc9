"""Find the joined groups in a picture of two colours."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Flags, Image, Points, smooth_closed, to_xy
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.vision.contours.outline import shave
from puzzle_nodes.vision.segmentation.part import LARGEST_PIECE, PAIR, Part
from puzzle_nodes.vision.segmentation.quick.background import Foreground
from puzzle_nodes.vision.segmentation.quick.pitch import rough_pitch
from puzzle_nodes.vision.segmentation.quick.seams import SMALLEST_HOLE, close_seams
from puzzle_nodes.vision.segmentation.region import Region
from puzzle_nodes.vision.tracking.plan_view import grey_of

_WORKING_PX = 80
"""The picture is shrunk until a piece is of this size."""

_TAB_HEIGHT = 0.17
"""In piece sizes. A seam that interlocks winds this widely. The gap between two pieces that only
lie side by side is straighter."""

_WORN, _WORN_SAMPLES, _TOGETHER = 0.17, 6, 0.7
"""After an erosion by this many piece sizes, which span so many samples, this share of a group is
still in one piece."""

_LIKE_GROUND = 0.25
"""Holes differ from the ground by less than this share of what the group does."""


def find_groups(image: Image, foreground: Foreground) -> tuple[list[Region], Foreground]:
    """Return the groups, and the foreground without them."""
    if not (pitch := rough_pitch(foreground)):
        return [], foreground
    step = max(1.0, pitch.size / _WORKING_PX)
    small, contrast, cover = (
        np.asarray(cv2.resize(each, None, None, 1 / step, 1 / step, cv2.INTER_AREA), np.uint8)
        for each in (image, foreground.contrast, 255 * (foreground.mask > 0).view(np.uint8))
    )
    solid, first_pixel = cover > 127, (step - 1) / 2 * (1 - 1j)
    closed = close_seams(solid.view(np.uint8), pitch.size / step)
    brightest = cv2.dilate(contrast, np.ones((7, 7), np.uint8))
    seamless = Patch(np.where(closed > solid, brightest, contrast), first_pixel, step)
    groups, rest = [], foreground.mask.copy()
    for walls in _walls(closed, pitch.size / step):
        part = Part.of_walls([smooth_closed(wall, 1.0) for wall in walls], pitch.size / step)
        if _is_joined(small, solid, closed, part, PAIR if pitch.of_a_grid else LARGEST_PIECE):
            size = pitch.size if pitch.of_a_grid else step * part.tab_pitch()
            rings = [first_pixel + step * wall for wall in walls]
            rows, columns = np.nonzero(_mask_of(part, closed.shape) > solid)
            seams = first_pixel + step * (columns - 1j * rows)
            groups.append(Region(rings, seamless, size, joined=True, seams=seams))
            cv2.fillPoly(rest, _pixels(rings), (0,))
            cv2.polylines(rest, _pixels(rings), True, (0,), 1 + 2 * math.ceil(step))
    return groups, replace(foreground, mask=rest) if groups else foreground


def _is_joined(image: Image, solid: Flags, closed: Image, part: Part, least: float) -> bool:
    """`least` is the area, in pieces, from which it needs no seam."""
    inside = _mask_of(part, closed.shape) > 0
    seams = cv2.findContours(
        (inside & ~solid).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    seamed = any(min(cv2.minAreaRect(seam)[1]) > _TAB_HEIGHT * part.pitch for seam in seams)
    blobs = cv2.connectedComponentsWithStats((inside & solid).view(np.uint8))[2][1:]
    largest = blobs[:, cv2.CC_STAT_AREA].max() / part.pitch**2
    if not (seamed or largest > least) or not part.interlocks():
        return False
    if not _holds_together(inside, part.pitch) or not _shows_the_ground(image, closed, part):
        return False
    grey = grey_of(image[::4, ::4])
    dark = np.median(grey[inside[::4, ::4]]) < np.median(grey[closed[::4, ::4] == 0])
    return seamed or not part.may_be_a_mat(bool(dark))


def _holds_together(inside: Flags, pitch: float) -> bool:
    """Joined pieces share whole sides. A heap falls apart when its edges are worn away."""
    step = math.ceil(_WORN * pitch / _WORN_SAMPLES)
    coarse = np.pad(inside[::step, ::step], 1).view(np.uint8)
    cores = cv2.distanceTransform(coarse, cv2.DIST_L2, cv2.DIST_MASK_5) > _WORN * pitch / step
    areas = cv2.connectedComponentsWithStats(cores.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return bool(areas.max(initial=0) > _TOGETHER * areas.sum())


def _shows_the_ground(image: Image, closed: Image, part: Part) -> bool:
    """Return whether its holes have the ground's colour. If not, they are pieces on a sheet."""
    if not part.holes:
        return True
    whole = _mask_of(Part(part.outline, (), part.pitch), closed.shape)[::2, ::2] > 0
    colours, solid = np.atleast_3d(image)[::2, ::2], closed[::2, ::2] > 0
    own, holes, around = (colours[at] for at in (whole & solid, whole & ~solid, ~whole & ~solid))
    if not len(holes) or not len(around):
        return True
    ground = np.median(around, axis=0)
    off = [np.median(np.abs(each[::7] - ground).max(axis=1)) for each in (holes, own)]
    return bool(off[0] < _LIKE_GROUND * off[1])


def _walls(closed: Image, pitch: float) -> Iterator[list[Points]]:
    """Yield the pixel contours of each large blob, the outer first, with the blob on their left."""
    contours, links = cv2.findContours(closed, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    areas, holes = [cv2.contourArea(each) for each in contours], defaultdict(list)
    for number, area in enumerate(areas):
        if area > (SMALLEST_HOLE * pitch) ** 2:
            holes[int(links[0, number, 3])].append(number)
    for number in holes[-1]:
        if areas[number] > PAIR * pitch**2:
            inner = [shave(contours[n], pitch)[::-1] for n in holes[number]]
            yield [shave(contours[number], pitch), *inner]


def _mask_of(part: Part, shape: tuple[int, ...]) -> NDArray[Any]:
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), _pixels(part.walls), (1,))


def _pixels(rings: list[Points]) -> list[NDArray[np.int32]]:
    return [np.rint(to_xy(ring.conj())).astype(np.int32) for ring in rings]
