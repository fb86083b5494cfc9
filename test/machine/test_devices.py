import errno
import os
import threading

import cv2
import numpy as np
import pytest

from puzzle_nodes.machine import capture
from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.machine.capture import CameraSettings, open_source
from puzzle_nodes.machine.device_errors import cannot_open
from puzzle_nodes.machine.serial_port import SerialPort
from puzzle_nodes.model.errors import MachineFault


def test_a_busy_port_is_named_with_the_cure():
    ends = os.openpty()
    first = SerialPort(os.ttyname(ends[1]), 115200)
    with pytest.raises(MachineFault, match="another program has it; 'fuser -v /dev/"):
        SerialPort(os.ttyname(ends[1]), 115200)
    first.close()
    list(map(os.close, ends))


def test_a_missing_camera_or_permission_is_named_with_the_cure():
    with pytest.raises(MachineFault, match="cannot open the camera: there is no such device"):
        open_source(CameraSettings(source="/dev/v4l/by-id/absent"))
    assert "usermod -aG dialout" in str(cannot_open("/dev/ttyACM0", "port", errno.EACCES))


class Webcam:
    """Stands in for OpenCV's device. Its frames show `scene` as it was when each was exposed."""

    def __init__(self, *_):
        self.scene, self.buffers, self.values = 0, [0] * 4, {cv2.CAP_PROP_EXPOSURE: 157}
        Webcam.last = self

    def set(self, name, value):
        self.values[name] = value
        return name != cv2.CAP_PROP_AUTOFOCUS

    def get(self, name):
        return self.values.get(name, 0)

    def grab(self):
        self.buffers.append(self.scene)
        self.frame = self.buffers.pop(0)
        return True

    def retrieve(self):
        return True, np.full((48, 64), self.frame, np.uint8)


def test_a_device_is_locked_and_gives_no_stale_frame(monkeypatch):
    monkeypatch.setattr(capture.cv2, "VideoCapture", Webcam)
    settings = CameraSettings(
        source="webcam", width=64, height=48, quarter_turns=1, white_balance=4600.0
    )
    source, values = open_source(settings), Webcam.last.values
    assert (values[cv2.CAP_PROP_AUTO_EXPOSURE], values[cv2.CAP_PROP_EXPOSURE]) == (1, 157)
    assert (values[cv2.CAP_PROP_AUTO_WB], values[cv2.CAP_PROP_WB_TEMPERATURE]) == (0, 4600)
    assert (values[cv2.CAP_PROP_FOURCC].to_bytes(4, "little"), source.unlocked) == (
        b"MJPG",
        ["focus"],
    )
    for Webcam.last.scene in (7, 9):
        assert (fresh_frame(source) == np.full((64, 48), Webcam.last.scene)).all()
    with pytest.raises(MachineFault, match="its pictures are 64 x 48"):
        fresh_frame(open_source(CameraSettings(source="webcam")))


def test_a_folder_gives_each_file_once_and_waits_for_the_next(tmp_path):
    def add(number):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((16, 16), number, np.uint8))

    list(map(add, (10, 2)))
    source = open_source(
        CameraSettings(source=f"folder:{tmp_path}", width=16, height=16, frame_wait_s=1.0)
    )
    threading.Timer(0.1, add, [11]).start()
    assert [fresh_frame(source).max() for _ in range(3)] == [2, 10, 11]
    with pytest.raises(MachineFault, match="no new picture came in 1 s"):
        fresh_frame(source)
