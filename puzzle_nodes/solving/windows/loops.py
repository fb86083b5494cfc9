"""Close the loops of a cluster: find the seams of pieces that have drifted a little apart."""

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.windows.keypoints import Keypoints
from puzzle_nodes.matching.windows.pairs import fitted
from puzzle_nodes.matching.windows.registration import RIGID
from puzzle_nodes.model.plane.geometry import Ints, fit_rigid, to_xy
from puzzle_nodes.solving.search.odds import SURE
from puzzle_nodes.solving.windows.plane import Plane
from puzzle_nodes.solving.windows.seams import SHORTEST, Seam

_DRIFT, _TURN = 0.45, 0.15
"""In piece sizes and radians. A long arm may have drifted so far that the nearest tab is the next
row's. One false seam then bends the whole loop, so a seam has to be sure."""


def closing_seams(plane: Plane, keypoints: Keypoints, open_ones: Ints) -> list[Seam]:
    """Return the good seams between open keypoints that lie near each other."""
    judge, poses = plane.judge, plane.pose_of(keypoints.piece[open_ones])
    windows = keypoints.windows[open_ones] * poses.rotation[:, None] + poses.position[:, None]
    pairs = KDTree(to_xy(windows.mean(axis=1))).query_pairs(_DRIFT, output_type="ndarray")
    # The smaller piece is fitted to the larger.
    order = np.argsort(judge.outlines.spans[poses.piece[pairs]], kind="stable")
    own, wall = np.take_along_axis(pairs, order, axis=1).T
    turn, shift = fit_rigid(
        keypoints.windows[open_ones[own]], keypoints.windows[open_ones[wall], ::-1]
    )
    ends, keys = judge.original[poses.piece[np.column_stack([own, wall])]], [judge.count, 1]
    pair = np.sort(ends) @ keys
    near = np.abs(np.angle(turn * poses.rotation[wall] / poses.rotation[own])) < _TURN
    near &= ~np.isin(pair, np.sort(plane.reconstruction.links()) @ keys) & (np.ptp(ends, 1) > 0)
    if not near.any():
        return []
    laid = Posed(poses.piece[own], turn, shift)[near]
    fits = fitted(judge.outlines, keypoints, laid, open_ones[wall[near]], RIGID)
    seams = judge.between(fits.laid, Posed.unmoved(fits.walls))
    best = best_of_each(pair[near], seams.llr)
    good = (seams.llr[best] > SURE) & (seams.contacts.length[best] >= SHORTEST)
    return list(map(seams.seam, best[good].tolist()))
