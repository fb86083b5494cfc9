"""Find where a known outline really lies, from the edges that are seen along it.

A piece in the puzzle has no outline of its own in the picture: just thin seams, and its free sides.
Template matching finds it roughly, and point-to-line ICP on edges sought along its normals refines
the pose.
"""

import cmath
import math

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Flags,
    Floats,
    Points,
    centroid,
    outward_normals,
    signed_area,
)
from puzzle_nodes.model.plane.icp import HELD, Correspondences, icp
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.measuring import Measurement
from puzzle_nodes.vision.tracking.plan_view import PlanView, cells_of

_STEP_PX = 0.5
_PROFILE_PX = np.arange(-9, 8.6, _STEP_PX)
"""Across the outline. An edge is found up to four pixels away; the rest gives the two levels."""

_FACE, _BEYOND = 4, 12
"""Samples at the start of a profile that give the face's level, and those that follow an edge."""

_TOE, _TOE_LEVELS = 0.1, 8.0
"""At an edge the light falls by this share, and by at least so many grey levels."""

_SHARP = 0.3
"""A pixel beyond its toe, an edge with no bevel has lost this share of the light."""

_LEAST_CONTRAST = 20.0
"""Grey levels. A face that differs less from the table is not there."""

_CAUCHY_SCALES_PX = ((2.5, 1.5), (1.0, 0.6, 0.6))
"""For each reading of the edges and each step of the fit, the scale of the Cauchy weights."""

_RIDGE = (0.2, 0.2, 0.2, 0.2, HELD, 0.2)
"""A seam and a free side each seem to lie at their own even distance from the outline."""

_AGREES_PX, _AGREES = 1.0, 0.007
"""An edge supports the fit if it lies within a pixel of it, or within this share of the size."""

_LEAST_POINTS, _MOST = 12, 0.5

_CELLS_A_SIZE, _COARSEST_PX = 72, 4.0
"""The resolution of the coarse search, which has to bring the edges within a profile's reach."""

_PULL = 0.03
"""How much the coarse search prefers the expected place to the edge of its reach."""

_PLAIN_INSET, _PLAIN = 0.04, 0.8
"""In piece sizes, how far in the face is judged; and the share of its level that counts as it."""


def track(plan: PlanView, outline: Points, reach_mm: float = 0.0, turn: float = 0.0) -> Measurement:
    """Return the move that lays an outline on its edges, searching first if there is a reach."""
    move = _search(plan, outline, reach_mm, turn) if reach_mm else Pose()
    own, normals, unit_mm = outline[::3], outward_normals(outline)[::3], plan.mm_per_px
    centre = complex(own.mean())
    own = (own - centre) / unit_mm

    def to_edges(rotation: Points, position: Points) -> Correspondences:
        offsets, seam, found = _edges(
            plan, (own * rotation + position) * unit_mm, normals * rotation
        )
        found &= found.sum() >= _LEAST_POINTS
        errors = np.median(offsets[found]) - offsets[found] if found.any() else offsets[:0]
        body = np.zeros(found.sum(), int)
        return Correspondences(body, own[found], normals[found], errors, marked=seam[found])

    start = np.exp([1j * move.angle]), move.apply(np.array([centre])) / unit_mm
    fit = icp(*start, to_edges, _CAUCHY_SCALES_PX, _RIDGE)
    move = Pose(fit.position.item() * unit_mm, cmath.phase(fit.rotation.item())) @ Pose(-centre)
    agrees_px = max(_AGREES_PX, _AGREES * math.sqrt(signed_area(outline)) / unit_mm)
    support = float((np.abs(fit.residuals) < agrees_px).sum() / len(own))
    return Measurement(outline[:0], move, support, plainness(plan, move.apply(outline)))


def centred_on_face(plan: PlanView, outline: Points) -> Points:
    """Return a traced outline moved onto its face, from which a rest of side wall may draw it."""
    found = track(plan, outline)
    return found.move.apply(outline) if found.support > _MOST else outline


def _edges(plan: PlanView, points: Points, normals: Points) -> tuple[Floats, Flags, Flags]:
    """Return how many pixels out the face ends at each point, whether at a seam, and if at all.

    It ends where the light begins to fall. Behind a bevel, that toe is in the same place whether a
    side wall, a shadow, a seam or the table comes next. A sharp edge is halfway down its step.
    """
    base = plan.pixels(points)
    step = plan.pixels(points + normals * plan.mm_per_px) - base
    pixels, rows = base[:, None] + step[:, None] * _PROFILE_PX, np.arange(len(points))
    if plan.coloured:
        # A print has no one level, so each point's own colour stands for that of the face.
        colours = plan.colours(pixels)
        own = colours[:, :_FACE].mean(axis=1, keepdims=True)
        face = np.linalg.norm(own[:, 0], axis=1) + 1
        dark = np.linalg.norm(colours - own, axis=2) / face[:, None]
        lit = plan.at(pixels[:, :_FACE]).mean(axis=1) > _LEAST_CONTRAST
    else:
        profile = plan.at(pixels)
        face = np.maximum(profile[:, :_FACE].mean(axis=1), 1)
        dark = 1 - profile / face[:, None]
        lit = face > max(_LEAST_CONTRAST, _PLAIN * float(np.percentile(face, 75)))
    toe = np.maximum(_TOE, _TOE_LEVELS / face)
    edge = (dark > toe[:, None]).argmax(axis=1)
    beyond = dark[rows[:, None], np.minimum(edge[:, None] + np.arange(_BEYOND), dark.shape[1] - 1)]
    if np.median(beyond[:, 2]) > _SHARP:
        toe = np.maximum(toe, beyond[:, :5].max(axis=1) / 2)
        edge = (dark > toe[:, None]).argmax(axis=1)
    before, after = dark[rows, edge - 1], dark[rows, edge]
    offsets = _PROFILE_PX[edge] - _STEP_PX * (after - toe) / np.maximum(after - before, 1e-6)

    seam = beyond[:, -1] < beyond.max(axis=1) / 2
    within = (edge > _FACE) & (edge < len(_PROFILE_PX) - _BEYOND / 2)
    framed = plan.shows((base + step * _PROFILE_PX[-1])[:, None]) > 0
    return offsets, seam, within & lit & framed


def plainness(plan: PlanView, outline: Points) -> float:
    size = math.sqrt(signed_area(outline))
    cell_mm, box = size / _CELLS_A_SIZE, Box.around(outline)
    steps = np.arange(0, max(box.size.real, box.size.imag), cell_mm)
    inside = np.zeros((len(steps), len(steps)), np.uint8)
    vertices = [cells_of(outline, box.low, cell_mm)]
    cv2.fillPoly(inside, vertices, (1,), shift=SUBPIXEL_BITS)
    width = round(2 * _PLAIN_INSET * _CELLS_A_SIZE)
    cv2.polylines(inside, vertices, True, (0,), width, shift=SUBPIXEL_BITS)
    rows, cols = np.nonzero(inside)
    pixels = plan.pixels(box.low + steps[cols] + 1j * steps[rows])
    levels = plan.at(pixels[None])[0, plan.shows(pixels[:, None]) > 0]
    if not len(levels):
        return 0.0
    return float((levels > max(_LEAST_CONTRAST, _PLAIN * float(np.median(levels)))).mean())


def _search(plan: PlanView, outline: Points, reach_mm: float, turn: float) -> Pose:
    """Return the move after which the outline has most light just inside it, and least on it."""
    centre, cell_mm = centroid(outline), math.sqrt(signed_area(outline)) / _CELLS_A_SIZE
    cell_mm = min(cell_mm, _COARSEST_PX * plan.mm_per_px)
    own, normals = outline - centre, outward_normals(outline) * cell_mm
    radius, reach = math.ceil(np.abs(own).max() / cell_mm) + 2, math.ceil(reach_mm / cell_mm)
    area, side = Box(centre, centre).grown((radius + reach) * cell_mm), 2 * (radius + reach) + 1
    raster = plan.raster(Box(area.low, area.low + side * cell_mm * (1 + 1j)), cell_mm)
    raster = raster[:side, :side].astype(np.float32)
    shifts = np.arange(-reach, reach + 1) + 1j * np.arange(-reach, reach + 1)[:, None]
    pull = _PULL * float(raster.max()) * np.abs(shifts / reach) ** 2
    steps = math.ceil(min(turn, math.pi) * radius / 2)
    best = -math.inf, 0j, 0.0
    for angle in np.linspace(-1, 1, 2 * steps + 1) * min(turn, math.pi):
        template = np.zeros((2 * radius + 1, 2 * radius + 1), np.float32)
        for ring, weight in ((own - 2 * normals, 1), (own + 0.3 * normals, -1)):
            cells = Pose(angle=angle).apply(ring) / cell_mm + (radius + 0.5) * (1 + 1j)
            np.add.at(template, (cells.imag.astype(int), cells.real.astype(int)), weight / len(own))
        scores = cv2.matchTemplate(raster, template, cv2.TM_CCORR) - pull
        if scores.max() > best[0]:
            best = float(scores.max()), complex(shifts.flat[scores.argmax()]), float(angle)
    return Pose(centre + best[1] * cell_mm, best[2]) @ Pose(-centre)
