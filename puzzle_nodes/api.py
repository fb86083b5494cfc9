"""The names that programs may rely on. Every other module may change between releases."""

from puzzle_nodes.matching.recognition import Recogniser, Recognition
from puzzle_nodes.matching.repeats import combine_pictures
from puzzle_nodes.model.errors import BadInput, PuzzleError
from puzzle_nodes.model.hints import Hint, read_hints
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.piece import Piece
from puzzle_nodes.report.piece_file import read_saved_pieces
from puzzle_nodes.report.solution import write_solution
from puzzle_nodes.solving.solver import solve
from puzzle_nodes.vision.batch import read_pieces
from puzzle_nodes.vision.files import list_images

__all__ = [
    "BadInput",
    "Hint",
    "Layout",
    "Piece",
    "PuzzleError",
    "Recogniser",
    "Recognition",
    "combine_pictures",
    "list_images",
    "read_hints",
    "read_pieces",
    "read_saved_pieces",
    "solve",
    "write_solution",
]
