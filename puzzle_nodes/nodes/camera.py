"""Takes pictures on request, and publishes each as a shot. Viewers get `image_raw`."""

from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar

from puzzle_robot.msg import Shot
from puzzle_robot.srv import Capture
from sensor_msgs import msg
from sensor_msgs.msg import CameraInfo
from sensor_msgs.srv import SetCameraInfo
from std_msgs.msg import Header

from puzzle_nodes.machine.camera import timed_frame
from puzzle_nodes.machine.capture import FOLDER, SIMULATOR, TOPIC, CameraSettings, open_source
from puzzle_nodes.machine.devices import FrameSource
from puzzle_nodes.model.errors import BadInput, MachineFault
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.robot.lens import Intrinsics, Window
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.clients.frame_sources import SimulatorSource, TopicSource
from puzzle_nodes.nodes.conversions.messages import (
    BRIDGE,
    image_message,
    lens_message,
    time_message,
)
from puzzle_nodes.nodes.runtime.qos import LATCHED, PICTURE, SHOTS
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag

_RAW = "~/image_raw"
_PREVIEW_S = 0.2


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
        self._raw: Any = None
        self.device = self.settings(self.SETTINGS[1])
        self._source: FrameSource | None = None
        self._lens: Any = None
        if self.device.source == SIMULATOR:
            self._source = SimulatorSource(self, self.UPWARD)
            self._raw = self.create_publisher(msg.Image, _RAW, PICTURE)
            topic = f"simulator/{'up_' * self.UPWARD}camera_info"
            self.create_subscription(CameraInfo, topic, self._announce, LATCHED)
        self._last_request: Any = None
        self._previewing = False
        self.serve(Capture, "~/capture", self._capture)
        self.create_service(SetCameraInfo, "~/set_camera_info", self._set_info)
        # Each frame of the simulator takes its time, and each of a folder uses up a file.
        if self.device.source != SIMULATOR and not self.device.source.startswith(FOLDER):
            self.every(_PREVIEW_S, self._offer_preview)

    def start(self) -> None:
        if not self._source:
            self.in_background(self._open)

    def _open(self) -> None:
        lens, taken = self.device.lens, False
        if self.device.source.startswith(TOPIC):
            self._source = driver = TopicSource(self, self.device)
            lens, taken = driver.lens(), driver.publishes(self.resolve_topic_name(_RAW))
        else:
            self._source = open_source(self.device)
        if unlocked := getattr(self._source, "unlocked", []):
            self.get_logger().warning(f"{self.device.source} cannot lock its {', '.join(unlocked)}")
        if not taken:  # or its pictures would be taken for the driver's
            self._raw = self.create_publisher(msg.Image, _RAW, PICTURE)
        self._announce(lens_message(lens))

    def _announce(self, info: CameraInfo) -> None:
        info.header.frame_id, self._lens = self._frame, info
        self._info.publish(info)

    def _set_info(self, request: Any, response: Any) -> Any:
        new, old = request.camera_info, self._lens
        try:
            if not old or (new.width, new.height) != (old.width, old.height):
                raise BadInput(f"its pictures are not {new.width} x {new.height}")
            Intrinsics.from_info(new)
        except BadInput as error:
            response.status_message = f"{self.get_name()}: {error}"
        else:
            self._announce(new)
            response.success = True
        return response

    def _capture(self, request: Any, response: Any) -> None:
        # The head may have moved on since the first copy of a repeated request was answered.
        if request.purpose == Shot.SCAN and request == self._last_request:
            return
        self.wait_for(lambda: self._lens, "the camera to open")
        for reader in self._readers:
            self.wait_for_reader(self._shots, reader)
        frame, info = self._expose()
        if (roi := request.window).width:
            window, header = Window(roi.x_offset, roi.y_offset, roi.width, roi.height), info.header
            frame, info = window.of(frame), lens_message(Intrinsics.from_info(info).cropped(window))
            info.header = header
        shot = Shot(
            header=info.header,
            camera=self._camera,
            purpose=request.purpose,
            scan=request.scan,
            sequence=request.sequence,
            pose=request.pose,
            info=info,
            image=BRIDGE.cv2_to_compressed_imgmsg(frame, "jpg"),
        )
        shot.image.header = info.header
        self._shots.publish(shot)
        self._last_request = request
        self.health.count("shots")

    def _expose(self) -> tuple[Image, CameraInfo]:
        """Return a fresh frame and its stamped lens. Whoever watches gets them too."""
        if self._source is None:
            raise MachineFault(f"{self.device.source}: the camera is not open")
        frame, exposed_s = timed_frame(self._source)
        if self.device.source != SIMULATOR and not self.device.source.startswith(TOPIC):
            # A device has a clock of its own.
            exposed_s += self.get_clock().now().nanoseconds / 1e9 - self._source.now_s()
        info = copy(self._lens)
        info.header = Header(stamp=time_message(exposed_s), frame_id=self._frame)
        if self._watched():
            raw = image_message(frame)
            raw.header = info.header
            self._raw.publish(raw)
            self._info.publish(info)
        return frame, info

    def _watched(self) -> bool:
        return bool(self._raw and self._lens and self._raw.get_subscription_count())

    def _offer_preview(self) -> None:
        if self._watched() and not self._previewing:
            self._previewing = True
            self.in_background(self._preview)

    def _preview(self) -> None:
        try:
            self._expose()
        except MachineFault as fault:  # only a failed shot ends a job
            self.health.warn(str(fault))
        finally:
            self._previewing = False


NODE = Camera
