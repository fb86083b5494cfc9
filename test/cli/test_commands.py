import csv
import json
import math
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import PIL.Image
import pytest

from support import ROOT, made_on_table, puzzle


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    assert puzzle("generate", "--pieces", 48, "--seed", 3, "--out", folder) == 0
    return folder


def test_the_solution_agrees_with_the_generator_s_answer(generated, tmp_path):
    assert puzzle("solve", generated / "pieces", "--out", tmp_path) == 0
    solution = json.loads((tmp_path / "solution.json").read_text())
    assert (solution["format_version"], solution["islands"]) == (1, [{"rows": 6, "cols": 8}])
    truth = list(csv.DictReader((generated / "truth.csv").read_text().splitlines()))
    ways_up = set()
    for piece in solution["pieces"]:
        (line,) = (
            line
            for line in truth
            if line["image"] == piece["image"]
            and math.dist(piece["centre_px"], (int(line["x"]), int(line["y"]))) < 3
        )
        turn = abs(math.remainder(piece["turn_deg"] - int(line["turn_deg"]), 360))
        row, col = int(line["row"]), int(line["col"])
        assert min(turn, 180 - turn) < 3
        assert (piece["row"], piece["col"]) == ((row, col) if turn < 90 else (5 - row, 7 - col))
        ways_up.add(turn < 90)
    assert (len(solution["pieces"]), len(ways_up)) == (48, 1)


def test_the_same_seed_gives_the_same_files(generated, tmp_path):
    puzzle("generate", "--pieces", 48, "--seed", 3, "--out", tmp_path)
    for name in ("truth.csv", "pieces/02.jpg"):
        assert (tmp_path / name).read_bytes() == (generated / name).read_bytes()


def test_generate_leaves_other_people_s_scans_alone(tmp_path):
    (tmp_path / "pieces").mkdir()
    (tmp_path / "pieces/01.jpg").write_text("mine")
    assert puzzle("generate", "--pieces", 4, "--out", tmp_path) == 2
    assert (tmp_path / "pieces/01.jpg").read_text() == "mine"


def test_a_bad_file_is_reported_and_the_rest_are_solved(generated, tmp_path, capsys):
    shutil.copytree(generated / "pieces", tmp_path / "in")
    (tmp_path / "in/two\nlines.png").write_text("oops")
    for _ in range(2):  # the second run finds the first one's picture among the scans
        assert puzzle("solve", tmp_path / "in", "--out", tmp_path / "in") == 0
        (line,) = (x for x in capsys.readouterr().err.splitlines() if x.startswith("puzzle:"))
        assert "two\\nlines.png: not an image" in line


def test_a_partial_result_is_written_in_full_with_status_3(generated, tmp_path, capsys):
    assert puzzle("solve", generated / "pieces/02.jpg", "--out", tmp_path) == 3
    assert "incomplete" in capsys.readouterr().out
    pieces = json.loads((tmp_path / "solution.json").read_text())["pieces"]
    assert len(pieces) == 13
    assert all(piece["reason"] for piece in pieces if piece["island"] is None)
    assert (tmp_path / "solved.png").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "no such file"),
        ("empty", "no images"),
        ("text.jpg", "not an image"),
        ("bare.png", "no pieces"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, capsys, name, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "text.jpg").write_text("hello")
    PIL.Image.new("L", (200, 200)).save(tmp_path / "bare.png")
    assert puzzle("solve", tmp_path / name, "--out", tmp_path / "out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{name}: {cause}" in line


def test_simulate_assembles_the_pieces_of_a_folder(generated, tmp_path):
    assert puzzle("simulate", "--pieces", generated / "pieces", "--out", tmp_path) == 0
    table = json.loads((tmp_path / "table.json").read_text())
    assert made_on_table(table, generated / "truth.csv") == 82


def test_simulate_takes_a_small_table_and_an_earlier_calibration(tmp_path, capsys):
    words = (
        "simulate",
        "--pieces",
        6,
        "--supply",
        "batches",
        "--travel",
        "330x220",
        "--out",
        tmp_path,
    )
    assert puzzle(*words) == 0
    assert "Calibrated, with residuals" in capsys.readouterr().out
    assert puzzle(*words, "--calibration", tmp_path, "--no-vacuum-sensor") == 0
    assert "Calibrated" not in capsys.readouterr().out
    assert puzzle("simulate", "--pieces", 500, "--travel", "600x600", "--out", tmp_path) == 2
    assert "supply them in batches" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flag", "value", "limit"),
    [("--travel", "99999x99999", "up to 10000"), ("--nozzles", "1,000", "from 1 to 4")],
)
def test_a_size_that_is_refused_is_told_its_limit(tmp_path, capsys, flag, value, limit):
    with pytest.raises(SystemExit, match="2"):
        puzzle("simulate", flag, value, "--out", tmp_path)
    assert limit in capsys.readouterr().err


def test_the_target_is_printed_at_the_size_that_the_robot_expects(tmp_path):
    assert puzzle("target", "--out", tmp_path) == 0
    drawing = ElementTree.parse(tmp_path / "target.svg").getroot()
    assert (drawing.get("width"), drawing.get("viewBox")) == ("102mm", "0 0 102 66")
    assert [float(dot.get("cx")) for dot in drawing[1:]] == list(range(6, 97, 9)) * 7


def test_the_wheel_holds_a_working_command_that_needs_no_ros(generated, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "puzzle_nodes", source / "puzzle_nodes")
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--target", tmp_path / "site", source], check=True)
    script = (
        "import runpy, sys; sys.path.insert(0, 'site'); sys.modules['rclpy'] = None;"
        "import puzzle_nodes; assert 'site' in puzzle_nodes.__file__.split('/');"
        "runpy.run_path('site/bin/puzzle', run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "solve", generated / "pieces", "--out", "out"]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 0
