"""Take a heap apart: lift where the top piece seems to be, and look again."""

from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import things_at
from puzzle_nodes.job.scanning.heaps import SAME_MM, Judge
from puzzle_nodes.job.scanning.shifting import Shifter
from puzzle_nodes.model.plane.geometry import Points, signed_area
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.model.robot.measuring import Ask, Measurement, Query

_MOST_TRIES = 14

_CHANGED = 0.08
"""A heap has lost a piece if its area has changed by this share."""


def part(rig: Rig, shifter: Shifter, judge: Judge, heap: Points) -> tuple[int, list[Measurement]]:
    """Return how many pieces were taken off, and the things that are left there."""
    shape, aim, failed = shape_of(heap).buffer(0), Box.around(heap).centre, list[complex]()
    taken, last_mm2, left = 0, 0.0, list[Measurement]()
    for _ in range(_MOST_TRIES):
        here = [e for e in things_at(rig, aim) if shape.intersects(shape_of(e.points).buffer(0))]
        area_mm2 = sum(signed_area(thing.points) for thing in here)
        if last_mm2 and abs(area_mm2 - last_mm2) > _CHANGED * last_mm2:
            failed, taken = [], taken + 1
        if heaps := list(filter(judge.is_heap, here)):
            last_mm2, radius_mm = area_mm2, rig.settings.nozzle_radius_mm
            query = Query(Ask.GRIPS, outlines=[heaps[0].points], reach_mm=radius_mm)
            grips = (complex(each.points[0]) for each in rig.look_down(query, rig.view()))
            untried = (at for at in grips if all(abs(at - old) > SAME_MM for old in failed))
            if (grip := next(untried, None)) is not None:
                failed.append(grip)
                shifter.move([(grip, 0)])
                continue
        left += here
        # Where the frame cuts a thing, another look has to tell what it is.
        if not (cut := [e for e in here if not e.support and abs(e.centre - aim) > SAME_MM]):
            break
        aim, last_mm2, shape = cut[0].centre, 0.0, shape_of(cut[0].points).buffer(0)
    return taken, left
