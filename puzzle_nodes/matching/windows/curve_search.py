"""Nearest neighbours among short curves: a k-d tree finds many, and a finer distance ranks them.

The tree's Euclidean distance counts it when one curve slides along the other, and when a scan's
shadow moves a whole stretch. The Mahalanobis distance across the curves discounts both.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, to_xy, unit

_COMPONENTS = 12

_SLACK = 0.5
"""The k-d tree may return a neighbour that is this share farther off than the true one."""

_BANDS, _GRAIN = (0.04, 0.1, 0.3), 0.5
"""An outline's errors are a Gaussian process, with equal parts of these widths in piece sizes,
and this much of one part that is white."""

_DRIFT, _FREE = 10.0, 1e3
"""In the same unit, the variances of one window's pose, and of the pose of them all."""

_BATCH = 100_000


@dataclass(frozen=True, eq=False)
class Proposals:
    laid: Posed
    """In the frame that the queries were in."""
    query: Ints
    distance: Floats


class CurveSearch:
    """A curve is (windows, points): one window or more, each of evenly spaced points."""

    def __init__(self, pieces: Ints, curves: Points, step: float) -> None:
        self._pieces = pieces
        self._centres, self._axes, self._curves = _levelled(curves)
        self._normals, descriptors = _normals(self._curves), _descriptors(self._curves)
        self._basis = np.linalg.eigh(descriptors.T @ descriptors)[1][:, -_COMPONENTS:]
        self._tree = KDTree(descriptors @ self._basis, leafsize=32, balanced_tree=False)
        along = np.arange(curves.shape[2]) * step
        bands = sum(np.exp(-(((along[:, None] - along) / band) ** 2) / 4) for band in _BANDS)
        self._noise = np.kron(np.eye(curves.shape[1]), bands + _GRAIN * np.eye(len(along)))
        self._same_window = np.kron(np.eye(curves.shape[1]), np.ones((len(along), len(along))))

    def nearest(self, curves: Points, count: int, among: int, bound: float) -> Proposals:
        """Return for each curve the best `count` of the `among` within an RMS `bound`."""
        centres, axes, curves = _levelled(curves)
        among = max(1, min(among, len(self._pieces)))
        costs, found = self._tree.query(
            _descriptors(curves) @ self._basis,
            [*range(1, among + 1)],
            _SLACK,
            distance_upper_bound=bound,
        )
        hit = np.flatnonzero(np.isfinite(costs[:, 0]))
        for some in np.array_split(hit, 1 + len(hit) * among // _BATCH) if len(hit) else ():
            finer = self._mahalanobis(curves[some], found[some] % len(self._pieces))
            costs[some] = np.where(np.isfinite(costs[some]), finer, np.inf)
        best = np.argsort(costs, axis=1, kind="stable")[:, :count]
        query, rank = np.nonzero(np.isfinite(np.take_along_axis(costs, best, axis=1)))
        found, costs = found[query, best[query, rank]], costs[query, best[query, rank]]
        rotation = axes[query] / self._axes[found]
        position = centres[query] - rotation * self._centres[found]
        return Proposals(Posed(self._pieces[found], rotation, position), query, costs)

    def _mahalanobis(self, curves: Points, found: Ints) -> Floats:
        normals = _normals(curves)
        between = (normals[:, None] + self._normals[found]).conj() / 2
        errors = ((self._curves[found] - curves[:, None]) * between).real.reshape(*found.shape, -1)
        moves = np.stack([normals.real, normals.imag, (curves.conj() * normals).imag], axis=-1)
        moves = moves.reshape(len(curves), -1, 3)
        rigid = moves @ moves.swapaxes(1, 2) * (_FREE + _DRIFT * self._same_window)
        inverse = np.linalg.inv(self._noise + rigid).astype(np.float32)
        return np.asarray(((errors @ inverse) * errors).sum(axis=2))


def descriptors_of(curves: Points) -> Floats:
    """Return vectors whose distances are the RMS ones between the curves, whatever their poses."""
    return _descriptors(_levelled(curves)[2])


def _levelled(curves: Points) -> tuple[Points, Points, Points]:
    """Return each curve's centre and axis, and the curve in that frame."""
    points = curves.reshape(len(curves), curves.shape[1] * curves.shape[2])
    centres = points.mean(axis=1, dtype=complex)
    axes = unit((points - centres[:, None]) @ np.linspace(-1, 1, points.shape[1]) + 1e-12)
    level = (points - centres[:, None]) / axes[:, None]
    return centres, axes, level.reshape(curves.shape).astype(np.complex64)


def _descriptors(curves: Points) -> Floats:
    """Return vectors whose distances are the RMS ones between the curves."""
    count = curves.shape[1] * curves.shape[2]
    return np.asarray(to_xy(curves).reshape(len(curves), 2 * count) / np.sqrt(count))


def _normals(curves: Points) -> Points:
    return unit(1j * np.gradient(curves, axis=-1))
