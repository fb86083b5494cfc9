"""Run a job on real hardware, with no ROS."""

import argparse
import signal
from contextlib import ExitStack, closing, suppress
from functools import partial

from puzzle_nodes.cli.arguments import add_address, add_machine, add_method, solver_for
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
    parser.add_argument("--serve", action="store_true", help="serve the operator's page")
    parser.add_argument(
        "--wait", action="store_true", help="serve it, and move nothing until it says so"
    )
    add_address(parser)


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.cli.robot.console import KEYS, Console
    from puzzle_nodes.cli.robot.hardware import open_hardware
    from puzzle_nodes.cli.robot.results import saving_to
    from puzzle_nodes.job.job import Devices, Outcome, run_job
    from puzzle_nodes.job.settings import JobSettings, Storage
    from puzzle_nodes.job.state.job_folder import folder_for, is_unfinished, open_job
    from puzzle_nodes.job.watcher import Watcher
    from puzzle_nodes.model.files.saving import make_folder
    from puzzle_nodes.model.progress import Progress

    solver = solver_for(options.method, options.frame)
    with open_hardware(options, options.frame) as hardware:
        storage, robot = hardware.config.settings("job", Storage), hardware.robot
        changes = {"dry_run": True} if options.dry_run else {}
        settings = hardware.config.settings("job", JobSettings, **changes)
        out = folder_for(options.out, storage, rehearsal=robot is not None)
        saved, arm, eyes = storage.saved_calibration(), hardware.arm(), hardware.eyes()
        served = options.serve or options.wait
        console = Console(arm, robot.attendant.ask if robot else None, served)
        make_folder(out)

        def job(how: str, progress: Progress, watcher: Watcher) -> Outcome:
            with closing(open_job(out, how, robot is not None, say)) as file:
                try:
                    devices = Devices(arm, eyes, console, saved)
                    return run_job(devices, solver, settings, progress, watcher, file)
                except BaseException:
                    with suppress(MachineFault):
                        arm.stop()
                    raise

        with ExitStack() as stack:
            # Being ended, or losing the terminal, has to halt the machine as Ctrl-C does.
            for number in (n for n in signal.Signals if n.name in ("SIGTERM", "SIGHUP")):
                usual = signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, usual)
            say(KEYS)
            console.listen()
            if served:
                from puzzle_nodes.cli.commands.serve import announced
                from puzzle_nodes.cli.robot.served_job import ServedJob
                from puzzle_nodes.web.operator import operator_app

                page = ServedJob(hardware, arm, eyes, console, partial(is_unfinished, out))
                if not options.wait:
                    page.order(options.how)
                stack.enter_context(announced(operator_app(page), options))
                outcome = page.run(job, stack.enter_context(showing_progress()), saving_to(out))
            else:
                outcome = job(options.how, stack.enter_context(showing_progress()), saving_to(out))
    for line in (outcome.summary, *(robot.write_results(out) if robot else ())):
        say(line)
    return SOLVED if outcome.complete else PARTIAL
