"""Find the built parts in an image, and the loose pieces that lie beside them or in their holes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import (
    Flags,
    Floats,
    Image,
    Points,
    outward_normals,
    signed_area,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, SMALLEST_PIECE_PX
from puzzle_nodes.vision.built.part import SPACING, Part, length_of
from puzzle_nodes.vision.built.pitch import FEWEST_PIECES, rough_pitch
from puzzle_nodes.vision.built.seams import SMALLEST_HOLE, close_seams
from puzzle_nodes.vision.built.shadows import without_shadows
from puzzle_nodes.vision.contours.outline import shave, trace_edge, trace_outlines
from puzzle_nodes.vision.contours.snapping import snap
from puzzle_nodes.vision.contours.strips import strip_at
from puzzle_nodes.vision.scaling import enlarged, shrunk
from puzzle_nodes.vision.segmentation.background import Foreground, on_frame, unlike_the_rim
from puzzle_nodes.vision.tracking.plan_view import grey_of

_SEARCH_PX = 1600
"""The long side of the copy of a photo in which a part is sought."""

_WORKING_PX = 80
"""The picture is shrunk until a piece is of this size."""

_SEAMED = 0.01
"""Seams show if they take up this share of a part."""

_BARE, _MOSTLY = 12, 0.5
"""A mat or a table is within this many grey levels of one shade, over this share of it."""

_ACROSS, _STEP, _MOSTLY_EDGE = 0.06, 12, 0.8
"""So many piece sizes to either side of an edge, the contrast differs by so many grey levels.
That holds along this share of a part's walls."""

_WORN, _WORN_SAMPLES, _TOGETHER = 0.17, 6, 0.7
"""After an erosion by this many piece sizes, which span so many samples, this share of a built
part is still in one piece."""

_LIKE_GROUND = 0.25
"""Holes differ from the ground by less than this share of what the part does."""

_CLEAR_OF_SHADOW = 2.5
"""The ground in a hole is read this many times as far from its wall."""


@dataclass(frozen=True)
class Built:
    """In the image's pixels, as column - i * row."""

    parts: list[Part]
    loose: list[Points]
    cut_by_frame: list[Points]
    plain: bool


def find_built(image: Image, foreground: Foreground | None) -> Built | None:
    """Return what an image shows, or None if that includes no built part."""
    if foreground and foreground.plain:
        if not (pitch := rough_pitch(foreground)):
            return None
        small, zoom = shrunk(image, _WORKING_PX / pitch)
        contrast, cover = (
            shrunk(each, _WORKING_PX / pitch)[0] for each in (foreground.contrast, foreground.mask)
        )
        foreground = Foreground(contrast, (cover > 127).view(np.uint8), plain=True)
    else:
        step = math.ceil(max(image.shape[:2]) / _SEARCH_PX)
        small = image[::step, ::step]
        small = np.asarray(cv2.resize(image, small.shape[1::-1], interpolation=cv2.INTER_NEAREST))
        if not (pitch := rough_pitch(unlike_the_rim(small))):
            return None
        pitch *= step
        small, zoom = shrunk(image, _WORKING_PX / pitch)
        found = unlike_the_rim(small)
        mask = without_shadows(small, found.mask, pitch * zoom.real)
        foreground = Foreground(found.contrast, mask)
    pitch *= zoom.real
    closed = close_seams(foreground.mask, pitch)
    parts = list(_parts(small, foreground, closed, pitch))
    if not parts:
        return None
    rest = np.minimum(foreground.mask, 1)
    for part in parts:
        rest[cv2.dilate(_mask_of(part, rest.shape), np.ones((3, 3), np.uint8)) > 0] = 0
    loose, cut_by_frame = _loose(
        small, Foreground(foreground.contrast, rest, foreground.plain), pitch
    )
    parts = [
        Part.of_walls([enlarged(wall, zoom) for wall in part.walls], part.pitch / zoom.real)
        for part in parts
    ]
    loose, cut_by_frame = ([enlarged(each, zoom) for each in own] for own in (loose, cut_by_frame))
    return Built(parts, loose, cut_by_frame, foreground.plain)


def _parts(image: Image, foreground: Foreground, closed: Image, pitch: float) -> Iterator[Part]:
    seams = (closed > 0) & (foreground.mask == 0)
    for walls in _walls(closed, pitch, foreground.plain):
        rough = Part.of_walls([smooth_closed(wall, 1.0) for wall in walls], pitch)
        if not foreground.plain:
            if not _is_edge(foreground.contrast, rough.outline, pitch):
                continue
            cut = compress(rough.holes, rough.die_cut()[1:])
            holes = tuple(hole for hole in cut if _is_bare(foreground.contrast, hole, pitch))
            rough = Part(rough.outline, holes, pitch)
        inside = _mask_of(rough, closed.shape) > 0
        seamed = np.count_nonzero(seams & inside) > _SEAMED * np.count_nonzero(inside)
        if not rough.is_built(bool(seamed and foreground.plain)):
            continue
        if not _holds_together(inside, pitch) or not _shows_the_ground(image, closed, rough):
            continue
        grey = grey_of(image[::4, ::4])
        own, ground = grey[inside[::4, ::4]], np.median(grey[closed[::4, ::4] == 0])
        bare = foreground.plain or (np.abs(own - np.median(own)) < _BARE).mean() > _MOSTLY
        dark = not foreground.plain or bool(np.median(own) < ground)
        if bare and not (seamed and foreground.plain) and rough.may_be_a_mat(dark):
            continue
        if foreground.plain:
            brightest = cv2.dilate(foreground.contrast, np.ones((7, 7), np.uint8))
            walls = _traced(np.where(seams, brightest, foreground.contrast), walls, pitch)
        else:
            walls = _snapped(image, rough.walls, pitch)
        yield Part.of_walls(walls, rough.measured().pitch)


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


def _is_edge(contrast: Image, wall: Points, pitch: float) -> bool:
    """Return whether nearly all of a wall is a step, and not where some shading was cut off."""
    inside, outside = _beside(contrast, wall, pitch)
    return bool((inside - outside > _STEP).mean() > _MOSTLY_EDGE)


def _is_bare(contrast: Image, hole: Points, pitch: float) -> bool:
    """Return whether a hole shows the ground itself, and not print that is nearly like it."""
    ground = _beside(contrast, hole[::-1], pitch * _CLEAR_OF_SHADOW)[1]
    return bool(np.median(ground) < _BARE / 2) and _is_edge(contrast, hole[::-1], pitch)


def _beside(contrast: Image, wall: Points, pitch: float) -> Floats:
    """Return the contrast just inside each point of a wall, and just outside it."""
    across = _ACROSS * pitch * np.array([[-1], [1]]) * outward_normals(smooth_closed(wall, 2))
    return strip_at(Patch(contrast, 0j, 1), wall + across)[..., 0]


def _walls(closed: Image, pitch: float, plain: bool) -> Iterator[list[Points]]:
    """Yield the pixel contours of each large blob, the outer first, with the blob on their left."""
    contours, links = cv2.findContours(closed, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    areas, holes = [cv2.contourArea(each) for each in contours], defaultdict(list)
    for number, area in enumerate(areas):
        if area > (SMALLEST_HOLE * pitch) ** 2:
            holes[int(links[0, number, 3])].append(number)
    for number in holes[-1]:
        large = areas[number] > FEWEST_PIECES * pitch**2
        if large and (plain or not on_frame(contours[number], closed.shape)):
            inner = [shave(contours[n], pitch)[::-1] for n in holes[number]]
            yield [shave(contours[number], pitch), *inner]


def _traced(contrast: Image, walls: list[Points], pitch: float) -> list[Points]:
    counts = (round(length_of(wall) / (SPACING * pitch)) for wall in walls)
    return [trace_edge(contrast, wall, pitch, n) for wall, n in zip(walls, counts, strict=True)]


def _snapped(image: Image, walls: list[Points], pitch: float) -> list[Points]:
    """Walls of about one length are snapped together, which is far quicker than one by one."""
    alike, snapped = defaultdict(list), list(walls)
    for number, wall in enumerate(walls):
        alike[math.ceil(len(wall) / OUTLINE_POINTS)].append(number)
    for times, numbers in alike.items():
        moved = snap(image, [walls[n] for n in numbers], pitch, times * OUTLINE_POINTS)
        for number, wall in zip(numbers, moved, strict=True):
            snapped[number] = wall
    return snapped


def _loose(image: Image, rest: Foreground, pitch: float) -> tuple[list[Points], list[Points]]:
    outlines, cut_by_frame = trace_outlines(
        rest, loose=True, least=max(SMALLEST_PIECE_PX, SMALLEST_HOLE * pitch)
    )
    if not rest.plain:
        # A shadow has no edge to snap to, and collapses.
        moved = snap(image, outlines, pitch)
        outlines = [each for each in moved if signed_area(each) > (SMALLEST_HOLE * pitch) ** 2]
    return outlines, cut_by_frame


def _mask_of(part: Part, shape: tuple[int, ...]) -> NDArray[Any]:
    polygons = [np.rint(to_xy(wall.conj())).astype(np.int32) for wall in part.walls]
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), polygons, (1,))
