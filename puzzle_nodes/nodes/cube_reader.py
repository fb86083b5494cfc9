"""Turns a cube before the camera, reads it and solves it."""

import itertools
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from puzzle_robot.action import ReadCube
from puzzle_robot.msg import Shot
from puzzle_robot.srv import Capture

from puzzle_nodes.cube.looking import CubeSettings, turn_and_read
from puzzle_nodes.cube.results import PICTURE, write_reading
from puzzle_nodes.cube.solving import solve_cube
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED
from puzzle_nodes.model.files.saving import make_folder
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.clients.remote import RemoteArm
from puzzle_nodes.nodes.conversions.messages import packed
from puzzle_nodes.nodes.conversions.outcomes import outcome_of
from puzzle_nodes.nodes.runtime.actions import offer_action, progress_of
from puzzle_nodes.nodes.runtime.qos import SHOTS
from puzzle_nodes.nodes.runtime.shell import Latest, Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.vision.io.files import decode_image


@dataclass(frozen=True)
class Parameters(Settings):
    autostart: bool = setting(False, "Read one cube at once and then exit, rather than await goals")
    out: str = setting("out/cube", "Folder for the last reading and its picture")


class CubeReader(Shell):
    SETTINGS = (Parameters, CubeSettings)
    COUNTS = ("cubes",)

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._start, self._settings = self.settings(Parameters), self.settings(CubeSettings)
        self._arm, self._capture = RemoteArm(self), self.create_client(Capture, "camera/capture")
        self._shot = Latest(self, Shot, "shots", SHOTS)
        self._scan, self._sequence = time.time_ns(), itertools.count()
        self._server = offer_action(
            self,
            ReadCube,
            "~/read",
            lambda goal: self._read(progress_of(self, goal, ReadCube, "reading")),
            lambda error: ReadCube.Result(outcome=outcome_of(error)),
            busy=lambda: self._start.autostart,
        )

    def start(self) -> None:
        if self._start.autostart:
            self.in_background(self._read_and_exit)

    def _read_and_exit(self) -> None:
        self.exit_status = PARTIAL if self._read(self.logged_progress()).outcome.code else SOLVED
        self.stopping.set()

    def _read(self, progress: Progress) -> Any:
        make_folder(out := Path(self._start.out).expanduser())
        reading = turn_and_read(self._arm, self._fresh_picture, self._settings, progress)
        moves = [] if reading.refusal else solve_cube(reading.stickers, self._settings.scheme)
        write_reading(reading, moves, out)
        self.health.count("cubes")
        result = ReadCube.Result(confidence=reading.confidence, moves=moves)
        result.doubtful = packed(reading.doubtful, "B")
        if reading.refusal:
            result.outcome = outcome_of(BadInput(reading.refusal))
            self.get_logger().warning(reading.refusal)
        else:
            result.stickers = reading.stickers
            self.get_logger().info(f"Moves: {' '.join(moves) or 'none'}. Picture: {out / PICTURE}")
        return result

    def _fresh_picture(self) -> Image:
        name = self._scan, next(self._sequence)
        request = Capture.Request(purpose=Shot.CHECK, scan=name[0], sequence=name[1])
        self.call(self._capture, request)

        def arrived() -> bool:
            shot = self._shot.message
            return bool(shot and (shot.scan, shot.sequence) == name)

        self.wait_for(arrived, f"shot {name[1]}")
        return decode_image(self._shot.message.image.data.tobytes(), f"shot {name[1]}")


NODE = CubeReader
