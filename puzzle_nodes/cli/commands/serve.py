"""Serve a page on which a phone photographs the pieces, and follows the guide."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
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
    parser.add_argument(
        "--new-address", action="store_true", help="shut out whoever has the project's old address"
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.project.live import LiveProject
    from puzzle_nodes.project.project_file import ADDRESS
    from puzzle_nodes.web.puzzler import puzzler_app

    with (
        closing(LiveProject(options.folder)) as puzzle,
        closing(LiveProject(options.folder / _GAPS)) as gaps,
    ):
        last = "" if options.new_address else puzzle.file.fact(ADDRESS) or ""
        keep = partial(puzzle.file.keep_fact, ADDRESS)
        with announced(puzzler_app(puzzle, gaps), options, last, keep), suppress(KeyboardInterrupt):
            for line in puzzle.store.notes:
                say(line)
            say("Ctrl-C ends it. All that the page has shown is kept.")
            while True:
                time.sleep(3600)
    return SOLVED


@contextmanager
def announced(
    app: "Flask",
    options: argparse.Namespace,
    last: str = "",
    keep: Callable[[str], None] = lambda _: None,
) -> Iterator[None]:
    """Serve an application, at its `last` address if it can, and `keep` and print the address."""
    from puzzle_nodes.web.server import is_local, qr_lines, serving

    with serving(app, options.host, options.port, last) as address:
        keep(address)
        for line in (f"Open {address}", *qr_lines(address)):
            say(line)
        if last and address != last:
            say(f"It was {last} before. Ticks that a phone has not sent there stay on that phone.")
        if is_local(address):
            say("Only this computer can open it. For a phone on your network, add --host 0.0.0.0")
        yield
