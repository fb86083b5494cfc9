"""How true mates differ, and the two Mahalanobis distances that follow from it.

The prior comes from data augmentation: some of the puzzle's own sides are given the errors of a
scan, and sampled again. Joints that are known to be true then refine it.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from puzzle_nodes.matching.sides.descriptors import as_curves, bulge, describe, from_other_side
from puzzle_nodes.matching.sides.mahalanobis import BASIS, Mahalanobis
from puzzle_nodes.matching.sides.residuals import Curves, SeamDistance
from puzzle_nodes.matching.statistics import FEWEST_SAMPLES, dct_basis, robust_moments, whitening
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, unit
from puzzle_nodes.model.puzzle.observation import SIDE_POINTS

_SCAN_ERROR = 0.004
"""The RMS distance between true mates in a good scan, in piece sizes."""

_KNEE = 5
"""Above this DCT term, a scan's error falls in proportion to its frequency."""

_CORNER_ERROR, _CUT_WIDTH = 1.5, 0.7
"""A corner's error along the side, and the change in the cut's width, in units of that error."""

_AUGMENTED = 1_000
_PRIOR_JOINTS = 120
"""The prior counts as this many true joints."""

_MOST_SAMPLES, _FOLDS = 4_000, 4
_LEAST_WEIGHT = 0.03

_Rows = TypeVar("_Rows", Ints, Floats)


@dataclass(frozen=True, eq=False)
class NoiseModel:
    descriptors: Floats
    curves: Curves
    augmented: Floats
    """(2, n, 128) descriptors of made-up joints: tabs, and their blanks as the tabs see them."""

    @staticmethod
    def of(shapes: Points) -> "NoiseModel":
        descriptors = describe(shapes)
        return NoiseModel(descriptors, Curves.of(descriptors), _augmented(descriptors))

    def search_metric(self, joints: Ints) -> Mahalanobis:
        """Return the distance by which the index searches, if these (n, 2) joints are true."""
        tabs, blanks = self.descriptors[self.curves.tab_first(_sample(joints)).T]
        usual = self.augmented @ BASIS
        differences = (tabs - from_other_side(blanks)) @ BASIS
        mean, white = _whiten(differences, usual[0] - usual[1], len(joints))
        # An axis along which all sides are alike, to within the noise, would add only noise.
        spread = (usual[0] - usual[0].mean(axis=0)) @ white
        variety, axes = np.linalg.eigh(spread.T @ spread / len(spread))
        weights = white @ axes * np.sqrt((variety / (variety + 2)).clip(_LEAST_WEIGHT))
        return Mahalanobis(*((BASIS @ each).astype(np.float32) for each in (mean, weights)))

    def seam_distance(self, joints: Ints, rivals: Ints) -> tuple[SeamDistance, Floats]:
        """Return the distance by which joints are judged, and these joints' cross-validated costs.

        `rivals` are false joints that fit nearly as well. An axis counts as far as it tells them
        from the true ones.
        """
        both = Curves.of(np.vstack([self.augmented[0], from_other_side(self.augmented[1])]))
        usual = both.residuals(np.arange(2 * _AUGMENTED).reshape(2, -1).T)
        false, true = (self.curves.residuals(each) for each in (_sample(rivals), joints))

        def fitted(true: Floats) -> tuple[Floats, Floats]:
            mean, white = _whiten(_sample(true), usual, len(joints))
            spread = (false - mean) @ white
            scatter = spread.T @ spread + _PRIOR_JOINTS * np.eye(len(white))
            variety, axes = np.linalg.eigh(scatter / (len(spread) + _PRIOR_JOINTS))
            # Until joints are known, the noise's level is not, and most axes show nothing else.
            median = float(np.median(variety))
            floor = min(1, median) if len(true) else median / 2
            return mean, white @ axes * np.sqrt((1 - floor / variety).clip(_LEAST_WEIGHT))

        held_out = np.empty(len(joints))
        for fold in range(min(_FOLDS, len(joints))):
            held = np.arange(len(joints)) % _FOLDS == fold
            mean, weights = fitted(true[~held])
            held_out[held] = (((true[held] - mean) @ weights) ** 2).sum(axis=1)
        return SeamDistance.of(self.curves, *fitted(true)), held_out + 1e-9


def _sample(rows: _Rows) -> _Rows:
    return rows[:: 1 + len(rows) // _MOST_SAMPLES]


def _whiten(differences: Floats, usual: Floats, known: int) -> tuple[Floats, Floats]:
    """Return the mean difference, and axes along which mates differ by about one unit.

    The `differences` are of some of the `known` joints. If these are few, the prior stands. That
    is decided alike for every fold, since the prior's unit is not the fit's.
    """
    prior = usual.T.astype(float) @ usual / len(usual)
    prior += 0.3 * np.median(np.linalg.eigvalsh(prior)[: len(prior) // 2]) * np.eye(len(prior))
    if known < FEWEST_SAMPLES // 2:
        return np.zeros(len(prior)), whitening(prior)
    (mean,), (noise,) = robust_moments(differences[None], prior[None], _PRIOR_JOINTS)
    return mean, whitening(noise)


def _augmented(descriptors: Floats) -> Floats:
    rng, terms = np.random.default_rng(0), np.arange(SIDE_POINTS)
    # Sorting makes the choice the same whatever the order of the pieces.
    order = np.argsort(-bulge(descriptors), kind="stable")
    tabs = order[: max(1, int((bulge(descriptors) > 0.02).sum()))]
    sides = as_curves(descriptors[tabs[np.arange(_AUGMENTED) * len(tabs) // _AUGMENTED]])
    sides = sides + 1e-3 * np.linspace(-1, 1, SIDE_POINTS)  # a piece may have no corners
    along = unit(np.gradient(sides, axis=1))
    spectrum = 1 / np.hypot(1, terms / _KNEE)
    waves = rng.standard_normal(sides.shape) * spectrum / np.sqrt((spectrum**2).mean())
    error = 1j * (waves @ dct_basis(SIDE_POINTS, SIDE_POINTS).T)
    error += 1j * _CUT_WIDTH * rng.standard_normal((_AUGMENTED, 1))
    error[:, [0, -1]] += _CORNER_ERROR * rng.standard_normal((_AUGMENTED, 2))
    return describe(np.stack([_resampled(sides), _resampled(sides + _SCAN_ERROR * error * along)]))


def _resampled(sides: Points) -> Points:
    """Return sides with their points evenly spaced again."""
    lengths = np.cumsum(np.abs(np.diff(sides, prepend=sides[:, :1])), axis=1)
    starts = 2 * np.arange(len(sides))[:, None]
    places = (lengths / lengths[:, -1:] + starts).ravel()
    return np.asarray(np.interp(np.linspace(0, 1, SIDE_POINTS) + starts, places, sides.ravel()))
