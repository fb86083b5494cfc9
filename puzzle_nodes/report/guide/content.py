"""All that the guide shows, as data and pictures."""

import cmath
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from puzzle_nodes.model.files.saving import jpeg_of
from puzzle_nodes.model.plane.canvas import Canvas
from puzzle_nodes.model.plane.geometry import Points, resample_closed, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.layout import Hole, Layout
from puzzle_nodes.model.puzzle.observation import Photo
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.report.guide.loose_ends import doubts_of, missing_of, what_to_do, without_folders
from puzzle_nodes.report.picture import Drawing
from puzzle_nodes.report.steps import places_in_words, steps_of, with_face_down

_SHAPE_POINTS = 16
"""To a piece size, along an outline that is tapped, or shaded until its step comes."""

_STRAIGHT = 0.07
"""A side of the border stays this near its chord, in piece sizes."""


@dataclass(frozen=True, eq=False)
class Guide:
    data: dict[str, Any]
    """What `guide.js` reads. Its rows and columns count from 1, and its islands too."""
    map: Photo
    photos: list[Photo]


def guide_of(
    pieces: Sequence[Piece], layout: Layout, drawing: Drawing, problems: Sequence[str]
) -> Guide:
    canvas, by_id = drawing.canvas, {piece.id: piece for piece in pieces}
    size = typical_size(pieces) * canvas.px_per_unit
    names: dict[Photo, str] = {}
    for piece in pieces:
        if spot := piece.seen.spot:
            names.setdefault(spot.photo, (spot.image or piece.seen.image) + " (backs)" * spot.back)
    index = {photo: number for number, photo in enumerate(names)}
    entries = {piece.id: _entry(piece, layout, drawing, index) for piece in pieces}
    for number in by_id.keys() - layout.cells.keys():
        outline = drawing.poses[number].apply(by_id[number].outline)
        entries[number]["shape"] = _shape(outline, drawing.middles[number], canvas, size)
    steps = steps_of(layout)
    for number, where in places_in_words(by_id, layout, steps).items():
        entries[number]["where"] = where
    for group in layout.twins:
        for number in group:
            entries[number]["twins"] = [twin for twin in group if twin != number]
    for hole in layout.holes:
        if hole.piece is not None:
            del entries[hole.piece]["shape"]
            place = _hole(hole, canvas, size) | {"island": (hole.cell or hole).island + 1}
            if not hole.cell:
                place["where"] = f"beside piece {layout.nearest_to(hole)}"
            entries[hole.piece] |= {"down": True, **place}
    placed = Box.around(canvas.pixels(drawing.placed.corners()))
    height, width = canvas.image.shape[:2]
    data = {
        "summary": layout.summary(),
        "notes": list(map(without_folders, problems)),
        "missing": missing_of(layout),
        "whole": _is_whole(layout),
        "size": round(size, 1),
        "placed": [round(n) for at in (placed.low, placed.size) for n in (at.real, at.imag)],
        "islands": len(layout.members()),
        "photos": list(names.values()),
        "photoSizes": [[photo.width, photo.height] for photo in names],
        "pieces": [entries.get(number) for number in range(max(by_id) + 1)],
        "steps": with_face_down(steps, layout),
        "doubts": doubts_of(by_id, layout),
        "holes": [_hole(hole, canvas, size) for hole in layout.holes if hole.piece is None],
    }
    return Guide(data, Photo(jpeg_of(canvas.image), width, height), list(names))


def _is_whole(layout: Layout) -> bool:
    """Return whether the steps make the whole puzzle, once any face-down pieces are turned."""
    return not re.sub(r"^[\d,]+ face-down pieces?$", "", layout.shortfall)


def _entry(
    piece: Piece, layout: Layout, drawing: Drawing, photos: dict[Photo, int]
) -> dict[str, Any]:
    number, spot = piece.id, piece.seen.spot
    entry: dict[str, Any] = {"at": _xy(drawing.canvas, drawing.middles[number])}
    if spot:
        entry["spot"] = [photos[spot.photo], *map(round, (*spot.centre, spot.radius))]
    if number in layout.poses:
        turn = cmath.rect(1, layout.poses[number].angle - (spot.angle if spot else 0))
        entry["turn"] = round(math.degrees(cmath.phase(turn)))
        entry["island"] = layout.island_of(number) + 1
    else:
        entry["why"], entry["todo"] = layout.left_out[number], what_to_do(layout.left_out[number])
    if cell := layout.cells.get(number):
        entry["cell"] = [cell.row + 1, cell.col + 1]
    flags = {
        "group": piece.is_group,
        "back": spot and spot.back,
        "border": cell and _has_straight_side(piece),
        "pictured": number in layout.poses and layout.island_of(number) in layout.in_picture,
    }
    return entry | {name: 1 for name, holds in flags.items() if holds}


def _has_straight_side(piece: Piece) -> bool:
    if piece.sides is None:
        return False
    sides = piece.sides - piece.sides[:, :1]
    return bool(np.abs((sides / sides[:, -1:]).imag).max(axis=1).min() < _STRAIGHT)


def _xy(canvas: Canvas, point: complex) -> list[int]:
    at = canvas.pixel(point)
    return [round(at.real), round(at.imag)]


def _shape(outline: Points, origin: complex, canvas: Canvas, size: float) -> list[int]:
    """Return x, y, x, y, ... of an outline on the map, in pixels from a point of the layout."""
    pixels = (outline - origin).conj() * canvas.px_per_unit
    count = max(_SHAPE_POINTS, int(_SHAPE_POINTS * np.abs(np.diff(pixels)).sum() / size))
    return list(np.rint(to_xy(resample_closed(pixels, count)).ravel()).astype(int).tolist())


def _hole(hole: Hole, canvas: Canvas, size: float) -> dict[str, Any]:
    at = {"at": _xy(canvas, hole.centre)}
    if hole.cell:
        return at | {"cell": [hole.cell.row + 1, hole.cell.col + 1]}
    outline = np.array(hole.outline or [hole.centre], complex)
    return at | {"shape": _shape(outline, hole.centre, canvas, size)}
