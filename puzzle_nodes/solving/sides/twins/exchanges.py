"""Exchange twins whose four sides are alike."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.matching.sides.twins import Twins
from puzzle_nodes.model.plane.geometry import Floats
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.search.twins import Exchanges, Losses


class SideExchanges(Exchanges):
    def __init__(self, reconstruction: Reconstruction, twins: Twins) -> None:
        groups, group = defaultdict(list), twins.group
        for piece in np.flatnonzero(twins.twinned).tolist():
            groups[group[piece]].append(4 * piece + -twins.original[4 * piece] % 4)
        alike = [pair for own in groups.values() for pair in combinations(own, 2)]
        self._firsts = np.array(alike, int).reshape(-1, 2)
        super().__init__(reconstruction, self._firsts // 4, twins.repeated)

    def beyond_shape(self) -> Floats:
        return self.reconstruction.evidence.beyond_shape(*self.reconstruction.board.joints().T)

    def losses(self) -> Losses:
        board, by_print = self.reconstruction.board, self.reconstruction.evidence.beyond_shape
        sides, link = next_side(self._firsts[..., None], np.arange(4)), np.zeros_like(board.mate)
        link[board.joints().T] = np.arange(len(board.joints()))
        pair, twin, way = np.nonzero(board.mate[sides] >= 0)
        own, other = sides[pair, twin, way], sides[pair, 1 - twin, way]
        loss = by_print(own, board.mate[own]) - by_print(other, board.mate[own])
        return Losses(pair, link[own], loss, 4 * pair + way)

    def exchange(self, pair: int) -> None:
        self.reconstruction.board.swap(*self._firsts[pair].tolist())
