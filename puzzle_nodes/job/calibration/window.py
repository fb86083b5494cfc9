"""Find what moves with the head, from where in the picture the target's dots go missing.

That needs no contrast, so a black motor over a black table is found too.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.job.calibration.target import TargetShot, name_dots
from puzzle_nodes.job.planning.site import largest_bare
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.lens import Window
from puzzle_nodes.model.robot.target import DOT_RADIUS_MM, dots_mm

_VOTERS = 7
"""A place is hidden if most of so many dots that were due nearest to it are missing."""

_MARGIN_MM = 0.2
"""A dot goes missing as soon as its edge is hidden, which is margin enough."""


def clear_window(rig: Rig, shots: Sequence[TargetShot], target: Pose) -> Window:
    """Return the largest rectangle of the head camera's picture in which nothing is hidden."""
    head, due, missing = rig.calibration.head, [], []
    mm_per_px = head.field_mm.real / head.lens.width
    frame = Box(0j, complex(head.lens.width, head.lens.height) * mm_per_px)
    for shot in shots:
        named, near = name_dots(shot.on_table(rig), target)
        pixels = shot.view(rig).pixels_from_table(head.lens, target.apply(dots_mm()))
        places = pixels.conj() * mm_per_px
        shown = list(map(frame.grown(-2 * DOT_RADIUS_MM).contains, places.tolist()))
        due += places[shown].tolist()
        missing += np.isin(np.flatnonzero(shown), named[near], invert=True).tolist()
    points, absent = to_xy(np.array(due)), np.array(missing)
    outvoted = absent[KDTree(points).query(points, _VOTERS)[1]].mean(axis=1) > 0.5
    hidden = [Box(at, at).grown(_MARGIN_MM) for at in np.array(due)[absent & outvoted].tolist()]
    clear = largest_bare(hidden, frame) if hidden else frame
    corner, size = clear.low / mm_per_px, clear.size / mm_per_px
    return Window(*map(round, (corner.real, corner.imag, size.real, size.imag)))
