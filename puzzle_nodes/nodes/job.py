"""Orders the work of the other nodes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from puzzle_robot.action import RunJob
from puzzle_robot.msg import JobStatus, Plan

from puzzle_nodes.job.job import Devices, run_job
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.machine.calibration_file import read_calibration, write_calibration
from puzzle_nodes.model.errors import Cancelled, PuzzleError
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.piece import Piece
from puzzle_nodes.model.saving import make_folder
from puzzle_nodes.model.settings import Settings, setting
from puzzle_nodes.nodes.actions import offer_action
from puzzle_nodes.nodes.clients import RemoteArm, RemoteEyes, RemoteSolver
from puzzle_nodes.nodes.conversion import plan_message
from puzzle_nodes.nodes.outcomes import outcome_of
from puzzle_nodes.nodes.prompting import RemoteOperator
from puzzle_nodes.nodes.qos import LAST_WORD, LATCHED
from puzzle_nodes.nodes.shell import Shell
from puzzle_nodes.nodes.stop_flag import StopFlag
from puzzle_nodes.report.solution import PICTURE, write_solution


@dataclass(frozen=True)
class Parameters(Settings):
    out: str = setting("out", "Folder for the solution and the calibration")
    calibration: str = setting("", "A saved calibration.json, or none to calibrate first")
    autostart: bool = setting(False, "Run one job at once and then exit, rather than await a goal")


class Job(Shell):
    SETTINGS = (Parameters, JobSettings)
    COUNTS = ("picks",)

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        parameters, self._settings = self.settings(Parameters), self.settings(JobSettings)
        self._out, self._autostart = Path(parameters.out), parameters.autostart
        saved = (
            read_calibration(Path(parameters.calibration).expanduser())
            if parameters.calibration
            else None
        )
        operator = RemoteOperator(self, self._check_wanted)
        self._devices = Devices(RemoteArm(self), RemoteEyes(self), operator, saved)
        self._goal: Any = None
        self._solver = RemoteSolver(self)
        self._laid, self._holding = 0, False
        self._plan = self.create_publisher(Plan, "~/plan", LATCHED)
        self._status_topic = self.create_publisher(JobStatus, "~/status", LATCHED)
        self._publish(JobStatus(state=JobStatus.IDLE))
        self._server = offer_action(
            self,
            RunJob,
            "~/run",
            lambda goal: RunJob.Result(status=self._run(goal)),
            lambda _: RunJob.Result(status=self._status),
            busy=lambda: self._autostart or self._status.state == JobStatus.RUNNING,
        )

    def start(self) -> None:
        if self._autostart:
            self.in_background(self._run_and_exit)

    def close(self) -> None:
        super().close()
        if self._status.state == JobStatus.RUNNING:
            outcome = outcome_of(Cancelled("the job was stopped"))
            self._publish(JobStatus(state=JobStatus.STOPPED, outcome=outcome))
        self._status_topic.wait_for_all_acked(LAST_WORD)

    def _run_and_exit(self) -> None:
        self.exit_status = SOLVED if self._run(None).state == JobStatus.COMPLETE else PARTIAL
        self.stopping.set()

    def _run(self, goal: Any) -> JobStatus:
        log, self._goal = self.logged_progress(), goal

        def progress(stage: str, done: int, total: int) -> None:
            self._check_wanted()
            log(stage, done, total)
            self._publish(JobStatus(state=JobStatus.RUNNING, stage=stage, done=done, total=total))
            if goal:
                goal.publish_feedback(RunJob.Feedback(status=self._status))

        self._laid, self._holding = 0, False
        watcher = Watcher(
            solved=self._save,
            calibrated=lambda calibration: write_calibration(calibration, self._out),
            told=lambda line: self.get_logger().info(line),
            planned=lambda *plan: self._plan.publish(plan_message(*plan)),
            moved=self._moved,
        )
        try:
            make_folder(self._out)
            outcome = run_job(self._devices, self._solver, self._settings, progress, watcher)
        except PuzzleError as error:
            self._publish(JobStatus(state=JobStatus.STOPPED, outcome=outcome_of(error)))
            raise
        state = JobStatus.COMPLETE if outcome.complete else JobStatus.PARTIAL
        self._publish(JobStatus(state=state, summary=outcome.summary))
        self.get_logger().info(outcome.summary)
        return self._status

    def _check_wanted(self) -> None:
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
        self._status = status
        self._status_topic.publish(status)


NODE = Job
