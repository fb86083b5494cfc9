"""robot.launch.py's graph, against the simulated controller on a pty."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

pytest.importorskip("puzzle_robot.msg", reason="needs the built ROS package: use make test")
from builtin_interfaces.msg import Duration
from puzzle_robot import msg, srv
from puzzle_robot.action import RunJob
from rclpy.action import ActionClient
from std_srvs.srv import Trigger

from benchmarks.upsets import Bench
from puzzle_nodes.nodes.runtime.qos import LATCHED

from support import made_on_table


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.mark.parametrize(
    ("dialect", "upset"),
    [
        ("grblhal", "job"),
        pytest.param("fluidnc", "unplug", marks=pytest.mark.slow),
        pytest.param("marlin", "reset", marks=pytest.mark.slow),
        pytest.param("klipper", "reset", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_a_job_ends_despite_noise_a_late_banner_and_an_upset(tmp_path, stack, dialect, upset):
    bench = Bench(tmp_path, 6, dialect, stack, line_noise=0.004, boot_s=1.5)
    assert bench.run("new", upset, after_s=80.0) is None
    assert bench.run("resume") == 0
    table = bench.table()
    assert (made_on_table(table, tmp_path / "truth.csv"), table["crashes"]) == (7, 0)
    assert table["events"].get("spoilt messages") or dialect == "klipper"  # it has no wire


@pytest.mark.slow
def test_the_operator_pauses_skips_stops_and_resumes(tmp_path, stack):
    bench, states, times = Bench(tmp_path, 12, "grblhal", stack, pace=40.0), [], []
    bench.node.create_subscription(msg.JobStatus, "job/status", states.append, LATCHED)
    bench.node.create_subscription(Duration, "job/time_left", times.append, LATCHED)
    with bench.robot("wait"):
        assert bench.call(Trigger, "job/pause").message == "no job is running"
        assert bench.machine_s == 0
        client = ActionClient(bench.node, RunJob, "job/run")
        stack.callback(client.destroy)
        bench.until(client.server_is_ready)
        client.send_goal_async(RunJob.Goal())
        bench.until(lambda: states and states[-1].laid >= 2)
        assert bench.call(Trigger, "job/pause").success
        bench.until(lambda: states[-1].stage == "Paused")
        bench.call(srv.SkipPiece, "job/skip")
        assert bench.call(Trigger, "job/resume").success
        bench.until(lambda: states[-1].laid >= 5)
        assert bench.call(Trigger, "job/stop").success
        bench.until(lambda: states[-1].state == msg.JobStatus.STOPPED)
        assert "homed" in bench.call(srv.SetVacuum, "motion/vacuum").outcome.message
        assert bench.call(Trigger, "job/resume").success
        bench.until(lambda: states[-1].state == msg.JobStatus.PARTIAL)
    assert states[-1].summary.startswith("Left for the hand (the operator skipped it)")
    assert states[-1].summary.endswith("The arm laid 11.")
    assert times
    with closing(sqlite3.connect(tmp_path / "job.sqlite")) as db:
        assert db.execute("SELECT sum(laid) FROM pieces").fetchone() == (11,)


@pytest.mark.slow
def test_motion_halts_in_mid_move_when_the_job_dies(tmp_path, stack):
    bench = Bench(tmp_path, 4, "grblhal", stack, pace=20.0)
    with bench.robot("new") as nodes:
        bench.until(lambda: bench.machine_s > 5)
        nodes["job"].kill()
        # This one move would take half a minute.
        path = [msg.HeadPose(x=-0.01 - 0.1 * (n % 2), y=-0.01) for n in range(1400)]
        assert bench.call(srv.Move, "motion/move", path=path).outcome.code == msg.Outcome.CANCELLED
    assert bench.table()["simulated_s"] < 300
