"""Read a video as its key frames: sharp ones that overlap, and together show all that it does."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Floats, Image
from puzzle_nodes.vision.io.limits import check_video
from puzzle_nodes.vision.scaling import shrunk_quickly
from puzzle_nodes.vision.tracking.plan_view import grey_of

VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v"}

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
"""An MP4 or a MOV begins with one. The decoder would take much else too, such as a playlist."""

_LOOKS_A_SECOND = 7.5
"""OpenCV takes a sixth of a second over each frame of an HDR video, as an iPhone saves them."""

_SHARPNESS_PX, _TRACKING_PX = 960, 240
"""The long side of the copies in which each is measured."""

_SOONEST, _LATEST = 0.3, 0.45
"""The next key frame is the sharpest among those where the picture has moved by between these
shares of its width or height."""

_ENDS = 0.04
"""The first is the sharpest within this share of the start. The last is as near to the end."""

_TURN = 0.06
"""Where the camera turns off its way by this share, it shows what no other key frame would."""

_LOST = 0.03
"""The share by which a frame is taken to have moved, if nothing in it could be tracked."""

_FEWEST_TRACKS = 8

_SLACK_S = 3
"""A video that was trimmed on a phone counts some frames that it does not show."""

_CORNERS = np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])
_MIDDLE = _CORNERS.mean(axis=1)


@dataclass(frozen=True, eq=False)
class _Frame:
    number: int
    image: Image
    sharpness: float
    path: Floats
    """The similarity from the first frame to this one, as far as tracking tells."""

    def moved_from(self, other: "_Frame | None") -> float:
        """Return by what share of a side a corner has moved since another frame, or the first."""
        since = self.path @ np.linalg.inv(other.path) if other else self.path
        return float(np.abs(since @ _CORNERS - _CORNERS).max())


def holds_video(start: bytes) -> bool:
    return start[4:8] in _FIRST_BOXES


def key_frames(file: Path, name: Path | str) -> Iterator[tuple[int, Image]]:
    """Yield each key frame, upright, with its number from 1. Only three are held at a time."""
    key: _Frame | None = None
    best = last = None
    trail: dict[int, Floats] = {}
    for frame in _tracked(file, name):
        far = best and frame.moved_from(key) > (_LATEST if key else _ENDS)
        turned = key and _strays(list(trail.values()), key, frame)
        if chosen := last if turned else best if far else None:
            yield chosen.number, chosen.image
            key, best = chosen, None
            trail = {number: path for number, path in trail.items() if number > key.number}
        due = not key or frame.moved_from(key) >= _SOONEST
        if due and (not best or frame.sharpness > best.sharpness):
            best = frame
        if not last or frame.sharpness > last.sharpness or frame.moved_from(last) > _ENDS:
            if last and frame.moved_from(last) > _ENDS and (not key or last.number > key.number):
                trail[last.number] = last.path
            last = frame
    if best:
        yield best.number, best.image
    if last and last.moved_from(best or key) > _ENDS:
        yield last.number, last.image


def _strays(paths: list[Floats], start: _Frame, end: _Frame) -> bool:
    """Return whether the camera left the straight way between two frames, as at a row's end."""
    middles = [(start.path @ np.linalg.inv(path) @ _MIDDLE)[:2] for path in (end.path, *paths)]
    way = shapely.LineString([_MIDDLE[:2], middles[0]])
    return bool(way.distance(shapely.points(middles)).max() > _TURN)


def _tracked(file: Path, name: Path | str) -> Iterator[_Frame]:
    path, before = np.eye(3), None
    for number, image in _frames(file, name):
        grey = grey_of(shrunk_quickly(image, _SHARPNESS_PX / max(image.shape))[0])
        small = shrunk_quickly(grey, _TRACKING_PX / max(grey.shape))[0]
        path = path if before is None else _flow(before, small) @ path
        detail = cv2.norm(cv2.Laplacian(grey, cv2.CV_16S))
        yield _Frame(number, image, detail / (float(small.std()) + 1), path)
        before = small


def _flow(before: Image, after: Image) -> Floats:
    """Return the similarity between two frames, in shares of their sides, by Lucas and Kanade."""
    sides = np.diag([*before.shape[::-1], 1.0])
    corners = cv2.goodFeaturesToTrack(before, 100, 0.01, 8)
    if corners is not None and before.shape == after.shape:
        moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy())
        if found.sum() >= _FEWEST_TRACKS:
            matrix, inliers = cv2.estimateAffinePartial2D(corners[found > 0], moved[found > 0])
            if inliers.sum() >= _FEWEST_TRACKS:
                return np.asarray(np.linalg.inv(sides) @ np.vstack([matrix, (0, 0, 1)]) @ sides)
    return np.array([[1, 0, _LOST], [0, 1, 0], [0, 0, 1]])


def _frames(file: Path, name: Path | str) -> Iterator[tuple[int, Image]]:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # a fault is told in one line, below
    video = cv2.VideoCapture(os.path.abspath(file), cv2.CAP_FFMPEG)
    try:
        if not video.isOpened():
            raise BadInput(f"{name}: the video is damaged or cut short")
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate, count = max(video.get(cv2.CAP_PROP_FPS), 1), video.get(cv2.CAP_PROP_FRAME_COUNT)
        pixels = video.get(cv2.CAP_PROP_FRAME_WIDTH) * video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_video(count / rate, pixels, name)
        number, every = 0, max(1, round(rate / _LOOKS_A_SECOND))
        # OpenCV 4.6, which Ubuntu 24.04 has, makes each quarter turn the wrong way.
        wrong = cv2.__version__[:4] == "4.6." and video.get(cv2.CAP_PROP_ORIENTATION_META) % 180
        while video.grab():
            if not number % every:
                image = video.retrieve()[1]
                yield number + 1, np.asarray(cv2.flip(image, -1) if wrong else image, np.uint8)
            check_video((number := number + 1) / rate, pixels, name)
        if not number:
            raise BadInput(f"{name}: the video cannot be decoded; save it as H.264 or HEVC")
        if number < count - _SLACK_S * rate:
            raise BadInput(f"{name}: the video is damaged or cut short after {number / rate:.0f} s")
    finally:
        video.release()
