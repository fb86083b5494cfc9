"""Count a layout's right and wrong joints. It shares no code with the solver."""

import math
from collections import defaultdict
from dataclasses import dataclass

from benchmarks.puzzles import Place
from puzzle_nodes.api import Layout

_TURN_TOLERANCE = math.radians(35)


@dataclass(frozen=True)
class Score:
    right: int
    wrong: int
    joints: int
    """How many there are between the pieces that were given."""

    def __add__(self, other: "Score") -> "Score":
        return Score(self.right + other.right, self.wrong + other.wrong, self.joints + other.joints)

    def __str__(self) -> str:
        share = (
            f" ({min(self.right / self.joints, 0.9999):.2%})"
            if 0 < self.right < self.joints
            else ""
        )
        return f"{self.right:,} of {self.joints:,} right{share}, {self.wrong:,} wrong"


def score(layout: Layout, places: list[list[Place]]) -> Score:
    """Judge each island whichever way up suits it best."""
    at = {(cell.island, complex(cell.col, -cell.row)): n for n, cell in layout.cells.items()}
    islands: dict[int, list[tuple[int, int, complex]]] = defaultdict(list)
    for (island, cell), one in at.items():
        islands[island] += [
            (one, at[island, cell + s], s) for s in (1, 1j) if (island, cell + s) in at
        ]

    def cells(number: int, quarter: int) -> list[complex]:
        angle = layout.poses[number].angle - quarter * math.pi / 2
        return [
            cell * 1j**quarter
            for cell, turn in places[number]
            if turn is None or abs(math.remainder(angle - turn, math.tau)) < _TURN_TOLERANCE
        ]

    right = sum(
        max(
            sum(any(c + step in cells(b, q) for c in cells(a, q)) for a, b, step in joints)
            for q in range(4)
        )
        for joints in islands.values()
    )
    known = {cell for piece in places for cell, _ in piece}
    total = sum(cell + step in known for cell in known for step in (1, 1j))
    return Score(right, sum(map(len, islands.values())) - right, total)


def judged(layout: Layout, places: list[list[Place]]) -> list[tuple[float, bool]]:
    """Return the confidence of each joint and each doubt, and whether it is right.

    Each is judged on its own, so a wrong one does not count against those beyond it.
    """

    def agrees(angle: float, turn: float | None) -> bool:
        return turn is None or abs(math.remainder(angle - turn, math.tau)) < _TURN_TOLERANCE

    def right(one: int, other: int, step: complex, angles: tuple[float, float]) -> bool:
        return any(
            (b - a) * 1j**quarter == step
            and agrees(angles[0] - quarter * math.pi / 2, turn)
            and agrees(angles[1] - quarter * math.pi / 2, other_turn)
            for a, turn in places[one]
            for b, other_turn in places[other]
            for quarter in range(4)
        )

    def relatively(one: int, other: int, angle: float) -> bool:
        return any(
            abs(a - b) == 1 and (turn is None or own is None or agrees(angle + turn, own))
            for a, own in places[one]
            for b, turn in places[other]
        )

    found = []
    for joint in layout.joints:
        a, b = layout.cells[joint.piece], layout.cells[joint.other]
        angles = layout.poses[joint.piece].angle, layout.poses[joint.other].angle
        step = complex(b.col - a.col, a.row - b.row)
        found.append((joint.confidence, right(joint.piece, joint.other, step, angles)))
    return found + [
        (doubt.confidence, relatively(doubt.piece, doubt.other, doubt.pose.angle))
        for doubt in layout.doubts
        if doubt.pose
    ]
