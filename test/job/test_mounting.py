"""Machines that are built otherwise than they are described."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.conditions import PLAIN_MACHINE
from benchmarks.robot import calibration_errors_mm
from benchmarks.solving import solve
from puzzle_nodes.cli.robot.simulated_job import devices_of
from puzzle_nodes.job.calibration.cameras import calibrate_cameras, resume_calibration
from puzzle_nodes.job.calibration.mounting import wrong_turn
from puzzle_nodes.job.calibration.survey import Survey
from puzzle_nodes.job.job import run_job
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.sim.optics import scenery
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings

from support import simulated_robot, square


def plain_robot(count, seed=0, **settings):
    stock, settings = load_stock(str(count), seed, no_progress), PLAIN_MACHINE | settings
    return SimulatedRobot(stock, SimSettings.among(settings), Faults.among(settings), seed)


def rig_of(robot):
    devices = devices_of(robot)
    return Rig(devices.arm, devices.eyes, JobSettings())


def calibrated(robot):
    calibrate_cameras(rig := rig_of(robot), Survey(rig, JobFile()), no_progress)
    return rig.calibration


def run(robot, **settings):
    known = []
    watcher = Watcher(calibrated=known.append)
    outcome = run_job(devices_of(robot), solve, JobSettings(**settings), no_progress, watcher)
    return outcome, known[-1]


def turn(camera, degrees):
    view = camera.true.view
    pose = view.table_from_camera @ Pose(angle=math.radians(degrees))
    camera.true = replace(camera.true, view=replace(view, table_from_camera=pose))


@pytest.mark.parametrize(
    ("camera", "degrees", "named"),
    [
        ("camera", 180, r"head camera's picture is turned by 1[78]\d degrees; add 2 to its quar"),
        ("camera", 90, "head camera's .* add 1 to its quarter_turns"),
        ("camera", 20, "head camera's .* mount it square"),
        ("up_camera", 180, "upward camera's .* add 2 to its quarter_turns"),
        ("up_camera", 90, "upward camera's .* add 3 to its quarter_turns"),
    ],
)
def test_a_turned_camera_is_named_with_a_cure_that_works(camera, degrees, named):
    robot = plain_robot(4)
    device = getattr(robot, camera)
    turn(device, degrees)
    with pytest.raises(MachineFault, match=named):
        calibrated(robot)
    if "add" in named:
        quarters, retrieve = int(named.partition("add ")[2][0]), device.retrieve
        device.retrieve = lambda: np.ascontiguousarray(np.rot90(retrieve(), quarters))
        device.lens = device.lens.turned(quarters)
        device.configured = replace(device.configured, lens=device.lens)
        assert max(calibrated(robot).residuals_mm.values()) < 0.02


@pytest.mark.parametrize("seed", [1, 5])
def test_a_head_camera_whose_pictures_are_taller_than_wide_is_calibrated(seed):
    known = calibrated(robot := plain_robot(4, seed, camera_width=1080, camera_height=1920))
    assert calibration_errors_mm(robot, known)["axes"] < 0.01


def test_an_upward_camera_may_be_well_off_square():
    turn((robot := simulated_robot(4)).up_camera, 12)
    assert calibrated(robot).up.view.table_from_camera.angle == pytest.approx(0.21, abs=0.02)


def test_a_camera_that_was_turned_since_its_calibration_is_named():
    saved = calibrated(robot := simulated_robot(4))
    turn(robot.camera, 180)
    with pytest.raises(MachineFault, match="add 2 to its quarter_turns"):
        resume_calibration(rig_of(robot), saved)


@pytest.mark.parametrize("camera", ["camera", "up_camera"])
def test_a_mirrored_picture_is_named(camera):
    robot = simulated_robot(4)
    device = getattr(robot, camera)
    retrieve = device.retrieve
    device.retrieve = lambda: np.ascontiguousarray(retrieve()[::-1])
    with pytest.raises(MachineFault, match="camera sees the axes mirrored"):
        calibrated(robot)


def test_an_axis_with_the_wrong_steps_is_named():
    robot = simulated_robot(4)
    robot.gantry.mechanics.y_step *= 0.5
    with pytest.raises(MachineFault, match=r"Y moves 0\.5 mm"):
        calibrated(robot)


@pytest.mark.parametrize(
    ("ratio", "runout_mm", "use_up_camera", "named"),
    [
        (-1, 0.2, True, "rotary axis is reversed"),
        (-1, 0.0, True, "rotary axis is reversed"),
        (-1, 0.2, False, "rotary axis is reversed"),
        (0.5, 0.2, False, r"turned a piece by 1\d degrees and not by 29"),
    ],
)
def test_a_rotary_axis_that_turns_wrongly_is_named(ratio, runout_mm, use_up_camera, named):
    robot = simulated_robot(4, runout_mm=runout_mm)
    stances = robot.gantry.wiring.nozzles
    robot.gantry.wiring.nozzles = lambda at: stances(replace(at, angle=at.angle * ratio))
    with pytest.raises(MachineFault, match=named):
        run(robot, use_up_camera=use_up_camera)


def test_a_square_piece_may_be_seen_at_any_of_its_angles():
    assert wrong_turn(square(30), 0.5, 0.51 + math.pi / 2) is None
    assert "reversed" in str(wrong_turn(square(30), 0.5, -0.5 + math.pi))


RATIONAL = (2.1, 0.9, 0.001, -0.0005, 0.1, 2.4, 1.5, 0.3)


@pytest.mark.parametrize(
    ("lens", "told"), [({"aspect": 1.09}, False), ({"aspect": 0.96, "distortion": RATIONAL}, True)]
)
def test_unequal_focal_lengths_and_a_rational_lens_are_measured_right(lens, told):
    robot = plain_robot(6, 3)
    for camera in (robot.camera, robot.up_camera):
        camera.true = replace(camera.true, lens=replace(camera.true.lens, **lens))
        if told:
            camera.lens = camera.true.lens
            camera.configured = replace(camera.configured, lens=camera.lens)
    outcome, known = run(robot)
    errors = calibration_errors_mm(robot, known)
    assert max(errors.values()) < 0.05, errors
    assert outcome.complete and robot.table.seated.all()


def test_a_target_that_was_printed_out_of_proportion_is_outvoted(monkeypatch):
    dots = scenery.dots_mm()
    monkeypatch.setattr(scenery, "dots_mm", lambda: dots.real * 1.01 + 1j * dots.imag)
    known = calibrated(plain_robot(4, axis_scale_error=0.0))
    assert known.head.lens.aspect == pytest.approx(1, abs=2e-4)
