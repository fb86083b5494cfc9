"""Orders the work of the other nodes."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from puzzle_robot.action import RunJob
from puzzle_robot.msg import Plan
from puzzle_robot.srv import AnswerPrompt, SkipPiece
from std_srvs.srv import Trigger

from puzzle_nodes.job.controller import Controller
from puzzle_nodes.job.job import Devices, Outcome, run_job
from puzzle_nodes.job.settings import JobSettings, Storage
from puzzle_nodes.job.state.job_folder import claim, is_unfinished, open_job
from puzzle_nodes.job.status import State, Status
from puzzle_nodes.job.watcher import PLAN_GCODE, Watcher
from puzzle_nodes.machine.calibration_file import write_calibration
from puzzle_nodes.model.errors import BadInput, Cancelled, PuzzleError
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED
from puzzle_nodes.model.files.saving import make_folder, save
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.clients.remote import RemoteArm, RemoteEyes, RemoteSolver
from puzzle_nodes.nodes.conversions.job_status import status_message
from puzzle_nodes.nodes.conversions.messages import plan_message
from puzzle_nodes.nodes.conversions.outcomes import outcome_of
from puzzle_nodes.nodes.runtime.actions import offer_action
from puzzle_nodes.nodes.runtime.qos import LATCHED
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.status_topics import StatusTopics
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.report.solution import PICTURE, write_solution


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
        self._goal: Any = None
        self._topics, unfinished = StatusTopics(self), partial(is_unfinished, self._out)
        controller = Controller(_Motion(self), unfinished, self._publish, self._check_wanted)
        self._controller, saved = controller, storage.saved_calibration()
        arm, eyes, self._solver = RemoteArm(self), RemoteEyes(self), RemoteSolver(self)
        self._devices = Devices(arm, eyes, controller.ask, saved, controller.skips)
        self.trigger("~/pause", controller.pause)
        self.trigger("~/resume", self._resume)
        self.trigger("~/stop", controller.stop)
        self._obey(SkipPiece, "~/skip", lambda r: controller.skip(None if r.id < 0 else r.id))
        self._obey(SkipPiece, "~/unskip", lambda r: controller.unskip(r.id))
        self._obey(AnswerPrompt, "~/answer", lambda r: controller.answer(r.id or None, r.none_left))
        self._plan = self.create_publisher(Plan, "~/plan", LATCHED)
        self._publish(controller.status)
        self._server = offer_action(
            self,
            RunJob,
            "~/run",
            self._run_for,
            lambda _: RunJob.Result(status=status_message(controller.status)),
            busy=lambda: self._start.autostart or controller.status.busy,
        )

    def start(self) -> None:
        if self._start.autostart:
            self._controller.begin()
            self.in_background(self._run_and_exit)

    def close(self) -> None:
        super().close()
        if self._controller.status.busy:
            self._publish(Status(State.STOPPED, error=Cancelled("the job was stopped")))
        self._topics.flush()

    def _obey(self, kind: Any, name: str, act: Callable[[Any], object]) -> None:
        """Offer a service that acts at once, though the worker is busy with the job."""

        def callback(request: Any, response: Any) -> Any:
            try:
                act(request)
            except PuzzleError as error:
                response.outcome = outcome_of(error)
            return response

        self.create_service(kind, name, callback)

    def _run_for(self, goal: Any) -> Any:
        self._controller.begin()
        self._run(goal, "new")
        return RunJob.Result(status=status_message(self._controller.status))

    def _run_and_exit(self) -> None:
        outcome = self._run(None, "resume" if self._start.resume else "new")
        self.exit_status = SOLVED if outcome.complete else PARTIAL
        self.stopping.set()

    def _resume(self) -> None:
        """End a pause, or else go on with the job in the file."""
        if self._controller.status.busy:
            self._controller.resume()
        else:
            self._controller.begin()
            self.in_background(self._run_again)

    def _run_again(self) -> None:
        try:
            self._run(None, "resume")
        except PuzzleError as error:
            self.get_logger().error(str(error))

    def _run(self, goal: Any, how: str) -> Outcome:
        log, self._goal = self.logged_progress(self._controller.clock), goal

        def show(stage: str, done: int, total: int) -> None:
            log(stage, done, total)
            if goal:
                goal.publish_feedback(
                    RunJob.Feedback(status=status_message(self._controller.status))
                )

        def job(progress: Progress, watcher: Watcher) -> Outcome:
            claim(self._out, self._start.rehearsal)
            make_folder(self._out)
            with closing(open_job(self._out, how, self._start.rehearsal, watcher.told)) as file:
                return run_job(self._devices, self._solver, self._settings, progress, watcher, file)

        watcher = Watcher(
            solved=self._save,
            calibrated=lambda calibration: write_calibration(calibration, self._out),
            rehearsed=lambda gcode: save(self._out / PLAN_GCODE, gcode.encode()),
            told=lambda line: self.get_logger().info(line),
            planned=lambda *plan: self._plan.publish(plan_message(*plan)),
            moved=lambda laid, holding: self.health.count("picks", holding),
        )
        outcome = self._controller.run(job, show, watcher)
        self.get_logger().info(outcome.summary)
        return outcome

    def _check_wanted(self) -> None:
        self.check_running()
        if self._goal and self._goal.is_cancel_requested:
            raise Cancelled("the job was cancelled")

    def _save(self, pieces: Sequence[Piece], layout: Layout) -> None:
        write_solution(pieces, layout, self._out)
        self.get_logger().info(f"Picture of the solution: {self._out / PICTURE}")

    def _publish(self, status: Status) -> None:
        self.health.values |= {"stage": status.stage, "laid": status.laid}
        self.health.fault = str(status.error or "")
        self._topics.publish(status)


class _Motion:
    """The brakes of the motion node."""

    def __init__(self, node: Shell) -> None:
        self.pause, self.resume, self.stop = (
            partial(self._call, node.create_client(Trigger, f"motion/{verb}"))
            for verb in ("pause", "resume", "stop")
        )

    @staticmethod
    def _call(client: Any) -> None:
        if not client.service_is_ready():
            raise BadInput("motion does not answer")
        client.call_async(Trigger.Request())


NODE = Job
