from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from puzzle_nodes.matching.recognition import Recogniser
from puzzle_nodes.model.plane.pose import wrap_angle
from puzzle_nodes.sim.puzzles.scans import deal_puzzle, scan_sheets
from puzzle_nodes.vision.pieces import find_pieces

from support import nearest, scanned, troubled


@cache
def seen_again():
    """Return a second scan of 70 pieces, turned and from farther away, with their ids."""
    dealt = [replace(piece, angle=piece.angle + 1) for piece in deal_puzzle(300, 0)[:70]]
    pieces = [p for name, image in scan_sheets(dealt, 9) for p in find_pieces(image, name).pieces]
    ids = {(true.cut.row, true.cut.col): n for n, true in enumerate(scanned(300)[1])}
    cuts = [nearest(dealt, piece.image, piece.centre_px).cut for piece in pieces]
    smaller = [replace(piece, outline=piece.outline * 0.6, sides=None) for piece in pieces]
    return smaller, [ids[cut.row, cut.col] for cut in cuts]


def test_a_piece_is_known_at_another_angle_and_scale():
    seen, ids = seen_again()
    results = Recogniser(scanned(300)[0]).identify(seen)
    assert [found.id for found in results] == ids
    assert max(abs(wrap_angle(found.angle + 1)) for found in results) < np.radians(1)


@pytest.mark.parametrize("known", [0, 1, 5, 230])
def test_a_stranger_is_called_a_stranger(known):
    seen, ids = seen_again()
    others = [piece for n, piece in enumerate(scanned(300)[0]) if n not in ids][:known]
    assert {found.id for found in Recogniser(others).identify(seen)} == {None}


def test_a_twin_is_named_with_its_twin():
    puzzle = troubled(96, "--copies", 2)
    results = Recogniser(puzzle.pieces[1:]).identify(puzzle.pieces[:1])
    assert {cell for cell, _ in puzzle.places[results[0].id + 1]} == {
        c for c, _ in puzzle.places[0]
    }
    doubled = Recogniser(puzzle.pieces[:30] * 2).identify(puzzle.pieces[:1])
    assert {doubled[0].id, *doubled[0].alike} >= {0, 30}
