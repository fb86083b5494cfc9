"""Bundle adjustment: fit a pose for each camera, and one lens for all pictures of one shape.

The overlaps tell how the views lie on each other. That each is the picture of a real camera, and
that a grid's pieces are alike, tell which way is straight down.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix, diags, vstack
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from puzzle_nodes.model.plane.geometry import Floats, Ints, Points
from puzzle_nodes.model.plane.robust import cauchy_weights
from puzzle_nodes.vision.rectification.perspective import USUAL_FOCAL, Rectification, projected
from puzzle_nodes.vision.table.overlaps import Overlap
from puzzle_nodes.vision.table.view import View

_POSE = 6
"""A view's unknowns: its tilt about two axes, its zoom's logarithm, its roll, and its place."""

_POSE_SPREADS, _LENS_SPREADS = (0.5, 0.5, *[1e3] * 4), (0.2, 0.05)
"""The priors' standard deviations. A lens has its focal length's logarithm, and its distortion."""

_MATCH_SPREAD, _PIECE_SPREAD = 0.015, 0.05
"""In piece sizes: of a match of two keypoints, and of the length of a piece's diagonal."""

_PIECES = 40
"""So many of each view are used."""

_WIDTHS = (*np.geomspace(300, 2, 10), *[2.0] * 6)
"""Of the Cauchy loss at each step of Gauss-Newton, in standard deviations."""

_LENS_HELD = 5
"""For so many steps the lens is held. While the cameras are level, its focal length runs away."""

_MOST_STEP, _NUDGE = 0.25, 1e-6


def adjust(
    views: Sequence[View], corners: Sequence[Points], overlaps: Sequence[Overlap]
) -> list[Rectification]:
    """Return what takes each view to the table, which has the scale of the usual view.

    `corners` are the (n, 4) corners of each view's pieces. The overlaps must link all the views.
    """
    cameras, count = _Cameras(views), len(views)
    matches = np.hstack([each.points for each in overlaps])
    between = np.array([each.views for each in overlaps for _ in each.points.T]).T
    some = [each[:: 1 + len(each) // _PIECES] for each in corners]
    diagonals = np.concatenate(some).reshape(-1, 2, 2).swapaxes(0, 1).reshape(2, -1)
    within = np.repeat(np.arange(count), [2 * len(each) for each in some])

    poses = _chained(cameras, overlaps)
    values = np.concatenate([poses.ravel(), np.zeros(2 * cameras.lenses + 1)])
    spreads = np.concatenate([_POSE_SPREADS * count, _LENS_SPREADS * cameras.lenses, [1e3]])
    spreads[2:_POSE] = 1e-4  # the first view fixes the table's frame
    unit = views[0].size / cameras.lengths[0]
    last = csr_matrix(([1.0], ([0], [len(values) - 1])))
    zooms, starts = (_POSE * between.T + 2).ravel(), 2 * np.arange(between.shape[1] + 1)
    by_zoom = csr_matrix((np.full(len(zooms), 0.5), zooms, starts), (len(starts) - 1, len(values)))
    for step, width in enumerate(_WIDTHS):
        (one, by_one), (other, by_other), (start, by_start), (end, by_end) = (
            cameras.linearised(values, *each)
            for each in (*zip(matches, between, strict=True), *((d, within) for d in diagonals))
        )
        # A gap is measured at its two views' scale. Otherwise shrinking the table would close it.
        scales = diags(np.exp(-by_zoom @ values) / (_MATCH_SPREAD * unit))
        gaps = scales @ (one - other)
        by_gaps = scales @ (by_one - by_other) - diags(gaps) @ by_zoom
        # The last unknown is the usual length of a diagonal.
        lengths = (np.log(np.abs(end - start) / unit) - values[-1]) / _PIECE_SPREAD
        by_lengths = (diags(1 / (end - start)) @ (by_end - by_start)).real - last[0 * within]
        residuals = np.concatenate([gaps.real, gaps.imag, lengths])
        terms = vstack([by_gaps.real, by_gaps.imag, by_lengths / _PIECE_SPREAD])
        misses = np.concatenate([np.abs(gaps), np.abs(gaps), lengths])
        weighted = terms.T @ diags(cauchy_weights(misses, width))
        priors = spreads**-2.0
        priors[_POSE * count : -1] *= 1e8 if step < _LENS_HELD else 1
        change = spsolve(
            (weighted @ terms + diags(priors)).tocsc(), weighted @ residuals + priors * values
        )
        tilts = change[: _POSE * count].reshape(-1, _POSE)[:, :2]
        values = values - change / max(1, np.abs(tilts).max() / _MOST_STEP)
    return cameras.rectifications(values)


class _Cameras:
    """They work in lengths of each picture's long side, from its middle."""

    def __init__(self, views: Sequence[View]) -> None:
        sides = np.sort([(view.frame.size.real, view.frame.size.imag) for view in views])
        self.axes, self.lengths = np.array([view.frame.centre for view in views]), sides[:, 1]
        shapes, lens = np.unique(sides, axis=0, return_inverse=True)
        self.lenses, poses = len(shapes), _POSE * np.arange(len(views))[:, None] + np.arange(_POSE)
        self._unknowns = np.hstack([poses, poses.size + 2 * lens.reshape(-1, 1) + np.arange(2)])

    def centred(self, points: Points, views: Ints | int) -> Points:
        return (points - self.axes[views]) / self.lengths[views]

    def linearised(self, values: Floats, points: Points, views: Ints) -> tuple[Points, csr_matrix]:
        """Return where points of these views lie on the table, and the Jacobian of that."""
        own, centred = values[self._unknowns], self.centred(points, views)
        nudges = _NUDGE * np.eye(own.shape[1] + 1, own.shape[1], -1)
        here, *nudged = (
            projected(
                _matrices(each)[views].transpose(1, 2, 0),
                centred * (1 + each[views, -1] * np.abs(centred) ** 2),
            )
            for each in own + nudges[:, None]
        )
        slopes, columns = (np.array(nudged) - here).T / _NUDGE, self._unknowns[views]
        starts = np.arange(len(here) + 1) * own.shape[1]
        return here, csr_matrix((slopes.ravel(), columns.ravel(), starts), (len(here), len(values)))

    def rectifications(self, values: Floats) -> list[Rectification]:
        own = values[self._unknowns]
        usual, found = np.median(self.lengths / np.exp(own[:, 2])), []
        for matrix, axis, length, barrel in zip(
            _matrices(own), self.axes, self.lengths, own[:, -1], strict=True
        ):
            centring = np.array([[1, 0, -axis.real], [0, 1, -axis.imag], [0, 0, length]])
            whole = np.diag([usual, usual, 1]) @ matrix @ centring
            found.append(Rectification(whole, complex(axis), barrel / length**2))
        return found


def _matrices(own: Floats) -> Floats:
    """Return each view's homography. A tilt leaves the picture's middle where it is."""
    across, down, zoom, roll, x, y, focal, _ = own.T
    focal, level = USUAL_FOCAL * np.exp(focal), np.zeros(len(own))
    rays = Rotation.from_rotvec(np.column_stack([across, down, level])).as_matrix()
    rays[:, :, 2] *= focal[:, None]
    rays[:, :2] -= rays[:, :2, 2:] / rays[:, 2:, 2:] * rays[:, 2:]
    turn = rays[:, 2, 2] * np.exp(zoom + 1j * roll)
    similar = np.array(
        [[turn.real, -turn.imag, x], [turn.imag, turn.real, y], [level, level, level + 1]]
    )
    return np.asarray(similar.transpose(2, 0, 1) @ rays)


def _chained(cameras: _Cameras, overlaps: Sequence[Overlap]) -> Floats:
    """Return level poses, from the similarities along a spanning tree of the best overlaps."""
    count, by_views = len(cameras.axes), {each.views: each.points for each in overlaps}
    costs = [1 / points.shape[1] for points in by_views.values()]
    graph = csr_matrix((costs, np.array(list(by_views)).T), (count, count))
    order, parents = breadth_first_order(minimum_spanning_tree(graph), 0, directed=False)
    turns, shifts = np.ones(count, complex), np.zeros(count, complex)
    for view, parent in zip(order[1:].tolist(), parents[order[1:]].tolist(), strict=True):
        own, known = by_views[view, parent] if view < parent else by_views[parent, view][::-1]
        on_table = turns[parent] * cameras.centred(known, parent) + shifts[parent]
        turns[view], shifts[view] = np.polyfit(cameras.centred(own, view), on_table, 1)
    logs, level = np.log(turns), np.zeros(count)
    return np.column_stack([level, level, logs.real, logs.imag, shifts.real, shifts.imag])
