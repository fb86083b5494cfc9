"""Propose pieces for any stretch of outline, from the index of windows.

It serves what the index of sides cannot: cuts whose corners do not meet, figures and joined groups.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.evidence.source import EvidenceSource
from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.calibration import SNUG, WINDOW
from puzzle_nodes.matching.windows.index import WindowIndex
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.pairs import fit_pairs
from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.search.proposer import Candidate, Proposer
from puzzle_nodes.solving.search.pruning import prune
from puzzle_nodes.solving.search.reconstruction import Laying, Reconstruction
from puzzle_nodes.solving.windows.exchanges import OutlineExchanges, congruent_pieces, pairs_of
from puzzle_nodes.solving.windows.passes import all_passes, passes
from puzzle_nodes.solving.windows.placements import poses_of, try_placements
from puzzle_nodes.solving.windows.pool import LONG_SHOT
from puzzle_nodes.solving.windows.rivals import look_alikes, unconfirmed
from puzzle_nodes.solving.windows.training import Training
from puzzle_nodes.solving.windows.workspace import Workspace

_EFFORTS = ((3, 3, 4.0), (0, 3, 2.0), (0, 12, LONG_SHOT))
"""A wall that no pocket has covered after so many rounds is tried by itself, with so many mates,
down to these odds. Each effort is made only if the one before placed nothing."""

_SETTLED = 0.1
"""A smaller change of a seam's LLR is not worth another pruning."""


class WindowProposer(Proposer):
    guesses = True

    def __init__(
        self,
        reconstruction: Reconstruction,
        pieces: Sequence[Piece],
        sources: Sequence[EvidenceSource],
        served: Flags,
        trial: int = 0,
    ) -> None:
        """It lays the `served` pieces anywhere, and the others only in clusters that have one.

        A `trial` is quick and rough. It makes one pass, with seeds from the first so many pieces.
        """
        self._twins = congruent_pieces(pieces)
        self._kinds = components(len(pieces), pairs_of(self._twins))
        training = Training(reconstruction, pieces, sources, quick=bool(trial))
        # Print tells twins apart, so they are then rivals like any others.
        kinds = np.arange(len(pieces)) if training.judge.colour else self._kinds
        self._work = work = Workspace(reconstruction, pieces, training, kinds, served)
        spent = np.arange(len(pieces)) >= trial
        self._passes = passes(work, WINDOW, spent) if trial else all_passes(work)

    def moves(self, odds: float) -> Iterator[Laying]:
        """Each effort has odds of its own, since a guess is borne out only by the next moves."""
        work = self._work
        work.catch_up()
        work.round += 1
        # One guess must not rest on another, so pruning comes first.
        for wait, mates, least in _EFFORTS[: -1 if work.unpruned else None]:
            work.ask_singly(wait, mates)
            if len(work.built) and (found := work.pool.docking(work.built)):
                yield from work.laying(found.placements, found.laid)
                work.close_loops()
                return
            if chosen := work.pool.chosen(least):
                yield from work.laying(chosen)
                return
        if work.unpruned:
            work.close_loops()
        work.unpruned = False
        work.update_odds()

    def widen(self) -> bool:
        self._work.catch_up()
        return next(self._passes, False)

    def leftovers(self) -> Iterator[Candidate]:
        self._work.catch_up()
        count = self._work.reconstruction.count
        for placement, odds in self._work.pool.leftovers():
            laid, walls = placement.beside
            wall = self._work.plane.judge.outlines.piece[placement.middle]
            if max(placement.piece, wall) < count:
                (pose,) = laid[walls == wall].poses()
                yield Candidate(placement.piece, int(wall), placement.llr, odds, pose, ())

    def between(self, one: int, other: int) -> list[Candidate]:
        self._work.catch_up()
        plane, outlines, laid = self._work.plane, self._work.plane.judge.outlines, []
        piece, wall = plane.poses.piece[sorted((one, other), key=lambda n: plane.sizes[n])]
        for keypoints in (find_keypoints(outlines, share * WINDOW) for share in (1, 0.5)):
            keys, queries = (np.flatnonzero(keypoints.piece == n) for n in (piece, wall))
            index = WindowIndex(outlines, keypoints, keys)
            fits = fit_pairs(outlines, keypoints, index, queries, _EFFORTS[-1][1], SNUG)
            laid.append(fits.laid.carried_by(plane.pose_of(fits.walls)))
        found = sorted(try_placements(plane, Posed.joined(laid), 0), key=lambda each: -each.llr)
        return [
            Candidate(one, other, each.llr, each.llr, None, self._work.laying([each]))
            for each, first in zip(found, poses_of(found).distinct(), strict=True)
            if first and wall in each.beside[1]
        ]

    def allow_for_look_alikes(self) -> None:
        """Judge the seams again against their rivals, which are known only once growth ends."""
        self._work.catch_up()
        work, discount = self._work, 0.0
        if not (rivals := look_alikes(work.plane, self._kinds)):
            return
        # The more pieces come loose, the more of the rivals are free.
        while (shared := rivals.shared(work.plane)) > discount + _SETTLED:
            work.measure_again(replace(work.plane.judge, discount=(discount := shared)))
            prune(work.reconstruction)
            work.catch_up()
        if (loss := rivals.lost(work.plane) + shared) > 0:
            work.measure_again(replace(work.plane.judge, discount=loss))
        work.reconstruction.loosen(unconfirmed(work.reconstruction))
        work.catch_up()

    def exchanges(self) -> OutlineExchanges:
        self._work.catch_up()
        return OutlineExchanges(self._work.plane, self._twins)
