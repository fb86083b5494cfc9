"""Where to hold a piece, and which part of it to show."""

import numpy as np
import shapely
from shapely.ops import polylabel

from puzzle_nodes.model.errors import PieceTooSmall
from puzzle_nodes.model.plane.geometry import Points, outward_normals, signed_area, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.plane.shapes import shape_of

_TOLERANCE_MM = 0.2
"""The grip may be this much nearer to the edge than the best one."""

_IN_VIEW = 0.85
"""The share of a picture that a piece is sure to be seen in, however it slips."""

_MOST_COVERED = 0.42
"""Of that picture. Vision takes its median for the background."""


def grip_point(outline_mm: Points, nozzle_radius_mm: float) -> complex:
    """Return a piece's pole of inaccessibility: farthest from its edge, the nozzle seals best.

    Raises `PieceTooSmall` if the nozzle would overhang even there.
    """
    # A traced outline may cross itself, which polylabel refuses.
    parts = shapely.get_parts(shape_of(outline_mm[::2]).buffer(0))
    pole = polylabel(max(parts, key=shapely.area), _TOLERANCE_MM)
    point = complex(pole.x, pole.y)
    if np.abs(outline_mm - point).min() < nozzle_radius_mm:
        raise PieceTooSmall(f"too narrow for a nozzle of radius {nozzle_radius_mm:g} mm")
    return point


def telling_part(outline_mm: Points, field_mm: complex) -> tuple[complex, float]:
    """Return the point of a piece to put in the middle of a view, and the share of outline seen.

    Of a piece that is too large, it is the part whose edges best fix where the whole lies.
    """
    box = Box.around(outline_mm)
    most_mm2 = _MOST_COVERED * field_mm.real * field_mm.imag
    fits = box.size.real <= field_mm.real and box.size.imag <= field_mm.imag
    if fits and signed_area(outline_mm) < most_mm2:
        return box.centre, 1.0
    half, steps = field_mm * _IN_VIEW / 2, np.linspace(0, 1, 21)
    box = Box(box.low - half, box.high + half)
    middles = box.low + (steps * box.size.real + 1j * steps[:, None] * box.size.imag).ravel()
    views = shapely.box(*to_xy(middles - field_mm / 2).T, *to_xy(middles + field_mm / 2).T)
    shape = shape_of(outline_mm[::4]).buffer(0)
    middles = middles[shapely.area(shapely.intersection(views, shape)) < most_mm2]
    offsets, normals = outline_mm - middles[:, None], outward_normals(outline_mm)
    seen = (np.abs(offsets.real) < half.real) & (np.abs(offsets.imag) < half.imag)
    levers = ((outline_mm - box.centre).conj() * normals).imag / abs(box.size / 2)
    jacobian = np.stack([normals.real, normals.imag, levers], axis=1)
    best = np.linalg.eigvalsh(np.einsum("mp,pi,pj->mij", seen, jacobian, jacobian))[:, 0].argmax()
    return complex(middles[best]), float(seen[best].mean())
