"""Find the tabs and blanks on an outline, and give each one point that wear hardly moves.

As Goldberg, Malon and Bern (2002) do, the point is the centre of an ellipse fitted to the head.
"""

import math

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Ints, Points, shifted, smooth_closed, to_xy

TAB, NEITHER, BLANK = 1, 0, -1

_SMOOTHING = 3.0
"""In outline points: enough that fibres make no inflections."""

_LEAST_TURN = math.radians(150)
"""Between its two inflections a head turns more than this, which no mere bend in a side does."""


def find_fiducials(outline: Points, sides: Points) -> tuple[Ints, Points]:
    """Return the kind and the fiducial point of each of four sides. A plain side has its middle."""
    smooth = smooth_closed(outline, _SMOOTHING)
    steps = shifted(smooth, 1) - smooth
    bend = np.angle(steps * shifted(steps, -1).conj())
    inflections = np.flatnonzero((bend > 0) != np.roll(bend > 0, 1))
    corners = np.abs(outline - sides[:, :1]).argmin(axis=1)
    kinds, points, most = np.full(4, NEITHER), sides.mean(axis=1), np.full(4, _LEAST_TURN)
    for start, stop in zip(inflections, np.roll(inflections, -1), strict=True):
        arc = (start + np.arange((stop - start) % len(outline))) % len(outline)
        turn = float(bend[arc].sum())
        # A corner and the shoulders beside it can turn as far as a tab.
        if abs(turn) <= _LEAST_TURN or len(arc) < 8 or np.isin(corners, arc).any():
            continue
        side = int(((arc[0] - corners) % len(outline)).argmin())
        if abs(turn) > most[side]:
            (x, y), _, _ = cv2.fitEllipseDirect(to_xy(outline[arc] * 100).astype(np.float32))
            kinds[side] = TAB if turn > 0 else BLANK
            points[side], most[side] = complex(x, y) / 100, abs(turn)
    return kinds, points
