"""Run a job on real hardware, with no ROS."""

import argparse
import signal
from contextlib import ExitStack, closing, suppress
from functools import partial

from puzzle_nodes.cli.arguments import add_address, add_machine, add_method, solver_for
from puzzle_nodes.cli.terminal import say, showing_progress
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED
from puzzle_nodes.web.audience import Audience

_USUAL_S, _LONGEST_S = 2, 24 * 3600
"""How long a page may take to show the end of the job."""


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
    from puzzle_nodes.cli.robot.simulated_job import attended_by, table_kept
    from puzzle_nodes.job.controller import Controller
    from puzzle_nodes.job.job import Devices, Outcome, run_job
    from puzzle_nodes.job.scanning.supply import Operator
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
        controller = Controller(arm, partial(is_unfinished, out))
        console = Console(controller, served)
        operator: Operator = console.ask
        if robot:
            operator = attended_by(robot, operator) if served else robot.attendant.ask
        devices = Devices(arm, eyes, operator, saved, controller.skips)
        make_folder(out)

        stack, untouched = ExitStack(), robot

        def job(how: str, progress: Progress, watcher: Watcher) -> Outcome:
            nonlocal untouched
            with closing(open_job(out, how, robot is not None, say)) as file:
                if untouched:
                    stack.enter_context(table_kept(untouched, out, resume=how == "resume"))
                    untouched = None
                try:
                    return run_job(devices, solver, settings, progress, watcher, file)
                except BaseException:
                    with suppress(MachineFault):
                        arm.stop()
                    raise

        with stack:
            # Being ended, or losing the terminal, has to halt the machine as Ctrl-C does.
            for number in (n for n in signal.Signals if n.name in ("SIGTERM", "SIGHUP")):
                usual = signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, usual)
            say(KEYS)
            if served:
                from puzzle_nodes.cli.commands.serve import announced
                from puzzle_nodes.cli.robot.served_job import ServedJob
                from puzzle_nodes.web.operator import operator_app

                page, audience = ServedJob(hardware, arm, eyes, controller), Audience()
                if not options.wait:
                    page.order(options.how)
                stack.enter_context(announced(operator_app(page, audience), options))
                run_it = partial(page.run, job)
            else:
                controller.begin()
                run_it = partial(controller.run, partial(job, options.how))
            console.listen()
            with showing_progress(controller.clock) as show:
                outcome = run_it(show, saving_to(out))
            for line in (outcome.summary, *(robot.write_results(out) if robot else ())):
                say(line)
            if served:
                _wait_for(audience)
    return SOLVED if outcome.complete else PARTIAL


def _wait_for(audience: Audience) -> None:
    audience.ending = True
    with suppress(KeyboardInterrupt):
        if not audience.wait(_USUAL_S):
            say("A page has not shown this yet, so the server stays up. Ctrl-C ends it.")
            audience.wait(_LONGEST_S)
