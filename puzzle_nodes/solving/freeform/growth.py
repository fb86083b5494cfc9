"""Grow one island greedily, by the placements that most walls support, and prune the mistakes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from puzzle_nodes.matching.freeform.index import IndexCache
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.solving.freeform.frontier import Frontier
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.placements import Placement, leads_of, poses_of, try_placements
from puzzle_nodes.solving.odds import LEAD, LEAST_DOUBT, MOST_DOUBT, SURE, sure_among

_LONG_SHOT = -2.0
"""The lowest odds at which a piece is tried."""

_EFFORTS = ((3, 3, 4.0), (0, 3, 2.0), (0, 12, _LONG_SHOT))
"""A wall that no pocket has covered after so many rounds is tried by itself, with so many mates,
down to these odds. Each effort is made only if the one before placed nothing."""

_MOVING = 5
"""The pieces of this many rounds still move, which keeps drift from closing the holes."""

_GRACE, _PATCH = 6, 6
"""While an island grows, pruning comes this many rounds apart. It takes only patches of this many
older pieces, for most guesses are right, and a false one that bears nothing does little harm."""

_NECK = 2.3
"""A group needs this many times what one piece does, as its seams are not independent."""

_TRIES = 4
"""A piece that was pruned this often is guessed at no more. After twice that, it stays out."""

_SAME_SPOT = 24
"""In points along a wall."""


@dataclass(eq=False)
class Stage:
    """What the growths of one stage of the search share."""

    last: bool
    """Only the last may hang pieces on one seam, or count on having few to choose from. Until
    then, such pieces may yet find a better place."""
    shunned: set[frozenset[int]]
    """The pairs of pieces that once made a neck. They are not guessed at again."""
    retried: set[int] = field(default_factory=set)
    """The pieces that have had to win their places again."""
    seeded: set[int] = field(default_factory=set)
    """Those that need not be tried as seeds again."""


class Growth:
    def __init__(
        self,
        island: Island,
        indexes: IndexCache,
        available: Flags,
        stage: Stage,
        report: Callable[[int], None],
    ) -> None:
        """`available` are the pieces that it may take. `report` is told how many it has."""
        self._island, self._keypoints, self._stage = island, indexes.keypoints, stage
        self._available, self._report = available | island.placed, report
        self._frontier = Frontier(island, indexes, self._available)
        self._pool: list[Placement] = []
        self._guessed: dict[tuple[int, int], float] = {}
        self._asked = np.zeros(len(indexes.keypoints.point), np.int8)
        """How many mates each keypoint has had proposed."""
        self._pruned, self._placed_in = np.zeros((2, len(available)), int)
        self._settled: Flags = np.zeros(len(available), bool)
        self.rounds = 0
        self.choices = self._frontier.log_choices()
        self._among_all = self._frontier.log_choices(among_all=True)

    def run(self, most_rounds: float = math.inf) -> None:
        island = self._island
        self._placed_in -= _GRACE + _MOVING
        # A piece that few walls hold has to win its place again, against all that are now open.
        weak = island.loosen(_NECK * self._needed()[0], self._stage.retried)
        self._stage.retried.update(weak.tolist())
        self._try(Posed.joined([island.poses[weak], self._frontier.against_gaps()]))
        self._changed(np.flatnonzero(island.placed))
        while self.rounds < most_rounds:
            self.rounds += 1
            if not any(self._advance(*effort) for effort in _EFFORTS):
                if not self._take_off(self._weak(afresh=True)):
                    break
            elif not self.rounds % _GRACE:
                self._take_off(
                    island.patches(self._weak(afresh=False), ~self._since(_GRACE), _PATCH)
                )
        tabs = self._frontier.open_keypoints(island.placed, self._keypoints.strong)
        necks = island.part_at_necks(
            np.unique(self._keypoints.piece[tabs]), _NECK * self._needed()[0]
        )
        self._stage.shunned.update(map(frozenset, necks.tolist()))
        island.remove(np.flatnonzero(self._weak(afresh=True)))

    def doubts(self) -> list[Joint]:
        """Return the likely placements that were not kept, each as its piece and its best wall."""
        if not self._pool:
            return []
        llrs = np.array([each.llr for each in self._pool])
        chances = expit(llrs - np.logaddexp(self.choices, llrs - leads_of(self._pool)))
        walls = self._island.judge.outlines.piece[[each.middle for each in self._pool]]
        laid = poses_of(self._pool).seen_from(self._island.poses[walls])
        poses = map(Pose, laid.position.tolist(), np.angle(laid.rotation).tolist())
        return [
            Joint(each.piece, wall, min(chance, MOST_DOUBT), pose)
            for each, wall, chance, pose in zip(
                self._pool, walls.tolist(), chances.tolist(), poses, strict=True
            )
            if chance >= LEAST_DOUBT
        ]

    def tried(self) -> Flags:
        """Return the pieces that it has held at some time."""
        return self._island.placed | (self._pruned > 0)

    def unmated(self) -> float:
        return self._frontier.open_share()

    def _needed(self) -> tuple[float, float]:
        """Return the LLR that a graph cut needs, and that which lets one seam be the whole cut."""
        among_all = self._among_all + SURE
        if not self._stage.last:
            return among_all, math.inf
        loose = 1 + int((self._available & ~self._island.taken).sum())
        return min(among_all, self.choices + sure_among(loose)), self.choices + SURE + math.log(
            loose
        )

    def _since(self, rounds: int) -> Flags:
        return self._island.placed & (self._placed_in > self.rounds - rounds)

    def _advance(self, wait: int, mates: int, least: float) -> bool:
        """Make the placements whose odds are over `least`. Return whether there were any."""
        frontier = self._frontier
        keypoints = frontier.open_keypoints(
            self._island.placed & ~self._since(wait), self._asked < mates
        )
        self._asked[keypoints] = mates
        self._try(frontier.against_one(keypoints, mates))
        if not self._pool:
            return False
        llrs, leads = np.array([each.llr for each in self._pool]), leads_of(self._pool)
        odds = np.minimum(llrs - self.choices, 2 * leads - LEAD)
        spots = [(each.piece, each.middle // _SAME_SPOT) for each in self._pool]
        chosen = self._place((odds > least) & self._allowed(spots), odds)
        self._guessed |= {spots[n]: llrs[n] + LEAD for n in chosen}
        return bool(chosen)

    def _allowed(self, spots: list[tuple[int, int]]) -> Flags:
        """A guess, which rests on one seam, is made again in a spot only on better evidence."""
        walls, shunned = self._island.judge.outlines.piece, self._stage.shunned
        allowed = [
            self._pruned[each.piece] < 2 * _TRIES
            if each.llr - each.best_seam > SURE
            else self._pruned[each.piece] < _TRIES
            and each.llr > self._guessed.get(spot, 0)
            and frozenset((each.piece, walls[each.middle])) not in shunned
            for each, spot in zip(self._pool, spots, strict=True)
        ]
        return np.array(allowed)

    def _place(self, wanted: Flags, odds: Floats) -> list[int]:
        """Make the wanted placements that are out of each other's reach. Return their places."""
        island, order = self._island, np.flatnonzero(wanted)
        order, chosen = order[np.argsort(-odds[order], kind="stable")], []
        laid = poses_of([self._pool[n] for n in order])
        radii, free = island.judge.outlines.radii[laid.piece], np.ones(len(order), bool)
        original = island.judge.original[laid.piece]
        for n in range(len(order)):
            if free[n]:
                chosen.append(n)
                free &= np.abs(laid.position - laid.position[n]) > radii + radii[n]
                free &= original != original[n]
        if chosen:
            laid, placements = laid[chosen], [self._pool[order[n]] for n in chosen]
            island.add(laid, [seam for each in placements for seam in each.seams()])
            self._placed_in[laid.piece] = self.rounds
            if self.rounds % 2:
                island.optimise(np.flatnonzero(self._since(_MOVING)), 2)
            self._changed(laid.piece)
            self._report(len(island.seams))
        return list(order[chosen])

    def _weak(self, afresh: bool) -> Flags:
        """Unless it starts `afresh`, this does not look again at what was long since held well."""
        island, self._settled = self._island, self._settled & self._island.placed & (not afresh)
        self.choices = self._frontier.log_choices()
        weak = island.weakly_held(*self._needed(), self._settled)
        self._settled = island.placed & ~weak & ~self._since(2 * _GRACE)
        return weak

    def _take_off(self, pieces: Flags) -> bool:
        island, gone = self._island, np.flatnonzero(pieces)
        if len(gone):
            island.remove(gone)
            self._pruned[gone] += 1
            beside = island.walls_near(island.poses[gone])[1].piece
            self._changed(
                np.union1d(gone, beside), island.poses[gone], self._frontier.anywhere(pieces)
            )
        return bool(len(gone))

    def _changed(self, pieces: Ints, *more: Posed) -> None:
        """Try the placements near these pieces again, and new ones against their open stretches."""
        island, taken = self._island, self._island.taken
        pool = [each for each in self._pool if not taken[each.piece]]
        laid, moved = poses_of(pool), np.zeros(len(island.placed), bool)
        stale, moved[pieces] = np.zeros(len(pool), bool), True
        stale[island.walls_near(laid, pieces)[0]] = True
        self._pool = [each for each, old in zip(pool, stale, strict=True) if not old]
        pockets = self._frontier.against_two(moved & island.placed)
        suggested = self._frontier.suggested(moved & island.placed)
        self._try(Posed.joined([*more, laid[stale], suggested, pockets]))

    def _try(self, laid: Posed) -> None:
        if not len(laid):
            return
        known = poses_of(self._pool)
        laid = laid[Posed.joined([known, laid]).distinct()[len(known) :]]
        found = try_placements(self._island, laid, max(1.0, self.choices + _LONG_SHOT))
        # ICP may have brought two together, and a placement must not be its own rival.
        pool = sorted([*self._pool, *found], key=lambda each: -each.llr)
        self._pool = [p for p, first in zip(pool, poses_of(pool).distinct(), strict=True) if first]
