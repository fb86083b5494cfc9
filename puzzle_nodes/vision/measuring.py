"""Answer a question about a shot."""

import cv2
import numpy as np

from puzzle_nodes.model.camera import Lens, Shot, View
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.geometry import Image, resample_closed, signed_area
from puzzle_nodes.model.measuring import Answer, Ask, Finding, Query
from puzzle_nodes.model.pose import Box
from puzzle_nodes.vision.dots import find_dots
from puzzle_nodes.vision.pieces import whole_outlines
from puzzle_nodes.vision.plan_view import PlanView
from puzzle_nodes.vision.search import search
from puzzle_nodes.vision.tracking import track

_LEAST_PX = 8


def measure(shot: Shot, query: Query) -> Answer:
    lens, view = shot.lens, shot.view
    if not lens or not view:
        raise BadInput(f"shot {shot.sequence} has no lens or no pose to measure with")
    grey = shot.image
    if grey.ndim == 3:
        grey = np.asarray(cv2.cvtColor(grey, cv2.COLOR_BGR2GRAY), np.uint8)
    median = float(np.median(grey[::16, ::16]))
    plan = PlanView(grey, lens, view, median if query.ground < 0 else query.ground)
    if query.ask == Ask.TRACK:
        reaches = [query.reach_mm] * query.sought + [0.0] * len(query.outlines)
        tracked = zip(query.outlines, reaches, strict=False)
        return Answer([track(plan, own, reach, query.turn) for own, reach in tracked], median)
    if query.ask == Ask.SEARCH:
        return Answer(search(plan, query.outlines[0], query.outlines[1:], query.area), median)

    part, corner = _crop(grey, lens, view, query.area)
    if min(part.shape) < _LEAST_PX:
        return Answer([], median)
    if query.ask == Ask.DOTS:
        dots = view.table_from_pixels(
            lens, find_dots(part, query.reach_mm / plan.mm_per_px) + corner
        )
        return Answer([Finding(dot) for dot in dots[:, None]], median)
    findings = []
    for outline_px in whole_outlines(part):
        outline = view.table_from_pixels(lens, outline_px + corner)
        outline = outline if signed_area(outline) > 0 else outline[::-1]
        findings.append(Finding(outline, plain=track(plan, outline).plain))
    return Answer(findings, median)


def _crop(grey: Image, lens: Lens, view: View, area: Box) -> tuple[Image, complex]:
    """Return the part of a picture that shows an area, and its first pixel."""
    frame = Box(complex(0, 1 - lens.height), complex(lens.width - 1))
    # Far out of frame, a lens's polynomial folds back.
    seen = Box.around(view.table_from_pixels(lens, resample_closed(frame.corners(), 32)))
    box = Box.around(
        view.pixels_from_table(lens, Box(*map(seen.nearest, (area.low, area.high))).corners())
    )
    low, high = frame.nearest(box.low), frame.nearest(box.high)
    left, top = int(low.real), int(-high.imag)
    return grey[top : int(-low.imag) + 1, left : int(high.real) + 1], complex(left, -top)
