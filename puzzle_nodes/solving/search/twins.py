"""Let pieces of one shape change places where the print says so, and mark those that could.

Growth gives a place to the first piece that fits, before its twin's place is there to compare.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.search.cuts import cut_weak_groups
from puzzle_nodes.solving.search.odds import BEYOND_DOUBT, LEAD
from puzzle_nodes.solving.search.pruning import prune
from puzzle_nodes.solving.search.reconstruction import Reconstruction

_ROUNDS = 10

_CAUTION = 0.5
"""A patch needs this much more for each unit of the logarithm of its size, as more is at stake."""


class Losses(NamedTuple):
    """What each link of two twins would lose of its LLR if they changed places."""

    pair: Ints
    link: Ints
    loss: Floats
    stretch: Ints
    """A label that links share if they lie along the same stretch of the two twins."""


class Exchanges(ABC):
    """The pairs of pieces that have one shape, and what it would take to exchange them."""

    def __init__(self, reconstruction: Reconstruction, pairs: Ints, repeated: bool) -> None:
        """If the die was `repeated`, most pieces have a twin, though it may not be known."""
        self.reconstruction, self.pairs, self.repeated = reconstruction, pairs, repeated
        self.group = components(reconstruction.count, pairs)
        self.copies: Ints = np.bincount(self.group)[self.group]

    @abstractmethod
    def beyond_shape(self) -> Floats:
        """Return each link's LLR but for its shape, in which twins differ only by noise."""

    @abstractmethod
    def losses(self) -> Losses: ...

    @abstractmethod
    def exchange(self, pair: int) -> None: ...

    def bring(self, one: int, other: int, beside: bool) -> bool:
        """Exchange twins, if that puts two pieces side by side, or apart. Return whether."""
        named = {piece for pair in self.reconstruction.told for piece in pair}
        for moving, staying in ((one, other), (other, one)):
            for pair in np.flatnonzero((self.pairs == moving).any(axis=1)).tolist():
                twin = int(self.pairs[pair].sum()) - moving
                suits = self.reconstruction.touch(twin, staying).any() == beside
                if suits and not {moving, twin} & named:
                    self.exchange(pair)
                    return True
        return False

    def places(self, told_apart: Flags) -> Ints:
        """Return how many places each piece would fit: one for each of its copies.

        A piece whose twin is lost, or too worn to be known, has neighbours that have theirs.
        """
        links, count = self.reconstruction.links(), self.reconstruction.count
        votes = np.where(self.copies[links[:, ::-1]] > 1, 1, -1)
        surrounded = np.bincount(links.ravel(), votes.ravel(), count) > 0
        places = np.where((self.copies == 1) & surrounded & self.repeated, 2, self.copies)
        return np.where(told_apart, 1, places)

    def groups(self, places: Ints) -> list[list[int]]:
        """Return the pieces that have more places than one, shape by shape."""
        groups = defaultdict(list)
        for piece in np.flatnonzero(places > 1).tolist():
            groups[self.group[piece]].append(piece)
        return list(groups.values())


def choose_twins(twins: Exchanges) -> Flags:
    """Exchange twins while that suits their neighbours' print. Return the sure pieces."""
    reconstruction, pairs = twins.reconstruction, twins.pairs
    if not len(pairs) or not twins.beyond_shape().any():
        return np.zeros(reconstruction.count, bool)
    for _ in range(_ROUNDS):
        losses, links, touched = twins.losses(), reconstruction.links(), set[int]()
        totals = np.bincount(losses.pair, losses.loss, len(pairs))
        for pair in np.argsort(totals)[: int((totals < -1e-6).sum())].tolist():
            if touched.isdisjoint(pairs[pair].tolist()):
                twins.exchange(pair)
                touched.update(pairs[pair], links[losses.link[losses.pair == pair]].ravel())
        if not touched:
            break
    prune(reconstruction)
    # A piece with no known twin is in the right copy if its print runs on.
    ends, llrs = reconstruction.links().ravel(), twins.beyond_shape().repeat(2)
    runs_on = np.bincount(ends, llrs, reconstruction.count) > LEAD
    return np.asarray(((twins.copies > 1) | runs_on) & _held_by_print(twins))


def _held_by_print(twins: Exchanges) -> Flags:
    """Return the pieces that are in no patch that could change places with its twin.

    That costs only what the links on the patch's rim lose, so the patches are the weak cuts of
    those losses.
    """
    links, cluster = twins.reconstruction.links(), twins.reconstruction.cluster
    found, losses = twins.losses(), np.full(len(links), BEYOND_DOUBT)
    np.minimum.at(losses, found.link, np.bincount(found.stretch, found.loss)[found.stretch])
    kept = cut_weak_groups(cluster, links, losses, np.zeros(len(links), int), LEAD, _CAUTION).kept
    labels = components(len(cluster), links[kept])
    return np.asarray(2 * np.bincount(labels)[labels] > np.bincount(cluster)[cluster])
