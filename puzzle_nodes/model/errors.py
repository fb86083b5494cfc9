"""The failures that a user can cause or cure. Each message is one line that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class PuzzleError(Exception):
    """Base of every expected failure. Anything else that is raised is a bug."""


class BadInput(PuzzleError):
    """A file, folder or setting cannot be used."""


class MachineFault(PuzzleError):
    """A device, or a node that stands for one, failed or did not answer."""


class OutOfReach(PuzzleError):
    """The work does not fit within the machine's travel."""


class PieceTooSmall(PuzzleError):
    """The nozzle would overhang the piece wherever it was put."""


class ShotLost(PuzzleError):
    """A picture of the table never arrived, so pieces may be missing."""


class Cancelled(PuzzleError):
    """The work was stopped on request."""


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put a file's name before any `BadInput` that its content causes."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
