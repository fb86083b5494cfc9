"""Solve several puzzles of one kind, and add up how that went."""

from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks.puzzles import Puzzle
from benchmarks.scoring import Score, judged, score
from benchmarks.solving import solve
from puzzle_nodes.api import Layout

CONFIDENT = 0.99


@dataclass(frozen=True)
class Tally:
    scores: list[Score]
    claims: list[tuple[float, bool]]
    """The confidence of each joint and doubt, and whether it is right."""

    @property
    def total(self) -> Score:
        return sum(self.scores, Score(0, 0, 0))

    def __str__(self) -> str:
        worst = min(each.right / each.joints for each in self.scores)
        confident = sum(not right for claim, right in self.claims if claim > CONFIDENT)
        seeds = f"the worst of {len(self.scores)} seeds has {worst:.1%}"
        return f"{self.total}, and {confident} wrong above {CONFIDENT}; {seeds}"


def tally(puzzles: Iterable[Puzzle]) -> Tally:
    return tally_of((puzzle, solve(puzzle.pieces)) for puzzle in puzzles)


def tally_of(solved: Iterable[tuple[Puzzle, Layout]]) -> Tally:
    result = Tally([], [])
    for puzzle, layout in solved:
        result.scores.append(score(layout, puzzle.places))
        result.claims.extend(judged(layout, puzzle.places))
    return result
