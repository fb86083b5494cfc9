"""Measure how well backs fit fronts, by their outlines."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.silhouettes import Silhouettes
from puzzle_nodes.matching.superposition import Registration, superpose
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import typical_size

NEAR = 0.9
"""A piece that is turned over where it lies stays within this many sizes."""

SURE = 0.008
"""Few strangers have a misfit under this, in piece sizes. Most true pairs on a scanner do."""

_SHORTLIST = 3
_SAMPLE, _TRIALS = 16, np.array([1, 0.97, 0.98, 0.99, 1.01, 1.02, 1.03, 1.04, 1.05])
_EVERY_TURN = np.exp(2j * np.pi * np.arange(24) / 24)


@dataclass(frozen=True)
class Pair:
    back: int
    front: int
    misfit: float
    front_from_back: Pose
    """Between their frames, with the back mirrored and at the front's scale."""
    move: float
    """How far apart the two lie on their sheets, in piece sizes."""


class Faces:
    """The backs are mirrored already. Both kinds are named by their places in the lists."""

    def __init__(self, backs: Sequence[Observation], fronts: Sequence[Observation]) -> None:
        self.backs, self.fronts = backs, fronts
        self._size = typical_size(fronts if len(fronts) < 200 else fronts[:: len(fronts) // 100])
        self._outlines = [front.outline / self._size for front in fronts]
        self._front_silhouettes = Silhouettes(self._outlines)
        self.scale = self._fitted_scale(typical_size(fronts) / typical_size(backs))
        """The fronts' pixels for one of the backs'."""
        self._curves = [back.outline * self.scale / self._size for back in backs]
        self._back_silhouettes = Silhouettes(self._curves)

    def moves(self, own: Sequence[int], others: Sequence[int]) -> Floats:
        """Return how far each of these backs lies from each of these fronts."""
        start = np.array([complex(*self.backs[n].centre_px) for n in own]) * self.scale
        end = np.array([complex(*self.fronts[n].centre_px) for n in others])
        return np.abs(start[:, None] - end) / self._size

    def shortlists(self, own: Sequence[int], others: Sequence[int]) -> tuple[Ints, Points]:
        """Return the places in `others` of each back's most alike fronts, and their turns."""
        queries = self._back_silhouettes.among(own)
        return self._front_silhouettes.among(others).most_alike(queries, _SHORTLIST)[:2]

    def candidates(
        self, own: Sequence[int], others: Sequence[int], moves: Floats | None = None
    ) -> list[Pair]:
        """Return each back's fit to its most alike fronts, and to any that lies in its place."""
        moves = np.full((len(own), len(others)), np.inf) if moves is None else moves
        tried: dict[tuple[int, int], Pair] = {}

        def register(row: int, columns: Sequence[int], starts: Points) -> None:
            laid = self._laid(self._curves[own[row]], [others[n] for n in columns], starts)
            for column, misfit, turn, shift in zip(
                columns, laid.misfit, laid.rotation, laid.shift, strict=True
            ):
                if (row, column) not in tried or misfit < tried[row, column].misfit:
                    pose = Pose(complex(shift) * self._size, cmath.phase(turn))
                    move = float(moves[row, column])
                    tried[row, column] = Pair(own[row], others[column], misfit, pose, move)

        for row, (columns, starts) in enumerate(zip(*self.shortlists(own, others), strict=True)):
            # Many pieces look much the same when turned half round.
            register(row, [*columns, columns[0]], np.append(starts, -starts[0]))
            nearest = int(moves[row].argmin())
            misfit = tried[row, nearest].misfit if (row, nearest) in tried else math.inf
            if moves[row, nearest] < NEAR and misfit > SURE:
                register(row, [nearest] * len(_EVERY_TURN), _EVERY_TURN)
        return list(tried.values())

    def _laid(self, curve: Points, fronts: Sequence[int], turns: Points) -> Registration:
        return superpose(curve[::4], np.array([self._outlines[n][::2] for n in fronts]), turns)

    def _fitted_scale(self, rough: float) -> float:
        """Areas tell it only roughly, for one face may be the fatter. No file's name is trusted."""
        sample = self.backs[:: math.ceil(len(self.backs) / _SAMPLE)]
        curves = [back.outline * rough / self._size for back in sample]
        found, turns, _ = self._front_silhouettes.most_alike(Silhouettes(curves), 1)
        misfits = np.array(
            [
                [self._laid(curve * trial, front, turn).misfit[0] for trial in _TRIALS]
                for curve, front, turn in zip(curves, found.tolist(), turns, strict=True)
            ]
        )
        # The worse half may have no fronts.
        best = misfits.min(axis=1)
        return float(rough * _TRIALS[misfits[best <= np.median(best)].sum(axis=0).argmin()])
