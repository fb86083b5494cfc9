"""Run a whole robot job in one process: scan, solve and assemble on a simulated machine."""

import argparse
import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.cli.arguments import add_method, add_picture, add_seed, between, solver_for
from puzzle_nodes.cli.terminal import say, showing_progress, warn
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED
from puzzle_nodes.model.robot.head import DIALECTS, MOST_NOZZLES
from puzzle_nodes.model.robot.prompt import SUPPLIES
from puzzle_nodes.sim.puzzles import CUTS, GRID
from puzzle_nodes.sim.settings import SCATTERS, TIPPED, TRAVEL_FORM, TRAVEL_IN_WORDS

if TYPE_CHECKING:
    from puzzle_nodes.cli.robot.hardware import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pieces",
        default="100",
        metavar="N_OR_DIR",
        help="how many to generate (default 100), or a folder of images of real pieces",
    )
    parser.add_argument(
        "--frame",
        default="",
        metavar="FILE_OR_WxH",
        help="lay a frame puzzle: its JSON file in mm, or its size with a photo for --pieces",
    )
    add_seed(parser)
    parser.add_argument(
        "--cut", choices=CUTS, default=GRID, help="of generated pieces (default %(default)s)"
    )
    add_picture(parser)
    add_method(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where the results go"
    )
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a machine's configuration, such as config/lumenpnp.yaml, which options override",
    )
    parser.add_argument(
        "--supply",
        choices=SUPPLIES,
        help=f"how the pieces come (default {SUPPLIES[0]})",
    )
    parser.add_argument(
        "--scatter",
        choices=SCATTERS,
        help=f"how spread pieces lie: {TIPPED} ones may touch, overlap or lie face down",
    )
    parser.add_argument(
        "--nozzles",
        type=between(1, MOST_NOZZLES),
        metavar="N",
        help=f"on the head, from 1 to {MOST_NOZZLES} (default 1)",
    )
    parser.add_argument(
        "--travel",
        type=_travel,
        metavar="XxY",
        help="in mm, such as 600x600 (default: enough)",
    )
    parser.add_argument(
        "--faults",
        type=between(0.0, 10.0),
        metavar="X",
        help="multiplies the machine's faults (default 1)",
    )
    parser.add_argument(
        "--calibration",
        type=Path,
        metavar="FILE",
        help="of an earlier run with this seed, rather than a new one",
    )
    parser.add_argument(
        "--dialect",
        choices=DIALECTS,
        help=f"the controller's firmware (default {DIALECTS[0]})",
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="scan and solve, then just check the plan and write plan.gcode",
    )
    for name, about in (
        ("feedback", "lay the pieces blind"),
        ("up-camera", "use the head camera alone"),
        ("vacuum-sensor", "do without the vacuum sensor"),
    ):
        parser.add_argument(f"--no-{name}", action="store_true", help=about)


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.cli.robot.results import saving_to
    from puzzle_nodes.cli.robot.simulated_job import devices_of, frame_stock, table_kept
    from puzzle_nodes.job.job import run_job
    from puzzle_nodes.job.settings import JobSettings
    from puzzle_nodes.job.state.job_folder import claim, open_job
    from puzzle_nodes.machine.calibration_file import read_calibration
    from puzzle_nodes.machine.gcode import ArmSettings
    from puzzle_nodes.model.files.saving import make_folder
    from puzzle_nodes.sim.puzzles.stock import load_stock
    from puzzle_nodes.sim.table.floor_plan import camera_y_for

    saved = read_calibration(options.calibration) if options.calibration else None
    config = _config(options)
    claim(options.out, rehearsal=True)
    make_folder(options.out)
    with showing_progress() as progress:
        if options.frame:
            stock = frame_stock(options.pieces, options.frame)
        else:
            stock = load_stock(
                options.pieces,
                options.seed,
                progress,
                options.picture,
                options.identical_tabs,
                options.cut,
            )
        solver = solver_for(options.method, options.frame)
        for problem in stock.problems:
            warn(problem)
        if not any("camera_y_mm" in config.nodes[node] for node in ("job", "simulator")):
            for node in ("job", "simulator"):
                config.nodes[node] |= camera_y_for(stock.longest_mm)
        robot, arm = config.simulated(stock, options.seed), config.settings("motion", ArmSettings)
        expected = len(stock.pieces) * (not options.frame)
        settings = config.settings("job", JobSettings, expected_pieces=expected)
        configured = "longest_piece_mm" in config.nodes["job"]
        if options.frame or (not configured and stock.longest_mm > settings.longest_piece_mm):
            settings = replace(settings, longest_piece_mm=stock.longest_mm)
        try:
            with (
                closing(open_job(options.out, "new", rehearsal=True, told=say)) as file,
                table_kept(robot, options.out, resume=False),
            ):
                devices, watcher = devices_of(robot, saved, arm), saving_to(options.out)
                if options.config:
                    devices = replace(devices, eyes=config.simulated_eyes(robot))
                outcome = run_job(
                    devices,
                    solver,
                    settings,
                    progress,
                    watcher,
                    file,
                )
        finally:
            lines = robot.write_results(options.out)
    for line in (outcome.summary, *lines):
        say(line)
    return SOLVED if outcome.complete else PARTIAL


def _config(options: argparse.Namespace) -> "Config":
    """Return the configuration, with each option that was given in place of its own value."""
    from puzzle_nodes.cli.robot.hardware import Config

    config = Config.read(options.config) if options.config else Config.of_defaults()
    x_mm, y_mm = options.travel or (None, None)
    given = {
        "motion": {"dialect": options.dialect, "nozzles": options.nozzles},
        "simulator": {
            "travel_x_mm": x_mm,
            "travel_y_mm": y_mm,
            "faults": options.faults,
            "scatter": options.scatter,
        },
        "job": {
            "supply": options.supply,
            "dry_run": options.dry_run or None,
            "feedback": False if options.no_feedback else None,
            "use_up_camera": False if options.no_up_camera else None,
            "use_vacuum_sensor": False if options.no_vacuum_sensor else None,
        },
    }
    for node, values in given.items():
        config.nodes[node] |= {name: v for name, v in values.items() if v is not None}
    return config


def _travel(text: str) -> tuple[float, ...]:
    if not (match := re.fullmatch(TRAVEL_FORM, text, re.ASCII)):
        raise argparse.ArgumentTypeError(f"must be {TRAVEL_IN_WORDS}, not {text!r}")
    return tuple(map(float, match.groups()))
