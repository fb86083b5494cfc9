"""The simulated hardware: G-code on a pty, camera images, and the clock."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from puzzle_robot.srv import Expose, ReadFrame, Upset
from rosgraph_msgs.msg import Clock

from puzzle_nodes.frame.reading import puzzle_to_simulate
from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.model.files.saving import make_folder
from puzzle_nodes.model.robot.prompt import Prompt
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.conversions.messages import (
    image_message,
    lens_message,
    mount_message,
    time_message,
)
from puzzle_nodes.nodes.runtime.attending import Attending
from puzzle_nodes.nodes.runtime.qos import LATCHED
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.firmware.pty_port import PtyPort
from puzzle_nodes.sim.optics.cube_camera import CubeCamera
from puzzle_nodes.sim.puzzles import CUTS, GRID
from puzzle_nodes.sim.puzzles.stock import Stock, cut_stock, load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings

_TICK_S = 0.05
"""Wall time between clock messages. Every node hears each one, so they are kept few."""

_PACED_LOOK_S = 0.004


@dataclass(frozen=True)
class Parameters(Settings):
    pieces: str = setting("100", "How many pieces to generate, or a folder of images of real ones")
    cut: str = setting(GRID, "The style in which generated pieces are cut", choices=CUTS)
    picture: str = setting("", f"A picture to print on generated pieces: a file, or {MADE_UP}")
    identical_tabs: bool = setting(False, "Cut every tab of generated pieces alike")
    frame: str = setting("", "A frame puzzle's JSON file, or its size if pieces is a photo")
    cube: bool = setting(False, "The camera faces a scrambled cube on the rotary axis")
    seed: int = setting(0, "Decides the generated puzzle and how it is scattered", (0, 2**31 - 1))
    out: str = setting("out", "Folder for table.json, its pictures and truth.csv")
    port: str = setting("puzzle.tty", "Path to give the controller's pty")
    attend: bool = setting(True, "Carry out the job's prompts, and answer them")


class Simulator(Shell):
    SETTINGS = (Parameters, SimSettings, Faults)

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        parameters, settings = self.settings(Parameters), self.settings(SimSettings)
        faults, self._out = self.settings(Faults), Path(parameters.out)
        stock = self._stock(parameters)
        for problem in stock.problems:
            self.get_logger().warning(problem)
        self.check_running()
        make_folder(self._out)
        self._robot = SimulatedRobot(stock, settings, faults, parameters.seed)
        self._cube = parameters.cube and CubeCamera(self._robot.gantry, settings, parameters.seed)
        self._camera = self._cube or self._robot.camera
        self._lock = threading.Lock()
        self._clock_topic = self.create_publisher(Clock, "/clock", 1)
        self.every(_TICK_S, self._tick)
        self.create_service(Expose, "~/expose", self._expose)
        self.create_service(ReadFrame, "~/read_frame", self._read_frame)
        up = self._robot.up_camera.configured
        for topic, message in {
            "~/camera_info": lens_message(self._camera.lens),
            "~/up_camera_info": lens_message(up.lens),
            "~/up_camera_pose": mount_message(up),
        }.items():
            self.create_publisher(type(message), topic, LATCHED).publish(message)
        if parameters.attend:
            self._attending = Attending(self, self._attend)
        self._link, self._unplugged = Path(parameters.port), False
        self._look_s = _PACED_LOOK_S if settings.pace else _TICK_S
        self._port = PtyPort(self._link)
        self.create_service(Upset, "~/upset", self._upset)
        ready = "The cube is" if self._cube else f"{len(stock.pieces):,} pieces are"
        self.get_logger().info(f"{ready} ready.")

    def _stock(self, given: Parameters) -> Stock:
        if given.frame:
            puzzle = puzzle_to_simulate(given.pieces, given.frame)
            return cut_stock(puzzle.pieces, traced=bool(puzzle.tolerance))
        progress = self.logged_progress()
        return load_stock(
            given.pieces, given.seed, progress, given.picture, given.identical_tabs, given.cut
        )

    def start(self) -> None:
        self.in_background(self._serve_port)

    def _serve_port(self) -> None:
        while not self.stopping.is_set():
            self._port.serve(self._exchange, self._look_s)
            if self._unplugged:
                self._port.close()
                self._port, self._unplugged = PtyPort(self._link), False

    def _upset(self, request: Any, response: Any) -> Any:
        if request.trouble == request.UNPLUG:
            self._unplugged = True
        else:
            with self._lock:
                self._robot.controller.firmware.reset()
        return response

    def close(self) -> None:
        super().close()
        self._port.close()
        with self._lock:
            for line in (self._cube or self._robot).write_results(self._out):
                self.get_logger().info(line)

    def _exchange(self, data: bytes) -> bytes:
        with self._lock:
            return self._robot.controller.exchange(data)

    def _tick(self) -> None:
        self._clock_topic.publish(Clock(clock=time_message(self._robot.gantry.time_s)))
        gantry, table = self._robot.gantry, self._robot.table
        self.health.values |= {
            "failed picks": gantry.events["failed picks"],
            "dropped pieces": gantry.events["dropped pieces"],
            "crashes": gantry.crashes,
            "head": f"{gantry.pose.position_mm.real:.1f} {gantry.pose.position_mm.imag:.1f}",
            "seated": table.seated.sum(),
            "lying on top": table.raised.sum(),
        }

    def _expose(self, request: Any, response: Any) -> Any:
        with self._lock:
            response.image = image_message(fresh_frame(self._camera))
            response.image.header.stamp = time_message(self._robot.gantry.time_s)
        return response

    def _read_frame(self, request: Any, response: Any) -> Any:
        camera = self._robot.up_camera if request.upward else self._camera
        with self._lock:
            response.time = camera.advance() if request.step == request.ADVANCE else camera.now_s()
            if request.step == request.RETRIEVE:
                response.image = image_message(camera.retrieve())
        return response

    def _attend(self, prompt: Prompt) -> bool:
        with self._lock:
            return self._robot.attendant.ask(prompt)


NODE = Simulator
