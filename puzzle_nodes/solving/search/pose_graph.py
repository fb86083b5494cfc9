"""Pose-graph optimisation: one sparse, robust least-squares fit of all the seams at once.

Chaining pieces one to the next would add up their errors. This shares them out. A long arm
would still bend, so where pieces have axes in common, those hold it straight, as the walls of a
building do for a robot that maps it (the Manhattan-world assumption).
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag, csc_matrix, diags, identity
from scipy.sparse.linalg import splu

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points, unit
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.robust import cauchy_weights
from puzzle_nodes.model.puzzle.cluster import Cluster

_SLIDING = 0.02
"""How much a stretch's sliding along its mate counts, beside the gap across them. It only has to
hold straight seams, and sampling by arc length makes it the less exact."""

_PINNED, _DAMPING = 1e3, 1e-7
"""One piece of each cluster is held. A small cluster could otherwise spin away as a whole."""

_SAMPLED, _BEHIND, _AHEAD = np.s_[..., 3:-3:3], np.s_[..., 2:-4:3], np.s_[..., 4:-2:3]
"""The points of a stretch that are fitted, and their neighbours along it."""

_SQUARE, _ANY_SKEW = 5e-4, 0.45
"""An outline's weight for each piece size along its axes is this, over the variance of the pieces'
skews, so a round or random cut is hardly held. Nor are a few pieces, which may be square by chance:
one more is counted, with the deviation in radians that pieces with no common axes have."""

_BLOCK = 512
"""Seams are taken this many at a time, so that their Jacobians stay in the cache."""


def optimised(clusters: Sequence[Cluster], axes: Mapping[int, complex]) -> list[Cluster]:
    """Return the clusters with the poses that close their seams best. Some pieces have `axes`."""
    poses = {piece: pose for cluster in clusters for piece, pose in cluster.poses.items()}
    row = {piece: number for number, piece in enumerate(poses)}
    seams = [match for cluster in clusters for match in cluster.matches if match.is_seam]
    rotation, position = optimise(
        np.exp(1j * np.array([pose.angle for pose in poses.values()])),
        np.array([pose.position for pose in poses.values()]),
        np.array([(row[seam.piece], row[seam.other]) for seam in seams]),
        np.array([(seam.stretch, seam.other_stretch) for seam in seams]),
        axes=np.array([axes.get(piece, 0j) for piece in poses]) if axes else None,
    )
    found = list(map(Pose, position.tolist(), np.angle(rotation).tolist()))
    return [replace(each, poses={p: found[row[p]] for p in each.poses}) for each in clusters]


def optimise(
    rotation: Points,
    position: Points,
    edges: Ints,
    stretches: Points,
    steps: int = 4,
    pinned: Flags | None = None,
    axes: Points | None = None,
) -> tuple[Points, Points]:
    """Return better rotations and positions, by Gauss-Newton steps with Cauchy weights.

    `edges` are (m, 2) pieces, and `stretches` the (m, 2, points) curves that should meet. The gap
    that the cut leaves between them is fitted too, and comes out even. `pinned` pieces stay put.
    `axes` are as `axes_of` gives them, each in its piece's frame.
    """
    count = len(rotation)
    if not len(edges):
        return rotation, position
    stiffness = np.full((count, 3), _DAMPING)
    pinned = np.zeros(count, bool) if pinned is None else pinned
    order, cluster = np.argsort(~pinned, kind="stable"), components(count, edges)
    stiffness[order[np.unique(cluster[order], return_index=True)[1]]] = _PINNED
    stiffness[pinned] = _PINNED
    unknowns = (3 * edges[..., None] + np.arange(3)).reshape(-1, 6).astype(np.int32)
    parts = [slice(start, start + _BLOCK) for start in range(0, len(edges), _BLOCK)]
    gap, scale = 0.0, np.inf
    for step in range(steps):
        laid = [(rotation[edges[part]], position[edges[part]], stretches[part]) for part in parts]
        apart = np.concatenate([_errors(*each) for each in laid])
        across = -apart.imag
        if step:
            scale = 4 * np.median(np.abs(across - gap)) + 1e-9
        weights = cauchy_weights(across - gap, scale)
        sums = np.empty((len(edges), 6, 8))
        for part, (turns, _, curves) in zip(parts, laid, strict=True):
            sums[part] = _normal_equations(turns, curves, apart[part], weights[part])
        pulls: Floats = np.array(
            [np.bincount(unknowns.ravel(), sums[..., n].ravel(), 3 * count) for n in (6, 7)]
        )
        matrix = _assembled(unknowns, sums[..., :6], stiffness.ravel())
        if axes is not None:
            matrix, pulls = _with_axes(matrix, pulls, axes * rotation**4, cluster)
        spread, weight = (weights * across).sum(), weights.sum()
        del laid, apart, across, weights, sums  # the factors of a large puzzle need the room
        # The moves are linear in the gap, so the best gap follows from two solutions.
        closed, widened = _solve(matrix, pulls)
        gap = (spread + pulls[1] @ closed) / (weight - pulls[1] @ widened)
        move = (closed + gap * widened)[: 3 * count].reshape(count, 3)
        position = position + move[:, 0] + 1j * move[:, 1]
        rotation = rotation * np.exp(1j * move[:, 2])
    return rotation, position


def _frames(turns: Points, stretches: Points) -> tuple[Points, Points]:
    """Return each sample's offset from its two pieces' centroids, and its seam's direction."""
    tangents = unit(stretches[_AHEAD] - stretches[_BEHIND]) * turns[..., None]
    return stretches[_SAMPLED] * turns[..., None], unit(tangents[:, 0] + tangents[:, 1])


def _errors(turns: Points, places: Points, stretches: Points) -> Points:
    """Return the step between each two samples that should meet. It is real along their seam."""
    arms, along = _frames(turns, stretches)
    return (arms[:, 1] - arms[:, 0] + np.diff(places)) * along.conj()


def _normal_equations(turns: Points, stretches: Points, apart: Points, weights: Floats) -> Floats:
    """Return each edge's 6x6 block, and two more columns: the pulls of its errors and of a gap."""
    arms, along = _frames(turns, stretches)
    # How each sample's error grows with its two pieces' (x, y, angle), then the two targets.
    # As with the errors, the real part lies along the seam, and minus the imaginary one across.
    rows, back = np.empty((len(turns), 8, along.shape[1]), complex), along.conj()
    rows[:, 3], rows[:, 4], rows[:, 6], rows[:, 7] = back, 1j * back, -apart, -1j
    rows[:, :2], rows[:, 2] = -rows[:, 3:5], -rows[:, 4] * arms[:, 0]
    rows[:, 5] = rows[:, 4] * arms[:, 1]
    jacobian = rows.view(float)
    weighted = jacobian[:, :6] * (weights * (_SLIDING + 1j)).astype(complex).view(float)[:, None]
    return np.asarray(weighted @ jacobian.transpose(0, 2, 1))


def _assembled(unknowns: Ints, blocks: Floats, stiffness: Floats) -> csc_matrix:
    """Return the sum of the edges' 6x6 blocks."""
    places = unknowns.repeat(6), np.tile(unknowns, 6).ravel()
    matrix = csc_matrix((blocks.ravel(), places), shape=(len(stiffness),) * 2)
    return csc_matrix(matrix + diags(stiffness))


def _with_axes(
    matrix: csc_matrix, pulls: Floats, axes: Points, cluster: Ints
) -> tuple[csc_matrix, Floats]:
    """Return the normal equations with one more unknown for each cluster: the angle of its axes."""
    count, means = len(axes), np.bincount(cluster, axes.real) + 1j * np.bincount(cluster, axes.imag)
    skews = np.angle(axes * means[cluster].conj()) / 4
    known = np.abs(skews[axes != 0])
    deviation = np.hypot(1.48 * np.median(known), _ANY_SKEW / np.sqrt(len(known)))
    weights = _SQUARE / deviation**2 * np.abs(axes) * cauchy_weights(skews, 4 * deviation)
    ends = np.column_stack([3 * np.arange(count) + 2, 3 * count + cluster])
    jacobian = csc_matrix((np.tile([1.0, -1], count), (np.arange(count).repeat(2), ends.ravel())))
    matrix = block_diag([matrix, _DAMPING * identity(len(means))])
    pulls = np.pad(pulls, ((0, 0), (0, len(means))))
    pulls[0] -= jacobian.T @ (weights * skews)
    return csc_matrix(matrix + jacobian.T @ diags(weights) @ jacobian), pulls


def _solve(matrix: csc_matrix, pulls: Floats) -> Floats:
    """Solve the normal equations for each row of `pulls`."""
    factors = splu(
        matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    return np.asarray(factors.solve(pulls.T).T)
