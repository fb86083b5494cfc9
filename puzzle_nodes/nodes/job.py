"""Orders the work of the other nodes."""

import math
from collections.abc import Sequence
from contextlib import closing
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Duration
from puzzle_robot.action import RunJob
from puzzle_robot.msg import JobStatus, Plan
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from puzzle_nodes.job.job import Devices, run_job
from puzzle_nodes.job.settings import JobSettings, Storage
from puzzle_nodes.job.state.job_folder import claim, is_unfinished, open_job
from puzzle_nodes.job.watcher import PLAN_GCODE, Watcher
from puzzle_nodes.machine.calibration_file import write_calibration
from puzzle_nodes.model.errors import BadInput, Cancelled, PuzzleError
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED
from puzzle_nodes.model.files.saving import make_folder, save
from puzzle_nodes.model.progress import TimeLeft
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.clients.remote import RemoteArm, RemoteEyes, RemoteSolver
from puzzle_nodes.nodes.conversions.messages import plan_message
from puzzle_nodes.nodes.conversions.outcomes import outcome_of
from puzzle_nodes.nodes.runtime.actions import offer_action
from puzzle_nodes.nodes.runtime.prompting import RemoteOperator
from puzzle_nodes.nodes.runtime.qos import LAST_WORD, LATCHED, STREAM
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.report.solution import PICTURE, write_solution

_HEARTBEAT_S = 0.25


@dataclass(frozen=True)
class Parameters(Settings):
    autostart: bool = setting(False, "Run one job at once and then exit, rather than await a goal")
    resume: bool = setting(False, "That job is the one in out, rather than a new one")
    rehearsal: bool = setting(False, "The machine is simulated, so no real one may resume the job")


class Job(Shell):
    SETTINGS = (Storage, Parameters, JobSettings)
    COUNTS = ("picks",)

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        storage, self._start = self.settings(Storage), self.settings(Parameters)
        self._settings, self._out = self.settings(JobSettings), Path(storage.out).expanduser()
        operator, saved = RemoteOperator(self, self._check_wanted), storage.saved_calibration()
        self._devices = Devices(RemoteArm(self), RemoteEyes(self), operator, saved)
        self._goal: Any = None
        self._running = self._paused = self._stopped = False
        self._motion = {
            verb: self.create_client(Trigger, f"motion/{verb}")
            for verb in ("pause", "resume", "stop")
        }
        self.trigger("~/pause", self._pause)
        self.trigger("~/resume", self._resume)
        self.trigger("~/stop", self._stop)
        self._heartbeat = self.create_publisher(Bool, "~/heartbeat", STREAM)
        self.every(_HEARTBEAT_S, self._beat)
        self._time_left = self.create_publisher(Duration, "~/time_left", LATCHED)
        self._solver = RemoteSolver(self)
        self._laid, self._holding = 0, False
        self._plan = self.create_publisher(Plan, "~/plan", LATCHED)
        self._unfinished = self.create_publisher(Bool, "~/unfinished", LATCHED)
        self._unfinished.publish(Bool(data=is_unfinished(self._out)))
        self._status_topic = self.create_publisher(JobStatus, "~/status", LATCHED)
        self._publish(JobStatus(state=JobStatus.IDLE))
        self._server = offer_action(
            self,
            RunJob,
            "~/run",
            lambda goal: RunJob.Result(status=self._run(goal, "new")),
            lambda _: RunJob.Result(status=self._status),
            busy=lambda: self._start.autostart or self._running,
        )

    def start(self) -> None:
        if self._start.autostart:
            self.in_background(self._run_and_exit)

    def close(self) -> None:
        super().close()
        if self._status.state == JobStatus.RUNNING:
            outcome = outcome_of(Cancelled("the job was stopped"))
            self._publish(JobStatus(state=JobStatus.STOPPED, outcome=outcome))
        self._status_topic.wait_for_all_acked(LAST_WORD)

    def _run_and_exit(self) -> None:
        status = self._run(None, "resume" if self._start.resume else "new")
        self.exit_status = SOLVED if status.state == JobStatus.COMPLETE else PARTIAL
        self.stopping.set()

    def _beat(self) -> None:
        self._heartbeat.publish(Bool(data=self._running))

    def _pause(self) -> None:
        self._tell_motion("pause")
        self._paused = True
        self._publish(copy(self._status))

    def _resume(self) -> None:
        """End a pause, or else go on with the job in the file."""
        if self._running:
            self._tell_motion("resume")
            self._paused = False
            self._publish(copy(self._status))
        else:
            self._running = True
            self.in_background(self._run_again)

    def _run_again(self) -> None:
        try:
            self._run(None, "resume")
        except PuzzleError as error:
            self.get_logger().error(str(error))

    def _stop(self) -> None:
        self._stopped = True
        self._tell_motion("stop")

    def _tell_motion(self, verb: str) -> None:
        if not self._running or not self._motion[verb].service_is_ready():
            raise BadInput("motion does not answer" if self._running else "no job is running")
        self._motion[verb].call_async(Trigger.Request())

    def _run(self, goal: Any, how: str) -> JobStatus:
        log, time_left, self._goal = self.logged_progress(), TimeLeft(), goal
        self._running, self._paused, self._stopped = True, False, False

        def progress(stage: str, done: int, total: int) -> None:
            self._check_wanted()
            # Homing forgets a pause that came before it, so the job holds itself too.
            while not self.wait_until(lambda: not self._paused, _HEARTBEAT_S):
                self._check_wanted()
            log(stage, done, total)
            if left_s := time_left.seconds(stage, done, total):
                self._time_left.publish(Duration(sec=math.ceil(left_s)))
            self._publish(JobStatus(state=JobStatus.RUNNING, stage=stage, done=done, total=total))
            if goal:
                goal.publish_feedback(RunJob.Feedback(status=self._status))

        self._laid, self._holding = 0, False
        watcher = Watcher(
            solved=self._save,
            calibrated=lambda calibration: write_calibration(calibration, self._out),
            rehearsed=lambda gcode: save(self._out / PLAN_GCODE, gcode.encode()),
            told=lambda line: self.get_logger().info(line),
            planned=lambda *plan: self._plan.publish(plan_message(*plan)),
            moved=self._moved,
        )
        try:
            claim(self._out, self._start.rehearsal)
            make_folder(self._out)
            with closing(open_job(self._out, how, self._start.rehearsal, watcher.told)) as file:
                outcome = run_job(
                    self._devices, self._solver, self._settings, progress, watcher, file
                )
        except PuzzleError as error:
            self._publish(JobStatus(state=JobStatus.STOPPED, outcome=outcome_of(error)))
            raise
        finally:
            self._running = self._paused = False
            self._beat()
            self._unfinished.publish(Bool(data=is_unfinished(self._out)))
            self._devices.operator.skips.clear()
        state = JobStatus.COMPLETE if outcome.complete else JobStatus.PARTIAL
        self._publish(JobStatus(state=state, summary=outcome.summary))
        self.get_logger().info(outcome.summary)
        return self._status

    def _check_wanted(self) -> None:
        if self._stopped:
            raise Cancelled("the job was stopped")
        if self._goal and self._goal.is_cancel_requested:
            raise Cancelled("the job was cancelled")

    def _save(self, pieces: Sequence[Piece], layout: Layout) -> None:
        write_solution(pieces, layout, self._out)
        self.get_logger().info(f"Picture of the solution: {self._out / PICTURE}")

    def _moved(self, laid: int, holding: bool) -> None:
        self._laid, self._holding = laid, holding
        self.health.count("picks", holding)
        self._publish(copy(self._status))

    def _publish(self, status: JobStatus) -> None:
        status.laid, status.holding = self._laid, self._holding
        self.health.values |= {"stage": status.stage, "laid": status.laid}
        self.health.fault = status.outcome.message
        self._status, shown = status, copy(status)
        if self._paused and status.state == JobStatus.RUNNING:
            shown.stage = "Paused"
        self._status_topic.publish(shown)


NODE = Job
