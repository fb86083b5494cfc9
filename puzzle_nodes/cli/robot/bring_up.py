"""The steps of `puzzle machine`, as a dialogue at the terminal."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from puzzle_nodes.cli.robot.config_editing import set_parameter
from puzzle_nodes.cli.robot.conformance import check_conformance
from puzzle_nodes.cli.robot.hardware import Config, Hardware
from puzzle_nodes.cli.robot.results import saving_to
from puzzle_nodes.cli.terminal import say, showing_progress, warn
from puzzle_nodes.job.job import Devices, run_job
from puzzle_nodes.job.settings import JobSettings, Storage
from puzzle_nodes.job.state.job_folder import folder_for
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.calibration import nozzle_name
from puzzle_nodes.machine.calibration_file import CALIBRATION
from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.model.errors import BadInput, Cancelled, MachineFault, OutOfReach, PuzzleError
from puzzle_nodes.model.files.saving import make_folder, save_image
from puzzle_nodes.model.robot.head import HeadPose, literal_z
from puzzle_nodes.solving.solver import solve
from puzzle_nodes.vision.tracking.focus import edge_width_px

_SLOW_MM_S = 40.0
_FIRST_PIECES, _READINGS = 4, 3
_HOSE_DEG = 180.0
"""The limit of jogging if none is configured. No job turns the nozzle farther."""

_JOG = re.compile(r"\s*([xyza])\s*([-+]?\d*[.,]?\d+)")
_JOG_HELP = "Type moves in mm or degrees, such as x-10 or y5 z-0.5 a90."
_LEAST_LIFT_MM = 6.0
"""A held piece has to clear one that lies on another."""


class _Enough(Exception):
    pass


class BringUp:
    """All its moves are slow, and whatever ends it early halts the machine."""

    def __init__(self, hardware: Hardware, out: Path | None, idle_s: float) -> None:
        self._hardware, self._idle_s = hardware, idle_s
        self._out = folder_for(out, hardware.config.settings("job", Storage), bool(hardware.robot))
        self._arm: GcodeArm | None = None
        make_folder(self._out)

    def __enter__(self) -> "BringUp":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure and self._arm:
            with suppress(MachineFault):
                self._arm.stop()

    def check(self) -> None:
        """Try every device, and name each that fails. Nothing moves."""
        checks: dict[str, Callable[[], str]] = {"Controller": self._check_controller}
        for name, upward in self._hardware.cameras().items():
            checks[name] = partial(self._check_camera, upward)
        failed = []
        for name, check in checks.items():
            try:
                say(f"{name}: {check()}")
            except PuzzleError as error:
                warn(f"{name}: {error}")
                failed.append(name.lower())
        if failed:
            raise MachineFault(f"mend the {' and the '.join(failed)}, and start again")

    def jog(self) -> None:
        self._jog("Check that X runs to the right, Y away from you, Z up, and A counter-clockwise.")

    def valve(self) -> None:
        arm = self._homed()
        for nozzle in range(arm.nozzles):
            arm.grip(nozzle)
            name = nozzle_name(nozzle) if nozzle else "the nozzle"
            _ask(f"The vacuum is on, and {name} should suck. Leave it open, and press Enter.")
            if self._settings.use_vacuum_sensor:
                self._try_sensor(arm, nozzle)
            arm.release(nozzle)
        say("The vacuum is off.")

    def conformance(self) -> None:
        _ask(
            "The machine will home, and then go to each corner by itself. Clear its way, keep a "
            "hand near its stop, and press Enter."
        )
        settings = self._hardware.config.settings("motion", ArmSettings, speed_mm_s=_SLOW_MM_S)
        check_conformance(self._hardware, settings, self._idle_s, self._out)

    def heights(self) -> None:
        pick = self._jog(
            "Lay a piece in the middle of the table, and lower the cup until it rests on that."
        )
        while True:
            lift = (
                self._jog(f"Raise it to the height of travel, {_LEAST_LIFT_MM:g} mm or more.").z_mm
                - pick.z_mm
            )
            if lift >= _LEAST_LIFT_MM:
                break
            warn(f"{lift:.1f} mm is too low to clear a piece that lies on another")
        self._teach("job", pick_z_mm=pick.z_mm, lift_mm=lift)

    def focus(self) -> None:
        settings = self._settings
        for name, upward in self._hardware.cameras().items():
            if upward:
                at = self._hardware.eyes().up_camera().aim_mm
                self._go(at, settings.travel_z_mm - settings.thickness_mm)
                pose = self._jog("Jog until the nozzle is over the upward camera.")
                if pose.position_mm != at:
                    self._teach("up_camera", x_mm=pose.position_mm.real, y_mm=pose.position_mm.imag)
            else:
                self._go(settings.target_mm - settings.camera_offset_mm, settings.travel_z_mm)
                _ask("Stick the printed target down under the head camera, and press Enter.")
            best = math.inf
            while True:
                width, picture = self._look(upward)
                best = min(best, width)
                say(f"{name}: edges are {width:.1f} pixels wide (best {best:.1f}). See {picture}")
                if not _ask(
                    "Turn the focus and type a to look again, or press Enter when it is least."
                ):
                    break

    def first_job(self) -> None:
        """Calibrate, and lay the first four pieces of whatever puzzle is on the table."""
        _ask(
            "Spread a small puzzle, or a block of one, and press Enter. The robot moves by itself."
        )
        # Earlier steps may have taught it something.
        self._arm, robot = self._hardware.arm(speed_mm_s=_SLOW_MM_S), self._hardware.robot
        settings = replace(self._settings, supply="spread", dry_run=False)
        with showing_progress() as show, suppress(_Enough):

            def progress(stage: str, done: int, total: int) -> None:
                show(stage, done, total)
                if stage == "Assembling" and done >= _FIRST_PIECES:
                    raise _Enough

            devices = Devices(
                self._arm,
                self._hardware.eyes(),
                lambda prompt: _ask(f"{prompt.text} Then press Enter.") != "n",
            )
            outcome = run_job(devices, solve, settings, progress, saving_to(self._out))
            if outcome.left or not (self._out / CALIBRATION).exists():
                raise MachineFault(f"the first job did not get far. {outcome.summary}")
        self._teach("job", calibration=str((self._out / CALIBRATION).absolute()))
        for line in robot.write_results(self._out) if robot else ():
            say(line)
        say("The first pieces are laid. The machine is ready for puzzle run, or robot.launch.py.")

    @property
    def _settings(self) -> JobSettings:
        return self._hardware.config.settings("job", JobSettings)

    def _try_sensor(self, arm: GcodeArm, nozzle: int) -> None:
        """A switch has to follow the nozzle. Of a pressure sensor, both readings are taught."""
        analogue, suffix = (
            arm.settings.of_nozzle(nozzle).sensor_query,
            f"_{nozzle + 1}" * bool(nozzle),
        )
        read = arm.pressure if analogue else arm.sealed
        opened = [float(read(nozzle)) for _ in range(_READINGS)]
        _ask("Close the nozzle with a piece, and press Enter.")
        closed = [float(read(nozzle)) for _ in range(_READINGS)]
        low, high = sorted((opened, closed), key=median)
        if analogue and max(low) < min(high):
            readings = {"open_reading": opened, "sealed_reading": closed}
            self._teach("motion", **{k + suffix: median(v) for k, v in readings.items()})
        elif analogue or median(closed) <= median(opened):
            warn("the sensor does not follow the nozzle; check its wiring and its inversion")
            return
        say("The sensor works.")

    def _check_controller(self) -> str:
        arm = self._hardware.arm()
        travel = arm.connect()
        for caution in arm.cautions():
            warn(caution)
        return f"{arm.firmware}, with {travel}"

    def _check_camera(self, upward: bool) -> str:
        return f"see {self._look(upward)[1]}"

    def _look(self, upward: bool) -> tuple[float, Path]:
        image, path = (
            fresh_frame(self._hardware.source(upward)),
            self._out / f"{'up' if upward else 'head'}_camera.png",
        )
        save_image(path, image)
        return edge_width_px(image), path

    def _homed(self) -> GcodeArm:
        if self._arm is None:
            _ask("Clear the machine's way, keep a hand near its stop, and press Enter to home it.")
            own = self._hardware.config.settings("motion", ArmSettings).limit_turn_deg
            self._arm = arm = self._hardware.arm(
                speed_mm_s=_SLOW_MM_S, limit_turn_deg=own or _HOSE_DEG
            )
            reach = arm.home()
            arm.move([replace(arm.pose, position_mm=reach.nearest(arm.pose.position_mm))])
        return self._arm

    def _go(self, position_mm: complex, z_mm: float) -> None:
        arm, pose = self._homed(), HeadPose(position_mm, z_mm)
        safely = [replace(each, z_mm=0.0) for each in (arm.pose, pose)]
        arm.move([*safely, pose], self._settings.settle_s)

    def _jog(self, task: str) -> HeadPose:
        arm = self._homed()
        say(f"{task} {_JOG_HELP}")
        while line := _ask(f"At {arm.pose}. Enter alone goes on."):
            by = {axis: float(mm.replace(",", ".")) for axis, mm in _JOG.findall(line)}
            (x, y, z, a), pose = (by.get(axis, 0.0) for axis in "xyza"), arm.pose
            wanted = HeadPose(
                pose.position_mm + complex(x, y),
                literal_z(round(pose.z_mm + z, 6)),
                pose.angle + math.radians(a),
            )
            try:
                if _JOG.sub("", line):
                    raise BadInput(_JOG_HELP)
                arm.move([wanted])
            except (BadInput, OutOfReach) as error:
                warn(str(error))
        return arm.pose

    def _teach(self, node: str, **values: float | str) -> None:
        hardware = self._hardware
        rounded = {name: round(v, 2) if isinstance(v, float) else v for name, v in values.items()}
        told = ", ".join(f"{name}: {value}" for name, value in rounded.items())
        # A block that names a board is the likeness of a real machine, which the file is for.
        simulator = hardware.config.nodes["simulator"]
        if hardware.robot and (not simulator or "board" in simulator):
            hardware.config.nodes[node] |= rounded
            say(f"This is a simulation, so {hardware.config.path} is not given {told}")
            return
        for name, value in rounded.items():
            set_parameter(hardware.config.path, node, name, value)
        hardware.config = Config.read(hardware.config.path)
        say(f"Saved in {hardware.config.path}: {told}")


def _ask(text: str) -> str:
    say(text)
    try:
        return input().strip().lower()
    except EOFError:
        raise Cancelled("nobody is there to answer") from None
