"""Jobs on a head with several nozzles."""

import json

import pytest

from benchmarks.robot import simulate
from puzzle_nodes.cli.robot.simulated_job import devices_of
from puzzle_nodes.job.handling.hand import Hand
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.sim.table.nozzle import Nozzle

from job_support import assert_finished
from machine_support import LUMENPNP
from support import puzzle, simulated_robot


def test_four_nozzles_are_found_and_share_the_work(monkeypatch):
    set_vacuum, laid = Nozzle.set_vacuum, []

    def counted(nozzle, on):
        laid.extend([nozzle] * bool(nozzle.held and not on))
        set_vacuum(nozzle, on)

    monkeypatch.setattr(Nozzle, "set_vacuum", counted)
    assert_finished(job := simulate(35, 1, nozzles=4))
    for known, true in zip(job.calibration.nozzles, job.robot.gantry.nozzles, strict=True):
        assert abs(known.offset_mm - true.offset_mm) < 0.4
        assert abs(known.runout_mm - true.runout_mm) < 0.03
    # On so small a table, most pieces lie beyond the last one's reach.
    assert all(laid[-35:].count(nozzle) >= 5 for nozzle in job.robot.gantry.nozzles[:3])
    assert job.least_s() < job.stages_s["Assembling"]


@pytest.mark.slow
def test_pieces_that_fall_stick_or_stay_behind_on_a_shared_trip_are_recovered():
    troubles = {"dropped_pieces": 0.1, "sticking_pieces": 0.1, "failed_picks": 0.15}
    assert_finished(job := simulate(30, 2, nozzles=3, sensor_errors=0.1, **troubles))
    assert all(job.robot.gantry.events[name.replace("_", " ")] for name in troubles)


@pytest.mark.slow
def test_both_nozzles_of_the_lumenpnp_lay_pieces(tmp_path):
    assert puzzle("simulate", "--pieces", 48, "--config", LUMENPNP, "--out", tmp_path) == 0
    table, sent = json.loads((tmp_path / "table.json").read_text()), tmp_path / "sent.gcode"
    assert (table["crashes"], all(piece["seated"] for piece in table["pieces"])) == (0, True)
    # Six of the right one's picks are for its calibration.
    assert sent.read_text().count("M106 P2") > 12


def test_with_no_upward_camera_only_the_first_is_used():
    job = simulate(4, nozzles=2, use_up_camera=False, dry_run=True)
    assert "Only the first nozzle" in job.told[0]


def test_a_nozzle_that_is_not_where_it_is_said_to_be_is_named(monkeypatch):
    place = Nozzle.place

    def aside(nozzle, head_mm, *stance):
        place(nozzle, head_mm + 10 * (abs(nozzle.offset_mm) > 20), *stance)

    monkeypatch.setattr(Nozzle, "place", aside)
    with pytest.raises(MachineFault, match=r"nozzle 2 is 5\d mm .* nozzle_pitch_mm"):
        simulate(4, nozzles=2)


def test_a_piece_that_sticks_after_a_pick_that_seemed_to_fail_does_not_stop_the_job():
    robot = simulated_robot(4, faults=0.0)
    devices, nozzle = devices_of(robot), robot.gantry.nozzles[0]
    rig, table = Rig(devices.arm, devices.eyes, JobSettings()), robot.table
    outline = table.pieces[0].outline_mm
    known = TableMap(as_pieces([Observation(outline, None, "", (0, 0), 0j)]))
    known.put(0, table.poses[0])
    rig.aim(table.poses[0].position)
    hand, readings = Hand(rig, known), [False] * 4  # the check that it is empty, and the pick's
    devices.arm.sealed = lambda _: readings.pop() if readings else bool(nozzle.held)
    devices.arm.release = lambda _: None
    assert hand.pick(0, 0.0) is None and nozzle.held
    assert hand.pick(0, 0.0) is not None
