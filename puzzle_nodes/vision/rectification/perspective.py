"""Find the homography that rectifies a slanted photo, from markers, a sheet or the pieces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Points,
    edges_of,
    from_xy,
    signed_area,
    to_xy,
)
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.vision.rectification.lines import Lines

USUAL_FOCAL = 0.75
"""A phone's focal length, in lengths of the image's long side. That is 26 mm on film."""

# Standard deviations: of the focal length and the principal point, as logarithm and share; the
# shape of a marker, in pixels; a sheet's sides, in radians; and the shapes of pieces.
_FOCAL_SPREAD, _AXIS_SPREAD, _TILT_SPREAD = 0.3, 0.03, 0.5
_MARKER_PX, _SHEET_ANGLE, _PIECE_SPREAD = 0.6, 0.002, 0.025
_SPREADS = np.repeat([_TILT_SPREAD, _FOCAL_SPREAD, _AXIS_SPREAD], [2, 1, 2])

_NEGLIGIBLE = 0.004
"""A correction that changes no length by this share would only blur the picture."""

_WORSE = 1.1
"""If the pieces come out this much less regular, the markers or the sheet were something else."""

_MOST_GROWTH = 4

_FOLLOWED = 0.6
"""A curve follows a line along this share of it. The tips of a row of tabs touch one for less."""


@dataclass(frozen=True, eq=False)
class Rectification:
    """A homography from an image to the view from straight above, both as column - i * row."""

    matrix: Floats
    axis: complex = 0j
    barrel: float = 0.0
    """The lens's radial distortion about that point, for each square pixel. It is undone first."""

    def apply(self, points: Points) -> Points:
        if self.barrel:
            points = points + self.barrel * (points - self.axis) * np.abs(points - self.axis) ** 2
        return projected(self.matrix, points)

    def undo(self, points: Points) -> Points:
        """Return where points of the view from above lie in the image."""
        straight = projected(np.linalg.inv(self.matrix), points) - self.axis
        bent = straight
        for _ in range(4 * bool(self.barrel)):
            bent = straight / (1 + self.barrel * np.abs(bent) ** 2)
        return bent + self.axis

    def derivative(self, at: complex) -> complex:
        """Return by how much it turns and enlarges what lies at a point of the image."""
        here, right, up = self.apply(at + np.array([0, 1, 1j]))
        return complex(right - here - 1j * (up - here)) / 2

    def warp(self, image: Image, area: Box) -> tuple[Image, "Rectification"]:
        """Return this area of the rectified view as an image, and the homography into it."""
        shift = np.array([[1, 0, -area.low.real], [0, 1, -area.high.imag], [0, 0, 1]])
        matrix, down = shift @ self.matrix, np.diag([1.0, -1.0, 1.0])
        size = math.ceil(area.size.real), math.ceil(area.size.imag)
        warped = cv2.warpPerspective(
            image, down @ matrix @ down, size, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(warped, np.uint8), Rectification(matrix)


def projected(matrix: Floats, points: Points) -> Points:
    """The matrix may have a third axis, with a homography for each point."""
    (a, b, c), (d, e, f), (g, h, i) = matrix
    x, y = points.real, points.imag
    return (a * x + b * y + c + 1j * (d * x + e * y + f)) / (g * x + h * y + i)


def sides_of_sheet(corners: Points) -> Lines:
    return Lines(np.column_stack([corners, np.roll(corners, -1)]), np.full(4, _SHEET_ANGLE))


def find_rectification(
    shape: Sequence[int],
    markers: Points,
    lines: Sequence[Lines],
    corners: Points,
    alike: bool = True,
) -> Rectification | None:
    """Return the rectifying homography, or None if there is no slant or no sign of it.

    `markers` are the (n, 4) corners of equal squares, and `corners` those
    of the pieces. Around the pieces, sizes and directions stay as they are seen.
    Pieces that are `alike` in size are evidence too.
    """
    if not len(corners):
        return None
    from scipy.optimize import least_squares  # it takes a while to load, and scans never need it

    homography_of = partial(_homography, shape, complex(corners.mean()))

    def residuals(values: Floats) -> Floats:
        homography = homography_of(values)
        found: list[Floats] = [values / _SPREADS]
        if alike:
            found.append(_irregularity(homography.apply(corners)) / _PIECE_SPREAD)
        if len(markers) > 2:
            squares = homography.apply(markers)
            lengths = np.abs(np.hstack([edges_of(squares), _diagonals(squares) / math.sqrt(2)]))
            found.append((lengths - lengths.mean()).ravel() / _MARKER_PX)
        for each in lines:
            found.append(replace(each, ends=homography.apply(each.ends)).askew())
        return np.concatenate(found)

    homography = homography_of(least_squares(residuals, np.zeros(5), loss="soft_l1", x_scale=0.1).x)
    laid = homography.apply(corners)
    change = np.abs(np.log(np.abs(edges_of(laid) / edges_of(corners)))).max()
    before, after = (np.abs(_irregularity(each)).mean() for each in (corners, laid))
    regular = not alike or len(corners) == 1 or after < _WORSE * before
    sound = _NEGLIGIBLE < change < math.log(_MOST_GROWTH) and regular
    # A view from under the table squares a false sheet as well as any, and mirrors the pieces.
    above = all(signed_area(a) * signed_area(b) > 0 for a, b in zip(corners, laid, strict=True))
    return homography if sound and above else None


def _homography(shape: Sequence[int], middle: complex, values: Floats) -> Rectification:
    """The values are the tilt, the focal length's logarithm, and the principal point."""
    axis, long = complex(shape[1] - 1, 1 - shape[0]) / 2, max(shape[:2])
    tilt, focal = complex(*values[:2]), USUAL_FOCAL * long * math.exp(values[2])
    return seen_from_above(tilt, focal, axis + long * complex(*values[3:]), middle)


def corners_of_quadrilateral(curve: Points, on_frame: Points | None = None) -> Points | None:
    """Return where the four lines meet that a closed curve mostly follows, if it does.

    Stretches that have both ends among `on_frame` are the image's edge, and no line.
    """
    hull = cv2.convexHull(to_xy(curve).astype(np.float32))
    length = cv2.arcLength(hull, True)
    vertices = from_xy(cv2.approxPolyDP(hull, 0.008 * length, True)[:, 0])
    edges = edges_of(vertices)
    lengths = np.abs(edges)
    if on_frame is not None:
        lengths[np.isin(vertices, on_frame) & np.isin(np.roll(vertices, -1), on_frame)] = 0
    chosen = np.sort(np.argsort(-lengths)[:4])
    if len(chosen) < 4 or lengths[chosen].sum() < 0.75 * length:
        return None
    lines = []
    for start, edge in zip(vertices[chosen], edges[chosen], strict=True):
        local = (curve - start) / edge
        near = (np.abs(local.real - 0.5) < 0.42) & (np.abs(local.imag * edge) < 0.01 * length)
        if near.sum() < 3 or np.ptp(local.real[near]) < 0.6:
            return None
        fit = cv2.fitLine(to_xy(curve[near]).astype(np.float32), cv2.DIST_HUBER, 1, 0.001, 0.001)
        way, point = from_xy(fit.reshape(2, 2))
        on_line = np.abs(((curve[near] - point) * way.conjugate()).imag) < 0.003 * length
        followed = np.histogram(local.real[near][on_line], 20, (0.08, 0.92))[0] > 0
        if on_line.mean() < 0.5 or followed.mean() < _FOLLOWED:
            return None
        lines.append((point, way))
    points, ways = np.array(lines).T
    sines = (ways.conj() * np.roll(ways, -1)).imag
    if np.abs(sines).min() < 0.5:
        return None
    return points + ways * (edges_of(points).conj() * np.roll(ways, -1)).imag / sines


def _diagonals(corners: Points) -> Points:
    return corners[:, 2:] - corners[:, :2]


def _irregularity(corners: Points) -> Floats:
    """Return how far each piece's diagonals are from the common length, as logarithms."""
    logs = np.log(np.abs(_diagonals(corners))).ravel()
    return np.asarray(logs - np.median(logs))


def seen_from_above(tilt: complex, focal: float, axis: complex, middle: complex) -> Rectification:
    camera = np.array([[focal, 0, axis.real], [0, focal, axis.imag], [0, 0, 1]])
    turn = cv2.Rodrigues(np.array([tilt.real, tilt.imag, 0.0]))[0].astype(float)
    matrix = turn @ np.linalg.inv(camera)
    undo = 1 / Rectification(matrix).derivative(middle)
    shift = middle - complex(projected(matrix, np.array(middle))) * undo
    similar = [[undo.real, -undo.imag, shift.real], [undo.imag, undo.real, shift.imag], [0, 0, 1]]
    return Rectification(np.array(similar) @ matrix)
