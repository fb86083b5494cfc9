"""Find the pairs of views that show the same pieces at the same places.

The table is a plane, so two views of it differ by a homography, which RANSAC finds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Ints, Points, to_xy
from puzzle_nodes.vision.table.view import View

_QUERIES, _NEIGHBOURS, _ALIKE = 250, 6, 170
"""So many of a view's keypoints each vote for the views of their nearest neighbours, if those are
within this distance. A descriptor's length is 512."""

_FEW_QUERIES = 50
"""So many are compared with every keypoint of the other views, where there is no index."""

_PARTNERS, _FEWEST_VOTES = 6, 3
"""A view is matched with only so many others, which keeps the time in step with their number."""

_RATIO = 0.8
"""Lowe's ratio test."""

_INLIER = 0.06
"""In piece sizes. It allows for a lens's distortion, which a homography lacks."""

_FEWEST_MATCHES, _LEAST_AREA = 12, 4
"""The matches must span so many pieces' areas. One or two pieces may have moved, or have twins."""

_AGREEING = 0.75
"""Within the overlap, this share of the pieces of one view must lie on pieces in the other."""

_KEPT = 80


@dataclass(frozen=True, eq=False)
class Overlap:
    views: tuple[int, int]
    points: Points
    """(2, n): the same points of the table in each of the two."""


def find_overlaps(views: Sequence[View]) -> list[Overlap]:
    tried = ((pair, matched(views[pair[0]], views[pair[1]])) for pair in _candidates(views))
    return [Overlap(pair, found[0]) for pair, found in tried if found]


def _candidates(views: Sequence[View]) -> list[tuple[int, int]]:
    """People take pictures in order, so each view is tried with the next as well."""
    pairs = {(number, number + 1) for number in range(len(views) - 1)}
    if len(views) > 2:
        owners = np.repeat(np.arange(len(views)), [len(view.keypoints) for view in views])
        every = np.concatenate([view.descriptors for view in views], dtype=np.float32)
        cv2.setRNGSeed(0)
        index = cv2.flann.Index(every, {"algorithm": 1, "trees": 2})
        for number in range(len(views)):
            own = views[number].descriptors
            queries = own[:: 1 + len(own) // _QUERIES].astype(np.float32)
            found, squares = index.knnSearch(queries, _NEIGHBOURS, params={"checks": 48})
            near = np.asarray(found, int)[squares < _ALIKE**2]
            votes = np.bincount(owners[near], minlength=len(views))
            votes[number] = 0
            pairs |= {(min(number, n), max(number, n)) for n in _elected(votes, _PARTNERS)}
    return sorted(pairs)


def likeliest(view: View, others: Sequence[View], most: int) -> list[int]:
    """Return those of the others that may overlap one view. It needs no index of them."""
    queries = view.descriptors[:: 1 + len(view.descriptors) // _FEW_QUERIES]
    nearest = (_squares(queries, other.descriptors).min(axis=1) for other in others)
    return _elected(np.array([(squares < _ALIKE**2).sum() for squares in nearest]), most)


def _elected(votes: Ints, most: int) -> list[int]:
    best = np.argsort(-votes, kind="stable")[:most]
    return list(best[votes[best] >= _FEWEST_VOTES].tolist())


def _squares(ours: Image, theirs: Image) -> Floats:
    """Return the squared distance between each two descriptors."""
    one, other = ours.astype(np.float32), theirs.astype(np.float32)
    return np.asarray((one**2).sum(axis=1)[:, None] + (other**2).sum(axis=1) - 2 * one @ other.T)


def matched(one: View, other: View) -> tuple[Points, Floats] | None:
    """Return the points of their overlap, and the homography from the first to the second."""
    squares = _squares(one.descriptors, other.descriptors)
    rows, nearest = np.arange(len(squares)), squares.argmin(axis=1)
    least, squares[rows, nearest] = squares[rows, nearest], np.inf
    clear = least < _RATIO**2 * squares.min(axis=1)
    if clear.sum() < _FEWEST_MATCHES:
        return None
    points = np.array([one.keypoints[clear], other.keypoints[nearest[clear]]])
    start, end = to_xy(points.conj()).astype(np.float32)
    matrix, inliers = cv2.findHomography(start, end, cv2.RANSAC, _INLIER * other.size)
    if matrix is None:
        return None
    inliers = inliers.ravel() > 0
    points = np.unique(points[:, inliers], axis=1)
    spans = (
        cv2.contourArea(cv2.convexHull(xy[inliers])) / view.size**2
        for xy, view in ((start, one), (end, other))
    )
    if points.shape[1] < _FEWEST_MATCHES or min(spans) < _LEAST_AREA:
        return None
    kept = points[:, :: 1 + points.shape[1] // _KEPT]
    return (kept, matrix) if _agree(one, other, matrix) else None


def laid_on(mask: Image, one: View, other: View, matrix: Floats) -> Image:
    """Return a mask of the size of one view's cover as it lies in the other's."""
    ours, theirs = (np.diag([view.cover_step, view.cover_step, 1]) for view in (one, other))
    between, size = np.linalg.inv(theirs) @ matrix @ ours, other.cover.shape[::-1]
    return np.asarray(cv2.warpPerspective(mask, between, size, flags=cv2.INTER_NEAREST), np.uint8)


def _agree(one: View, other: View, matrix: Floats) -> bool:
    """If most pieces have moved, the few that stayed do not make the two views of one scene."""
    laid = laid_on(one.cover + 1, one, other, matrix)
    here, there = laid == 2, (laid > 0) & (other.cover > 0)
    return bool((here & there).sum() > _AGREEING * min(here.sum(), there.sum()))
