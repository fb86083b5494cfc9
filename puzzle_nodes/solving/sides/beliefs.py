"""The odds of many candidate joints at once, by loopy belief propagation.

A side has one mate at most, so its candidates compete. Four joints that close a loop support each
other, since the last of them had no choice of mate.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.sides.loops import find_loops

_ROUNDS = 30
_SETTLED = 0.01
"""It ends when no joint's chance changes by more than this."""

_BORNE_OUT = 2.0
"""A joint is in a loop if loops add this much to its log odds."""

_MOST_LOG = 20.0


@dataclass(frozen=True, eq=False)
class Beliefs:
    joints: Ints
    """(n, 2)"""
    llrs: Floats
    odds: Floats
    """The log odds of each."""
    from_loops: Floats
    """The part of them that loops give."""

    def __getitem__(self, which: Flags | Ints | slice) -> "Beliefs":
        return Beliefs(*(each[which] for each in vars(self).values()))

    @property
    def chances(self) -> Floats:
        return np.asarray(1 / (1 + np.exp(-self.odds)))

    def drawn(self) -> Ints:
        """Return a sample in which each joint is as likely to be as it is to be true."""
        order = np.argsort(-self.odds, kind="stable")
        taken = np.diff(np.cumsum(self.chances[order]).round(), prepend=0) > 0
        return np.asarray(self.joints[order[taken]])

    def best_first(self, odds: float) -> "Beliefs":
        """Return those with more than these odds."""
        return self[np.argsort(-self.odds, kind="stable")[: (self.odds > odds).sum()]]

    def in_loops(self, odds: float) -> Ints:
        """Return the joints with more than these odds that a loop bears out, the surest first."""
        return self[self.from_loops > _BORNE_OUT].best_first(odds).joints


def propagate(evidence: Evidence, joints: Ints, llrs: Floats, choices: float) -> Beliefs:
    """Return the beliefs in (n, 2) joints. `choices` is the negative log prior of one."""
    count, total = len(joints), len(evidence.sides)
    # Row 0 is for each joint's first side, or the corner where that starts; row 1 for its second.
    ends, loops = np.ascontiguousarray(joints.T), find_loops(total, joints).T
    closing = np.exp(choices + evidence.corners.loop_llr(ends[::-1].ravel()[loops.T]))
    alone = np.exp((llrs - choices).clip(max=_MOST_LOG))
    support: Floats = np.ones((2, count))
    room, chances = support.copy(), np.zeros(count)
    for done in range(_ROUNDS):
        weights = alone * support[0] * support[1]
        claims = weights * room[::-1]
        rivals = np.bincount(ends.ravel(), claims.ravel(), total)[ends] - claims
        room = _damped(room, 1 / (1 + rivals.clip(0)), done)
        unrivalled = alone * room[0] * room[1]
        odds = (unrivalled * support[::-1]).ravel()
        a, b, c, d = (odds / (1 + odds))[loops]
        ab, cd = a * b * closing, c * d
        others = np.concatenate([b * cd * closing, a * cd * closing, ab * d, ab * c])
        borne = np.bincount(loops.ravel(), others, 2 * count).reshape(2, -1)
        support = _damped(support, 1.0 + borne, done)
        odds = unrivalled * support[0] * support[1]
        chances, before = odds / (1 + odds), chances
        if done > 2 and np.abs(chances - before).max(initial=0) < _SETTLED:
            break
    return Beliefs(joints, llrs, np.log(odds + 1e-30), np.log(support).sum(axis=0))


def _damped(old: Floats, new: Floats, done: int) -> Floats:
    return np.asarray(np.sqrt(old * new) if done else new)
