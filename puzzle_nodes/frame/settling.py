"""Share out the errors of measured pieces, by least squares on the gaps along their seams.

One piece is fitted by ICP. All together are a pose graph, whose seams each round finds anew.
"""

import cmath
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from puzzle_nodes.frame.polygons import Seams, seams_between
from puzzle_nodes.model.plane.geometry import Floats, Points, centroid
from puzzle_nodes.model.plane.icp import Correspondences, icp, jacobian_of
from puzzle_nodes.model.plane.pose import Box, Pose

_ROUNDS = 3
_DAMPING = 0.01
"""Holds a piece that its seams leave free to slide."""


def snugged(piece: Points, pose: Pose, region: Points, slack: float) -> Pose:
    """Return the pose in which a piece that was stood in a corner best follows the region's edges.

    It was turned by one edge alone, so it may be off the more, the farther from that corner.
    """
    radius = float(np.abs(piece).max())
    reaches = iter((slack * min(1 + radius / abs(piece[1]), 4), slack))

    def to_edges(rotation: Points, position: Points) -> Correspondences:
        seams = seams_between(piece * rotation + position * radius, region[::-1], next(reaches))
        own, normals = (seams.points / radius - position) / rotation, seams.normals / rotation
        return Correspondences(np.zeros(len(own), int), own, normals, -seams.gaps / radius)

    start = np.exp([1j * pose.angle]), np.array([pose.position / radius])
    fit = icp(*start, to_edges, [[np.inf]] * 2, (0.5, 0.5, _DAMPING))
    return Pose(fit.position.item() * radius, cmath.phase(fit.rotation.item()))


def settled(
    pieces: Sequence[Points], poses: Sequence[Pose], frame: Points, slack: float
) -> tuple[list[Pose], float]:
    """Return poses in which the seams are as even as can be, and the widest gap or overlap left."""
    poses, count, worst = list(poses), len(pieces), 0.0
    radius = max(float(np.abs(piece - centroid(piece)).max()) for piece in pieces)
    for last in [False] * _ROUNDS + [True]:
        laid = [pose.apply(piece) for pose, piece in zip(poses, pieces, strict=True)]
        centres = [centroid(piece) for piece in laid]
        boxes, rows, gaps = [Box.around(piece).grown(2 * slack) for piece in laid], [], []
        pairs = [(a, b) for a, b in combinations(range(count), 2) if boxes[a].meets(boxes[b])]
        for one, other in [*pairs, *((number, count) for number in range(count))]:
            seams = seams_between(laid[one], [*laid, frame[::-1]][other], 2 * slack)
            block = np.zeros((len(seams.gaps), count, 3))
            block[:, one] = _jacobian(seams, centres[one], radius)
            if other < count:
                block[:, other] = -_jacobian(seams, centres[other], radius)
            rows.append(block.reshape(-1, 3 * count))
            gaps.append(seams.gaps)
        jacobian, widths = np.concatenate(rows), np.concatenate(gaps)
        worst = float(np.abs(widths).max(initial=0))
        if not last:
            normal = jacobian.T @ jacobian + _DAMPING * np.eye(3 * count)
            steps = np.linalg.solve(normal, jacobian.T @ widths).reshape(count, 3)
            poses = [_stepped(*each, radius) for each in zip(poses, steps, centres, strict=True)]
    return poses, worst


def _jacobian(seams: Seams, pivot: complex, radius: float) -> Floats:
    """Return how fast each gap closes as the piece moves in x and y, and turns by 1 / radius."""
    return np.stack(jacobian_of((seams.points - pivot) / radius, seams.normals), axis=1)


def _stepped(pose: Pose, step: Floats, pivot: complex, radius: float) -> Pose:
    x, y, turn = step.tolist()
    return Pose(pivot + complex(x, y), turn / radius) @ Pose(-pivot) @ pose
