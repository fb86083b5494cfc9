"""Grow one island greedily, by the placements that most walls support, and prune the mistakes."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from puzzle_nodes.matching.freeform.calibration import choices_among
from puzzle_nodes.matching.freeform.keypoints import Keypoints
from puzzle_nodes.matching.freeform.posed import Posed
from puzzle_nodes.model.geometry import Flags, Floats, Ints
from puzzle_nodes.model.layout import Joint
from puzzle_nodes.solving.freeform.frontier import Frontier
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.placements import Placement, leads_of, poses_of, try_placements
from puzzle_nodes.solving.odds import LEAD, LEAST_DOUBT, MOST_DOUBT, SURE

_GUESSES = 3
"""Rounds of guesses between prunings. It takes two to start a loop beside a lone piece."""

_LONG_SHOT = -3.0
"""The lowest odds at which a guess is made."""

_RECENT = 6
"""The pieces of this many rounds still move, which keeps drift from closing the holes."""

_TRIES = 2
"""A piece that was pruned this often stays out."""


class Growth:
    def __init__(
        self, island: Island, keypoints: Keypoints, available: Flags, report: Callable[[int], None]
    ) -> None:
        """`available` are the pieces that it may take. `report` is told how many it has."""
        self._island, self._keypoints, self._report = island, keypoints, report
        self._available = available | island.placed
        self._frontier = Frontier(island, keypoints, self._available)
        self._pool: list[Placement] = []
        self._recent: deque[Ints] = deque(maxlen=_RECENT)
        self._asked: Flags = np.zeros(len(keypoints.point), bool)
        self._guessed: set[tuple[int, int]] = set()
        self._pruned = np.zeros(len(available), int)

    def choices(self) -> float:
        """Return the negative log prior of a placement: it picks one of the seams still open."""
        return math.log(choices_among(len(self._frontier.open_keypoints(self._available))))

    def unmated(self) -> float:
        """Return the share of the outlines that is still open, the rim included."""
        count = self._available[self._keypoints.piece].sum()
        return len(self._frontier.open_keypoints(self._available)) / max(1, count)

    def doubts(self) -> list[Joint]:
        """Return the likely placements that are left, each as its piece and its best wall."""
        if not self._pool:
            return []
        llrs = np.array([each.llr for each in self._pool])
        chances = expit(llrs - np.logaddexp(self.choices(), llrs - leads_of(self._pool)))
        walls = self._island.judge.outlines.piece
        return [
            Joint(each.piece, int(walls[each.middle]), min(chance, MOST_DOUBT))
            for each, chance in zip(self._pool, chances.tolist(), strict=True)
            if chance >= LEAST_DOUBT
        ]

    def run(self) -> None:
        # What only seemed sure among fewer rivals has to win its place again.
        everything = choices_among(len(self._keypoints.point))
        self._island.prune(math.log(everything) + SURE + LEAD)
        self._changed(np.flatnonzero(self._island.placed))
        while True:
            self._while_sure()
            guesses = 0
            while guesses < _GUESSES and self._guess():
                self._while_sure()
                guesses += 1
            if not self._prune() and not guesses:
                return

    def _while_sure(self) -> None:
        while self._pool:
            llrs, leads = np.array([each.llr for each in self._pool]), leads_of(self._pool)
            fresh = self._pruned[[each.piece for each in self._pool]] < _TRIES
            if not self._place(fresh & (llrs > self.choices() + SURE) & (leads > LEAD), llrs):
                return

    def _guess(self) -> bool:
        """Make the likeliest placements that are not sure. The pieces beside them will tell."""
        keypoints = self._frontier.open_keypoints(self._island.placed)
        keypoints = keypoints[~self._asked[keypoints]]
        self._asked[keypoints] = True
        self._try(Posed.joined([self._frontier.suggested(), self._frontier.against_one(keypoints)]))
        if not self._pool:
            return False
        llrs = np.array([each.llr for each in self._pool])
        odds = np.minimum(llrs - self.choices(), 2 * leads_of(self._pool) - LEAD)
        guesses = [(each.piece, each.middle // 16) for each in self._pool]
        odds[[guess in self._guessed for guess in guesses]] = -np.inf
        odds[self._pruned[[each.piece for each in self._pool]] >= 3 * _TRIES] = -np.inf
        chosen = self._place((odds > _LONG_SHOT) & (odds > min(odds.max() - 1, LEAD)), odds)
        self._guessed.update(guesses[n] for n in chosen)
        return bool(chosen)

    def _place(self, wanted: Flags, ranks: Floats) -> list[int]:
        """Make the wanted placements that are out of each other's reach. Return their places."""
        island, order = self._island, np.flatnonzero(wanted)
        order, chosen = order[np.argsort(-ranks[order], kind="stable")], []
        laid = poses_of([self._pool[n] for n in order])
        radii, free = island.judge.outlines.radii[laid.piece], np.ones(len(order), bool)
        for n in range(len(order)):
            if free[n]:
                chosen.append(n)
                free &= np.abs(laid.position - laid.position[n]) > radii + radii[n]
                free &= laid.piece != laid.piece[n]
        if chosen:
            island.add(
                laid[chosen], [s for n in chosen for s in self._pool[order[n]].seams(island)]
            )
            self._recent.append(laid.piece[chosen])
            island.optimise(np.concatenate(self._recent), 2)
            self._changed(laid.piece[chosen])
            self._report(len(island.seams))
        return list(order[chosen])

    def _prune(self) -> bool:
        island = self._island
        gone = island.prune(self.choices() + SURE)
        if len(gone):
            self._pruned[gone] += 1
            beside = island.walls_near(island.poses[gone])[1].piece
            self._changed(np.union1d(gone, beside))
        return bool(len(gone))

    def _changed(self, pieces: Ints) -> None:
        """Try the placements near these pieces again, and new ones against their open stretches."""
        island, pool = self._island, [p for p in self._pool if not self._island.placed[p.piece]]
        laid, moved = poses_of(pool), np.zeros(len(island.placed), bool)
        stale, moved[pieces] = np.zeros(len(pool), bool), True
        stale[island.walls_near(laid, pieces)[0]] = True
        self._pool = [each for each, old in zip(pool, stale, strict=True) if not old]
        keypoints = self._frontier.open_keypoints(moved & island.placed)
        self._try(Posed.joined([laid[stale], self._frontier.against_two(keypoints)]))

    def _try(self, laid: Posed) -> None:
        known = poses_of(self._pool)
        laid = laid[Posed.joined([known, laid]).distinct()[len(known) :]]
        found = try_placements(self._island, laid, max(1.0, self.choices() + 2 * _LONG_SHOT))
        # ICP may have brought two together, and a placement must not be its own rival.
        pool = sorted([*self._pool, *found], key=lambda each: -each.llr)
        self._pool = [p for p, first in zip(pool, poses_of(pool).distinct(), strict=True) if first]
