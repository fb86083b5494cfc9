"""The printed calibration target: a grid of white dots on a dark ground."""

import numpy as np

from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Box

COLUMNS, ROWS = 11, 7
PITCH_MM = 9.0
DOT_RADIUS_MM = 2.0


def dots_mm() -> Points:
    """Return the centres of the dots, row by row, about the target's middle."""
    grid = np.arange(COLUMNS) + 1j * np.arange(ROWS)[:, None]
    return np.asarray((grid - grid.mean()).ravel() * PITCH_MM)


def sheet_mm(centre: complex = 0j) -> Box:
    return Box.around(dots_mm() + centre).grown(PITCH_MM * 2 / 3)
