"""Solve a puzzle from scans or photos of its pieces, or from a ROS 2 bag."""

import argparse
import atexit
import gc
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.cli.arguments import add_images, add_method
from puzzle_nodes.cli.terminal import say, showing_progress, warn
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.exit_status import BAD_INPUT, PARTIAL, SOLVED
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.hints import read_hints

if TYPE_CHECKING:
    from puzzle_nodes.project.project import Project

_DOUBTS_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_images(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where the results go"
    )
    parser.add_argument(
        "--fronts",
        metavar="DIR",
        help="the printed faces of the same pieces, if the images show their backs",
    )
    parser.add_argument(
        "--picture", type=Path, metavar="FILE", help="the box's picture, or a photo of its lid"
    )
    parser.add_argument(
        "--hints",
        type=Path,
        metavar="FILE",
        help='lines of "join ID ID", "apart ID ID" or "grid ROWS COLUMNS"',
    )
    parser.add_argument(
        "--positions",
        type=Path,
        metavar="FILE",
        help="lines of image,x,y for overlapping photos from a moving camera, in any unit",
    )
    parser.add_argument("--topic", default="", help="of a ROS 2 bag that has several cameras")
    add_method(parser)
    parser.add_argument(
        "--debug", type=Path, metavar="DIR", help="write each stage's picture, counts and time here"
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.model.files.saving import make_folder
    from puzzle_nodes.model.stages import finished
    from puzzle_nodes.project.project_file import PROJECT
    from puzzle_nodes.report.solution import GUIDE, PICTURE, SOLUTION

    if (options.out / PROJECT).exists():
        raise BadInput(f"{options.out}: holds a project of `puzzle serve`; choose another --out")
    read, hints = _reader(options), read_hints(options.hints) if options.hints else []
    make_folder(options.out)
    atexit.register(gc.freeze)  # Python's last collections would take a tenth of a second
    with showing_progress() as progress, _debugging(options.debug):
        project = read(partial(_loading_solver, progress))
        project.hints = hints
        for problem in (told := project.checked(progress)):
            warn(problem)
        layout = project.solve(progress, options.method)
        for problem in project.problems[len(told) :]:
            warn(problem)
        progress("Drawing", 0, 1)
        project.save(options.out)
        finished("Layout and results", islands=len(layout.members()), holes=len(layout.holes))
    say(layout.summary())
    if repeats := sum(len(piece.observations) - 1 for piece in project.pieces.values()):
        say(f"Repeats:  {repeats:,} seen in more than one picture, and counted once")
    for doubt in layout.doubts[:_DOUBTS_SHOWN]:
        say(f"Doubt:    do pieces {doubt.piece} and {doubt.other} join? Answer with --hints")
    say(f"Picture:  {options.out / PICTURE}")
    say(f"Guide:    {options.out / GUIDE}")
    say(f"Solution: {options.out / SOLUTION}")
    for line in layout.refused:
        warn(line)
    if layout.refused:
        return BAD_INPUT
    return PARTIAL if layout.shortfall else SOLVED


def _debugging(folder: Path | None) -> AbstractContextManager[None]:
    if not folder:
        return nullcontext()
    from puzzle_nodes.model.stages import listening
    from puzzle_nodes.project.debug import DebugFolder

    return listening(DebugFolder(folder))


def _loading_solver(progress: Progress, stage: str, done: int, total: int) -> None:
    """The solver is slow to load, and this process has little to do while its workers read."""
    import_module("puzzle_nodes.solving.solver")
    progress(stage, done, total)


def _reader(options: argparse.Namespace) -> Callable[[Progress], "Project"]:
    """Check what the options name, and return what reads it."""
    from puzzle_nodes.bags.files import is_bag
    from puzzle_nodes.project.photos import photos_in
    from puzzle_nodes.project.project import Project

    if bags := [path for path in map(Path, options.images) if is_bag(path)]:
        if len(options.images) > 1 or options.positions or options.fronts or options.picture:
            raise BadInput(f"{bags[0]}: a bag is solved alone, with no other input")
        from puzzle_nodes.bags.pieces import read_bag

        return lambda progress: Project.of_scan(*read_bag(bags[0], progress, options.topic))
    fronts = [options.fronts] if options.fronts else []
    photos_in([*options.images, *fronts])
    project = Project(options.out, options.positions)
    if options.picture:
        project.use_picture(options.picture)

    def read(progress: Progress) -> Project:
        project.add(*options.images, progress=progress)
        project.add(*fronts, fronts=True, progress=lambda _, *n: progress("Reading fronts", *n))
        return project

    return read
