"""Publishes the scan in a bag, as fast as the graph can take it."""

from dataclasses import dataclass
from pathlib import Path

from puzzle_robot.msg import Shot

from puzzle_nodes.bags.files import open_bag
from puzzle_nodes.bags.scan import RecordedScan, RecordedShot
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.conversions.messages import lens_message, packed, view_message
from puzzle_nodes.nodes.runtime.qos import SHOTS
from puzzle_nodes.nodes.runtime.scan_pacing import ScanPacer
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag


@dataclass(frozen=True)
class Parameters(Settings):
    bag: str = setting("bag", "The recording")
    topic: str = setting("", "The topic of its pictures, if it has several")


class Player(Shell):
    SETTINGS = (Parameters,)
    COUNTS = ("shots",)

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._settings = self.settings(Parameters)
        self._shots, self._pacer = self.create_publisher(Shot, "shots", SHOTS), ScanPacer(self)

    def start(self) -> None:
        self.in_background(self._play)

    def _play(self) -> None:
        path, progress, count = Path(self._settings.bag), self.logged_progress(), 0
        with open_bag(path) as bag:
            scan = RecordedScan(bag, path, self._settings.topic)
            for problem in scan.problems:
                self.get_logger().warning(problem)
            self.wait_for_reader(self._shots, "piece_vision")
            for count, recorded in enumerate(scan, 1):
                shot = self._message(recorded)
                shot.scan = self._pacer.before_shot(recorded.sequence)
                self._shots.publish(shot)
                self.health.count("shots")
                progress("Replaying", count, scan.total)
        self._pacer.finish(count)

    def _message(self, recorded: RecordedShot) -> Shot:
        shot = Shot(camera="head", purpose=Shot.SCAN, sequence=recorded.sequence)
        shot.header.stamp = self.get_clock().now().to_msg()
        shot.header.frame_id = "head_camera_optical"
        shot.image.data = packed(memoryview(recorded.encoded()), "B")
        shot.image.format = "png" if shot.image.data[:1].tobytes() == b"\x89" else "jpeg"
        if recorded.lens and recorded.view:
            shot.info, shot.pose = lens_message(recorded.lens), view_message(recorded.view)
        return shot


NODE = Player
