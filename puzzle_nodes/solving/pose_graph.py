"""Pose-graph optimisation: one sparse, robust least-squares fit of all the seams at once.

Chaining pieces one to the next would add up their errors. This shares them out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_matrix, csc_matrix, diags
from scipy.sparse.linalg import splu

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.geometry import Flags, Floats, Ints, Points, unit
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.model.robust import cauchy_weights

_SLIDING = 0.02
"""How much a stretch's sliding along its mate counts, beside the gap across them. It only has to
hold straight seams, and sampling by arc length makes it the less exact."""

_PINNED, _DAMPING = 1e3, 1e-7
"""One piece of each cluster is held. A small cluster could otherwise spin away as a whole."""


def optimised(clusters: Sequence[Cluster]) -> list[Cluster]:
    """Return the clusters with the poses that close their seams best."""
    poses = {piece: pose for cluster in clusters for piece, pose in cluster.poses.items()}
    row = {piece: number for number, piece in enumerate(poses)}
    seams = [match for cluster in clusters for match in cluster.matches if match.is_seam]
    rotation, position = optimise(
        np.exp(1j * np.array([pose.angle for pose in poses.values()])),
        np.array([pose.position for pose in poses.values()]),
        np.array([(row[seam.piece], row[seam.other]) for seam in seams]),
        np.array([(seam.stretch, seam.other_stretch) for seam in seams]),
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
) -> tuple[Points, Points]:
    """Return better rotations and positions, by Gauss-Newton steps with Cauchy weights.

    `edges` are (m, 2) pieces, and `stretches` the (m, 2, points) curves that should meet. The gap
    that the cut leaves between them is fitted too, and comes out even. `pinned` pieces stay put.
    """
    count = len(rotation)
    if not len(edges):
        return rotation, position
    unknowns = (3 * edges[..., None] + np.arange(3)).reshape(-1, 6)
    tangents = unit(stretches[..., 4:-2:3] - stretches[..., 2:-4:3])
    points, stiffness = stretches[..., 3:-3:3], np.full((count, 3), _DAMPING)
    pinned = np.zeros(count, bool) if pinned is None else pinned
    order = np.argsort(~pinned, kind="stable")
    stiffness[order[np.unique(components(count, edges)[order], return_index=True)[1]]] = _PINNED
    stiffness[pinned] = _PINNED
    gap = 0.0
    for step in range(steps):
        arms = points * rotation[edges, None]
        along = unit((tangents * rotation[edges, None]).sum(axis=1))
        apart = np.diff(arms + position[edges, None], axis=1)[:, 0] * along.conj()
        across = -apart.imag
        scale = 4 * np.median(np.abs(across - gap)) + 1e-9 if step else np.inf
        weights = cauchy_weights(across - gap, scale)
        normal, sliding = _jacobian(arms, -1j * along), _jacobian(arms, along)
        held, slid = normal * weights[:, None], sliding * weights[:, None] * _SLIDING
        blocks = held @ normal.transpose(0, 2, 1) + slid @ sliding.transpose(0, 2, 1)
        closing = -(held @ across[..., None] + slid @ apart.real[..., None])[..., 0]
        pulls: Floats = np.array(
            [np.bincount(unknowns.ravel(), p.ravel(), 3 * count) for p in (closing, held.sum(2))]
        )
        # The moves are linear in the gap, so the best gap follows from two solutions.
        closed, widened = _solve(unknowns, blocks, stiffness.ravel(), pulls)
        gap = ((weights * across).sum() + pulls[1] @ closed) / (weights.sum() - pulls[1] @ widened)
        move = (closed + gap * widened).reshape(count, 3)
        position = position + move[:, 0] + 1j * move[:, 1]
        rotation = rotation * np.exp(1j * move[:, 2])
    return rotation, position


def _jacobian(arms: Points, axis: Points) -> Floats:
    """Return how each sample's error along `axis` grows with its two pieces' (x, y, angle)."""
    first, second = (1j * arms.swapaxes(0, 1) * axis.conj()).real
    return np.stack([-axis.real, -axis.imag, -first, axis.real, axis.imag, second], axis=1)


def _solve(unknowns: Ints, blocks: Floats, stiffness: Floats, pulls: Floats) -> Floats:
    """Solve the normal equations for each row of `pulls`, given each edge's 6x6 block."""
    size = pulls.shape[1]
    rows, cols = np.broadcast_arrays(unknowns[:, :, None], unknowns[:, None, :])
    matrix = coo_matrix((blocks.ravel(), (rows.ravel(), cols.ravel())), shape=(size, size))
    factors = splu(
        csc_matrix(matrix + diags(stiffness)),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    return np.asarray(factors.solve(pulls.T).T)
