"""Draw the solutions, the search tree, and the pieces that a photo showed."""

import colorsys
import math
from collections.abc import Iterable, Sequence

import numpy as np
from shapely.ops import polylabel

from puzzle_nodes.frame.packing import Packing, Step
from puzzle_nodes.frame.search import SOLVED
from puzzle_nodes.model.plane.canvas import Canvas, Colour
from puzzle_nodes.model.plane.geometry import Image, Points
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.plane.shapes import shape_of

SOLUTIONS_DRAWN = 24

_FREE: Colour = (240, 240, 240)
_INK: Colour = (24, 24, 24)
_BRANCH: Colour = (170, 170, 170)
_GOOD: Colour = (110, 220, 110)
_DEAD: Colour = (110, 130, 255)
_CORNER: Colour = (40, 40, 230)

_SOLUTION_PX, _SHEET_PX, _NODE_PX = 800, 1800, 110
_TREE_PIXELS = 50_000_000
_GOLDEN = 0.381966
_DOT = np.exp(2j * np.pi * np.arange(16) / 16)


def draw_solutions(frame: Points, packing: Packing) -> Image:
    """Pieces bear their numbers, with a star if they are turned over."""
    solutions, box = packing.solutions[:SOLUTIONS_DRAWN], Box.around(frame)
    longest = max(box.size.real, box.size.imag)
    pitch = box.size + 0.08 * longest * (1 + 1j)
    across = min(len(solutions), max(1, round(math.sqrt(len(solutions) * pitch.imag / pitch.real))))
    whole = complex(across * pitch.real, -math.ceil(len(solutions) / across) * pitch.imag)
    scale = min(_SOLUTION_PX / longest, _SHEET_PX / max(whole.real, -whole.imag))
    canvas = Canvas(Box.around(np.array([0, whole])), scale)
    for slot, solution in enumerate(solutions):
        row, col = divmod(slot, across)
        shift = complex((col + 0.5) * pitch.real, -(row + 0.5) * pitch.imag) - box.centre
        laid = [polygon + shift for polygon in solution.polygons]
        _draw_state(canvas, frame + shift, enumerate(laid))
        for number, polygon in enumerate(laid):
            spot, room = _label_spot(polygon)
            text = f"{number}{'*' * solution.flipped[number]}"
            canvas.write(text, spot, min(0.8 * room, 0.04 * longest), _INK)
    return canvas.image


def draw_tree(frame: Points, tree: Sequence[Step]) -> Image:
    """The root is at the top left. Children lie to the right, one below the other."""
    box = Box.around(frame)
    scale = _NODE_PX / max(math.sqrt(box.size.real * box.size.imag), abs(box.size) / 2.2)
    half = box.size * scale / 2
    pitch = complex(max(2 * half.real, _NODE_PX) + 36, 2 * half.imag + 36)
    spots: dict[int, complex] = {}
    row, last = 0, None
    for step in tree:
        row += step.parent != last
        x = 0.0 if step.parent is None else spots[step.parent].real + pitch.real
        spots[step.number], last = complex(x, -row * pitch.imag), step.number
    area = Box.around(np.array(list(spots.values())))
    area = Box(area.low - 0.6 * pitch, area.high + 0.6 * pitch)
    canvas = Canvas(area, min(1, math.sqrt(_TREE_PIXELS / area.size.real / area.size.imag)))
    won = {step.number for step in tree if step.verdict == SOLVED}
    for step in reversed(tree):
        won |= {step.parent} if step.number in won and step.parent is not None else set()
    for step in sorted(tree, key=lambda step: step.number in won):
        if step.parent is not None:
            start, end = spots[step.parent], spots[step.number]
            x = end.real - pitch.real / 2
            way = np.array([start, complex(x, start.imag), complex(x, end.imag), end])
            colour = _GOOD if step.number in won else _BRANCH
            canvas.stroke([np.concatenate((way, way[::-1]))], colour, 2)
    for step in tree:
        spot = spots[step.number]
        shift = spot - box.centre * scale
        _draw_state(canvas, frame * scale + shift, ((n, p * scale + shift) for n, p in step.laid))
        if step.corner is not None:
            canvas.fill(step.corner * scale + shift + 4 * _DOT, _CORNER)
        colour = _GOOD if step.number in won else _DEAD if step.verdict else _FREE
        text = f"{step.number} {step.verdict}".strip()
        canvas.write(text, spot - 1j * (half.imag + 14), 10, colour)
    return canvas.image


def draw_found(view: Image, polygons: Sequence[Points]) -> Image:
    canvas = Canvas.showing(view, 1)
    canvas.stroke(polygons, _CORNER, max(view.shape) / 600)
    for number, polygon in enumerate(polygons):
        spot, room = _label_spot(polygon)
        canvas.label(str(number), spot, min(0.6 * room, max(view.shape) / 40))
    return canvas.image


def _draw_state(canvas: Canvas, frame: Points, laid: Iterable[tuple[int, Points]]) -> None:
    canvas.fill(frame, _FREE)
    outlines = [frame]
    for number, polygon in laid:
        red, green, blue = (
            round(255 * v) for v in colorsys.hsv_to_rgb(number * _GOLDEN % 1, 0.5, 0.9)
        )
        canvas.fill(polygon, (blue, green, red))
        outlines.append(polygon)
    canvas.stroke(outlines, _INK, 0)


def _label_spot(polygon: Points) -> tuple[complex, float]:
    """Return the point deepest inside, and its depth."""
    shape = shape_of(polygon).buffer(0)
    point = polylabel(shape, math.sqrt(shape.area) / 30)
    return complex(point.x, point.y), shape.exterior.distance(point)
