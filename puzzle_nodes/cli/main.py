"""Pick the command, and turn failures into one line and an exit status."""

import argparse
from collections.abc import Sequence

from puzzle_nodes import __version__
from puzzle_nodes.cli.commands import (
    check,
    cube,
    frame,
    generate,
    identify,
    locate,
    machine,
    recover,
    run,
    serve,
    simulate,
    solve,
    target,
)
from puzzle_nodes.cli.terminal import warn
from puzzle_nodes.model.errors import PuzzleError
from puzzle_nodes.model.exit_status import INTERRUPTED, exit_status

_COMMANDS = (
    solve,
    check,
    identify,
    locate,
    serve,
    frame,
    cube,
    generate,
    simulate,
    machine,
    run,
    target,
    recover,
)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="puzzle", description="Solve jigsaw puzzles from pictures of their pieces."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        name = command.__name__.rpartition(".")[2]
        sub = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(sub)
        sub.set_defaults(run=command.run)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except PuzzleError as error:
        warn(str(error))
        return exit_status(error)
    except KeyboardInterrupt:
        warn("interrupted")
        return INTERRUPTED
