"""Whole jobs on the simulated machine, which has its default faults unless a test says more."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.robot import simulate
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.sim.puzzles.stock import Stock, load_stock
from puzzle_nodes.sim.table.gantry import Gantry
from puzzle_nodes.sim.table.state import Table

from job_support import assert_finished

HEAD_ONLY = {"use_up_camera": False, "use_vacuum_sensor": False}


@pytest.mark.parametrize("faults", [0.0, 1.0, 4.0])
def test_a_job_seats_every_piece_without_a_crash_or_help(faults):
    """The table stays 1 mm out of level. At 4 mm the map of its height is known to fail."""
    job = simulate(35, 1, faults=faults, level_error_mm=1 / max(faults, 1))
    assert_finished(job)
    assert job.robot.attendant.prompts == 0


def test_without_feedback_the_same_machine_fails_and_claims_nothing():
    job = simulate(35, 1, feedback=False)
    assert job.robot.table.raised.sum() > 5
    assert not job.outcome.complete
    assert "checked none" in job.outcome.summary


@pytest.mark.slow
def test_the_head_camera_alone_will_do():
    assert_finished(simulate(35, 1, **HEAD_ONLY))


def test_a_camera_that_is_far_from_its_configuration_is_calibrated():
    assert_finished(simulate(12, 1, mount_error_mm=6.0))


def test_an_incomplete_puzzle_is_laid_as_far_as_it_goes():
    job = simulate(Stock(load_stock("35", 1, no_progress).pieces[1:]))
    assert not job.outcome.complete
    assert "1 hole" in job.outcome.summary
    assert job.robot.table.seated.all()


@pytest.mark.parametrize("extras", [{}, {"use_vacuum_sensor": False}, HEAD_ONLY])
@pytest.mark.slow
def test_pieces_that_fall_stick_or_stay_behind_are_recovered(extras):
    troubles = {"dropped_pieces": 0.15, "sticking_pieces": 0.2, "failed_picks": 0.15}
    job = simulate(20, 2, sensor_errors=0.15, **troubles, **extras)
    assert_finished(job)
    assert all(job.robot.gantry.events[name.replace("_", " ")] for name in troubles)


def before_laying(monkeypatch, count, act):
    """Have `act(table, number)` stand in, once, for laying a piece when this many are seated."""
    lay, waiting = Table.lay, [act]

    def instead(table, number, pose, wiggled=False):
        if table.seated.sum() == count and waiting:
            waiting.pop()(table, number)
        else:
            lay(table, number, pose, wiggled)

    monkeypatch.setattr(Table, "lay", instead)


@pytest.mark.parametrize("way", [0.25, 1])
def test_a_piece_that_falls_white_on_white_is_found_near_its_way_or_far_from_it(monkeypatch, way):
    def fall(table, number):
        laid = np.array([table.poses[n].position for n in np.flatnonzero(table.seated)])
        last = table.history[-1][1].position
        table.drop(number, Pose(last + way * (laid.mean() - last) - 4, 0.7))
        assert table.raised[number]

    before_laying(monkeypatch, 22, fall)
    assert_finished(simulate(24, 1))


def test_a_piece_that_is_gone_is_listed_and_the_rest_are_laid(monkeypatch):
    before_laying(monkeypatch, 5, Table.shelve)
    job = simulate(20, 1)
    ((number, why),) = job.outcome.left.items()
    assert (why, job.seated, job.outcome.complete) == (Trouble.LOST, 19, False)
    assert job.outcome.summary.startswith(
        f"Left for the hand ({Trouble.LOST.value}): piece {number}."
    )


def test_a_piece_that_never_drops_in_is_set_aside_and_listed():
    stock = load_stock("20", 1, no_progress)
    inner = next(
        n for n, piece in enumerate(stock.answer) if (piece.cut.row, piece.cut.col) == (2, 3)
    )
    stock.pieces[inner] = replace(stock.pieces[inner], solid_mm=stock.pieces[inner].solid_mm * 1.12)
    job = simulate(stock, tries=3)
    assert list(job.outcome.left.values()) == [Trouble.JAMMED]
    assert (job.seated, job.robot.table.raised.sum(), job.robot.gantry.crashes) == (19, 0, 0)


def test_the_last_check_mends_a_piece_that_rose_after_it_was_laid(monkeypatch):
    lay, risen = Table.lay, []

    def lay_and_lift_another(table, number, pose, wiggled=False):
        lay(table, number, pose, wiggled)
        if table.seated.all() and not risen:
            risen.append(max(range(20), key=lambda n: abs(table.poses[n].position - pose.position)))
            table.raised[risen], table.seated[risen] = True, False

    monkeypatch.setattr(Table, "lay", lay_and_lift_another)
    assert_finished(simulate(20, 1))
    assert risen


def test_a_blocked_nozzle_is_named_before_any_pick(monkeypatch):
    monkeypatch.setattr(Gantry, "sealed", lambda gantry, nozzle: True)
    with pytest.raises(MachineFault, match="not empty"):
        simulate(4)


def test_pieces_that_keep_vanishing_stop_the_job(monkeypatch):
    lay = Table.lay
    monkeypatch.setattr(
        Table,
        "lay",
        lambda table, n, *how: table.shelve(n) if table.seated.any() else lay(table, n, *how),
    )
    with pytest.raises(MachineFault, match="one piece after another is lost"):
        simulate(6)


def test_a_dead_pump_is_named():
    with pytest.raises(MachineFault, match="lifts no piece"):
        simulate(4, failed_picks=1.0)


@pytest.mark.parametrize("supply", ["batches", pytest.param("hand", marks=pytest.mark.slow)])
def test_a_puzzle_larger_than_the_table_is_built_in_sections(supply):
    job = simulate(96, 1, supply=supply, travel_x_mm=320.0, travel_y_mm=240.0, expected_pieces=96)
    assert_finished(job)
    assert "96 pieces need about" in job.told[0]
    assert " sections, each" in job.told[1]


def test_double_feeds_and_an_empty_feeder_are_noticed():
    job = simulate(30, 1, supply="feeder", double_feeds=0.25, empty_feeds=0.25)
    assert_finished(job)
    assert job.robot.attendant.prompts > 8
