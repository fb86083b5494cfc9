"""Bring up a machine: check, jog, focus, teach the heights, calibrate, and lay four pieces."""

import argparse

from puzzle_nodes.cli.arguments import add_machine, between
from puzzle_nodes.model.exit_status import SOLVED

STEPS = ("check", "jog", "valve", "heights", "focus", "first-job")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_machine(parser)
    parser.add_argument(
        "--step",
        choices=(*STEPS, "conformance"),
        help="just this one, rather than all but conformance in turn",
    )
    parser.add_argument(
        "--idle",
        type=between(0.0, 86_400.0),
        default=0.0,
        metavar="SECONDS",
        help="have the conformance check rest for this long, as a job does at a prompt",
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.cli.robot.bring_up import BringUp
    from puzzle_nodes.cli.robot.hardware import open_hardware

    with (
        open_hardware(options) as hardware,
        BringUp(hardware, options.out, options.idle) as bring_up,
    ):
        for step in [options.step] if options.step else STEPS:
            getattr(bring_up, step.replace("-", "_"))()
    return SOLVED
