"""Find square markers of one size with OpenCV's ArUco detector, whatever they encode."""

import math
from typing import Any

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
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.vision.scaling import enlarged, shrunk_quickly
from puzzle_nodes.vision.tracking.plan_view import grey_of

_WORKING_PX = 110
_SMALLEST, _LARGEST = 0.4, 4.0
"""In piece sizes."""

_SQUARE = 1.5
"""No slant that can be undone makes one side, or one marker, this much longer than another."""

_OWN_SHARE = 0.25
"""A square that fills this share of an outline is no part of a piece's print."""

_WINDOW, _BORDER = 0.2, 0.03
"""In piece sizes: the adaptive threshold's window, and how far from an edge its sides are read."""

_LEAST_STEP = 20
"""Grey levels, all round a marker's edge."""


def find_markers(image: Image, size: float, outlines: list[Points]) -> tuple[Points, list[Points]]:
    """Return the markers' (n, 4) corners, and the outlines that are not theirs."""
    small, zoom = shrunk_quickly(grey_of(image), _WORKING_PX / size)
    rings = [to_xy(outline).astype(np.float32) for outline in outlines]
    # A dark square has the truer edge, for the light border round it is cut by hand.
    for grey in (small, ~small):
        markers, owners = [], set()
        for square in (enlarged(each, zoom) for each in _dark_squares(grey, size * zoom.real)):
            at = to_xy(square.mean()).tolist()
            around = {
                n for n, ring in enumerate(rings) if cv2.pointPolygonTest(ring, at, False) > 0
            }
            if all(_area(square) > _OWN_SHARE * _area(outlines[n]) for n in around):
                markers.append(square)
                owners |= around
        usual = np.median([_area(square) for square in markers] or [1])
        markers = [m for m in markers if abs(math.log(_area(m) / usual)) < 2 * math.log(_SQUARE)]
        if len(markers) > 2:
            return np.array(markers), [each for n, each in enumerate(outlines) if n not in owners]
    return np.zeros((0, 4), complex), outlines


def _area(curve: Points) -> float:
    return abs(signed_area(curve))


def _dark_squares(grey: Image, size: float) -> list[Points]:
    """Return the subpixel corners of the candidates that are square and have an edge all round."""
    squares, reach = [], max(2, round(_BORDER * size))
    for candidate in _candidates(grey, size):
        until = (cv2.TERM_CRITERIA_COUNT, 10, 0.0)
        refined = cv2.cornerSubPix(grey, candidate, (reach + 1, reach + 1), (-1, -1), until)
        corners = from_xy(refined.reshape(4, 2)).conj()
        edges = edges_of(corners)
        sides = np.abs(edges)
        if sides.max() >= _SQUARE * sides.min():
            continue
        along, out = corners + np.linspace(0.1, 0.9, 9)[:, None] * edges, 1j * reach * edges / sides
        near = Patch.around(grey, corners, 2 * reach, 1)
        steps = near.colours_at(along + out) - near.colours_at(along - out)
        if np.percentile(steps, 10) > _LEAST_STEP:
            squares.append(corners)
    return squares


def _candidates(grey: Image, size: float) -> list[Floats]:
    """Return the detector's quadrilaterals, clockwise, whether or not it can decode them."""
    aruco: Any = cv2.aruco
    legacy = not hasattr(aruco, "ArucoDetector")  # OpenCV 4.6
    options = aruco.DetectorParameters_create() if legacy else aruco.DetectorParameters()
    window = max(3, round(_WINDOW * size))
    options.adaptiveThreshWinSizeMin = options.adaptiveThreshWinSizeMax = window
    options.minMarkerPerimeterRate = 4 * _SMALLEST * size / max(grey.shape)
    options.maxMarkerPerimeterRate = 4 * _LARGEST * size / max(grey.shape)
    # Otherwise the paper's edge would stand for the marker that is printed on it.
    options.minMarkerDistanceRate = 0.0
    codes = aruco.getPredefinedDictionary(aruco.DICT_4X4_50)
    if legacy:
        decoded, _, rejected = aruco.detectMarkers(grey, codes, parameters=options)
    else:
        decoded, _, rejected = aruco.ArucoDetector(codes, options).detectMarkers(grey)
    return [*decoded, *rejected]
