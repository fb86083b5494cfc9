"""What earlier releases stored still opens. The files in `1/` are of simulated jobs."""

import json
import shutil
from pathlib import Path

import pytest

from puzzle_nodes.api import read_saved_pieces, solve
from puzzle_nodes.machine.calibration_file import read_calibration

from support import ROOT, puzzle

FIRST = Path(__file__).parent / "1"


def cells(folder):
    return [
        (p["row"], p["col"]) for p in json.loads((folder / "solution.json").read_text())["pieces"]
    ]


def test_a_first_bag_gives_the_solution_that_was_stored_with_it(tmp_path):
    pytest.importorskip("rosbags", reason="bags need: pip install rosbags")
    assert puzzle("solve", FIRST / "bag", "--out", tmp_path) == 0
    assert cells(tmp_path) == cells(FIRST)


def test_a_first_job_file_is_resumed_and_a_first_calibration_is_read(tmp_path):
    """The job is a dry run of this very command."""
    shutil.copy(FIRST / "job.sqlite", tmp_path)
    config = ROOT / "config/robot.yaml"
    assert puzzle("run", "--config", config, "--simulate", 4, "--out", tmp_path, "--resume") == 0
    assert read_calibration(FIRST).backlash_mm == pytest.approx(0.15, abs=0.01)


def test_first_saved_pieces_are_solved_again():
    layout = solve(read_saved_pieces(FIRST))
    assert [(layout.cells[n].row, layout.cells[n].col) for n in range(12)] == cells(FIRST)
