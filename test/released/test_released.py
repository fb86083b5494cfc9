"""What earlier releases stored still opens. The files in `1/` are of one simulated job."""

import json
from pathlib import Path

import pytest

from puzzle_nodes.api import read_saved_pieces, solve

from support import puzzle

FIRST = Path(__file__).parent / "1"


def cells(folder):
    return [
        (p["row"], p["col"]) for p in json.loads((folder / "solution.json").read_text())["pieces"]
    ]


def test_a_first_bag_gives_the_solution_that_was_stored_with_it(tmp_path):
    pytest.importorskip("rosbags", reason="bags need: pip install rosbags")
    assert puzzle("solve", FIRST / "bag", "--out", tmp_path) == 0
    assert cells(tmp_path) == cells(FIRST)


def test_first_saved_pieces_are_solved_again():
    layout = solve(read_saved_pieces(FIRST))
    assert [(layout.cells[n].row, layout.cells[n].col) for n in range(12)] == cells(FIRST)
