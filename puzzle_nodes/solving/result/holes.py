"""Find the gaps in an island that has no grid, by drawing it."""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Image,
    Ints,
    resample_closed,
    signed_area,
)
from puzzle_nodes.model.plane.tabs import tab_radii
from puzzle_nodes.model.puzzle.layout import Hole
from puzzle_nodes.solving.silhouette import PIXEL, Silhouette

_NARROWEST, _LEAST_AREA = 0.1, 0.05
"""A lesser gap is wear or damage, and no missing piece."""

_PLAIN_RIM = 0.5
"""A rim is plain if it runs along this share of its convex hull. Others may have any shape."""

_ROOMY = 0.2
"""A dent in a plain rim is a missing piece if it has a tab or a blank, and holds a circle of this
radius."""

_TABS = 0.08, 0.35
"""The least and the greatest radius of a tab's head. The tip of any gap is rounded by less."""


def holes_in(silhouette: Silhouette, number: int, size: float) -> list[Hole]:
    """Return what the island of this number encloses, and the dents in its rim if that is plain."""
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
            roomy = plain and radius * PIXEL > _ROOMY
            if enclosed or (roomy and len(tab_radii(outline, *_TABS))):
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
