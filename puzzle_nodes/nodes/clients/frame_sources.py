"""Frames that reach a camera node over the graph: from the simulator, or from a camera's driver."""

from typing import Any

import numpy as np
from puzzle_robot.srv import ReadFrame
from rclpy.qos import QoSProfile
from rclpy.time import Time
from sensor_msgs import msg

from puzzle_nodes.bags.images import pixels_of
from puzzle_nodes.machine.capture import TOPIC, CameraSettings
from puzzle_nodes.model.errors import MachineFault, naming
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.nodes.conversions.messages import BRIDGE
from puzzle_nodes.nodes.runtime.shell import Latest, Shell
from puzzle_nodes.vision.io.files import decode_image

_DISCOVERY_S = 1.0
"""A driver's topics are discovered at nearly the same time."""

_KINDS = {
    "sensor_msgs/msg/Image": msg.Image,
    "sensor_msgs/msg/CompressedImage": msg.CompressedImage,
}


class SimulatorSource:
    def __init__(self, node: Shell, upward: bool) -> None:
        self._node, self._upward = node, upward
        self._client = node.create_client(ReadFrame, "simulator/read_frame")

    def now_s(self) -> float:
        return float(self._ask(ReadFrame.Request.NOW).time)

    def advance(self) -> float:
        return float(self._ask(ReadFrame.Request.ADVANCE).time)

    def retrieve(self) -> Image:
        return np.asarray(BRIDGE.imgmsg_to_cv2(self._ask(ReadFrame.Request.RETRIEVE).image))

    def _ask(self, step: int) -> Any:
        return self._node.call(self._client, ReadFrame.Request(step=step, upward=self._upward))


class TopicSource:
    """The driver must stamp each frame with its time of exposure. For the worker."""

    def __init__(self, node: Shell, settings: CameraSettings) -> None:
        self._node, self._settings = node, settings
        self._topic = node.resolve_topic_name(settings.source.removeprefix(TOPIC))

        def drivers() -> list[Any]:
            return [
                p for p in node.get_publishers_info_by_topic(self._topic) if p.topic_type in _KINDS
            ]

        if not node.wait_until(drivers, settings.frame_wait_s):
            raise MachineFault(
                f"{self._topic}: nothing publishes pictures there; start the camera's driver"
            )
        # Reliable if the driver is, for best effort loses large frames.
        driver = drivers()[0]
        qos = QoSProfile(depth=1, reliability=driver.qos_profile.reliability)
        self._latest = Latest(node, _KINDS[driver.topic_type], self._topic, qos)
        self._frame: Any = None
        # In image_transport, base/compressed is a form of base, and camera_info its sibling.
        compressed = _KINDS[driver.topic_type] is msg.CompressedImage
        self._base = self._topic.removesuffix("/compressed") if compressed else self._topic

    def publishes(self, topic: str) -> bool:
        """Return whether a topic is the driver's. Ask before this node publishes it."""
        return topic == self._base or bool(self._node.count_publishers(topic))

    def lens(self) -> Intrinsics:
        """Return the driver's own calibration if it has one, and else the configured lens."""
        settings, (folder, _, name) = self._settings, self._base.rpartition("/")
        info = self._first_info(topic := f"{folder}/camera_info")
        if info is None:
            cause = "nothing came there"
        elif not info.k[0]:
            cause = "the camera is uncalibrated"
        elif (info.width, info.height) != (settings.width, settings.height):
            cause = f"it is for pictures of {info.width} x {info.height}"
        else:
            with naming(topic):
                return Intrinsics.from_info(info, "rect" in name.split("_")).turned(
                    settings.quarter_turns
                )
        self._node.get_logger().info(f"{topic}: {cause}, so calibration starts from focal_px")
        return settings.lens

    def _first_info(self, topic: str) -> Any:
        node = self._node

        def drivers() -> list[Any]:
            # The topic may be this node's own as well.
            own = node.get_namespace(), node.get_name()
            publishers = node.get_publishers_info_by_topic(topic)
            return [p for p in publishers if (p.node_namespace, p.node_name) != own]

        if not node.wait_until(drivers, _DISCOVERY_S):
            return None
        offered = drivers()[0].qos_profile
        qos = QoSProfile(depth=1, reliability=offered.reliability, durability=offered.durability)
        latest = Latest(node, msg.CameraInfo, topic, qos)
        node.wait_until(lambda: latest.message, self._settings.frame_wait_s)
        return latest.message

    def now_s(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def advance(self) -> float:
        wait_s = self._settings.frame_wait_s
        if not self._node.wait_until(lambda: self._latest.message is not self._frame, wait_s):
            raise MachineFault(f"{self._topic}: no picture came in {wait_s:g} s")
        self._frame = self._latest.message
        return float(Time.from_msg(self._frame.header.stamp).nanoseconds / 1e9)

    def retrieve(self) -> Image:
        if hasattr(self._frame, "encoding"):
            return self._settings.upright(pixels_of(self._frame, self._topic))
        return self._settings.upright(decode_image(self._frame.data.tobytes(), self._topic))
