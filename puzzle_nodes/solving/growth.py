"""Grow the islands until nothing more is sure."""

from dataclasses import dataclass, field

from puzzle_nodes.matching.evidence import Evidence
from puzzle_nodes.matching.index import Candidates, SideIndex
from puzzle_nodes.matching.twins import Twins
from puzzle_nodes.model.geometry import Points
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.solving.blocks import merge_blocks, merge_loops, merge_singly
from puzzle_nodes.solving.board import Board
from puzzle_nodes.solving.odds import LEAD, SURE, open_sides
from puzzle_nodes.solving.pockets import fill_pockets
from puzzle_nodes.solving.refit import Refitter
from puzzle_nodes.solving.review import Verdict, review
from puzzle_nodes.solving.slips import cut_slips
from puzzle_nodes.solving.stages import Stage
from puzzle_nodes.solving.teaching import CANDIDATES

_BOLDNESS = (SURE, 3.0, 0.0, 3.0)
"""The odds that each round of growth asks for. Review then keeps only what has become sure."""


@dataclass(eq=False)
class Growth:
    board: Board
    sides: Points
    """In piece sizes. Refitting and turning over change them."""
    evidence: Evidence
    index: SideIndex
    twins: Twins
    progress: Progress
    stages: Stage
    refitter: Refitter | None = None
    verdict: Verdict = field(init=False)
    """What the last review found."""

    def settle(self) -> None:
        """Grow in rounds of changing boldness, and leave only what is sure."""
        if Stage.REVIEW not in self.stages:
            self.grow(SURE)
            self.verdict = Verdict.unreviewed(len(self.board.island))
            return
        self._rounds()
        # Parts that were laid too early may find their true places now that they are whole.
        if cut_slips(self.board, self.evidence):
            self._rounds()
            if cut_slips(self.board, self.evidence):
                self.review()

    def _rounds(self) -> None:
        board, refitted = self.board, 0
        for odds in _BOLDNESS:
            self.grow(odds)
            self.review()
            if self.refitter and Stage.REFIT in self.stages:
                refitted = self.refitter.mend(board) + self.refitter.fill(board)
            whole = len(board.islands) == 1 and not self.verdict.undone
            if not refitted and (whole or not len(open_sides(board, self.evidence))):
                break
        if refitted:
            self.review()

    def review(self) -> None:
        self.verdict = review(self.board, self.sides, self.evidence)

    def offers(self) -> Candidates:
        """Return the candidates among the sides that are still open."""
        sides = open_sides(self.board, self.evidence)
        return self.evidence.widened(self.index.candidates(self.evidence.cost, sides, CANDIDATES))

    def grow(self, odds: float) -> None:
        """Make joints at these odds until there are none. Each one thins the field for the rest."""
        board, evidence, stages = self.board, self.evidence, self.stages
        while len(board.islands) > 1:
            offers, before = self.offers(), len(board.islands)
            joints = offers.joints()
            if Stage.BLOCKS in stages:
                merge_blocks(board, evidence, joints, odds)
                merge_loops(board, evidence, joints, odds)
            while Stage.POCKETS in stages and fill_pockets(
                board, evidence, offers, self.twins, odds
            ):
                self._report()
            self._report()
            if len(board.islands) == before and not (
                Stage.SINGLE_JOINTS in stages
                and merge_singly(board, evidence, joints, max(odds, LEAD))
            ):
                return

    def _report(self) -> None:
        self.progress("Joining pieces", int((~self.board.free()).sum()), len(self.board.island))
