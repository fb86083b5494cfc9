"""Finds the pieces in each scan shot, and measures in other shots on request."""

from collections import deque
from typing import Any

from puzzle_robot.msg import Prints, Shot, Sightings
from puzzle_robot.srv import Measure
from sensor_msgs.msg import Image

from puzzle_nodes.model.errors import BadInput, ShotLost
from puzzle_nodes.nodes.conversions.measurements import fill_response, query_from
from puzzle_nodes.nodes.conversions.messages import image_message, piece_message, shot_from
from puzzle_nodes.nodes.conversions.prints import send_prints
from puzzle_nodes.nodes.runtime.qos import PICTURE, SHOTS
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.nodes.viz.robot_model import TABLE
from puzzle_nodes.vision.io.preview import draw_measured, draw_preview
from puzzle_nodes.vision.shots import pieces_in_shot
from puzzle_nodes.vision.tracking.measuring import measure

_CAMERAS = ("head", "up")
_KEPT_SHOTS = 8
_SHOT_WAIT_S = 20.0


class PieceVision(Shell):
    COUNTS = ("shots", "pieces", "measures")

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._sightings = self.create_publisher(Sightings, "sightings", SHOTS)
        self._prints = self.create_publisher(Prints, "prints", SHOTS)
        self._overlay = self.create_publisher(Image, "~/overlay", PICTURE)
        self._measured = {
            name: self.create_publisher(Image, f"~/{name}_measured", PICTURE) for name in _CAMERAS
        }
        self._recent: deque[Shot] = deque(maxlen=_KEPT_SHOTS)
        self.create_subscription(Shot, "shots", self._receive, SHOTS)
        self.serve(Measure, "~/measure", self._measure)

    def _receive(self, shot: Shot) -> None:
        if shot.purpose == Shot.SCAN:
            self.in_background(lambda: self._look(shot))
        else:
            self._recent.append(shot)
            self.notify()

    def _measure(self, request: Any, response: Any) -> None:
        def named() -> list[Shot]:
            name = request.scan, request.sequence
            return [shot for shot in list(self._recent) if (shot.scan, shot.sequence) == name]

        query = query_from(request)
        # The request may overtake its shot.
        if not self.wait_until(named, _SHOT_WAIT_S):
            raise ShotLost(f"shot {request.sequence} is not among the last {_KEPT_SHOTS}")
        message = named()[0]
        fill_response(response, answer := measure(shot := shot_from(message), query))
        if (topic := self._measured.get(message.camera)) and topic.get_subscription_count():
            picture = image_message(draw_measured(shot, query, answer))
            picture.header = message.header
            topic.publish(picture)
        self.health.count("measures")

    def _look(self, shot: Shot) -> None:
        try:
            picture = shot_from(shot)
        except BadInput as error:
            # The gap that this leaves in the sequence stops the scan.
            self.get_logger().error(str(error))
            self.health.warn(str(error))
            return
        pieces = pieces_in_shot(picture)
        sightings = Sightings(
            scan=shot.scan,
            sequence=shot.sequence,
            camera=shot.pose.position,
            pieces=[piece_message(piece) for piece in pieces],
        )
        sightings.header.stamp, sightings.header.frame_id = shot.header.stamp, TABLE
        send_prints(self, self._prints, pieces, sightings)
        self.wait_for_reader(self._sightings, "edge_index")
        self._sightings.publish(sightings)
        self.health.count("shots")
        self.health.count("pieces", len(pieces))
        if self._overlay.get_subscription_count():
            overlay = image_message(draw_preview(picture, pieces))
            # In the fixed frame, a viewer shows it with or without the gantry's transforms.
            overlay.header = sightings.header
            self._overlay.publish(overlay)


NODE = PieceVision
