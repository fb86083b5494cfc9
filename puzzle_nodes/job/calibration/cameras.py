"""Calibrate the cameras and the axes, or take up a calibration that was saved."""

from dataclasses import replace

from puzzle_nodes.job.calibration.head import calibrate_head, check_head_mounting, map_at_target
from puzzle_nodes.job.calibration.survey import Survey
from puzzle_nodes.job.calibration.target import find_target
from puzzle_nodes.job.calibration.up_camera import calibrate_up, locate_nozzles
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress, no_progress


def calibrate_cameras(
    rig: Rig, survey: Survey, progress: Progress, saved: Calibration | None = None
) -> None:
    """All is found but where the nozzles come down.

    The pieces and the table may have changed since a calibration was saved, so the map is new.
    """
    if saved:
        map_at_target(rig, survey, _take_up(rig, saved), no_progress)
    else:
        calibrate_head(rig, survey, progress)
    if rig.settings.supply == "spread":
        survey.add_loose(rig.reach)
    if rig.calibration.up and not saved:
        calibrate_up(rig, progress)
    locate_nozzles(rig, len(saved.nozzles) if saved else 1)


def resume_calibration(rig: Rig, saved: Calibration) -> None:
    """Take up the calibration of a job that is under way."""
    _take_up(rig, saved)
    locate_nozzles(rig, len(saved.nozzles))


def _take_up(rig: Rig, saved: Calibration) -> Pose:
    """Homing scatters, so the target ties the frame down again. Return its pose."""
    known = rig.calibration
    if known.up and not saved.up:
        raise BadInput("the calibration has no upward camera; calibrate again, or do without")
    for old, new in ((saved.head, known.head), (saved.up, known.up)):
        if old and new and (old.lens.width, old.lens.height) != (new.lens.width, new.lens.height):
            raise BadInput(
                f"the calibration is for pictures of {old.lens.width} x {old.lens.height}, and "
                f"the camera's are {new.lens.width} x {new.lens.height}"
            )
    nozzles = saved.nozzles + known.nozzles[len(saved.nozzles) :]
    rig.adopt(replace(saved, up=saved.up if known.up else None, nozzles=nozzles))
    check_head_mounting(rig, saved.target_mm)
    target = find_target(rig, saved.target_mm)
    axes = replace(saved.axes, origin_mm=saved.axes.origin_mm + saved.target_mm - target.position)
    rig.adopt(replace(rig.calibration, axes=axes))
    return Pose(saved.target_mm, target.angle)
