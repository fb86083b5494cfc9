"""The order in which a person lays the pieces, and where each goes if it has no row and column."""

import cmath
import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece

Step = tuple[int, int]
"""A piece, and one laid before it that it joins. That is -1 for the first of an island."""

_DIRECTIONS = (
    "right of",
    "above and right of",
    "above",
    "above and left of",
    "left of",
    "below and left of",
    "below",
    "below and right of",
)
_NINTHS = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)


def region_of(across: float, down: float) -> str:
    """Return the name of the ninth in which a point lies, given as shares from the top left."""
    row, col = (min(max(int(3 * share), 0), 2) for share in (down, across))
    return _NINTHS[row][col]


def steps_of(layout: Layout) -> list[Step]:
    """Return a step for each placed piece, island by island, and from the top down.

    An island starts from its built part, and each gap in that is filled before the next.
    """
    neighbours, steps = _neighbours(layout), []

    def rank(number: int) -> tuple[float, ...]:
        if cell := layout.cells.get(number):
            return 1, cell.row, cell.col
        at = layout.poses[number].position
        return number not in layout.built, -at.imag, at.real

    for members in layout.members():
        waiting = set(members)
        for first in sorted(members, key=rank):
            front = [(False, rank(first), first, -1)]
            while front:
                *_, number, beside = heapq.heappop(front)
                if number in waiting:
                    waiting.remove(number)
                    steps.append((number, beside))
                    for near in waiting.intersection(neighbours[number]):
                        heapq.heappush(front, (number in layout.built, rank(near), near, number))
    return steps


def with_face_down(steps: Sequence[Step], layout: Layout) -> list[Step]:
    """Return the steps with one for each face-down piece, after that of the cell before its own.

    Where there is no grid, it comes after the piece that is nearest.
    """
    down = {hole.piece: hole.cell for hole in layout.holes if hole.piece is not None and hole.cell}
    steps, cells = list(steps), layout.cells | down
    for number, own in sorted(down.items(), key=lambda each: each[1]):
        earlier = [
            (cells[n], place + 1) for place, (n, _) in enumerate(steps) if cells.get(n, own) < own
        ]
        steps.insert(max(earlier)[1] if earlier else 0, (number, -1))
    for hole in layout.holes:
        if hole.piece is not None and not hole.cell:
            place = [number for number, _ in steps].index(layout.nearest_to(hole))
            steps.insert(place + 1, (hole.piece, -1))
    return steps


def turn_in_words(degrees: int) -> str:
    way = "counter-clockwise" if degrees > 0 else "clockwise"
    return f"turned {abs(degrees)} degrees {way}"


def places_in_words(
    pieces: Mapping[int, Piece], layout: Layout, steps: Sequence[Step]
) -> dict[int, str]:
    """Return where each piece with no cell goes, as it is seen on the map: "left of piece 12"."""
    boxes = {n: Box.around(layout.poses[n].apply(pieces[n].outline)) for n in layout.built}
    words = {}
    for number, beside in steps:
        if number in layout.cells or beside < 0:
            continue
        at = layout.poses[number].position
        if box := boxes.get(beside):
            x, y = (at - box.low).real / box.size.real, (at - box.low).imag / box.size.imag
            which = f" {beside}" * (len(boxes) > 1)
            region = region_of(x, 1 - y)
            words[number] = f"at the {region} of {'the ' * (not which)}built part{which}"
        else:
            turns = cmath.phase(at - layout.poses[beside].position) / math.tau
            words[number] = f"{_DIRECTIONS[round(8 * turns) % 8]} piece {beside}"
    return words


def _neighbours(layout: Layout) -> dict[int, list[int]]:
    """A grid's cells tell its neighbours even where a torn side has no joint."""
    at = {(cell.island, cell.row, cell.col): number for number, cell in layout.cells.items()}
    pairs = [(joint.piece, joint.other) for joint in layout.joints]
    for (island, row, col), number in at.items():
        beside = (island, row, col + 1), (island, row + 1, col)
        pairs += [(number, at[cell]) for cell in beside if cell in at]
    neighbours = defaultdict(list)
    for one, other in pairs:
        neighbours[one].append(other)
        neighbours[other].append(one)
    return neighbours
