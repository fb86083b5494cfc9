"""The public scans, judged by the scorers that come with them."""

import subprocess
import sys

import pytest

from benchmarks.built import BuiltScore, built_files, score_built
from benchmarks.pose_scoring import read_solution
from puzzle_nodes.cli.main import main

from support import DATA, needs_data

pytestmark = needs_data


def passes(scorer, result, images, *options):
    truth = (DATA / images).parent / "truth.csv"
    command = [sys.executable, "-B", DATA.parent / "tools" / scorer, result, truth, *options]
    return subprocess.run(command, check=False).returncode == 0


@pytest.mark.parametrize(
    "images",
    [
        "white-1000/pieces",
        "scans-208/backs",
        "scans-1008/backs",
        "outlines-1026/pieces",
        "twins-3168/backs",
    ],
)
def test_every_joint_is_right(images, tmp_path):
    assert main(["solve", str(DATA / images), "--out", str(tmp_path)]) == 0
    assert passes("score.py", tmp_path / "solution.json", images)


@pytest.mark.parametrize(("name", "status"), [("nonagon-69", 3), ("random-100", 0)])
def test_cuts_that_are_no_grid_are_whole(name, status, tmp_path):
    """The nonagon's rim has tabs by design, which nothing tells from those of a lacking border."""
    masks, scorer = DATA / "any-cut" / name, DATA.parent / "tools/score_tiling.py"
    assert main(["solve", str(masks), "--out", str(tmp_path)]) == status
    subprocess.run([sys.executable, "-B", scorer, tmp_path / "solution.json", masks], check=True)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "seed"), [("white-1000", 4), ("outlines-1026", 0)])
def test_fifty_loose_pieces_go_into_a_built_part_and_strangers_do_not(name, seed, tmp_path):
    with built_files(name, loose=50, seed=seed, strangers=20) as images:
        assert main(["solve", str(images), "--out", str(tmp_path)]) == 3
        result = read_solution(tmp_path / "solution.json", images.parent / "poses.csv")
    assert score_built(*result) == BuiltScore(right=50, wrong=0, left_out=0, strangers_placed=0)


@pytest.mark.slow
def test_real_fronts_are_solved_alone_and_with_their_backs(tmp_path):
    backs, fronts = (str(DATA / "scans-208" / face) for face in ("backs", "fronts"))
    assert main(["solve", fronts, "--out", str(tmp_path / "alone")]) == 0
    assert main(["solve", backs, "--fronts", fronts, "--out", str(tmp_path)]) == 0
    assert passes("score.py", tmp_path / "solution.json", "scans-208/backs", "--mirrored")


@pytest.mark.slow
def test_the_arm_assembles_real_pieces(tmp_path):
    images = "scans-208/backs"
    assert main(["simulate", "--pieces", str(DATA / images), "--out", str(tmp_path)]) == 0
    assert passes("score_table.py", tmp_path / "table.json", images)
