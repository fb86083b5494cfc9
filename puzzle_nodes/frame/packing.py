"""Solve a frame puzzle."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle

from puzzle_nodes.frame import TIME_LIMIT_S
from puzzle_nodes.frame.puzzle import FramePuzzle
from puzzle_nodes.frame.search import SOLVED, Node
from puzzle_nodes.frame.settling import settled
from puzzle_nodes.frame.stances import Placement
from puzzle_nodes.frame.walks import by_groups, depth_first, tidiest_first
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Points, mirrored
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress, no_progress

MOST_SOLUTIONS = 10_000
TREE_NODES = 150

_RUNGS = (1 / 8, 1 / 4, 1 / 2, 1)
"""Shares of the tolerance that are tried side by side. A tighter search is quicker and surer."""

_TURN = 200
"""The steps that one search takes before the next has its turn."""

_REPORTS = 50


@dataclass(frozen=True)
class Solution:
    """The lists go by piece."""

    poses: list[Pose]
    """`frame_from_piece`. A flipped piece is first mirrored left to right."""
    flipped: list[bool]
    polygons: list[Points]
    """The pieces in the frame, with their vertices as they were given."""
    misfit: float
    """The widest gap or overlap along a seam."""


@dataclass(frozen=True)
class Step:
    """A node of the search tree."""

    number: int
    parent: int | None
    laid: list[tuple[int, Points]]
    """Pieces and their polygons, the latest last."""
    corner: complex | None
    verdict: str


@dataclass(frozen=True)
class Packing:
    solutions: list[Solution]
    nodes: int
    shortfall: str = ""
    """Why there is no solution, or why there may be more. Empty if the answer is whole."""
    tree: list[Step] = field(default_factory=list)
    """The first nodes, and those that lead to the first solution."""

    def summary(self) -> str:
        count = len(self.solutions)
        found = f"Found {count:,} solution{'s' * (count > 1)}" if count else "Found no solution"
        why = f": {self.shortfall}" if self.shortfall else ""
        return f"{found} in {self.nodes:,} step{'s' * (self.nodes != 1)}{why}."


def pack(
    puzzle: FramePuzzle,
    progress: Progress = no_progress,
    *,
    every: bool = False,
    time_limit_s: float = TIME_LIMIT_S,
) -> Packing:
    """Return one solution, or `every` one. Swapping identical pieces makes no new solution."""
    deadline = time.monotonic() + time_limit_s
    rungs = list(_tightened(puzzle))
    whole = [_Run(rung, depth_first) for rung in rungs]
    # A group's errors grow with each merge, so merging needs all of the tolerance.
    heuristic = [_Run(puzzle, by_groups), _Run(rungs[len(rungs) // 2], tidiest_first)]
    for run in cycle(whole + heuristic):
        run.advance(deadline, progress, 1)
        if run.found:
            break
        if all(each.ended for each in whole) or time.monotonic() > deadline:
            run = whole[-1]
            break
    if every and run.found:
        # A tighter search misses some solutions, and counts others again with like pieces swapped.
        first, run = run, whole[-1]
        while not run.ended and len(run.found) < MOST_SOLUTIONS and time.monotonic() < deadline:
            run.advance(deadline, progress, MOST_SOLUTIONS)
        run = run if run.found else first
    shortfall = ""
    if len(run.found) >= MOST_SOLUTIONS:
        shortfall = f"there may be more, for the limit is {MOST_SOLUTIONS:,}"
    elif every and run.found and whole[-1].ended and run is not whole[-1]:
        shortfall = "there may be more, which a tighter tolerance would find"
    elif not run.ended and (every or not run.found):
        shortfall = f"the search is unfinished at the time limit of {time_limit_s:g} s"
    elif not run.found:
        shortfall = "these pieces cannot fill the frame"
        shortfall += f" to within {puzzle.tolerance:.2g}" * bool(puzzle.tolerance)
        shortfall += "" if puzzle.flip else " without being turned over"
    return Packing(run.found, run.count, shortfall, run.tree())


def _tightened(puzzle: FramePuzzle) -> Iterator[FramePuzzle]:
    for share in _RUNGS[:-1] if puzzle.tolerance else ():
        try:
            yield replace(puzzle, tolerance=share * puzzle.tolerance)
        except BadInput:
            continue  # the areas differ by more than so small an error
    yield puzzle


class _Run:
    """A search that takes turns with others."""

    def __init__(
        self, puzzle: FramePuzzle, walk: Callable[[FramePuzzle], Iterator[Node | None]]
    ) -> None:
        self.puzzle, self._steps = puzzle, walk(puzzle)
        self.found: list[Solution] = []
        self.count, self.ended = 0, False
        self._shown: dict[int, Node] = {}
        self._deepest = 0

    def advance(self, deadline: float, progress: Progress, most: int) -> None:
        """Take a turn, which ends early at the deadline or with `most` solutions."""
        for _ in range(_TURN):
            if len(self.found) >= most or time.monotonic() > deadline:
                return
            try:
                node = next(self._steps)
            except StopIteration:
                self.ended = True
                return
            if not self.count % _REPORTS:
                self._deepest = max(self._deepest, len(node.path()) if node else 0)
                progress("Packing", self._deepest, len(self.puzzle.pieces))
            self.count += 1
            if node is None:
                continue
            if not node.parent:
                self._shown = {}
            if node.number < TREE_NODES:
                self._shown[node.number] = node
            if node.verdict == SOLVED:
                self._keep(node)

    def tree(self) -> list[Step]:
        steps: dict[int, Step] = {}
        for number, node in sorted(self._shown.items()):
            parent, laid = None, []
            if node.parent:
                parent, added = node.parent.number, node.search.laid_at(node)
                laid = [*steps[parent].laid, *((each.piece, self._polygon(each)) for each in added)]
            steps[number] = Step(number, parent, laid, node.corner, node.verdict)
        return list(steps.values())

    def _keep(self, node: Node) -> None:
        # Errors that each pass may add up to a seam that does not.
        if (solution := self._solution(node)).misfit <= self.puzzle.tolerance:
            self._shown |= {} if self.found else {each.number: each for each in node.path()}
            self.found.append(solution)

    def _polygon(self, placement: Placement) -> Points:
        given = self.puzzle.pieces[placement.piece]
        return placement.pose.apply(-given.conj() if placement.flipped else given)

    def _solution(self, node: Node) -> Solution:
        puzzle, misfit = self.puzzle, 0.0
        placed = [each for step in node.path() for each in node.search.laid_at(step)]
        placed.sort(key=lambda each: each.piece)
        poses, flipped = [each.pose for each in placed], [each.flipped for each in placed]
        if puzzle.tolerance:
            rings = zip(map(puzzle.ring, puzzle.pieces), flipped, strict=True)
            shapes = [mirrored(ring) if over else ring for ring, over in rings]
            poses, misfit = settled(shapes, poses, puzzle.ring(puzzle.frame), puzzle.slack)
        polygons = list(map(self._polygon, map(Placement, range(len(poses)), poses, flipped)))
        return Solution(poses, flipped, polygons, misfit)
