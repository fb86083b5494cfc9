"""The names that programs may rely on. Every other module may change between releases."""

from collections.abc import Sequence
from pathlib import Path

from puzzle_nodes.cube.looking import read_cube
from puzzle_nodes.cube.reading import CubeReading, read_colours
from puzzle_nodes.cube.solving import solve_cube
from puzzle_nodes.frame.packing import Packing, pack
from puzzle_nodes.frame.puzzle import FramePuzzle
from puzzle_nodes.frame.reading import read_frame_puzzle
from puzzle_nodes.frame.results import write_packing
from puzzle_nodes.matching.association.by_appearance import by_appearance
from puzzle_nodes.matching.recognition import Recogniser, Recognition
from puzzle_nodes.model.errors import BadInput, PuzzleError
from puzzle_nodes.model.hints import Hint, read_hints
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.methods import METHODS
from puzzle_nodes.model.observation import Observation
from puzzle_nodes.model.piece import as_pieces
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.project.project import Project
from puzzle_nodes.report import piece_file, solution
from puzzle_nodes.solving import solver
from puzzle_nodes.vision.io.batch import read_pieces
from puzzle_nodes.vision.io.listing import list_images

__all__ = [
    "BadInput",
    "CubeReading",
    "FramePuzzle",
    "Hint",
    "Layout",
    "Observation",
    "Packing",
    "Piece",
    "Project",
    "PuzzleError",
    "Recogniser",
    "Recognition",
    "combine_pictures",
    "list_images",
    "pack",
    "read_colours",
    "read_cube",
    "read_frame_puzzle",
    "read_hints",
    "read_pieces",
    "read_saved_pieces",
    "solve",
    "solve_cube",
    "write_packing",
    "write_solution",
]

Piece = Observation
"""The functions below take one observation for each piece. Its id is its place in the list."""


def combine_pictures(pieces: Sequence[Observation]) -> list[Observation]:
    """Return the pieces of several pictures at one scale, and each only as it was first seen."""
    return [track[0] for track in by_appearance(pieces)]


def solve(
    pieces: Sequence[Observation],
    progress: Progress = no_progress,
    *,
    hints: Sequence[Hint] = (),
    method: str = METHODS[0],
) -> Layout:
    """Return where each piece belongs. A piece whose place is not sure is left out."""
    return solver.solve(as_pieces(pieces), progress, hints=hints, method=method)


def write_solution(
    pieces: Sequence[Observation], layout: Layout, folder: str | Path, problems: Sequence[str] = ()
) -> None:
    """Write the solution, its picture, guide and pieces. `problems` are those of the input."""
    solution.write_solution(as_pieces(pieces), layout, Path(folder), problems)


def read_saved_pieces(folder: str | Path) -> list[Observation]:
    """Return the pieces of the solution in this folder, each at the place of its id."""
    return piece_file.read_saved_pieces(Path(folder))
