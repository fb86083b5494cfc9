"""Say why a device file cannot be opened, and what cures it."""

import errno
import glob
import os
import struct

from puzzle_nodes.model.errors import MachineFault

_STABLE_PATHS = {"port": "/dev/serial/by-id/*", "camera": "/dev/v4l/by-id/*index0"}
_GROUPS = {"port": "dialout", "camera": "video"}

# These are of linux/videodev2.h.
_QUERYCAP, _CAPABILITY = 0x80685600, struct.Struct("=88xI12x")
_REQBUFS, _NO_BUFFERS = 0xC0145608, struct.pack("=3I8x", 0, 1, 1)
_CAP_VIDEO_CAPTURE, _CAP_IO_MC = 0x1, 0x20000000


def cannot_open(path: str, kind: str, number: int | None, words: str = "") -> MachineFault:
    """`kind` is "port" or "camera", and `number` the system's error number if it gave one."""
    if number == errno.ENOENT:
        found = ", ".join(sorted(glob.glob(_STABLE_PATHS[kind])))
        cause = "there is no such device; " + (
            f"these are plugged in: {found}" if found else "plug it in"
        )
    elif number in (errno.EACCES, errno.EPERM):
        cause = f"no permission; run 'sudo usermod -aG {_GROUPS[kind]} $USER' and log in again"
    elif number in (errno.EBUSY, errno.EAGAIN):
        cause = f"another program has it; 'fuser -v {path}' names the one to close"
    else:
        cause = words or os.strerror(number or 0)
    return MachineFault(f"{path}: cannot open the {kind}: {cause}")


def without_pictures(path: str) -> MachineFault:
    """Ask a V4L2 device why it gives no frame, which OpenCV does not tell."""
    import fcntl  # Windows has none

    words = "it gives no pictures; check its cable, and give it a USB port of its own"
    try:
        with open(path, "r+b", buffering=0) as device:
            (can,) = _CAPABILITY.unpack(fcntl.ioctl(device, _QUERYCAP, bytes(_CAPABILITY.size)))
            if can & _CAP_IO_MC:
                words = (
                    "it is a camera module, which only libcamera can drive; run a ROS driver such "
                    "as camera_ros and set source to its topic:, or use a USB camera"
                )
            elif not can & _CAP_VIDEO_CAPTURE:
                words = "it is not the camera's device for pictures; take the one named *index0"
            else:
                fcntl.ioctl(device, _REQBUFS, _NO_BUFFERS)
    except OSError as error:
        words = "it is no camera" if error.errno == errno.ENOTTY else words
        return cannot_open(path, "camera", error.errno, words)
    return cannot_open(path, "camera", None, words)
