"""The search: grow the clusters greedily, prune what is not sure, and repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto

import numpy as np

from puzzle_nodes.matching.grid.evidence.total import Evidence
from puzzle_nodes.matching.grid.twins import Twins
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.stages import Joined, finished
from puzzle_nodes.solving.grid.beliefs import Beliefs
from puzzle_nodes.solving.grid.board import Board
from puzzle_nodes.solving.grid.holes.filling import fill_holes, fill_plainly
from puzzle_nodes.solving.grid.merging import beliefs_on, merge_loops, merge_seams, merge_singly
from puzzle_nodes.solving.grid.odds import open_sides
from puzzle_nodes.solving.grid.pruning import prune
from puzzle_nodes.solving.grid.self_training import Trainer
from puzzle_nodes.solving.grid.shifts import cut_shifts
from puzzle_nodes.solving.grid.shortlists import Shortlists
from puzzle_nodes.solving.odds import LEAD, SURE

_SINGLE = 2.0
"""The least odds for a joint that no other bears out."""

_SCHEDULE = (SURE, LEAD, 0.0, LEAD)
"""The odds that each round of growth asks for. Pruning then keeps only what has become sure."""


class Stage(Flag):
    """The parts of the default method, which a benchmark switches off to see what each adds."""

    SELF_TRAINING = auto()
    LOOPS_AND_SEAMS = auto()
    SINGLE_JOINTS = auto()
    PRUNING = auto()
    HOLE_FILLING = auto()
    TWINS = auto()
    RECTANGLE = auto()


ALL_STAGES = ~Stage(0)


@dataclass(eq=False)
class Growth:
    pieces: Sequence[Piece]
    board: Board
    evidence: Evidence
    trainer: Trainer
    shortlists: Shortlists
    twins: Twins
    progress: Progress
    stages: Stage

    def run(self) -> None:
        """Grow, and fill the holes that are left, for as long as that joins more."""
        self.settle()
        while Stage.HOLE_FILLING in self.stages:
            before = len(self.board.clusters)
            if not self.fill():
                return
            self.settle([0.0])
            if len(self.board.clusters) >= before:
                return

    def show(self, stage: str) -> None:
        def result() -> Joined:
            rotation, position = self.board.poses(self.evidence.sides, steps=1)
            poses = list(map(Pose, position.tolist(), np.angle(rotation).tolist()))
            groups = (cells.values() for cells in self.board.clusters.values() if len(cells) > 1)
            laid = ({self.pieces[n].id: poses[n] for n in members} for members in groups)
            return Joined(self.pieces, [Cluster(each, []) for each in laid])

        finished(f"By sides: {stage}", result)

    def fill(self) -> bool:
        """Fill holes, of which each makes the next one surer. Return whether any was."""
        before = self.board.mate.copy()
        while filled := fill_holes(self.board, self.evidence, self.pieces, self.twins):
            self.evidence = filled
        return bool((self.board.mate != before).any())

    def settle(self, schedule: Sequence[float] = _SCHEDULE) -> None:
        """Grow in rounds of changing boldness, and leave only what is sure."""
        if Stage.PRUNING not in self.stages:
            self.grow(SURE)
            return
        self._rounds(schedule)
        # Parts that were laid too early may find their true places now that they are whole.
        if cut_shifts(self.board, self.evidence):
            self._rounds(_SCHEDULE)
            if cut_shifts(self.board, self.evidence):
                prune(self.board, self.evidence)

    def _rounds(self, schedule: Sequence[float]) -> None:
        pruned = None
        for odds in schedule:
            self.grow(odds)
            if (grown := len(self.board.clusters)) != pruned:
                prune(self.board, self.evidence)
            if grown == 1:
                return  # it would only grow the same again
            pruned = len(self.board.clusters)

    def beliefs(self) -> Beliefs:
        """Return the likeliest joints among the sides that are still open."""
        sides = open_sides(self.board, self.evidence)
        beliefs = beliefs_on(
            self.board, self.evidence, *self.shortlists.among(sides, self.evidence)
        )
        self.board.unfound = 2 * float(beliefs.chances.sum())
        return beliefs

    def grow(self, odds: float) -> None:
        """Make joints at these odds until there are none. Each one thins the field for the rest."""
        board, evidence, before = self.board, self.evidence, 0
        while 1 < len(board.clusters) != before:
            beliefs, before = self.beliefs(), len(board.clusters)
            if Stage.LOOPS_AND_SEAMS in self.stages:
                merge_seams(board, evidence, beliefs, odds)
                merge_loops(board, evidence, beliefs, odds)
            if len(board.clusters) == before and Stage.HOLE_FILLING in self.stages:
                fill_plainly(board, evidence, self.twins, odds)
            if len(board.clusters) == before and Stage.SINGLE_JOINTS in self.stages:
                merge_singly(board, evidence, beliefs, max(odds, _SINGLE))
            self.progress("Joining pieces", int((~board.free()).sum()), len(board.cluster))
