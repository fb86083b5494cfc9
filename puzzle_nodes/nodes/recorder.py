"""Records the topics from which a job can be replayed and watched again."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from diagnostic_msgs.msg import DiagnosticArray
from puzzle_robot import msg
from rclpy.qos import DurabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, JointState

from puzzle_nodes.bags.writing import BagWriter, known_types, reliable_qos
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes import PACKAGE
from puzzle_nodes.nodes.runtime.qos import LATCHED, SHOTS, STREAM
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag

# Sightings and the catalogue are left out. Played into a graph, they would race with its own.
TOPICS = {
    "shots": (msg.Shot, SHOTS),
    "scan_end": (msg.ScanEnd, LATCHED),
    "layout": (msg.Layout, LATCHED),
    "job/plan": (msg.Plan, LATCHED),
    "job/prompt": (msg.Prompt, LATCHED),
    "job/status": (msg.JobStatus, LATCHED),
    "camera/camera_info": (CameraInfo, LATCHED),
    "joint_states": (JointState, STREAM),
    "/clock": (Clock, STREAM),
    "/diagnostics": (DiagnosticArray, STREAM),
}

_FLUSH_S = 1.0
_DRAIN_S = 0.3


@dataclass(frozen=True)
class Parameters(Settings):
    record: str = setting("bag", "A new folder for the bag")


class Recorder(Shell):
    """All its work is done in callbacks, so the bag needs no lock."""

    SETTINGS = (Parameters,)
    COUNTS = ("messages", "bytes")

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._folder = Path(self.settings(Parameters).record)
        self._bag = BagWriter(self._folder)
        types = known_types(PACKAGE, Path(get_package_share_directory(PACKAGE)) / "msg")
        for topic, (kind, qos) in TOPICS.items():
            full = self.resolve_topic_name(topic)
            offered = reliable_qos(qos.depth, qos.durability == DurabilityPolicy.TRANSIENT_LOCAL)
            package = kind.__module__.partition(".")[0]
            self._bag.add_topic(full, f"{package}/msg/{kind.__name__}", types, [offered])
            self.create_subscription(kind, topic, partial(self._write, full), qos, raw=True)
        self.every(_FLUSH_S, lambda: self._attempt(self._bag.flush))

    def _write(self, topic: str, data: bytes) -> None:
        self._attempt(lambda: self._bag.write(topic, time.time_ns(), data))
        self.health.count("messages")
        self.health.count("bytes", len(data))

    def _attempt(self, write: Callable[[], None]) -> None:
        """A full disk ends the recording, but not the job."""
        try:
            if not self.health.fault:
                write()
        except BadInput as error:
            self.health.fault = f"{error}; `puzzle recover` can save what was written"
            self.get_logger().error(self.health.fault)

    def close(self) -> None:
        deadline = time.monotonic() + _DRAIN_S
        try:
            while time.monotonic() < deadline:
                self.executor.spin_once(timeout_sec=_DRAIN_S / 10)
        finally:
            self._attempt(self._bag.close)
        self.get_logger().info(f"Recording: {self._folder}")
        super().close()


NODE = Recorder
