"""The names that programs may rely on. Every other module may change between releases."""

from puzzle_nodes.cube.looking import read_cube
from puzzle_nodes.cube.reading import CubeReading, read_colours
from puzzle_nodes.cube.solving import solve_cube
from puzzle_nodes.frame.packing import Packing, pack
from puzzle_nodes.frame.puzzle import FramePuzzle
from puzzle_nodes.frame.reading import read_frame_puzzle
from puzzle_nodes.frame.results import write_packing
from puzzle_nodes.matching.recognition import Recogniser, Recognition
from puzzle_nodes.model.errors import BadInput, PuzzleError
from puzzle_nodes.model.puzzle.hints import Hint, read_hints
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.project.project import Project
from puzzle_nodes.project.reading import read_pieces
from puzzle_nodes.report.piece_file import read_saved_pieces
from puzzle_nodes.report.solution import write_solution
from puzzle_nodes.solving.solver import solve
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
