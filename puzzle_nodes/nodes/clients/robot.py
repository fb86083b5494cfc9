"""The graph, as the operator's page sees it."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from builtin_interfaces.msg import Duration
from puzzle_robot.action import RunJob
from puzzle_robot.msg import CatalogueStatus, JobStatus, Plan, Prompt, Shot, TableMap
from puzzle_robot.srv import AnswerPrompt, Capture, GetPieces, SkipPiece
from rclpy.action import ActionClient
from sensor_msgs import msg
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from puzzle_nodes.job.status import Status
from puzzle_nodes.model.errors import BadInput, MachineFault
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.nodes.clients.remote import RemoteArm
from puzzle_nodes.nodes.conversions.job_status import prompt_from, status_from
from puzzle_nodes.nodes.conversions.messages import BRIDGE, piece_from, point_from
from puzzle_nodes.nodes.conversions.outcomes import raise_for
from puzzle_nodes.nodes.runtime.qos import LATCHED, PICTURE, STREAM
from puzzle_nodes.nodes.runtime.shell import Latest, Shell
from puzzle_nodes.nodes.viz.robot_model import head_pose

_CAMERAS = {False: "camera", True: "up_camera"}
_SEEN = {
    False: ("piece_vision/overlay", "piece_vision/head_measured"),
    True: ("piece_vision/up_measured",),
}
_ANSWER_S, _WATCHED_S, _TIDY_S = 5.0, 4.0, 0.2


class RemoteRobot:
    def __init__(self, node: Shell) -> None:
        self._node, self._arm = node, RemoteArm(node)
        self._job = Latest(node, JobStatus, "job/status", LATCHED, self._hear_job)
        self._unfinished = Latest(node, Bool, "job/unfinished", LATCHED)
        self._left = Latest(node, Duration, "job/time_left", LATCHED)
        self._prompt = Latest(node, Prompt, "job/prompt", LATCHED)
        self._table = Latest(node, TableMap, "job/table", LATCHED)
        self._plan = Latest(node, Plan, "job/plan", LATCHED)
        self._catalogue = Latest(node, CatalogueStatus, "catalogue", LATCHED)
        self._joints = Latest(node, msg.JointState, "joint_states", STREAM)
        self._run = ActionClient(node, RunJob, "job/run")
        services = {
            **dict.fromkeys(("job/pause", "job/resume", "job/stop", "motion/stop"), Trigger),
            **{f"{camera}/capture": Capture for camera in _CAMERAS.values()},
            **dict.fromkeys(("job/skip", "job/unskip"), SkipPiece),
            **{"job/answer": AnswerPrompt, "edge_index/pieces": GetPieces},
        }
        self._clients = {name: node.create_client(kind, name) for name, kind in services.items()}
        self._pieces: tuple[Any, list[Observation]] = None, []
        self._pictures = _Pictures(node)

    def status(self) -> Status:
        job, asked, left = self._job.message, self._prompt.message, self._left.message
        unfinished, table = self._unfinished.message, self._table.message
        if None in (job, unfinished, table) or not self._clients["job/stop"].service_is_ready():
            return Status(message="the job node does not answer")
        status = status_from(job, table)
        return replace(
            status,
            left_s=left.sec if left and status.busy and 0 < job.done < job.total else None,
            prompt=asked and prompt_from(asked),
            unfinished=unfinished.data and not status.busy,
        )

    def start(self) -> None:
        if self._unfinished.message is None or not self._run.server_is_ready():
            raise MachineFault("the job node does not answer")

        # An action client is not thread-safe, so it is used on the executor's thread.
        async def send() -> Any:
            return await self._run.send_goal_async(RunJob.Goal())

        if not self._awaited(self._node.executor.create_task(send), "job/run").accepted:
            raise BadInput("the job node is busy")

    def pause(self) -> None:
        self._ask("job/pause")

    def resume(self) -> None:
        self._ask("job/resume")

    def skip(self, piece: int) -> None:
        self._ask("job/skip", id=piece)

    def unskip(self, piece: int) -> None:
        self._ask("job/unskip", id=piece)

    def stop(self) -> None:
        # The job may hang, or be about to home, so each node is told whatever the other says.
        job = self._clients["job/stop"]
        if job.service_is_ready():
            job.call_async(Trigger.Request())
        self._ask("motion/stop")

    def answer(self, prompt: int, none_left: bool) -> None:
        self._ask("job/answer", id=prompt, none_left=none_left)

    def seen(self, upward: bool) -> Image | None:
        return self._pictures.latest(*_SEEN[upward])

    def reach(self) -> Box | None:
        plan = self._plan.message
        return plan and Box(point_from(plan.low), point_from(plan.high))

    def pieces(self) -> list[Observation]:
        if (catalogue := self._catalogue.message) is not self._pieces[0]:
            self._pieces = catalogue, list(map(piece_from, self._ask("edge_index/pieces").pieces))
        return self._pieces[1]

    def arm(self) -> RemoteArm:
        # The arm's own calls would wait for the node, and then move with nobody watching.
        self._client("motion/stop")
        return self._arm

    def pose(self) -> HeadPose:
        old = self._joints.message
        if not self._node.wait_until(lambda: self._joints.message is not old, _ANSWER_S):
            raise MachineFault("the motion node does not say where the head is")
        return head_pose(self._joints.message)

    def frame(self, upward: bool) -> Image:
        topic, deadline = f"{_CAMERAS[upward]}/image_raw", time.monotonic() + _ANSWER_S
        self._pictures.forget(topic)
        while (image := self._pictures.latest(topic)) is None:
            if time.monotonic() > deadline:
                raise MachineFault(f"no picture came on {topic}")
            self._ask(f"{_CAMERAS[upward]}/capture", purpose=Shot.CALIBRATE)
            self._node.wait_until(lambda: self._pictures.has(topic), 0.5)
        return image

    def _hear_job(self, status: Any) -> None:
        if self._job.message and status.stage != self._job.message.stage:
            self._left.message = None

    def _client(self, name: str) -> Any:
        if not self._clients[name].service_is_ready():
            raise MachineFault(f"the {name.partition('/')[0]} node does not answer")
        return self._clients[name]

    def _ask(self, name: str, **fields: Any) -> Any:
        client = self._client(name)
        response = self._awaited(client.call_async(client.srv_type.Request(**fields)), name)
        if hasattr(response, "outcome"):
            raise_for(response.outcome)
        elif not response.success:
            raise BadInput(response.message)
        return response

    def _awaited(self, future: Any, name: str) -> Any:
        future.add_done_callback(self._node.notify)
        if not self._node.wait_until(future.done, _ANSWER_S):
            raise MachineFault(f"{name} did not answer")
        return future.result()


class _Pictures:
    """Listens to a topic only while the page asks for it, since pictures are made on demand."""

    def __init__(self, node: Shell) -> None:
        self._node = node
        self._asked: dict[str, float] = {}
        self._heard: dict[str, tuple[float, Any]] = {}
        self._subscriptions: dict[str, Any] = {}
        node.every(_TIDY_S, self._tidy)

    def latest(self, *topics: str) -> Image | None:
        self._asked.update(dict.fromkeys(topics, time.monotonic()))
        heard = filter(None, map(self._heard.get, topics))
        _, message = max(heard, key=lambda each: each[0], default=(0, None))
        return BRIDGE.imgmsg_to_cv2(message, "bgr8") if message else None

    def has(self, topic: str) -> bool:
        return topic in self._heard

    def forget(self, topic: str) -> None:
        self._heard.pop(topic, None)

    def _tidy(self) -> None:
        for topic, asked in list(self._asked.items()):
            wanted = time.monotonic() - asked < _WATCHED_S
            if wanted and topic not in self._subscriptions:
                keep = partial(self._keep, topic)
                self._subscriptions[topic] = self._node.create_subscription(
                    msg.Image, topic, keep, PICTURE
                )
            elif not wanted and topic in self._subscriptions:
                self._node.destroy_subscription(self._subscriptions.pop(topic))

    def _keep(self, topic: str, message: Any) -> None:
        self._heard[topic] = time.monotonic(), message
        self._node.notify()
