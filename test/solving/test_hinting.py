from functools import cache

import pytest

from benchmarks.scoring import score
from benchmarks.solving import solve
from puzzle_nodes.model.puzzle.hints import Hint

from support import troubled


@cache
def sparse():
    puzzle = troubled(300).some(220, 0)
    return puzzle, solve(puzzle.pieces)


def at(puzzle, cell):
    return next(n for n, places in enumerate(puzzle.places) if places[0][0] == cell)


def pairs(joints):
    return {frozenset((joint.piece, joint.other)) for joint in joints}


def test_a_true_hint_settles_a_doubt():
    puzzle, layout = sparse()
    doubts = [doubt for doubt in layout.doubts if puzzle.neighbours(doubt.piece, doubt.other)][:3]
    hinted = solve(puzzle.pieces, hints=[Hint("join", d.piece, d.other) for d in doubts])
    assert (len(doubts), hinted.refused) == (3, [])
    assert pairs(doubts) <= pairs(hinted.joints) - pairs(layout.joints)
    assert score(hinted, puzzle.places).wrong == 0


def test_a_doubt_that_is_denied_is_not_raised_again():
    puzzle, layout = sparse()
    doubt = layout.doubts[0]
    hinted = solve(puzzle.pieces, hints=[Hint("apart", doubt.piece, doubt.other)])
    assert not pairs([doubt]) & pairs([*hinted.joints, *hinted.doubts])


@pytest.mark.parametrize(
    ("kind", "cells", "reason"),
    [
        ("join", (0j, 5 - 5j), "surely belong elsewhere"),
        ("apart", (4 - 4j, 5 - 4j), "surely join"),
        ("join", (0j, 0j), "two different pieces"),
    ],
)
def test_a_false_hint_is_refused_and_changes_nothing(kind, cells, reason):
    puzzle = troubled(100)
    hint = Hint(kind, *(at(puzzle, cell) for cell in cells), "hints.txt:4")
    layout = solve(puzzle.pieces, hints=[hint])
    (line,) = layout.refused
    assert line.startswith("hints.txt:4: ")
    assert reason in line
    assert layout.cells == solve(puzzle.pieces).cells


def test_a_stranger_cannot_be_hinted_into_a_hole():
    whole = troubled(100)
    lost, beside = at(whole, 4 - 4j), at(whole, 5 - 4j)
    for stranger in troubled(300).pieces[:8]:
        pieces = [stranger if n == lost else piece for n, piece in enumerate(whole.pieces)]
        (line,) = solve(pieces, hints=[Hint("join", lost, beside)]).refused
        assert "do not fit" in line


def test_the_grid_tells_how_many_pieces_are_lacking():
    pieces = troubled(100, "--no-border").pieces
    assert "incomplete by 36" in solve(pieces, hints=[Hint("grid", 10, 10)]).shortfall
    assert "spans 8 by 8" in solve(pieces, hints=[Hint("grid", 5, 20)]).refused[0]


def test_a_hint_decides_between_twins():
    puzzle = troubled(96, "--copies", 2)
    layout = solve(puzzle.pieces)
    joint = layout.joints[0]
    (twin,) = set(next(group for group in layout.twins if joint.other in group)) - {joint.other}
    hinted = solve(puzzle.pieces, hints=[Hint("join", joint.piece, twin)])
    assert frozenset((joint.piece, twin)) in pairs(hinted.joints)
    assert (score(hinted, puzzle.places).wrong, hinted.shortfall) == (0, "")
