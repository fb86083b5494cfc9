"""The scan in a bag: our own shots, or any camera's plain images."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2

from puzzle_nodes.bags.files import reading
from puzzle_nodes.bags.images import pixels_of
from puzzle_nodes.model.errors import BadInput, ShotLost
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.robot.camera import Extrinsics, Shot, placement_of
from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.vision.io.files import decode_image

_SHOT, _END = "puzzle_robot/msg/Shot", "puzzle_robot/msg/ScanEnd"
_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_SCAN_PURPOSE = 0


@dataclass(frozen=True, eq=False)
class RecordedShot:
    picture: bytes | Image
    sequence: int
    lens: Intrinsics | None = None
    view: Extrinsics | None = None

    def encoded(self) -> bytes:
        if isinstance(self.picture, bytes):
            return self.picture
        return cv2.imencode(".png", self.picture)[1].tobytes()

    def decoded(self, name: str) -> Shot:
        image = self.picture
        if isinstance(image, bytes):
            image = decode_image(image, f"{name}, shot {self.sequence}")
        return Shot(image, self.lens, self.view, self.sequence)


class RecordedScan:
    """Of several scans it is the last that ended, or else the first."""

    def __init__(self, bag: Any, path: Path, topic: str = "") -> None:
        self._bag, self._path = bag, path
        with reading(path):
            self._connections = _choose(bag, path, topic)
            namespace = self._connections[0].topic.rpartition("/")[0]
            ends = [
                c
                for c in bag.connections
                if (c.msgtype, c.topic.rpartition("/")[0]) == (_END, namespace)
            ]
            self._ours = self._connections[0].msgtype == _SHOT
            self._end = ([None, *self._messages(ends)] if self._ours else [None])[-1]
        self.total: int = (
            self._end.shots if self._end else sum(c.msgcount for c in self._connections)
        )
        """How many shots to expect."""
        unended = self._ours and not self._end
        self.problems = [f"{path}: the recording stops before the end of its scan"] * unended

    def __iter__(self) -> Iterator[RecordedShot]:
        """Yield the shots in order. Raises `ShotLost` at a gap."""
        count = 0
        for shot in self._shots():
            if shot.sequence > count:
                break
            if shot.sequence == count:
                count += 1
                yield shot
        else:
            if count >= (self._end.shots if self._end else 1):
                return
        raise ShotLost(f"{self._path}: shot {count} of the scan is not in the recording")

    def _shots(self) -> Iterator[RecordedShot]:
        scan = self._end.scan if self._end else None
        with reading(self._path):
            for number, message in enumerate(self._messages(self._connections)):
                if hasattr(message, "encoding"):
                    yield RecordedShot(pixels_of(message, f"{self._path}, shot {number}"), number)
                elif not self._ours:
                    yield RecordedShot(message.data.tobytes(), number)
                elif message.purpose == _SCAN_PURPOSE and scan in (None, message.scan):
                    scan, picture = message.scan, message.image.data.tobytes()
                    yield RecordedShot(picture, message.sequence, *placement_of(message))

    def _messages(self, connections: list[Any]) -> Iterator[Any]:
        for connection, _, data in self._bag.messages(connections) if connections else ():
            yield self._bag.deserialize(data, connection.msgtype)


def _choose(bag: Any, path: Path, topic: str) -> list[Any]:
    """Return the connections of the one topic that holds the pictures."""
    kinds = {c.topic: c.msgtype for c in bag.connections if c.msgcount}
    usable = sorted(name for name, kind in kinds.items() if kind in (_SHOT, _RAW, _COMPRESSED))
    if not usable:
        raise BadInput(f"{path}: the bag has no Shot, Image or CompressedImage messages")
    if topic:
        chosen = [name for name in usable if name.strip("/") == topic.strip("/")]
    else:
        # A camera driver offers one picture in several ways, and perhaps a depth map too.
        plain = [
            n for n in usable if "depth" not in n.lower() and n.rpartition("/")[0] not in usable
        ]
        chosen = [name for name in usable if kinds[name] == _SHOT] or plain or usable
    if len(chosen) != 1:
        raise BadInput(f"{path}: name the topic to read, one of {', '.join(usable)}")
    return [c for c in bag.connections if (c.topic, c.msgtype) == (chosen[0], kinds[chosen[0]])]
