"""Find the gaps in an island that has no grid, by drawing it."""

from collections.abc import Mapping

import cv2
import numpy as np

from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.geometry import (
    Image,
    Ints,
    resample_closed,
    signed_area,
)
from puzzle_nodes.model.layout import Hole
from puzzle_nodes.model.piece import Piece
from puzzle_nodes.solving.freeform.silhouette import PIXEL, Silhouette

_NARROWEST, _LEAST_AREA = 0.1, 0.05
"""A lesser gap is wear or damage, and no missing piece."""

_PLAIN_RIM = 0.5
"""A rim is plain if it runs along this share of its convex hull. Others may have any shape."""

_ROOMY, _KNOBBLY = 0.2, 0.85
"""A dent in a plain rim is a missing piece if it holds a circle of this radius, and has tabs or
blanks, so that it fills less than this share of its hull."""


def holes_in(island: Cluster, number: int, pieces: Mapping[int, Piece], size: float) -> list[Hole]:
    """Return what the island encloses, and the dents in its rim if that is plain."""
    shapes = [
        [pose.apply(ring[::3] / size) for ring in (pieces[n].outline, *pieces[n].holes)]
        for n, pose in island.poses.items()
    ]
    silhouette = Silhouette(shapes)
    card = silhouette.card
    rim = np.concatenate(cv2.findContours(card, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    hull, disc = cv2.convexHull(rim), np.ones((round(_NARROWEST / PIXEL),) * 2, np.uint8)
    within, edge = np.zeros_like(card), np.zeros_like(card)
    cv2.fillPoly(within, [hull], (1,))
    cv2.polylines(edge, [hull], True, (1,))
    plain = cv2.dilate(card, disc)[edge > 0].mean() > _PLAIN_RIM
    gaps = np.asarray(cv2.morphologyEx(within - (within & card), cv2.MORPH_OPEN, disc), np.uint8)
    outer, holes = cv2.dilate(edge, disc), []
    contours, tree = cv2.findContours(gaps, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    for place, contour in enumerate(np.asarray(each, np.int32) for each in contours):
        if tree[0, place, 3] < 0 and cv2.contourArea(contour) * PIXEL**2 > _LEAST_AREA:
            outline = silhouette.curve(contour)
            outline = resample_closed(outline, len(outline) // 2)
            outline = outline if signed_area(outline) > 0 else outline[::-1]
            enclosed = not outer[contour[:, 0, 1], contour[:, 0, 0]].any()
            centre, radius = _widest(gaps, contour)
            knobbly = cv2.contourArea(contour) < _KNOBBLY * cv2.contourArea(cv2.convexHull(contour))
            if enclosed or (plain and knobbly and radius * PIXEL > _ROOMY):
                centre = silhouette.place(centre)
                holes.append(
                    Hole(None, centre * size, tuple((outline * size).tolist()), None, number)
                )
    return holes


def _widest(gaps: Image, contour: Ints) -> tuple[complex, float]:
    """Return the centre and the radius of the largest circle in a gap, in pixels."""
    x, y, width, height = cv2.boundingRect(contour)
    own = np.zeros((height + 2, width + 2), np.uint8)
    cv2.fillPoly(own, [contour], (1,), offset=(1 - x, 1 - y))
    own &= gaps[y - 1 : y + height + 1, x - 1 : x + width + 1]
    _, radius, _, (col, row) = cv2.minMaxLoc(cv2.distanceTransform(own, cv2.DIST_L2, 3))
    return complex(x + col - 1, y + row - 1), radius
