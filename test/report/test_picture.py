import numpy as np

from benchmarks.solving import solve
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.report.picture import HOLE, UNPLACED, draw_layout

from support import scanned


def shows(picture, colour):
    return (picture == np.array(colour)).all(axis=2).any()


def test_a_solved_puzzle_is_one_sheet_of_its_pieces_own_pixels():
    pieces, _ = scanned(24)
    picture = draw_layout(as_pieces(pieces), solve(pieces)).canvas.image
    height, width = picture.shape[:2]
    middle = picture[height // 4 : -height // 4, width // 4 : -width // 4, 0]
    assert (middle > 180).mean() > 0.9
    assert len(np.unique(middle[middle > 215])) > 10
    assert not shows(picture, HOLE)
    assert not shows(picture, UNPLACED)


def test_holes_and_unplaced_pieces_are_marked():
    pieces = [*scanned(100)[0][1:], scanned(300)[0][0]]
    picture = draw_layout(as_pieces(pieces), solve(pieces)).canvas.image
    assert shows(picture, HOLE)
    assert shows(picture, UNPLACED)
