"""A small copy of a shot, with what vision found in it."""

from collections.abc import Sequence

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image, to_xy
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.robot.camera import Shot
from puzzle_nodes.model.robot.measuring import Answer, Ask, Query

_LONGEST_PX = 960
_SEEN = 0.5
"""An outline with less of its edge in view is drawn in red."""

FOUND, NO_CORNERS, CORNER = (90, 210, 60), (60, 60, 240), (30, 190, 255)


def draw_preview(shot: Shot, pieces: Sequence[Observation]) -> Image:
    picture, scale = _small(shot.image)
    for piece in pieces:
        points = np.append(piece.outline, [] if piece.sides is None else piece.sides[:, 0])
        if shot.view and shot.lens:
            points = shot.view.pixels_from_table(shot.lens, points + piece.on_table)
        else:
            points = points + piece.seen_at
        pixels = np.rint(to_xy(points.conj() * scale)).astype(np.int32)
        colour = NO_CORNERS if piece.sides is None else FOUND
        cv2.polylines(picture, [pixels[: len(piece.outline)]], True, colour, 2)
        for corner in pixels[len(piece.outline) :].tolist():
            cv2.circle(picture, corner, 4, CORNER, -1)
    return picture


def draw_measured(shot: Shot, query: Query, answer: Answer) -> Image:
    """Return a shot with the dots and outlines that were measured in it."""
    picture, scale = _small(shot.image)
    for number, found in enumerate(answer.findings):
        if not len(points := found.points):
            points = found.move.apply(query.outlines[0 if query.ask == Ask.SEARCH else number])
        if shot.view and shot.lens:
            seen = shot.view.pixels_from_table(shot.lens, points).conj() * scale
            pixels = np.rint(to_xy(seen)).astype(np.int32)
            colour = FOUND if found.support > _SEEN else NO_CORNERS
            cv2.polylines(picture, [pixels], True, colour, 2 if len(pixels) > 1 else 8)
    return picture


def _small(image: Image) -> tuple[Image, float]:
    scale = min(1.0, _LONGEST_PX / max(image.shape[:2]))
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    picture = cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small
    return np.asarray(picture, np.uint8), scale
