"""Takes pictures on request, and publishes each as a shot."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from puzzle_robot.msg import Shot
from puzzle_robot.srv import Capture, ReadFrame
from sensor_msgs.msg import CameraInfo
from sensor_msgs.srv import SetCameraInfo
from std_msgs.msg import Header

from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.model.geometry import Image
from puzzle_nodes.model.settings import Settings, setting
from puzzle_nodes.nodes.conversion import BRIDGE, time_message
from puzzle_nodes.nodes.qos import LATCHED, SHOTS
from puzzle_nodes.nodes.shell import Latest, Shell
from puzzle_nodes.nodes.stop_flag import StopFlag


@dataclass(frozen=True)
class Parameters(Settings):
    camera: str = setting("head", "The camera's name; its frame is NAME_camera_optical")
    await_recorder: bool = setting(False, "Take no shot until the recorder listens")


class _SimulatedDevice:
    def __init__(self, node: Shell, upward: bool) -> None:
        self._node, self._upward = node, upward
        self._client = node.create_client(ReadFrame, "simulator/read_frame")
        self.exposed_s = 0.0

    def now_s(self) -> float:
        return float(self._ask(ReadFrame.Request.NOW).time)

    def advance(self) -> float:
        self.exposed_s = self._ask(ReadFrame.Request.ADVANCE).time
        return self.exposed_s

    def retrieve(self) -> Image:
        return np.asarray(BRIDGE.imgmsg_to_cv2(self._ask(ReadFrame.Request.RETRIEVE).image))

    def _ask(self, step: int) -> Any:
        return self._node.call(self._client, ReadFrame.Request(step=step, upward=self._upward))


class Camera(Shell):
    SETTINGS: ClassVar[tuple[type[Parameters]]] = (Parameters,)
    COUNTS = ("shots",)
    UPWARD = False

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        settings = self.settings(self.SETTINGS[0])
        self._camera = settings.camera
        self._readers = ["piece_vision", "recorder"][: 1 + settings.await_recorder]
        self._frame = f"{self._camera}_camera_optical"
        self._shots = self.create_publisher(Shot, "shots", SHOTS)
        self._info = self.create_publisher(CameraInfo, "~/camera_info", LATCHED)
        self._device = _SimulatedDevice(self, self.UPWARD)
        source = f"simulator/{'up_' * self.UPWARD}camera_info"
        self._lens = Latest(self, CameraInfo, source, LATCHED, self._announce)
        self._last_request: Any = None
        self.serve(Capture, "~/capture", self._capture)
        self.create_service(SetCameraInfo, "~/set_camera_info", self._set_info)

    def _announce(self, info: CameraInfo) -> None:
        info.header.frame_id = self._frame
        self._info.publish(info)

    def _set_info(self, request: Any, response: Any) -> Any:
        new, old = request.camera_info, self._lens.message
        response.success = bool(old) and (new.width, new.height) == (old.width, old.height)
        if response.success:
            self._announce(new)
            self._lens.message = new
        else:
            response.status_message = f"the camera's pictures are not {new.width} x {new.height}"
        return response

    def _capture(self, request: Any, response: Any) -> None:
        # The head may have moved on since the first copy of a repeated request was answered.
        if request.purpose == Shot.SCAN and request == self._last_request:
            return
        info = self._lens.wait()
        for reader in self._readers:
            self.wait_for_reader(self._shots, reader)
        frame = fresh_frame(self._device)
        shot = Shot(
            camera=self._camera,
            purpose=request.purpose,
            scan=request.scan,
            sequence=request.sequence,
            pose=request.pose,
            info=info,
            image=BRIDGE.cv2_to_compressed_imgmsg(frame, "jpg"),
        )
        header = Header(stamp=time_message(self._device.exposed_s), frame_id=self._frame)
        shot.header = shot.info.header = shot.image.header = header
        self._shots.publish(shot)
        self._last_request = request
        self.health.count("shots")


NODE = Camera
