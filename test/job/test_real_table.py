"""The ordinary troubles of a real table, each by itself, and what is said of worse ones."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.conditions import CONDITIONS, PIECES, PLAIN_MACHINE, job_with
from benchmarks.robot import calibration_errors_mm, simulate
from puzzle_nodes.job.scanning.heaps import Judge
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.optics import cameras, scenery
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.table.mechanics import Mechanics

from job_support import assert_finished


@pytest.mark.slow
@pytest.mark.parametrize("condition", CONDITIONS)
def test_every_piece_is_seated_in_spite_of(condition):
    assert_finished(job_with(**PLAIN_MACHINE | CONDITIONS[condition]))


@pytest.fixture(scope="module")
def job():
    return simulate(12, 2, belt_period_mm=32.0)


def test_the_machine_maps_its_belts_its_bow_and_its_table(job):
    known, table = job.calibration, job.robot.table
    for error in (known.axes.x_error, known.axes.y_error):
        assert (error.period_mm, abs(error.wave_mm)) == pytest.approx((32, 0.1), rel=0.15)
    assert calibration_errors_mm(job.robot, known)["axes"] < 0.15  # it is off by 0.4 with no map
    places = [pose.position for pose in table.first_poses + table.poses]
    misses = [known.level_mm(at) - table.level_mm(at) for at in places]
    assert np.ptp(misses) < 0.25


def test_the_window_ends_just_short_of_the_motor(job):
    # The motor's foot is 25 mm from the lens's axis, and 45 mm nearer to it than the faces are.
    window, edge = job.calibration.window, 540 + 2400 * 25 / 255
    assert window.width > 1900
    assert edge - 50 < window.top + window.height < edge + 10


def test_a_motor_as_dark_as_the_table_is_masked_too(monkeypatch):
    monkeypatch.setattr(scenery, "_MOTOR_GREY", 45.0)
    assert simulate(4).calibration.window.height < 800


def test_a_head_that_does_not_stop_where_it_is_sent_is_refused_for_that(monkeypatch):
    rng, on_table = np.random.default_rng(0), Mechanics._on_table
    slop = lambda self, at: on_table(self, at) + complex(*rng.normal(0, 0.15, 2))  # noqa: E731
    monkeypatch.setattr(Mechanics, "_on_table", slop)
    with pytest.raises(MachineFault, match=r"the head stops 0\.\d\d mm from .* check the belts"):
        simulate(4)


def test_a_lens_that_no_model_holds_is_refused_for_that():
    with pytest.raises(MachineFault, match="within a picture, the head camera sees"):
        simulate(4, lens_ripple_px=2.0)


def test_a_camera_that_leans_far_is_refused_for_that(monkeypatch):
    off = cameras._off

    def leaning(configured, faults, rng):
        true = off(configured, faults, rng)
        tilt = math.radians(10) * (configured.view.height_mm < 0)
        return replace(true, view=replace(true.view, tilt=tilt + 0j))

    monkeypatch.setattr(cameras, "_off", leaning)
    with pytest.raises(MachineFault, match="upward camera"):
        simulate(4)


@pytest.mark.parametrize("printed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_tipped_pieces_are_parted_and_turned_over(printed):
    job = job_with(printed, scatter="tipped", nozzles=2, touching_share=0.2, overlapping_share=0.2)
    assert_finished(job)
    assert 1 <= job.robot.attendant.prompts <= 1 + printed
    assert not job.robot.table.face_down.any()


def test_a_piece_whose_cut_does_not_tell_is_known_to_be_face_down_by_its_fit(monkeypatch):
    monkeypatch.setattr(Judge, "is_back", lambda judge, thing: False)
    apart = {"touching_share": 0.0, "overlapping_share": 0.0}
    job = job_with(scatter="tipped", face_down_share=1 / PIECES, **apart)
    assert_finished(job)
    assert job.robot.attendant.prompts == 1


@pytest.mark.slow
@pytest.mark.parametrize("supply", ["batches", "hand", "feeder"])
def test_a_second_pass_knows_pieces_with_identical_tabs_by_their_print(supply):
    stock = load_stock("20", 1, no_progress, MADE_UP, identical_tabs=True)
    assert_finished(simulate(stock, 1, supply=supply))


def test_a_dry_run_says_first_that_pieces_touch_and_moves_none():
    tipped = {"touching_share": 0.4, "overlapping_share": 0.0, "face_down_share": 0.0}
    job = simulate(20, 3, scatter="tipped", dry_run=True, **tipped)
    assert job.outcome.summary.startswith("Pieces touch or overlap in 4 places. Placed")
    assert not job.outcome.complete
    assert job.robot.table.poses == job.robot.table.first_poses
