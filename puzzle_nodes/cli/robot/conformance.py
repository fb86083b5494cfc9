"""Run the conformance check, and write a report that a builder can attach to a bug."""

import platform
from dataclasses import asdict
from functools import partial
from pathlib import Path

from puzzle_nodes import __version__
from puzzle_nodes.cli.robot.hardware import Hardware
from puzzle_nodes.cli.terminal import say
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.machine.conformance import Conformance, NotTried, Trial
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.machine.gcode.transcript import Transcript
from puzzle_nodes.model.errors import Cancelled, MachineFault, PuzzleError
from puzzle_nodes.model.files.saving import save

FORMAT_VERSION = 1
REPORT = "conformance.txt"
_FAILED = "FAILED"


def check_conformance(hardware: Hardware, settings: ArmSettings, idle_s: float, out: Path) -> None:
    """The report is written however it ends. Raises `MachineFault` if a trial failed."""
    job, transcript = hardware.config.settings("job", JobSettings), Transcript(hardware.stream())
    conformance, results, broken = Conformance(transcript, settings), [], False
    try:
        for name, upward in hardware.cameras().items():
            results.append(_result(Trial(name, partial(_try_camera, hardware, upward))))
            say(results[-1])
        for trial in conformance.trials(job.use_vacuum_sensor, job.supply == "feeder", idle_s):
            transcript.note(trial.name)
            with hardware.real_time(trial.timed):
                results.append(_result(Trial(trial.name, _after_failure) if broken else trial))
            say(results[-1])
            broken |= results[-1].startswith(_FAILED)
    finally:
        conformance.halt()
        lines = [
            f"Conformance report, format version {FORMAT_VERSION}",
            f"puzzle {__version__}, Python {platform.python_version()}, {platform.platform()}",
            f"The machine is {'simulated' if hardware.robot else 'on a serial port'}.",
            *("", *results, "", "Settings"),
            *(f"  {name}: {value!r}" for name, value in asdict(settings).items()),
            *("", "Transcript, in seconds: > is sent, and < is received", *transcript.lines, ""),
        ]
        save(out / REPORT, "\n".join(lines).encode(errors="backslashreplace"))
        say(f"Report: {out / REPORT}")
    if failed := sum(line.startswith(_FAILED) for line in results):
        raise MachineFault(f"{failed} of the trials failed; attach {out / REPORT} to a bug report")


def _result(trial: Trial) -> str:
    try:
        verdict, found = "passed", trial.run()
    except NotTried as reason:
        verdict, found = "not tried", str(reason)
    except Cancelled:
        raise
    except PuzzleError as error:
        verdict, found = _FAILED, str(error)
    return f"{verdict:9}  {trial.name}: {found}"


def _after_failure() -> str:
    raise NotTried("an earlier trial failed")


def _try_camera(hardware: Hardware, upward: bool) -> str:
    source = hardware.source(upward)
    height, width = fresh_frame(source).shape[:2]
    unlocked = "".join(f". Caution: its {n} is not locked" for n in getattr(source, "unlocked", []))
    return f"it gives fresh pictures of {width} x {height}{unlocked}"
