"""The placements that have been tried and fit, and the choice among them."""

from collections.abc import Iterator, Sequence

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.corners import corners_meet
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points
from puzzle_nodes.solving.search.assignment import Bids, assigned
from puzzle_nodes.solving.search.odds import LEAD, SURE
from puzzle_nodes.solving.windows.docking import Docking, dockings
from puzzle_nodes.solving.windows.placements import Placement, holes_of, poses_of, try_placements
from puzzle_nodes.solving.windows.plane import Plane

LONG_SHOT = -2.0
"""The lowest odds at which a piece is tried."""

_TRIES = 4
"""A piece that was pruned this often is guessed at no more. After twice that, it stays out."""


class Pool:
    def __init__(self, plane: Plane, corners: Points, kinds: Ints) -> None:
        """`corners` are as `corners_of` gives them, and `kinds` as `Bids` takes them."""
        self.plane, self._corners, self._kinds = plane, corners, kinds
        self._placements: list[Placement] = []
        self._necks: set[frozenset[int]] = set()
        self.forget()

    def forget(self) -> None:
        """Allow again what was pruned, but for the necks."""
        self._guessed: dict[tuple[int, int], float] = {}
        self._docked: set[tuple[int, int]] = set()
        self._pruned = np.zeros(self.plane.judge.count, int)

    def note_pruned(self, pieces: Flags, necks: Ints) -> None:
        """`necks` are the (n, 2) pieces between which two groups were parted."""
        self._pruned += pieces
        self._necks.update(map(frozenset, necks.tolist()))

    def take_near(self, changed: Posed) -> Posed:
        """Take out the placements near these pieces, and return them to be tried again."""
        laid, stale = poses_of(self._placements), np.zeros(len(self._placements), bool)
        stale[self.plane.walls_near(laid, changed)[0]] = True
        self._keep(~stale & self.plane.may_move(laid))
        return laid[stale]

    def try_again(self) -> None:
        laid, self._placements = poses_of(self._placements), []
        self.add(laid)

    def add(self, laid: Posed) -> None:
        """Try pieces at about these poses."""
        laid, known = laid[self.plane.may_move(laid)], poses_of(self._placements)
        if len(laid):
            laid = laid[Posed.joined([known, laid]).distinct()[len(known) :]]
            least = max(1.0, self.plane.reconstruction.seam_odds.choices + LONG_SHOT)
            found = try_placements(self.plane, laid, least)
            self._placements += [each for each in found if not self._between_sides(each)]
            # ICP may have brought two together, and a placement must not be its own rival.
            self._placements.sort(key=lambda each: -each.llr)
            self._keep(poses_of(self._placements).distinct())

    def chosen(self, least: float) -> list[Placement]:
        """Return placements with more than these odds that can all be made at once."""
        margin, odds = (least + LEAD) / 2, self._odds() - least
        rows = np.flatnonzero(odds > -margin)
        if not len(rows):
            return []
        placements = [self._placements[row] for row in rows]
        best = (placements[row] for row in assigned(self._bids(placements, odds[rows]), margin))
        chosen = self._apart([each for each in best if self._allowed(each, least)])
        self._guessed |= {each.spot: each.llr + LEAD for each in chosen}
        return chosen

    def docking(self, built: Ints) -> Docking | None:
        """Return a cluster that fits one with a `built` part, if any does."""
        return next(dockings(self.plane, self._placements, built, self._docked), None)

    def leftovers(self) -> Iterator[tuple[Placement, float]]:
        """Yield each with its odds, against the other pieces for its place too."""
        if self._placements:
            odds, holes = self._odds(), holes_of(self._placements)
            for row, placement in enumerate(self._placements):
                rivals = odds[(holes == holes[row]) & (np.arange(len(odds)) != row)]
                yield placement, float(odds[row] - np.logaddexp.reduce([0, *rivals]))

    def _keep(self, which: Flags) -> None:
        self._placements = [self._placements[row] for row in np.flatnonzero(which)]

    def _odds(self) -> Floats:
        """A piece that is joined elsewhere along the same stretch has to give that up."""
        plane = self.plane
        llrs = np.array([each.llr for each in self._placements])
        pieces = plane.judge.original[poses_of(self._placements).piece]
        for row in np.flatnonzero(~plane.reconstruction.loose[pieces]):
            llrs[row] -= plane.hold[self._placements[row].points].sum()
        return llrs - plane.reconstruction.seam_odds.choices

    def _bids(self, placements: Sequence[Placement], odds: Floats) -> Bids:
        laid, plane = poses_of(placements), self.plane
        hosts = plane.reconstruction.pieces_near(laid.position)
        pieces = plane.judge.original[laid.piece]
        return Bids(holes_of(placements), plane.cluster[hosts], pieces, self._kinds[pieces], odds)

    def _allowed(self, placement: Placement, least: float) -> bool:
        """A guess, which rests on one seam, is made again in a spot only on better evidence.

        Only a sure placement takes a piece from its joints between sides.
        """
        judge = self.plane.judge
        piece, wall = judge.original[[placement.piece, judge.outlines.piece[placement.middle]]]
        if least <= LEAD and self.plane.reconstruction.board.mate[4 * piece :][:4].max() >= 0:
            return False
        if placement.llr - placement.best_seam > SURE:
            return bool(self._pruned[piece] < 2 * _TRIES)
        return bool(
            self._pruned[piece] < _TRIES
            and placement.llr > self._guessed.get(placement.spot, 0)
            and frozenset((piece, wall)) not in self._necks
        )

    def _apart(self, placements: Sequence[Placement]) -> list[Placement]:
        """Return, best first, those that are out of reach of each other's places, old and new."""
        laid, chosen = poses_of(placements), []
        now, radii = self.plane.pose_of(laid.piece), self.plane.judge.outlines.radii[laid.piece]
        free = np.ones(len(laid), bool)
        for n, placement in enumerate(placements):
            if free[n]:
                chosen.append(placement)
                for one, other in ((laid, laid), (laid, now), (now, laid)):
                    free &= np.abs(one.position - other.position[n]) > radii + radii[n]
                free &= now.piece != now.piece[n]
        return chosen

    def _between_sides(self, placement: Placement) -> bool:
        """Return whether the index of sides could have made it, which is the better judge then."""
        (laid, walls), judge = placement.beside, self.plane.judge
        if placement.piece >= judge.count or (walls >= judge.count).any():
            return False
        pinned = self.plane.reconstruction.board.pinned
        return not pinned[walls[0]] and bool(corners_meet(self._corners, laid, walls).all())
