"""The calibration finds the nozzles and the upward camera, or says truly why it cannot."""

import json

import numpy as np
import pytest

from benchmarks.robot import simulate
from puzzle_nodes.api import solve
from puzzle_nodes.cli.robot.config_editing import set_parameter
from puzzle_nodes.cli.robot.hardware import Config
from puzzle_nodes.cli.robot.simulated_job import devices_of
from puzzle_nodes.job.calibration.cameras import calibrate_cameras
from puzzle_nodes.job.calibration.survey import Survey
from puzzle_nodes.job.calibration.up_search import find_up_camera
from puzzle_nodes.job.job import run_job
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.machine.calibration_file import read_calibration
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.sim.firmware.marlin import Marlin
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.sim.table.state import Table

from job_support import assert_finished
from machine_support import LUMENPNP, machine
from support import puzzle, simulated_robot


@pytest.mark.parametrize("sensor", [True, False])
def test_one_lucky_lift_at_the_edge_of_a_piece_is_not_taken_for_the_nozzle_s_place(
    monkeypatch, sensor
):
    lift, lucky = Table.lift, [True]

    def first_by_luck(table, nozzle, height_mm):
        if lucky and lucky.pop():
            nozzle = table.poses[table.near(nozzle, 0)[0]].position
        return lift(table, nozzle, height_mm)

    monkeypatch.setattr(Table, "lift", first_by_luck)
    robot = simulated_robot(4, mount_error_mm=0.0, mount_error_deg=0.0)
    settings = JobSettings(camera_x_mm=4.0, use_vacuum_sensor=sensor)
    assert run_job(devices_of(robot), solve, settings, no_progress, Watcher()).complete


def test_the_stops_of_a_calibration_do_not_alias_a_belt():
    robot = SimulatedRobot(load_stock("24", 4, no_progress), SimSettings(), Faults(), 4)
    devices = devices_of(robot)
    rig = Rig(devices.arm, devices.eyes, JobSettings())
    calibrate_cameras(rig, Survey(rig, JobFile()), no_progress)
    assert rig.calibration.axes.x_error.period_mm == pytest.approx(40, abs=1)


def test_a_nozzle_that_cannot_get_over_the_upward_camera_is_not_used():
    assert_finished(job := simulate(12, 2, faults=2.0, nozzles=4))
    assert job.told[0].startswith("Only 3 of the 4 nozzles can get over the upward camera")


@pytest.mark.parametrize("step_mm", [2.0, -2.0])
def test_each_nozzle_goes_to_a_height_of_its_own(step_mm):
    assert_finished(job := simulate(6, nozzles=2, nozzle_step_mm=step_mm, nozzle_length_mm=0.0))
    assert job.calibration.nozzles[1].length_mm == pytest.approx(-step_mm, abs=0.15)


def test_a_nozzle_that_is_too_long_to_be_lifted_clear_is_named():
    with pytest.raises(MachineFault, match=r"nozzle 2 is [23]\.\d mm longer than the first"):
        simulate(6, nozzles=2, nozzle_step_mm=-3.0, lift_mm=19.0)


def test_a_valve_that_marlin_ignores_unnoticed_is_not_blamed_on_the_rotary_axis(monkeypatch):
    monkeypatch.setattr(Marlin, "FANS", 2)
    monkeypatch.setattr(Marlin, "REPORTS_FANS", False)
    with pytest.raises(MachineFault, match=r"nozzle 2 lifts no piece .* output of valve_on_2"):
        simulate(6, nozzles=2, dialect="marlin", use_vacuum_sensor=False)


def rig_that_is_wrong_by(robot, way_mm):
    config, said = Config.of_defaults(), robot.table.window_mm + way_mm
    config.nodes["up_camera"] = {"x_mm": said.real, "y_mm": said.imag}
    return Rig(devices_of(robot).arm, config.simulated_eyes(robot), JobSettings())


@pytest.mark.parametrize("way_mm", [-45, -90 + 3j, 22 + 60j, 100 - 30j])
def test_the_upward_camera_is_found_with_the_first_nozzle_and_no_other(way_mm):
    rig = rig_that_is_wrong_by(robot := machine("grblhal", nozzles=3)[1], way_mm)
    assert rig.up.aim_mm == pytest.approx(robot.table.window_mm + way_mm)
    find_up_camera(rig, no_progress)
    assert abs(rig.up.aim_mm - robot.up_camera.true.aim_mm) < 2
    assert robot.gantry.crashes == 0


def test_an_upward_camera_that_sees_nothing_is_named(monkeypatch):
    rig = rig_that_is_wrong_by(robot := simulated_robot(4), 0)
    monkeypatch.setattr(robot.up_camera, "retrieve", lambda: np.zeros((480, 640), np.uint8))
    with pytest.raises(MachineFault, match="does not see the nozzle anywhere in the travel"):
        find_up_camera(rig, no_progress)


def test_a_rehearsal_finds_the_camera_of_another_revision_of_the_lumenpnp(tmp_path):
    (config := tmp_path / "lumenpnp.yaml").write_text(LUMENPNP.read_text())
    for name, value in {"up_camera_x_mm": -371.9, "up_camera_y_mm": -265.4}.items():
        set_parameter(config, "simulator", name, value)
    assert puzzle("simulate", "--pieces", 6, "--config", config, "--out", tmp_path) == 0
    assert "G1 X240." in (tmp_path / "sent.gcode").read_text()  # where the file says that it is
    known = read_calibration(tmp_path)
    assert abs(known.up.aim_mm - (-371.9 - 265.4j)) < 6
    assert known.nozzles[1].length_mm == pytest.approx(-0.9, abs=0.3)
    assert json.loads((tmp_path / "table.json").read_text())["crashes"] == 0
