"""The search: grow the clusters greedily, prune what is not sure, and repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.stages import Joined, finished
from puzzle_nodes.solving.search.assembly import clusters_of
from puzzle_nodes.solving.search.odds import LEAD, SURE
from puzzle_nodes.solving.search.proposer import Proposer
from puzzle_nodes.solving.search.pruning import prune
from puzzle_nodes.solving.search.reconstruction import Reconstruction

_SCHEDULE = (SURE, LEAD, 0.0, LEAD)
"""The odds that each round of growth asks for. Pruning then keeps only what has become sure."""


@dataclass(eq=False)
class Growth:
    pieces: Sequence[Piece]
    reconstruction: Reconstruction
    proposers: list[Proposer]
    """The cheapest first. What each one places leaves less for the dearer ones."""
    progress: Progress
    prunes: bool = True

    def run(self) -> None:
        self.settle()
        for proposer in self.proposers[1:]:
            self._take_turns(proposer)

    def _take_turns(self, proposer: Proposer) -> None:
        """Let a proposer take turns with the cheapest one, for as long as that joins more."""
        before = self.reconstruction.parts
        while self.grow(proposer, 0.0):
            self.settle([0.0])
            if (parts := self.reconstruction.parts) >= before:
                return
            before = parts

    def settle(self, schedule: Sequence[float] = _SCHEDULE) -> None:
        """Grow by the cheapest proposer with changing boldness, and leave only what is sure."""
        if not self.prunes:
            self.grow(self.proposers[0], SURE)
            return
        self._grow_and_prune(schedule)
        # Parts that were laid too early may find their true places now that they are whole.
        if self.proposers[0].retract():
            self._grow_and_prune(_SCHEDULE)
            if self.proposers[0].retract():
                prune(self.reconstruction)

    def grow(self, proposer: Proposer, odds: float) -> bool:
        """Make a proposer's moves until it has none. Return whether it had any."""
        return any(list(self.rounds(proposer, odds)))

    def rounds(self, proposer: Proposer, odds: float) -> Iterator[bool]:
        """Yield True after each round of moves, and False after each pruning of its guesses."""
        reconstruction, pruned_at = self.reconstruction, self.reconstruction.revision.copy()
        while True:
            if reconstruction.parts > 1 and reconstruction.apply(proposer.moves(odds)):
                joined = int((~reconstruction.loose).sum())
                self.progress("Joining pieces", joined, reconstruction.count)
                yield True
            elif proposer.guesses and (changed := reconstruction.revision != pruned_at).any():
                prune(reconstruction, changed)
                pruned_at = reconstruction.revision.copy()
                yield False
            elif not proposer.widen():
                return

    def show(self, stage: str) -> None:
        finished(stage, lambda: Joined(self.pieces, clusters_of(self.reconstruction, self.pieces)))

    def _grow_and_prune(self, schedule: Sequence[float]) -> None:
        reconstruction, pruned = self.reconstruction, None
        for odds in schedule:
            self.grow(self.proposers[0], odds)
            if (grown := reconstruction.parts) != pruned:
                prune(reconstruction)
            if grown == 1:
                return  # it would only grow the same again
            pruned = reconstruction.parts
