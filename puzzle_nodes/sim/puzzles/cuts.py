"""Cut a puzzle in any of the styles."""

import math

import numpy as np
import shapely

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import centroid
from puzzle_nodes.model.plane.shapes import outline_of
from puzzle_nodes.sim.puzzles import CUTS, GRID
from puzzle_nodes.sim.puzzles.courses import offset_seams, round_radius, round_seams
from puzzle_nodes.sim.puzzles.die import PITCH_MM, CutPiece, as_cut, cut_puzzle, grid_for
from puzzle_nodes.sim.puzzles.patchwork import random_seams
from puzzle_nodes.sim.puzzles.seams import shapes_of
from puzzle_nodes.sim.puzzles.tabs import with_tabs

_PLAIN_SHARE = 0.25
"""Of the seams of a random cut, which have no tab though there is room for one."""


def extent_of(count: int, cut: str, copies: int = 1) -> tuple[int, int]:
    """Return the (height, width) in pitches of a puzzle whose top left is the origin."""
    rows, cols = grid_for(count, copies)
    return (math.ceil(2 * round_radius(count)),) * 2 if cut == "round" else (rows, cols)


def cut_pieces(
    count: int, cut: str, rng: np.random.Generator, copies: int = 1, variety: float = 1.0
) -> list[CutPiece]:
    """Return about `count` pieces. With a `variety` of zero, all the tabs are the same."""
    if cut not in CUTS:
        raise BadInput(f"a cut is one of {', '.join(CUTS)}, not {cut}")
    rows, cols = grid_for(count, copies)
    if cut == GRID:
        return cut_puzzle(rows, cols, rng, copies, variety)
    if copies > 1:
        raise BadInput(f"only a grid can be cut in copies, and this cut is {cut}")
    if cut == "offset":
        seams = offset_seams(rows, cols, rng, variety)
    elif cut == "round":
        seams = round_seams(count, rng, variety)
    else:
        seams = random_seams(rows, cols, rng)
    border = {seam.pieces[0] for seam in seams if len(seam.pieces) == 1}
    areas, plain_share = shapely.area(shapes_of(seams)), _PLAIN_SHARE * (cut == "random")
    shapes = shapes_of(with_tabs(seams, areas, rng, variety, plain_share))
    pieces = []
    for number, shape in enumerate(shapely.transform(shapes, lambda xy: xy * PITCH_MM)):
        outline = outline_of(as_cut(shape))
        centre = centroid(outline)
        pieces.append(CutPiece(0, 0, outline - centre, centre, on_border=number in border))
    return pieces
