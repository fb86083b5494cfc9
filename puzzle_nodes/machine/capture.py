"""Real sources of frames: a camera that OpenCV can open, and a folder."""

import math
import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from puzzle_nodes.machine.camera_controls import BUFFERS, lock_controls
from puzzle_nodes.machine.device_errors import cannot_open, without_pictures
from puzzle_nodes.machine.devices import FrameSource
from puzzle_nodes.model.errors import BadInput, MachineFault
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.robot.camera import Extrinsics, Mount
from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.vision.io.files import decode_pages, read_file
from puzzle_nodes.vision.io.listing import list_images, skipped_folders

SIMULATOR, TOPIC, FOLDER = "simulator", "topic:", "folder:"

_SAME_CLOCK_S = 10.0
_LOOK_S = 0.05


@dataclass(frozen=True)
class CameraSettings(Settings):
    source: str = setting(
        SIMULATOR, "A device's path or number, topic:NAME, folder:DIR or simulator"
    )
    width: int = setting(1920, "Pixels across, as the device gives them", (16, 16384))
    height: int = setting(1080, "Pixels down", (16, 16384))
    focal_px: float = setting(2400.0, "Pixels a millimetre times the lens's distance", (10, 1e5))
    quarter_turns: int = setting(0, "Turns each picture counter-clockwise", (0, 3))
    exposure: float = setting(-1.0, "In the device's unit; -1 locks what it finds", (-1, 1e6))
    focus: float = setting(-1.0, "In the device's unit; -1 locks what it finds", (-1, 1e6))
    white_balance: float = setting(-1.0, "In kelvin; -1 locks what it finds", (-1, 1e5))
    frame_wait_s: float = setting(
        10.0, "How long a topic's or a folder's frame may take", (0.1, 3600)
    )

    @property
    def lens(self) -> Intrinsics:
        size = (self.width, self.height)[:: -1 if self.quarter_turns % 2 else 1]
        return Intrinsics.centred(size[0], size[1], self.focal_px)

    def upright(self, image: Image) -> Image:
        if image.shape[1::-1] != (self.width, self.height):
            raise MachineFault(
                f"{self.source}: its pictures are {image.shape[1]} x {image.shape[0]}; set width "
                f"and height to that, and not {self.width} x {self.height}"
            )
        return np.ascontiguousarray(np.rot90(image, self.quarter_turns))


@dataclass(frozen=True)
class UpCameraSettings(CameraSettings):
    width: int = setting(640, "Pixels across, as the device gives them", (16, 16384))
    height: int = setting(480, "Pixels down", (16, 16384))
    focal_px: float = setting(1200.0, "Pixels a millimetre times the lens's distance", (10, 1e5))
    x_mm: float = setting(-175.0, "About where in X the nozzle is over it", (-1e4, 0))
    y_mm: float = setting(-40.0, "About where in Y the nozzle is over it", (-1e4, 0))
    distance_mm: float = setting(100.0, "From the lens up to a piece that is carried", (10, 5000))

    @property
    def mount(self) -> Mount:
        return Mount(self.lens, Extrinsics(Pose(complex(self.x_mm, self.y_mm)), -self.distance_mm))


def open_source(settings: CameraSettings) -> FrameSource:
    if settings.source.startswith(FOLDER):
        return FolderSource(settings)
    if settings.source == SIMULATOR or settings.source.startswith(TOPIC):
        raise BadInput(f"a camera's source {settings.source} needs the ROS graph; name a device")
    return DeviceSource(settings)


class DeviceSource:
    def __init__(self, settings: CameraSettings) -> None:
        self._settings, source = settings, settings.source
        linux = sys.platform == "linux"
        path = f"/dev/video{source}" if linux and source.isdecimal() else source
        video_for_linux = linux and path.startswith("/dev/")
        if video_for_linux:
            try:
                os.close(os.open(path, os.O_RDWR))
            except OSError as error:
                raise cannot_open(path, "camera", error.errno) from error
        backend = cv2.CAP_V4L2 if video_for_linux else cv2.CAP_ANY
        self._device = (
            cv2.VideoCapture(int(path), backend)
            if path.isdecimal()
            else cv2.VideoCapture(path, backend)
        )
        # Uncompressed, two cameras are too much for one USB port.
        self._device.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
        self._device.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        self._device.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        if not self._device.grab():
            self._device.release()  # or it would seem busy for our own sake
            if video_for_linux:
                raise without_pictures(path)
            raise cannot_open(
                path, "camera", None, "it gives no pictures; check that it is a camera, and free"
            )
        self._grabs_s = deque([-math.inf] * BUFFERS)
        self.unlocked = lock_controls(
            self._device, settings.exposure, settings.focus, settings.white_balance
        )
        """The controls that the device would not have set by hand."""

    def now_s(self) -> float:
        return time.monotonic()

    def advance(self) -> float:
        self._grabs_s.append(time.monotonic())
        if not self._device.grab():
            raise MachineFault(
                f"{self._settings.source}: the camera gives no more pictures; check its cable"
            )
        # Without a stamp by our clock: a buffer is filled only after it was last handed over.
        stamp_s, earliest_s = (
            self._device.get(cv2.CAP_PROP_POS_MSEC) / 1000,
            self._grabs_s.popleft(),
        )
        if abs(stamp_s - time.monotonic()) > _SAME_CLOCK_S:
            return earliest_s
        # The stamp may be that of the exposure's end.
        return stamp_s - 1 / (self._device.get(cv2.CAP_PROP_FPS) or 5)

    def retrieve(self) -> Image:
        decoded, image = self._device.retrieve()
        if not decoded:
            raise MachineFault(f"{self._settings.source}: a picture came damaged; check the cable")
        return self._settings.upright(np.asarray(image, np.uint8))


class FolderSource:
    """Each picture is the next page or file: first those that are there, then each new one."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings, self._folder = (
            settings,
            Path(settings.source.removeprefix(FOLDER)).expanduser(),
        )
        if not self._folder.is_dir():
            raise BadInput(f"{self._folder}: no such folder")
        self._used: set[Path] = set()
        self._pages: Iterator[Image] = iter(())
        self._image: Image = np.zeros((0, 0), np.uint8)

    def now_s(self) -> float:
        return 0.0

    def advance(self) -> float:
        deadline = time.monotonic() + self._settings.frame_wait_s
        while True:
            try:
                if (image := next(self._pages, None)) is not None:
                    self._image = image
                    return 0.0
                if paths := [p for p in list_images([self._folder]) if p not in self._used]:
                    self._pages = decode_pages(read_file(paths[0]), paths[0])
                    self._image = next(self._pages)
                    self._used.add(paths[0])
                    return 0.0
                cause = f"{self._folder}: no new picture came in {self._settings.frame_wait_s:g} s"
                if time.monotonic() > deadline:
                    raise MachineFault("; ".join([cause, *skipped_folders([self._folder])]))
            except BadInput as error:  # a file may still be being written
                if time.monotonic() > deadline:
                    raise MachineFault(str(error)) from error
            time.sleep(_LOOK_S)

    def retrieve(self) -> Image:
        return self._settings.upright(self._image)
