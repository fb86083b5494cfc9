"""Other nodes, behind the protocols that the library is written against. For the worker."""

import itertools
import time
import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from puzzle_robot.action import Solve
from puzzle_robot.msg import Print, Prints, Shot, Sightings
from puzzle_robot.srv import (
    Capture,
    Feed,
    GetCandidates,
    GetPieces,
    Home,
    Measure,
    Move,
    ReadVacuum,
    Rehearse,
    SetVacuum,
)
from rclpy.action import ActionClient
from sensor_msgs.msg import CameraInfo
from sensor_msgs.srv import SetCameraInfo

from puzzle_nodes.job.rig.rig import HEAD, UP, Purpose
from puzzle_nodes.job.state.job_state import Sighted
from puzzle_nodes.matching.sides.index import Candidates
from puzzle_nodes.matching.sides.mahalanobis import Mahalanobis
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import Ints
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece, as_pieces
from puzzle_nodes.model.robot.camera import Extrinsics, Mount
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.model.robot.lens import Intrinsics, Window
from puzzle_nodes.model.robot.measuring import Answer, Query
from puzzle_nodes.nodes.conversions import messages as conversion
from puzzle_nodes.nodes.conversions.measurements import answer_from, query_request
from puzzle_nodes.nodes.conversions.outcomes import raise_for
from puzzle_nodes.nodes.conversions.prints import printed_pieces, send_prints
from puzzle_nodes.nodes.runtime.actions import follow_action
from puzzle_nodes.nodes.runtime.qos import LATCHED, SHOTS
from puzzle_nodes.nodes.runtime.scan_pacing import ScanPacer
from puzzle_nodes.nodes.runtime.shell import Latest, Shell
from puzzle_nodes.nodes.viz.robot_model import TABLE


class RemoteArm:
    def __init__(self, node: Shell) -> None:
        self._node, self.nozzles = node, 1
        self._home = node.create_client(Home, "motion/home")
        self._move = node.create_client(Move, "motion/move")
        self._vacuum = node.create_client(SetVacuum, "motion/vacuum")
        self._sense = node.create_client(ReadVacuum, "motion/read_vacuum")
        self._feed = node.create_client(Feed, "motion/feed")
        self._rehearse = node.create_client(Rehearse, "motion/rehearse")

    def home(self) -> Box:
        reach = self._ask(self._home, Home.Request())
        self.nozzles = reach.nozzles or 1
        return Box(conversion.point_from(reach.low), conversion.point_from(reach.high))

    def move(self, path: Sequence[HeadPose], settle_s: float = 0.0) -> None:
        poses = [conversion.head_message(pose) for pose in path]
        nozzles = [pose.nozzle for pose in path]
        self._ask(self._move, Move.Request(path=poses, settle=float(settle_s), nozzles=nozzles))

    def grip(self, nozzle: int = 0) -> None:
        self._ask(self._vacuum, SetVacuum.Request(on=True, nozzle=nozzle))

    def release(self, nozzle: int = 0) -> None:
        self._ask(self._vacuum, SetVacuum.Request(on=False, nozzle=nozzle))

    def sealed(self, nozzle: int = 0) -> bool:
        return bool(self._node.call(self._sense, ReadVacuum.Request(nozzle=nozzle)).sealed)

    def feed(self) -> None:
        self._ask(self._feed, Feed.Request())

    def rehearse(self, steps: Sequence[HeadPose | bool]) -> str:
        return str(self._node.call(self._rehearse, conversion.steps_request(steps)).gcode)

    def _ask(self, client: Any, request: Any) -> Any:
        request.id = uuid.uuid4().hex
        return self._node.call(client, request)


class RemoteEyes:
    def __init__(self, node: Shell) -> None:
        self._node, self._pacer = node, ScanPacer(node)
        self.window: Window | None = None
        self._looks, self._sequence = time.time_ns(), itertools.count()
        self._capture, self._set_info, self._info = {}, {}, {}
        for camera, name in {HEAD: "camera", UP: "up_camera"}.items():
            self._capture[camera] = node.create_client(Capture, f"{name}/capture")
            self._set_info[camera] = node.create_client(SetCameraInfo, f"{name}/set_camera_info")
            self._info[camera] = Latest(node, CameraInfo, f"{name}/camera_info", LATCHED)
        self._up_pose = Latest(node, PoseStamped, "up_camera/pose", LATCHED)
        self._measure = node.create_client(Measure, "piece_vision/measure")
        self._pieces = node.create_client(GetPieces, "edge_index/pieces")
        self._sightings = node.create_publisher(Sightings, "sightings", SHOTS)
        self._heard: dict[int, Sightings] = {}
        node.create_subscription(Sightings, "sightings", self._hear, SHOTS)
        self._prints = node.create_publisher(Prints, "prints", SHOTS)
        self._faces: dict[int, list[Print]] = {}
        node.create_subscription(Prints, "prints", self._hear_prints, SHOTS)

    def lens(self) -> Intrinsics:
        return Intrinsics.from_info(self._info[HEAD].wait())

    def up_camera(self) -> Mount:
        return Mount(
            Intrinsics.from_info(self._info[UP].wait()),
            Extrinsics.from_pose(self._up_pose.wait().pose),
        )

    def set_lens(self, camera: str, lens: Intrinsics) -> None:
        request = SetCameraInfo.Request(camera_info=conversion.lens_message(lens))
        if not (response := self._node.call(self._set_info[camera], request)).success:
            raise MachineFault(response.status_message)

    def look(self, camera: str, purpose: Purpose, view: Extrinsics, query: Query) -> Answer:
        sequence = next(self._sequence)
        self._take(camera, int(purpose), self._looks, sequence, view)
        request = query_request(query, self._looks, sequence)
        return answer_from(self._node.call(self._measure, request))

    def shoot(self, sequence: int, view: Extrinsics) -> None:
        self._take(HEAD, Shot.SCAN, self._pacer.before_shot(sequence), sequence, view)

    def sighted(self, first: int, count: int) -> list[Sighted]:
        self._node.wait_for(lambda: not count or first + count - 1 in self._heard, "the sightings")
        return [
            Sighted(
                conversion.point_from(heard.camera),
                printed_pieces(heard.pieces, self._faces.get(heard.sequence, [])),
            )
            for heard in itertools.takewhile(bool, map(self._heard.get, itertools.count(first)))
            if heard
        ]

    def reload(self, shots: Sequence[Sighted]) -> None:
        self._heard, self._faces = {}, {}
        self._node.wait_for_reader(self._sightings, "edge_index")
        for sequence, shot in enumerate(shots):
            message = Sightings(
                scan=self._pacer.before_shot(sequence),
                sequence=sequence,
                camera=conversion.point_message(shot.camera_mm),
                pieces=list(map(conversion.piece_message, shot.pieces)),
            )
            message.header.frame_id = TABLE
            send_prints(self._node, self._prints, shot.pieces, message)
            self._sightings.publish(message)

    def _hear_prints(self, message: Prints) -> None:
        if message.scan == self._pacer.scan:
            self._faces[message.sequence] = message.prints

    def _hear(self, sightings: Sightings) -> None:
        if sightings.scan == self._pacer.scan:
            self._heard[sightings.sequence] = sightings
            self._node.notify()

    def _take(self, camera: str, purpose: int, scan: int, sequence: int, view: Extrinsics) -> None:
        pose = conversion.view_message(view)
        request = Capture.Request(purpose=purpose, scan=scan, sequence=sequence, pose=pose)
        if camera == HEAD and self.window:
            roi = request.window
            roi.x_offset, roi.y_offset, roi.width, roi.height = self.window
        self._node.call(self._capture[camera], request)

    def finish(self, shots: int) -> list[Piece]:
        self._pacer.finish(shots)
        self._heard, self._faces = {}, {}
        catalogue = self._node.call(self._pieces, GetPieces.Request(prints=True))
        return as_pieces(printed_pieces(catalogue.pieces, catalogue.prints))


class RemoteSolver:
    def __init__(self, node: Shell) -> None:
        self._node = node
        self._client = ActionClient(node, Solve, "solver/solve")

    def __call__(self, pieces: Sequence[Piece], progress: Progress) -> Layout:
        """The solver fetches the pieces for itself, from the same catalogue."""
        result = follow_action(
            self._node,
            self._client,
            "solver/solve",
            Solve.Goal(),
            lambda news: progress(news.stage, news.done, news.total),
        )
        raise_for(result.outcome)
        layout = conversion.layout_from(result.layout)
        if len(layout.poses) + len(layout.left_out) != len(pieces):
            raise MachineFault("the catalogue changed between the scan and the solve")
        return layout


class RemoteIndex:
    def __init__(self, node: Shell, client: Any, scan: int, revision: int) -> None:
        self._node, self._client, self._scan, self._revision = node, client, scan, revision

    def candidates(self, cost: Mahalanobis, sides: Ints, count: int) -> Candidates:
        request = GetCandidates.Request(
            scan=self._scan,
            revision=self._revision,
            sides=conversion.packed(sides, "I"),
            count=count,
            offset=conversion.packed(cost.offset, "f"),
            weights=conversion.packed(cost.weights, "f"),
        )
        found = self._node.call(self._client, request)
        mates = np.asarray(found.mates, int).reshape(-1, count)
        return Candidates(sides, mates, np.asarray(found.costs).reshape(-1, count))
