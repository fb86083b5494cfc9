"""Solve several puzzles of one kind, and add up how that went."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from benchmarks.puzzles import Puzzle
from benchmarks.scoring import Score, judged, score
from benchmarks.solving import solve
from puzzle_nodes.api import Layout

CONFIDENT = 0.99


@dataclass(frozen=True)
class Tally:
    scores: list[Score]
    joints: list[tuple[float, bool]]
    doubts: list[tuple[float, bool]]
    """The confidence of each, and whether it is right."""
    unsure: list[bool]
    """For each wrong joint, whether it is in the least sure tenth of its puzzle's."""

    @property
    def claims(self) -> list[tuple[float, bool]]:
        return self.joints + self.doubts

    @property
    def total(self) -> Score:
        return sum(self.scores, Score(0, 0, 0))

    def __str__(self) -> str:
        worst = min(each.right / each.joints for each in self.scores)
        confident = sum(not right for claim, right in self.claims if claim > CONFIDENT)
        seeds = f"the worst of {len(self.scores)} seeds has {worst:.1%}"
        unsure = f"{sum(self.unsure)} of {len(self.unsure)} false joints in the least sure tenth"
        return f"{self.total}; {unsure}, and {confident} above {CONFIDENT}; {seeds}"


def tally(puzzles: Iterable[Puzzle]) -> Tally:
    return tally_of((puzzle, solve(puzzle.pieces)) for puzzle in puzzles)


def tally_of(solved: Iterable[tuple[Puzzle, Layout]]) -> Tally:
    result = Tally([], [], [], [])
    for puzzle, layout in solved:
        result.scores.append(score(layout, puzzle.places))
        claims = judged(layout, puzzle.places)
        result.joints.extend(joints := claims[: len(layout.joints)])
        result.doubts.extend(claims[len(joints) :])
        tenth = np.quantile([claim for claim, _ in joints] or [0], 0.1)
        result.unsure.extend(bool(claim <= tenth) for claim, right in joints if not right)
    return result
