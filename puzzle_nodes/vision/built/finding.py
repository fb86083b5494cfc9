"""Find the built parts in an image, and the loose pieces that lie beside them or in their holes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.geometry import Image, Points, signed_area, smooth_closed, to_xy
from puzzle_nodes.model.observation import OUTLINE_POINTS, SMALLEST_PIECE_PX
from puzzle_nodes.vision.built.part import SPACING, Part, length_of
from puzzle_nodes.vision.built.pitch import FEWEST_PIECES, rough_pitch
from puzzle_nodes.vision.built.seams import SMALLEST_HOLE, close_seams
from puzzle_nodes.vision.built.shadows import without_shadows
from puzzle_nodes.vision.contours.outline import shave, trace_edge, trace_outlines
from puzzle_nodes.vision.contours.snapping import snap
from puzzle_nodes.vision.segmentation.background import Foreground, unlike_the_rim
from puzzle_nodes.vision.segmentation.levels import enlarged, shrunk
from puzzle_nodes.vision.tracking.plan_view import grey_of

_SEARCH_PX = 2000
"""The long side of the copy of a photo in which a part is sought."""

_WORKING_PX = 80
"""The picture is shrunk until a piece is of this size."""

_SEAMED = 0.003
"""Seams show if they take up this share of a part."""

_BARE, _MOSTLY = 12, 0.5
"""A mat is within this many grey levels of one shade, over this share of it."""


@dataclass(frozen=True)
class Built:
    """In the image's pixels, as column - i * row."""

    parts: list[Part]
    loose: list[Points]
    cut_by_frame: int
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
        small, zoom = shrunk(image, _SEARCH_PX / max(image.shape[:2]))
        if not (pitch := rough_pitch(unlike_the_rim(small))):
            return None
        pitch /= zoom.real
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
    return Built(parts, [enlarged(each, zoom) for each in loose], cut_by_frame, foreground.plain)


def _parts(image: Image, foreground: Foreground, closed: Image, pitch: float) -> Iterator[Part]:
    seams = (closed > 0) & (foreground.mask == 0)
    for walls in _walls(closed, pitch):
        rough = Part.of_walls([smooth_closed(wall, 1.0) for wall in walls], pitch)
        if not foreground.plain:
            rough = rough.without_print()
        inside = _mask_of(rough, closed.shape) > 0
        seamed = np.count_nonzero(seams & inside) > _SEAMED * np.count_nonzero(inside)
        if not rough.is_built(bool(seamed and foreground.plain)):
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


def _walls(closed: Image, pitch: float) -> Iterator[list[Points]]:
    """Yield the pixel contours of each large blob, the outer first, with the blob on their left."""
    contours, links = cv2.findContours(closed, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    areas, holes = [cv2.contourArea(each) for each in contours], defaultdict(list)
    for number, area in enumerate(areas):
        if area > (SMALLEST_HOLE * pitch) ** 2:
            holes[int(links[0, number, 3])].append(number)
    for number in holes[-1]:
        if areas[number] > FEWEST_PIECES * pitch**2:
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


def _loose(image: Image, rest: Foreground, pitch: float) -> tuple[list[Points], int]:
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
