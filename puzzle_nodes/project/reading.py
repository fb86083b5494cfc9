"""From files to pieces in one call, by the steps that a `Project` takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.project.association import associate
from puzzle_nodes.project.ids import numbered, order_of
from puzzle_nodes.project.photos import photos_in
from puzzle_nodes.vision.io.batch import trace_files
from puzzle_nodes.vision.io.listing import Sources, paths_of
from puzzle_nodes.vision.reading import Reading


@dataclass(frozen=True)
class PiecesRead:
    pieces: list[Piece]
    """Each is at the place of its id."""
    problems: list[str]


def read_pieces(
    paths: Sources,
    progress: Progress = no_progress,
    workers: int | None = None,
    known: Sequence[Piece] = (),
) -> PiecesRead:
    """Return each piece in these images once, at one scale. Raises `BadInput` if there are none.

    A file that gave some of the `known` pieces, and has not changed, is not traced again.
    """
    files: list[Path] = photos_in(paths_of(paths))
    photos = trace_files(files, progress, workers, [piece.seen for piece in known])
    tracks, problems = associate(photos, [], None, progress)
    Reading(tracks, problems).checked()
    pieces = numbered(tracks, [], order_of(files))
    return PiecesRead(sorted(pieces, key=lambda piece: piece.id), problems)
