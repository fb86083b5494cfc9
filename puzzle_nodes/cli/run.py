"""Run a job on real hardware, with no ROS."""

import argparse
import signal
from contextlib import closing, suppress
from pathlib import Path

from puzzle_nodes.cli.arguments import add_machine, add_method, solver_for
from puzzle_nodes.cli.terminal import say, showing_progress
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_machine(parser)
    add_method(parser)
    parser.add_argument(
        "--frame",
        default="",
        metavar="WxH_OR_FILE",
        help="pack straight-sided pieces into this frame, in mm, rather than solve a jigsaw",
    )
    which = parser.add_mutually_exclusive_group()
    for how, about in (
        ("resume", "go on with the job in that folder"),
        ("new", "begin a new job though that one is unfinished; its file is kept"),
    ):
        which.add_argument(
            f"--{how}", dest="how", action="store_const", const=how, default="", help=about
        )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="scan and solve, then just check the plan and write plan.gcode",
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.cli.console import KEYS, Console
    from puzzle_nodes.cli.hardware import open_hardware
    from puzzle_nodes.cli.results import saving_to
    from puzzle_nodes.job.job import Devices, run_job
    from puzzle_nodes.job.job_file import open_job
    from puzzle_nodes.job.settings import JobSettings, Storage
    from puzzle_nodes.model.saving import make_folder

    solver = solver_for(options.method, options.frame)
    with open_hardware(options, options.frame) as hardware:
        storage, robot = hardware.config.settings("job", Storage), hardware.robot
        changes = {"dry_run": True} if options.dry_run else {}
        settings = hardware.config.settings("job", JobSettings, **changes)
        out = options.out or Path(storage.out).expanduser()
        saved, arm, eyes = storage.saved_calibration(), hardware.arm(), hardware.eyes()
        console = Console(arm, robot.attendant.ask if robot else None)
        make_folder(out)
        # Being ended, or losing the terminal, has to halt the machine as Ctrl-C does.
        handlers = {
            number: signal.signal(number, signal.default_int_handler)
            for number in signal.Signals
            if number.name in ("SIGTERM", "SIGHUP")
        }
        with closing(open_job(out, options.how)) as file, showing_progress() as progress:
            say(KEYS)
            console.listen()
            try:
                devices = Devices(arm, eyes, console, saved)
                outcome = run_job(
                    devices,
                    solver,
                    settings,
                    progress,
                    saving_to(out),
                    file,
                )
            except BaseException:
                with suppress(MachineFault):
                    arm.stop()
                raise
            finally:
                for number, handler in handlers.items():
                    signal.signal(number, handler)
    for line in (outcome.summary, *(robot.write_results(out) if robot else ())):
        say(line)
    return SOLVED if outcome.complete else PARTIAL
