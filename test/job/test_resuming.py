"""A job is cut off, and goes on from its file."""

import re
import resource
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from benchmarks.interruptions import interrupted
from benchmarks.robot import Job
from puzzle_nodes.cli.robot.simulated_job import devices_of
from puzzle_nodes.job.job import run_job
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.job_folder import open_job
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.model.errors import BadInput, MachineFault, OutOfReach
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.solving.solver import solve

from job_support import UNFINISHED, assert_finished


class Bench:
    def __init__(self, folder, count=12, **machine):
        self.folder, self.stock = folder, load_stock(str(count), 1, no_progress)
        self.robot = SimulatedRobot(self.stock, SimSettings(**machine), Faults(), 1)
        self.supply, self.scanned = machine.get("supply", "spread"), 0

    def run(self, how, progress=no_progress, watcher=None, **settings):
        devices, settings = devices_of(self.robot), JobSettings(supply=self.supply, **settings)
        shoot, self.skips = devices.eyes.shoot, devices.skips

        def counted(*shot):
            shoot(*shot)
            self.scanned += 1

        devices.eyes.shoot = counted
        with closing(open_job(self.folder, how)) as file:
            return run_job(devices, solve, settings, progress, watcher or Watcher(), file)

    def cut_off_after(self, count):
        """Have the link fail after this many more writes."""
        exchange, left = type(self.robot.controller).exchange, iter(range(count))

        def failing(data):
            if data and next(left, None) is None:
                raise MachineFault("the link was lost")
            return exchange(self.robot.controller, data)

        self.robot.controller.exchange = failing

    def assert_finished(self, outcome):
        job = Job(self.robot, self.stock, outcome, None, [], {}, 0)
        made, joints = job.joints()
        assert outcome.complete, outcome.summary
        assert (job.seated, made, self.robot.gantry.crashes) == (len(self.stock.pieces), joints, 0)


@pytest.mark.parametrize(
    "machine",
    [
        {"count": 20},
        {"dialect": "marlin", "supply": "hand"},
        pytest.param({"nozzles": 4, "count": 48}, marks=pytest.mark.slow),
        pytest.param(
            {
                "dialect": "fluidnc",
                "supply": "batches",
                "travel_x_mm": 320.0,
                "travel_y_mm": 200.0,
                "count": 24,
            },
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_job_that_is_cut_off_again_and_again_ends_with_no_piece_placed_twice(tmp_path, machine):
    bench, rng, cuts = Bench(tmp_path, **machine), np.random.default_rng(0), 0
    table, lifted_again = bench.robot.table, Counter()
    lift = table.lift

    def watched(*nozzle):
        seated = table.seated.copy()
        number = lift(*nozzle)
        lifted_again[number] += number is not None and seated[number]
        return number

    table.lift, outcome = watched, None
    writes = 510 if machine.get("dialect") == "marlin" else 390
    writes += 50 * machine.get("nozzles", 0)
    while outcome is None:
        # The first run is long enough to calibrate the cameras, which a resume cannot take up.
        bench.cut_off_after(writes + (rng.integers(-330, -50) if cuts else 20))
        try:
            outcome = bench.run("resume" if cuts else "")
        except MachineFault as fault:
            assert "link was lost" in str(fault)
            cuts += 1
            assert cuts < 60
    bench.assert_finished(outcome)
    assert cuts > 3
    assert lifted_again.total() == 0
    if "nozzles" in machine:
        assert bench.robot.gantry.events["pieces that fell as a valve closed"] > 4
    if not machine:
        with closing(JobFile(tmp_path / "job.sqlite")) as file:
            assert bench.scanned == len(file.state.stops)


def test_a_resumed_job_follows_the_trips_that_its_dry_run_stored(tmp_path):
    bench, plans = Bench(tmp_path, 24, nozzles=3), []
    bench.run("", dry_run=True)
    with closing(JobFile(tmp_path / "job.sqlite")) as file:
        stored = [number for trip in file.state.trips for number in trip.pieces]
    watcher = Watcher(planned=lambda reach, transfers: plans.append([t.piece for t in transfers]))
    bench.assert_finished(bench.run("resume", watcher=watcher))
    assert (plans[1], len(stored)) == (stored, 24)


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    bench, limit = Bench(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(laid, holding):
        if (laid, holding) == (5, True):
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, limit[1]))

    try:
        with pytest.raises(BadInput, match=r"job\.sqlite: .*free some space, and resume"):
            bench.run("", watcher=Watcher(moved=fill))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert bench.robot.gantry.nozzles[0].held
    bench.assert_finished(bench.run("resume"))


def test_an_old_job_is_never_overwritten(tmp_path):
    with pytest.raises(BadInput, match="no job to resume"):
        open_job(tmp_path, "resume")
    with closing(open_job(tmp_path, "")) as file:
        file.save(UNFINISHED)
        with pytest.raises(BadInput, match="another job is using it"):
            open_job(tmp_path, "new")
    with pytest.raises(BadInput, match="unfinished; resume it"):
        open_job(tmp_path, "")
    open_job(tmp_path, "new").close()
    with closing(JobFile(tmp_path / "job-1.sqlite")) as old:
        assert old.state.unfinished


@pytest.mark.parametrize("rehearsal", [False, True])
def test_a_rehearsal_and_a_real_job_do_not_resume_each_other(tmp_path, rehearsal):
    open_job(tmp_path, "", rehearsal).close()
    with pytest.raises(BadInput, match=r"job\.sqlite: .* rehearsal"):
        open_job(tmp_path, "resume", not rehearsal)
    open_job(tmp_path, "resume", rehearsal).close()


def test_a_file_of_another_kind_or_version_is_refused_untouched(tmp_path):
    path = tmp_path / "job.sqlite"
    JobFile(path).close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 4")
    with pytest.raises(BadInput, match="reads up to version 3, not 4"):
        open_job(tmp_path, "resume")
    path.write_text("notes " * 99)
    with pytest.raises(BadInput, match=r"job\.sqlite: file is not a database"):
        open_job(tmp_path, "resume")
    assert path.read_text() == "notes " * 99


@pytest.mark.parametrize(
    "fact", [("stage", '"LATER"'), ("plan", "[1]"), ("trips", "{"), ("x", "1")]
)
def test_a_damaged_state_is_named(tmp_path, fact):
    JobFile(path := tmp_path / "job.sqlite").close()
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO facts VALUES (?, ?)", fact)
    with pytest.raises(BadInput, match=r"job\.sqlite: the job file is damaged"):
        open_job(tmp_path, "resume")


def test_a_dry_run_picks_nothing_and_can_be_carried_out(tmp_path):
    bench, programs = Bench(tmp_path), []
    assert bench.run("", watcher=Watcher(rehearsed=programs.append), dry_run=True).complete
    assert not bench.robot.table.history
    assert (programs[0].count("M8\n"), programs[0][-3:]) == (12, "M2\n")
    picks = re.findall(r"X(\S+) Y(\S+) Z\S+ \S+\nG4 \S+\nM8", programs[0])
    lying = np.array([pose.position for pose in bench.robot.table.poses])
    nearest = [np.abs(lying - complex(float(x), float(y))).argmin() for x, y in picks]
    assert sorted(nearest) == list(range(12))
    scanned = bench.scanned
    bench.assert_finished(bench.run("resume"))
    assert bench.scanned == scanned


@pytest.mark.parametrize(
    "wrong", [{"pick_z_mm": -30.0}, {"lift_mm": 25.0}, {"target_x_mm": -9000.0}]
)
def test_a_plan_that_leaves_the_travel_is_refused_before_any_move(tmp_path, wrong):
    bench = Bench(tmp_path, 4)
    with pytest.raises(OutOfReach, match="outside the machine's travel"):
        bench.run("", **wrong)
    # Homing ends with a move to the safe height.
    assert re.findall(b"G53.*", bench.robot.controller.sent_lines()) == [b"G53 G0 Z-1.000 A0.000"]


@pytest.mark.parametrize("laid", [0, 4])
def test_the_operator_can_skip_a_piece_even_the_one_that_was_calibrated_with(tmp_path, laid):
    bench = Bench(tmp_path)

    def skip(stage, done, total):
        if (stage, done) == ("Assembling", laid) and not bench.skips:
            bench.skips.add(beliefs[-1].queue[0])

    outcome = bench.run("", skip, Watcher(believed=(beliefs := []).append))
    ((number, reason),) = outcome.left.items()
    assert reason == Trouble.SKIPPED
    assert outcome.summary.startswith(f"Left for the hand ({reason.value}): piece {number}. Solved")
    assert list(bench.run("resume").left.values()) == [reason]
    assert bench.robot.table.seated.sum() == 11


@pytest.mark.slow
def test_a_piece_that_was_lost_in_an_upset_is_found_beside_the_finished_puzzle():
    job, upsets = interrupted(22)
    assert upsets == 5
    assert_finished(job)


@pytest.mark.slow
def test_a_skipped_piece_that_fell_on_the_puzzle_is_taken_off_it(tmp_path):
    bench, beliefs = Bench(tmp_path), []

    def skip_and_fail(laid, holding):
        if (laid, holding) == (6, True):
            bench.skips.add(beliefs[-1].queue[0])
            (nozzle,), table = bench.robot.gantry.nozzles, bench.robot.table
            (number, _), nozzle.held = nozzle.held, None
            table.drop(number, table.poses[np.flatnonzero(table.seated)[0]] @ Pose(4 + 3j, 0.7))
            raise MachineFault("the link was lost")

    with pytest.raises(MachineFault):
        bench.run("", watcher=Watcher(moved=skip_and_fail, believed=beliefs.append))
    assert list(bench.run("resume").left.values()) == [Trouble.SKIPPED]
    assert (bench.robot.table.seated.sum(), bench.robot.table.raised.sum()) == (11, 0)
