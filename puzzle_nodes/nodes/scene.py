"""Shows the table to rviz. It does no work while nobody looks."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from puzzle_robot.msg import CatalogueStatus, JobStatus, Layout, Plan
from puzzle_robot.srv import GetPieces
from rclpy.event_handler import PublisherEventCallbacks
from visualization_msgs.msg import MarkerArray

from puzzle_nodes.model.errors import PuzzleError
from puzzle_nodes.model.puzzle import layout
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.conversions.messages import layout_from, piece_from, plan_from
from puzzle_nodes.nodes.conversions.outcomes import raise_for
from puzzle_nodes.nodes.runtime.qos import LATCHED, STREAM
from puzzle_nodes.nodes.runtime.shell import Latest, Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.nodes.viz.table_scene import TableScene

_FRAME_S = 0.1


@dataclass(frozen=True)
class Parameters(Settings):
    end_with_job: bool = setting(False, "Exit when a job ends, which ends this half of a graph")


class Scene(Shell):
    """All its state belongs to the worker."""

    SETTINGS = (Parameters,)
    COUNTS = ("markers",)

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._end_with_job = self.settings(Parameters).end_with_job
        self._scene, self._joined, self._served = TableScene(), 0, 0
        self._version: tuple[int, int, bool] = (0, 0, False)
        self._solution: tuple[Any, Any] = (None, None)
        events = PublisherEventCallbacks(matched=self._count_viewers)
        self._markers = self.create_publisher(
            MarkerArray, "~/markers", STREAM, event_callbacks=events
        )
        self._pieces = self.create_client(GetPieces, "edge_index/pieces")
        self._catalogue = Latest(self, CatalogueStatus, "catalogue", LATCHED)
        self._layout = Latest(self, Layout, "layout", LATCHED)
        self._plan = Latest(self, Plan, "job/plan", LATCHED)
        self._job = Latest(self, JobStatus, "job/status", LATCHED)

    def _count_viewers(self, matches: Any) -> None:
        self._joined, self.health.values["viewers"] = matches.total_count, matches.current_count

    def start(self) -> None:
        self.in_background(self._show)

    def _show(self) -> None:
        while not self.wait_until(self._job_has_ended, _FRAME_S):
            if self._markers.get_subscription_count():
                self._update()
                self._send()
        raise_for(self._job.message.outcome)
        self.stopping.set()

    def _job_has_ended(self) -> bool:
        job = self._job.message
        return bool(self._end_with_job and job and job.state > JobStatus.RUNNING)

    def _update(self) -> None:
        status, scene = self._catalogue.message, self._scene
        version = (status.scan, status.revision, status.complete) if status else self._version
        if version != self._version and self._pieces.service_is_ready():
            # While a scan runs, only the new pieces are fetched. Ids are final when it ends.
            first = scene.count if status.scan == self._version[0] and not status.complete else 0
            with suppress(PuzzleError):  # the job reports these
                found = self.call(self._pieces, GetPieces.Request(first=first))
                scene.set_pieces([piece_from(piece) for piece in found.pieces], first)
            self._version, self._solution = version, (None, None)
        solved, plan = solution = self._layout.message, self._plan.message
        if any(new is not old for new, old in zip(solution, self._solution, strict=True)):
            self._solution = solution
            reach, transfers = plan_from(plan or Plan())
            scene.set_reach(reach)
            current = solved and (solved.scan, solved.revision, True) == self._version
            if current and len(solved.placed) + len(solved.left_out) == scene.count:
                known = all(each.piece < scene.count for each in transfers)
                scene.set_solution(layout_from(solved), transfers if known else [])
            else:
                scene.set_solution(layout.Layout({}), [])
        if job := self._job.message:
            scene.set_progress(job.laid, job.holding)

    def _send(self) -> None:
        if self._served != self._joined:
            self._served = self._joined
            self._scene.markers.start_afresh()
        for message in self._scene.markers.changes():
            self.check_running()
            self._markers.publish(message)
            self.health.count("markers", len(message.markers))


NODE = Scene
