"""Write on a person's own picture: what was found in it, or where each piece goes."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.canvas import Canvas, Colour
from puzzle_nodes.model.plane.geometry import Image, Points
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.location import Location
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import look_like_a_grid, typical_size

CHECKED, IDENTIFIED = ".checked.png", ".identified.png"
STAGE = ".stage.jpg"
LOCATED = "located.png"

FOUND: Colour = (60, 200, 40)
ODD: Colour = (40, 40, 240)
_LABEL_PX = 100
"""Pictures are resized until a piece is this large, which suits its label."""

_MOST_PX = 4096


def annotated_name(name: str, suffix: str) -> str:
    return name.replace("/", "_") + suffix


def draw_found(
    image: Image,
    pieces: Sequence[Observation],
    outlines_px: Sequence[Points],
    scraps_px: Sequence[Points],
    first: int,
    faulty_px: Sequence[Points],
) -> Image:
    """Return the picture with its pieces outlined and numbered. Odd ones and scraps are red.

    Only among the pieces of a grid is one without corners odd. What is faulty is crossed out too.
    """
    canvas, size = _canvas(image, pieces)
    loose = [piece for piece in pieces if not piece.is_group]
    grid = bool(loose) and look_like_a_grid(loose)
    canvas.stroke(scraps_px, ODD, 0.015 * size)
    for piece, outline in zip(pieces, outlines_px, strict=True):
        odd = grid and piece.sides is None and not piece.is_group
        canvas.stroke([outline], ODD if odd else FOUND, 0.02 * size)
    _cross_out(canvas, faulty_px, 0.03 * size)
    for number, piece in enumerate(pieces, first):
        canvas.label(str(number), piece.seen_at, 0.2 * size)
    return canvas.image


def draw_outlined(
    image: Image, outlines_px: Sequence[Points], longest_px: int, faulty_px: Sequence[Points]
) -> Image:
    """Return a small copy of a picture, with these outlines. What is faulty is crossed out."""
    canvas = Canvas.showing(image, min(1.0, longest_px / max(image.shape)))
    for colour, share in (((0, 0, 0), 0.007), (FOUND, 0.004)):
        canvas.stroke(outlines_px, colour, share * max(image.shape))
    _cross_out(canvas, faulty_px, 0.004 * max(image.shape))
    return canvas.image


def draw_destinations(
    image: Image,
    pieces: Sequence[Observation],
    labels: Sequence[str],
    turns: Sequence[float | None],
) -> Image:
    """Return the picture with a label on each piece, and an arrow where it needs a known turn.

    The arrow points to what will be the top of the puzzle.
    """
    canvas, size = _canvas(image, pieces)
    arrow = size * np.array([0.2 - 0.1j, 0.52, 0.2 + 0.1j])
    for piece, label, turn in zip(pieces, labels, turns, strict=True):
        centre = piece.seen_at
        if turn is not None:
            pointing = centre + arrow * cmath.rect(1, math.pi / 2 - turn)
            canvas.fill(pointing, FOUND)
            canvas.stroke([pointing], (0, 0, 0), 0.012 * size)
        canvas.label(label, centre, 0.17 * size)
    return canvas.image


def draw_located(picture: Image, places: Sequence[Location | None]) -> Image:
    """Return the box's picture with each piece's place ringed, and numbered from 1."""
    canvas = Canvas.showing(picture, min(1.0, _MOST_PX / max(picture.shape)))
    circle = np.exp(2j * np.pi * np.arange(48) / 48)
    for number, place in enumerate(places, 1):
        if place:
            centre, size = complex(*place.picture_px).conjugate(), place.size_px
            canvas.stroke([centre + circle * size / 2], FOUND, 0.06 * size)
            canvas.label(str(number), centre, 0.22 * size)
    return canvas.image


def _cross_out(canvas: Canvas, outlines_px: Sequence[Points], width: float) -> None:
    """Red alone is lost on a red print, and on those who cannot tell it from green."""
    lines = list(outlines_px)
    for outline in outlines_px:
        box = Box.around(outline)
        corners = (box.corners() + box.centre) / 2
        lines += [corners[::2], corners[1::2]]
    for colour, times in (((255, 255, 255), 2), (ODD, 1)):
        canvas.stroke(lines, colour, times * width)


def _canvas(image: Image, pieces: Sequence[Observation]) -> tuple[Canvas, float]:
    size = typical_size(pieces) if pieces else max(image.shape) / 10
    scale = min(_LABEL_PX / size, _MOST_PX / max(image.shape))
    return Canvas.showing(image, scale), size
