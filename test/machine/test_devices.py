import errno
import itertools
import os
import struct
import sys
import threading
from unittest.mock import Mock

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


@pytest.mark.skipif(sys.platform != "linux", reason="V4L2 is Linux's")
@pytest.mark.parametrize(
    ("capabilities", "busy", "cause"),
    [
        (0x25200001, False, "a camera module, which only libcamera can drive"),  # a Pi's unicam
        (0x04A00000, False, "it is not the camera's device for pictures"),  # a webcam's metadata
        (0x04200001, True, "another program has it"),
        (0x04200001, False, "it gives no pictures; check its cable"),
    ],
)
def test_a_camera_that_opens_and_gives_nothing_is_asked_why(monkeypatch, capabilities, busy, cause):
    def ioctl(_, request, record):
        if request == 0x80685600:
            return struct.pack("=88xI12x", capabilities)
        if busy:
            raise OSError(errno.EBUSY, "busy")
        return record

    mute = Mock(**{"grab.return_value": False, "isOpened.return_value": True})
    monkeypatch.setattr(capture.cv2, "VideoCapture", lambda *_: mute)
    monkeypatch.setattr("fcntl.ioctl", ioctl)
    with pytest.raises(MachineFault, match=cause):
        open_source(CameraSettings(source=os.devnull))


class Webcam:
    """Stands in for OpenCV's device. Its frames show `scene` as it was when each was exposed.

    As many webcams do, in automatic mode it reports each control's default.
    """

    IN_USE = (600, 3200, 40)
    """The exposure, temperature and focus that its automatic modes find."""
    REFOCUSES = False

    def __init__(self, *_):
        self.scene, self.buffers = 100, [np.zeros((48, 64, 3), np.uint8)] * 4
        self.values = {cv2.CAP_PROP_EXPOSURE: 157, cv2.CAP_PROP_WB_TEMPERATURE: 6500}
        Webcam.last = self

    def set(self, name, value):
        self.values[name] = value
        return True

    def get(self, name):
        return self.values.get(name, 0)

    def grab(self):
        exposure, kelvin, focus = self.IN_USE
        if self.get(cv2.CAP_PROP_AUTO_EXPOSURE) == 1:
            exposure = self.get(cv2.CAP_PROP_EXPOSURE)
        if not self.get(cv2.CAP_PROP_AUTO_WB):
            kelvin = self.get(cv2.CAP_PROP_WB_TEMPERATURE)
        if cv2.CAP_PROP_FOCUS in self.values or (
            self.REFOCUSES and not self.get(cv2.CAP_PROP_AUTOFOCUS)
        ):
            focus = self.get(cv2.CAP_PROP_FOCUS)
        tint = (kelvin / self.IN_USE[1]) ** np.array([-0.4, 0, 0.4])
        frame = np.zeros((48, 64, 3))
        frame[:, 16:] = self.scene * tint * (exposure / self.IN_USE[0]) ** 0.45
        frame = cv2.GaussianBlur(frame, (0, 0), 0.3 + abs(focus - self.IN_USE[2]) / 10)
        self.buffers.append(frame.round().clip(0, 255).astype(np.uint8))
        self.frame = self.buffers.pop(0)
        return True

    def retrieve(self):
        return True, self.frame


@pytest.fixture
def webcam(monkeypatch):
    monkeypatch.setattr(capture.cv2, "VideoCapture", Webcam)
    return lambda **more: open_source(CameraSettings("webcam", 64, 48, **more))


@pytest.mark.parametrize("in_use", [(600, 3200, 40), (20, 5000, 90), (157, 6500, 0)])
def test_a_device_is_locked_at_the_picture_that_it_had_found(webcam, monkeypatch, in_use):
    monkeypatch.setattr(Webcam, "IN_USE", in_use)
    source, device = webcam(), Webcam.last
    switches = cv2.CAP_PROP_AUTO_EXPOSURE, cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_AUTOFOCUS
    assert (list(map(device.get, switches)), source.unlocked) == ([1, 0, 0], [])
    assert fresh_frame(source)[24, 17].tolist() == pytest.approx([100] * 3, abs=5)


def test_the_lock_survives_damaged_frames_and_an_automatic_mode_of_another_number(
    webcam, monkeypatch
):
    whole, set_value = itertools.cycle([False, True]), Webcam.set
    with monkeypatch.context() as patch:
        patch.setattr(Webcam, "retrieve", lambda self: (next(whole), self.frame))
        patch.setattr(
            Webcam,
            "set",
            lambda self, name, value: (
                (name, value) != (cv2.CAP_PROP_AUTO_EXPOSURE, 3) and set_value(self, name, value)
            ),
        )
        assert webcam().unlocked == []
    assert Webcam.last.get(cv2.CAP_PROP_EXPOSURE) == pytest.approx(600, rel=0.08)


def test_a_focus_that_jumps_when_it_is_locked_is_reported(webcam, monkeypatch):
    monkeypatch.setattr(Webcam, "REFOCUSES", True)
    assert webcam().unlocked == ["focus"]


def test_a_device_takes_fixed_values_and_gives_no_stale_frame(webcam):
    source = webcam(quarter_turns=1, exposure=600.0, white_balance=3200.0, focus=40.0)
    assert Webcam.last.values[cv2.CAP_PROP_FOURCC].to_bytes(4, "little") == b"MJPG"
    for Webcam.last.scene in (7, 9):
        frame = fresh_frame(source)
        assert (frame.shape, frame[0].min(), frame[-1].max()) == ((64, 48, 3), Webcam.last.scene, 0)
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
