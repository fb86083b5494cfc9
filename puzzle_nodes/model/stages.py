"""How each stage of the work shows what it has done, to whoever is debugging."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from puzzle_nodes.model.plane.geometry import Image, Points
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.piece import Piece


@dataclass(frozen=True)
class Traces:
    """What a stage of vision found in a picture."""

    image: Image
    outlines_px: Sequence[Points] = ()


@dataclass(frozen=True)
class Joined:
    """What a stage of the solver has made of the pieces. The clusters name them by id."""

    pieces: Sequence[Piece]
    clusters: Sequence[Cluster]


Result = Callable[[], Traces | Joined]
Listener = Callable[[str, Result | None, dict[str, int]], None]

_LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)


def finished(stage: str, result: Result | None = None, **counts: int) -> None:
    """Say that a stage has ended. Its `result` is asked for only if someone listens."""
    if listener := _LISTENER.get():
        listener(stage, result, counts)


def is_listened_to() -> bool:
    return _LISTENER.get() is not None


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Tell a listener of each stage that this thread finishes."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)
