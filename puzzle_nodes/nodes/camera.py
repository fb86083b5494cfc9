"""Takes pictures on request, and publishes each as a shot."""

from dataclasses import dataclass
from typing import Any, ClassVar

from puzzle_robot.msg import Shot
from puzzle_robot.srv import Capture
from sensor_msgs.msg import CameraInfo
from sensor_msgs.srv import SetCameraInfo
from std_msgs.msg import Header

from puzzle_nodes.machine.camera import timed_frame
from puzzle_nodes.machine.capture import SIMULATOR, TOPIC, CameraSettings, open_source
from puzzle_nodes.machine.devices import FrameSource
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.settings import Settings, setting
from puzzle_nodes.nodes.conversion import BRIDGE, lens_message, time_message
from puzzle_nodes.nodes.frame_sources import SimulatorSource, TopicSource
from puzzle_nodes.nodes.qos import LATCHED, SHOTS
from puzzle_nodes.nodes.shell import Shell
from puzzle_nodes.nodes.stop_flag import StopFlag


@dataclass(frozen=True)
class Parameters(Settings):
    camera: str = setting("head", "The camera's name; its frame is NAME_camera_optical")
    reader: str = setting("piece_vision", "Take no shot until this node listens")
    await_recorder: bool = setting(False, "Take no shot until the recorder listens")


class Camera(Shell):
    SETTINGS: ClassVar[tuple[type[Parameters], type[CameraSettings]]] = (Parameters, CameraSettings)
    COUNTS = ("shots",)
    UPWARD = False

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        settings = self.settings(self.SETTINGS[0])
        self._camera = settings.camera
        self._readers = [settings.reader, "recorder"][: 1 + settings.await_recorder]
        self._frame = f"{self._camera}_camera_optical"
        self._shots = self.create_publisher(Shot, "shots", SHOTS)
        self._info = self.create_publisher(CameraInfo, "~/camera_info", LATCHED)
        self.device = self.settings(self.SETTINGS[1])
        self._source: FrameSource | None = None
        self._lens: Any = None
        if self.device.source == SIMULATOR:
            self._source = SimulatorSource(self, self.UPWARD)
            topic = f"simulator/{'up_' * self.UPWARD}camera_info"
            self.create_subscription(CameraInfo, topic, self._announce, LATCHED)
        self._last_request: Any = None
        self.serve(Capture, "~/capture", self._capture)
        self.create_service(SetCameraInfo, "~/set_camera_info", self._set_info)

    def start(self) -> None:
        if not self._source:
            self.in_background(self._open)

    def _open(self) -> None:
        by_topic = self.device.source.startswith(TOPIC)
        self._source = TopicSource(self, self.device) if by_topic else open_source(self.device)
        if unlocked := getattr(self._source, "unlocked", []):
            self.get_logger().warning(f"{self.device.source} cannot lock its {', '.join(unlocked)}")
        self._announce(lens_message(self.device.lens))

    def _announce(self, info: CameraInfo) -> None:
        info.header.frame_id, self._lens = self._frame, info
        self._info.publish(info)

    def _set_info(self, request: Any, response: Any) -> Any:
        new, old = request.camera_info, self._lens
        response.success = bool(old) and (new.width, new.height) == (old.width, old.height)
        if response.success:
            self._announce(new)
        else:
            response.status_message = f"the camera's pictures are not {new.width} x {new.height}"
        return response

    def _capture(self, request: Any, response: Any) -> None:
        # The head may have moved on since the first copy of a repeated request was answered.
        if request.purpose == Shot.SCAN and request == self._last_request:
            return
        self.wait_for(lambda: self._lens, "the camera to open")
        for reader in self._readers:
            self.wait_for_reader(self._shots, reader)
        if self._source is None:
            raise MachineFault(f"{self.device.source}: the camera is not open")
        frame, exposed_s = timed_frame(self._source)
        if self.device.source != SIMULATOR and not self.device.source.startswith(TOPIC):
            # A device has a clock of its own.
            exposed_s += self.get_clock().now().nanoseconds / 1e9 - self._source.now_s()
        shot = Shot(
            camera=self._camera,
            purpose=request.purpose,
            scan=request.scan,
            sequence=request.sequence,
            pose=request.pose,
            info=self._lens,
            image=BRIDGE.cv2_to_compressed_imgmsg(frame, "jpg"),
        )
        header = Header(stamp=time_message(exposed_s), frame_id=self._frame)
        shot.header = shot.info.header = shot.image.header = header
        self._shots.publish(shot)
        self._last_request = request
        self.health.count("shots")


NODE = Camera
