"""A machine without ROS: its configuration, and its devices opened in this process."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from puzzle_nodes.cli.robot.simulated_job import frame_stock
from puzzle_nodes.cli.terminal import warn
from puzzle_nodes.job.rig.local import LocalEyes
from puzzle_nodes.job.settings import JobSettings, Storage
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.capture import CameraSettings, UpCameraSettings, open_source
from puzzle_nodes.machine.devices import ByteStream, FrameSource
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.machine.serial_port import PortSettings, SerialPort
from puzzle_nodes.model.errors import naming
from puzzle_nodes.model.files.parameter_file import Parameters, read_parameter_file
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.robot.camera import Mount
from puzzle_nodes.model.robot.settings import Settings
from puzzle_nodes.sim.firmware.controller import MemoryPort
from puzzle_nodes.sim.puzzles.stock import Stock, load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings

_Settings = TypeVar("_Settings", bound=Settings)

_KINDS: dict[str, tuple[type[Settings], ...]] = {
    "job": (JobSettings, Storage),
    "motion": (PortSettings, ArmSettings),
    "camera": (CameraSettings,),
    "up_camera": (UpCameraSettings,),
    "simulator": (SimSettings, Faults),
}
_ROS_ONLY = (
    "cube_reader",
    "edge_index",
    "page",
    "piece_vision",
    "player",
    "recorder",
    "scene",
    "solver",
)


@dataclass(frozen=True)
class Config:
    """The parameters of `config/robot.yaml`."""

    path: Path
    nodes: dict[str, Parameters]

    @staticmethod
    def read(path: Path) -> "Config":
        declared = {
            n: {f.name: f for kind in kinds for f in fields(kind)} for n, kinds in _KINDS.items()
        }
        config = Config(path, read_parameter_file(path, [""], dict.fromkeys(_ROS_ONLY) | declared))
        config.settings("motion", ArmSettings)
        return config

    def settings(self, node: str, kind: type[_Settings], **changes: Any) -> _Settings:
        with naming(self.path):
            return kind.among(self.nodes[node] | changes)

    @staticmethod
    def of_defaults() -> "Config":
        return Config(Path("the defaults"), {node: {} for node in _KINDS})

    def simulated(self, stock: Stock, seed: int) -> SimulatedRobot:
        """Return the machine of the `simulator` block, with this one's firmware and so on."""
        supply = self.settings("job", JobSettings).supply
        arm = self.settings("motion", ArmSettings)
        own = {"supply": supply, "dialect": arm.dialect, "nozzles": arm.nozzles}
        machine = self.settings("simulator", SimSettings, **own)
        return SimulatedRobot(stock, machine, self.settings("simulator", Faults), seed)

    def simulated_eyes(self, robot: SimulatedRobot) -> LocalEyes:
        """Return its cameras. As on a real machine, only this file says where the upward one is."""
        built, said = robot.up_camera.configured, self.settings("up_camera", UpCameraSettings).mount
        up = Mount(built.lens, replace(said.view, height_mm=built.view.height_mm))
        return LocalEyes(robot.camera, robot.camera.lens, (robot.up_camera, up))


class Hardware:
    """Opens each device when it is first asked for. With `--simulate`, they are the simulator's."""

    def __init__(self, config: Config, robot: SimulatedRobot | None, stack: ExitStack) -> None:
        self.config, self.robot, self._stack = config, robot, stack
        self._stream: ByteStream | None = MemoryPort(robot.controller) if robot else None
        self._sources: dict[bool, FrameSource] = (
            {False: robot.camera, True: robot.up_camera} if robot else {}
        )

    def stream(self) -> ByteStream:
        if self._stream is None:
            port = self.config.settings("motion", PortSettings)
            self._stream = self._stack.enter_context(closing(SerialPort(port.port, port.baud)))
        return self._stream

    def arm(self, **changes: Any) -> GcodeArm:
        return GcodeArm(self.stream(), self.config.settings("motion", ArmSettings, **changes))

    @contextmanager
    def real_time(self, wanted: bool) -> Iterator[None]:
        """Have a simulated machine take as long over its moves as a real one, if that is wanted."""
        if not (wanted and self.robot):
            yield
            return
        planner = self.robot.controller.planner
        usual, planner.pace = planner.pace, 1.0
        try:
            yield
        finally:
            planner.pace = usual

    def cameras(self) -> dict[str, bool]:
        """Return whether each camera that the job uses looks upward, by its name."""
        used = self.config.settings("job", JobSettings).use_up_camera
        return {"Head camera": False} | ({"Upward camera": True} if used else {})

    def source(self, upward: bool) -> FrameSource:
        if upward not in self._sources:
            settings = self._up() if upward else self._head()
            self._sources[upward] = open_source(settings)
            if unlocked := getattr(self._sources[upward], "unlocked", []):
                warn(f"{settings.source} cannot lock its {', '.join(unlocked)}")
        return self._sources[upward]

    def eyes(self) -> LocalEyes:
        if self.robot:
            return self.config.simulated_eyes(self.robot)
        used = self.config.settings("job", JobSettings).use_up_camera
        up = (self.source(True), self._up().mount) if used else None
        return LocalEyes(self.source(False), self._head().lens, up)

    def _head(self) -> CameraSettings:
        return self.config.settings("camera", CameraSettings)

    def _up(self) -> UpCameraSettings:
        return self.config.settings("up_camera", UpCameraSettings)


@contextmanager
def open_hardware(options: argparse.Namespace, frame: str = "") -> Iterator[Hardware]:
    config, robot = Config.read(options.config), None
    if options.simulate:
        pieces = options.simulate
        stock = frame_stock(pieces, frame) if frame else load_stock(pieces, 0, no_progress)
        robot = config.simulated(stock, 0)
    with ExitStack() as stack:
        yield Hardware(config, robot, stack)
