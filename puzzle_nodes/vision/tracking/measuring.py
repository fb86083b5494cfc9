"""Answer a question about a shot."""

from dataclasses import replace

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image, Points, resample_closed, signed_area
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.camera import Extrinsics, Shot
from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.model.robot.measuring import Answer, Ask, Measurement, Query
from puzzle_nodes.vision.shots import things_in
from puzzle_nodes.vision.tracking.dots import find_dots
from puzzle_nodes.vision.tracking.edges import centred_on_face, plainness, track
from puzzle_nodes.vision.tracking.heaps import bevel_of, grips_in
from puzzle_nodes.vision.tracking.plan_view import PlanView, grey_of
from puzzle_nodes.vision.tracking.prints import KnownPrint
from puzzle_nodes.vision.tracking.search import search

_LEAST_PX, _MOST = 8, 0.6


def measure(shot: Shot, query: Query) -> Answer:
    lens, view = shot.lens, shot.view
    if not lens or not view:
        raise BadInput(f"shot {shot.sequence} has no lens or no pose to measure with")
    image, sample = shot.image, shot.image[::16, ::16]
    median = float(np.median(grey_of(np.ascontiguousarray(sample))))
    colour = tuple(np.median(sample, axis=(0, 1)).tolist()) if image.ndim == 3 else ()
    ground = query.ground_colour if colour else ()
    plan = PlanView(image, lens, view, ground or [median if query.ground < 0 else query.ground])
    if query.ask in (Ask.TRACK, Ask.SEARCH):
        return Answer(_known(plan, query), median, colour)

    if query.ask == Ask.GRIPS:
        grips = grips_in(plan, query.outlines[0], query.reach_mm, printed=bool(colour))
        return Answer(grips, median, colour)

    part, corner = _crop(image, lens, view, query.area)
    if min(part.shape[:2]) < _LEAST_PX:
        return Answer([], median, colour)
    if query.ask == Ask.DOTS:
        dots = find_dots(part, query.reach_mm / plan.mm_per_px) + corner
        findings = [Measurement(dot) for dot in view.table_from_pixels(lens, dots)[:, None]]
        return Answer(findings, median, colour)
    bare = ground if colour or query.ground < 0 else [query.ground]
    findings, things = [], things_in(part, plan.mm_per_px, bare)
    outlines = [thing.outline for thing in things.whole]
    for outline_px in outlines + things.cut * (query.ask == Ask.THINGS):
        outline = view.table_from_pixels(lens, outline_px + corner)
        outline = outline if signed_area(outline) > 0 else outline[::-1]
        whole = len(findings) < len(outlines)
        findings.append(
            _thing(plan, outline, things.printed) if whole else Measurement(outline, support=0)
        )
    return Answer(findings, median, colour)


def _thing(plan: PlanView, outline: Points, printed: bool) -> Measurement:
    outline = centred_on_face(plan, outline) if printed else outline
    found = Measurement(outline, bevel=bevel_of(plan, outline))
    if not printed:
        return replace(found, plain=plainness(plan, outline))
    # On a print that is not known, nothing tells a line from another piece's wall.
    return replace(found, picture=plan.portrait(outline).as_cutout())


def _known(plan: PlanView, query: Query) -> list[Measurement]:
    faces = zip(query.faces, query.outlines, strict=False)
    prints = [KnownPrint(face, outline) if face else None for face, outline in faces]
    prints += [None] * (len(query.outlines) - len(prints))
    if query.ask == Ask.SEARCH:
        known, (outline, *others) = prints[0], query.outlines
        if known and (found := known.search(plan, query.area, taken=others)).support:
            return [found]
        return [] if known and known.patterned else search(plan, outline, others, query.area)
    findings = []
    for number, (outline, known) in enumerate(zip(query.outlines, prints, strict=True)):
        reach_mm = query.reach_mm * (number < query.sought)
        if known and known.patterned:
            found = known.track(plan, reach_mm, query.turn)
            # Glare draws a print aside, so the edges have the last word where enough of them show.
            if found.support and (edges := track(plan, found.move.apply(outline))).support > _MOST:
                found = replace(found, move=edges.move @ found.move)
            findings.append(found)
        else:
            own = plan.seeking(known.one_colour) if known and known.one_colour else plan
            found = track(own, outline, reach_mm, query.turn)
            findings.append(replace(found, plain=known.shown(plan, found.move)) if known else found)
    return findings


def _crop(image: Image, lens: Intrinsics, view: Extrinsics, area: Box) -> tuple[Image, complex]:
    """Return the part of a picture that shows an area, and its first pixel."""
    frame = Box(complex(0, 1 - lens.height), complex(lens.width - 1))
    # Far out of frame, a lens's polynomial folds back.
    seen = Box.around(view.table_from_pixels(lens, resample_closed(frame.corners(), 32)))
    box = Box.around(
        view.pixels_from_table(lens, Box(*map(seen.nearest, (area.low, area.high))).corners())
    )
    low, high = frame.nearest(box.low), frame.nearest(box.high)
    left, top = int(low.real), int(-high.imag)
    return image[top : int(-low.imag) + 1, left : int(high.real) + 1], complex(left, -top)
