"""Serve a page on which a phone photographs the pieces, and follows the guide."""

import argparse
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.cli.arguments import add_address
from puzzle_nodes.cli.terminal import say
from puzzle_nodes.model.exit_status import SOLVED

if TYPE_CHECKING:
    from flask import Flask

_GAPS = "gaps"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="the project: a new folder, or one from before"
    )
    add_address(parser)


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.project.live import LiveProject
    from puzzle_nodes.web.puzzler import puzzler_app

    with (
        closing(LiveProject(options.folder)) as puzzle,
        closing(LiveProject(options.folder / _GAPS)) as gaps,
        announced(puzzler_app(puzzle, gaps), options),
        suppress(KeyboardInterrupt),
    ):
        for line in (*puzzle.album.notes, "Ctrl-C ends it. All that the page has shown is kept."):
            say(line)
        while True:
            time.sleep(3600)
    return SOLVED


@contextmanager
def announced(app: "Flask", options: argparse.Namespace) -> Iterator[None]:
    """Serve an application, and print its address."""
    from puzzle_nodes.web.server import is_local, qr_lines, serving

    with serving(app, options.host, options.port) as address:
        for line in (f"Open {address}", *qr_lines(address)):
            say(line)
        if is_local(address):
            say("Only this computer can open it. For a phone on your network, add --host 0.0.0.0")
        yield
