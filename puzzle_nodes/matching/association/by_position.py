"""Link the observations that lie at one place, where it is known how the camera moved."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.association.grouping import SAME_PLACE, tracks_of
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, from_xy, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Outlined, Track

_SAME_OUTLINE = 0.008
"""In piece sizes: about the spacing of an outline's points, halved."""

_PROBES = 64

_PHOTOS, _NEAREST = 24, 4
"""The unit is fitted to this many photos, each with those that were taken nearest to it."""

_AGREES, _MOSTLY = 0.15, 0.7
"""How near, in piece sizes, a piece must be to where the positions put it; and how many must be."""


def same_place(observations: Sequence[Observation], places: Points) -> Ints:
    """Return the (n, 2) links between observations whose places, in their own unit, agree."""
    # A built part has a loose piece's place if that lies in a hole near its middle.
    reach = SAME_PLACE * np.array([seen.pitch or seen.size for seen in observations])
    built = np.array([seen.is_group for seen in observations], bool)
    pairs = KDTree(to_xy(places)).query_pairs(reach.max(initial=0), output_type="ndarray")
    pairs = pairs[built[pairs[:, 0]] == built[pairs[:, 1]]]
    return np.asarray(pairs[np.abs(np.diff(places[pairs])[:, 0]) < reach[pairs[:, 1]]])


def alike_as_they_lie(one: Outlined, other: Outlined) -> bool:
    """Return whether two outlines are the same, with no turn."""
    if abs(one.size - other.size) > 4 * _SAME_OUTLINE * one.size:
        return False
    gaps = np.abs(one.outline[:: math.ceil(len(one.outline) / _PROBES), None] - other.outline).min(
        axis=1
    )
    return bool(gaps.mean() < _SAME_OUTLINE * one.size)


def by_camera_position(
    observations: Sequence[Observation], cameras: Mapping[str, complex]
) -> list[Track]:
    """Return the tracks in overlapping photos. `cameras` has a position for each image.

    The positions' unit and axes may be any: pieces that show in two photos tell them.
    """
    if len(cameras) == 1:
        return [(seen,) for seen in observations]
    moved = to_xy(np.array([cameras[seen.image] for seen in observations]))
    within = np.array([seen.seen_at for seen in observations])
    places = from_xy(moved @ _pixels_per_unit(observations, cameras)) + within
    off_axis = np.abs(within - Box.around(within).centre)
    return tracks_of(observations, same_place(observations, places), off_axis)


def _pixels_per_unit(observations: Sequence[Observation], cameras: Mapping[str, complex]) -> Floats:
    """Return the 2 x 2 matrix that takes a move of the camera to its move in pixels."""
    from scipy.optimize import least_squares  # it takes a while to load

    photos: dict[str, list[Observation]] = defaultdict(list)
    for seen in observations:
        photos[seen.image].append(seen)
    names = list(photos)
    places = np.array([cameras[name] for name in names])
    pairs = {
        (min(one, other), max(one, other))
        for one in range(0, len(names), 1 + len(names) // _PHOTOS)
        for other in np.argsort(np.abs(places - places[one]))[: _NEAREST + 1].tolist()
        if other != one
    }
    alike = [
        ((places[other] - places[one]) / a.size, (a.seen_at - b.seen_at) / a.size)
        for one, other in sorted(pairs)
        for a in photos[names[one]]
        for b in photos[names[other]]
        if not (a.is_group or b.is_group) and alike_as_they_lie(a, b)
    ]
    if not alike:
        raise BadInput("no piece shows whole in two photos, so the positions' unit is unknown")
    moves, shifts = to_xy(np.array(alike).T)
    fit = least_squares(
        lambda matrix: (moves @ matrix.reshape(2, 2) - shifts).ravel(),
        np.linalg.lstsq(moves, shifts, rcond=None)[0].ravel(),
        loss="soft_l1",
        f_scale=_AGREES / 10,
        x_scale="jac",
    )
    if (np.linalg.norm(fit.fun.reshape(-1, 2), axis=1) < _AGREES).mean() < _MOSTLY:
        raise BadInput("the positions do not agree with how the pieces move from photo to photo")
    if np.linalg.matrix_rank(moves) < np.linalg.matrix_rank(to_xy(places - places[0])):
        raise BadInput("the photos overlap in one direction only, and they have to in both")
    return np.asarray(fit.x.reshape(2, 2))
