"""Close the loops of a cluster: find the seams of pieces that have drifted a little apart."""

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.windows.keypoints import Keypoints
from puzzle_nodes.matching.windows.pairs import fitted
from puzzle_nodes.matching.windows.registration import RIGID
from puzzle_nodes.model.plane.geometry import Ints, fit_rigid, to_xy
from puzzle_nodes.solving.search.odds import LEAD
from puzzle_nodes.solving.windows.plane import Plane
from puzzle_nodes.solving.windows.seams import SHORTEST, Seam

_REACH, _TURN = 0.45, 0.15
"""In piece sizes and radians: the most drift that is looked across."""

_DRIFT = 0.1
"""The deviation of the usual drift. A tab that lies much farther off may be the next row's, and one
false seam bends the whole loop, so a seam pays for the drift that it would take out."""


def closing_seams(plane: Plane, keypoints: Keypoints, open_ones: Ints) -> list[Seam]:
    """Return the good seams between open keypoints that lie near each other."""
    judge, poses = plane.judge, plane.pose_of(keypoints.piece[open_ones])
    centres = keypoints.windows[open_ones].mean(axis=1) * poses.rotation + poses.position
    pairs = KDTree(to_xy(centres)).query_pairs(_REACH, output_type="ndarray")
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
    drifts = np.abs(np.diff(centres[pairs[near]])[:, 0])
    odds = seams.llr - judge.aligned - (drifts / _DRIFT) ** 2 / 2
    best = best_of_each(pair[near], odds)
    good = (odds[best] > LEAD) & (seams.contacts.length[best] >= SHORTEST)
    return list(map(seams.seam, best[good].tolist()))
