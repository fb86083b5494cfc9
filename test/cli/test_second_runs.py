"""What is done with a solution's folder: hints, a second run, and identify."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import PIL.Image
import pytest

from puzzle_nodes.report.annotation import FOUND
from puzzle_nodes.vision import page

from support import puzzle


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    puzzle("generate", "--pieces", 48, "--out", folder)
    assert puzzle("solve", folder / "pieces", "--out", folder) == 0
    return folder


@pytest.fixture
def solved(original, tmp_path, capsys):
    capsys.readouterr()
    return shutil.copytree(original, tmp_path / "solved")


def solve_again(solved, *options):
    return puzzle("solve", solved / "pieces", "--out", solved, *options)


@pytest.fixture
def traced(monkeypatch):
    names, find = [], page.find_pieces
    monkeypatch.setattr(page, "find_pieces", lambda i, name: names.append(name) or find(i, name))
    return names


def test_a_second_run_traces_only_what_has_changed(solved, original, traced):
    assert solve_again(solved) == 0
    for name in ("solution.json", "solved.png", "guide.html"):
        assert (solved / name).read_bytes() == (original / name).read_bytes()
    PIL.Image.open(original / "pieces/02.jpg").rotate(180).save(solved / "pieces/02.jpg")
    (solved / "pieces/01.jpg").rename(solved / "pieces/first.jpg")
    assert solve_again(solved) == 0
    assert traced == ["02.jpg"]
    assert "first.jpg" in (solved / "solution.json").read_text()


@pytest.mark.parametrize("kept", [0, 10, 5_000, -30])
def test_a_damaged_piece_file_is_named_and_then_made_anew(solved, kept, capsys):
    (solved / "pieces.npz").write_bytes((solved / "pieces.npz").read_bytes()[:kept])
    assert puzzle("identify", solved, solved / "pieces") == 2
    assert "pieces.npz: the file is damaged" in capsys.readouterr().err
    assert solve_again(solved) == 0
    assert "pieces.npz: cannot be read, so the pieces are numbered" in capsys.readouterr().err
    assert puzzle("identify", solved, solved / "pieces") == 0


def test_a_refused_hint_is_reported_and_the_result_is_kept(solved, capsys):
    (solved / "hints.txt").write_text("grid 6 8\ngrid 4 12\n")
    assert solve_again(solved, "--hints", solved / "hints.txt") == 2
    assert 'hints.txt:2: "grid 4 12" cannot hold' in capsys.readouterr().err
    solution = json.loads((solved / "solution.json").read_text())
    assert (solution["complete"], len(solution["problems"])) == (True, 1)


def test_identify_says_where_a_turned_piece_goes(solved, tmp_path, capsys):
    PIL.Image.open(solved / "pieces/02.jpg").rotate(90, expand=True).save(tmp_path / "again.png")
    puzzle("generate", "--pieces", 4, "--seed", 8, "--out", tmp_path)
    capsys.readouterr()
    assert puzzle("identify", solved, tmp_path / "again.png", tmp_path / "pieces", "--json") == 0
    answers = json.loads(capsys.readouterr().out)
    entries = json.loads((solved / "solution.json").read_text())["pieces"]
    assert [answer["id"] for answer in answers[13:]] == [None] * 4
    assert sorted(answer["id"] for answer in answers[:13]) == list(range(35, 48))
    for answer in answers[:13]:
        entry = entries[answer["id"]]
        assert (answer["row"], answer["col"]) == (entry["row"], entry["col"])
        assert (entry["turn_deg"] - answer["turn_deg"]) % 360 == pytest.approx(90, abs=0.5)


def test_identify_draws_each_destination_on_the_new_picture(solved, tmp_path, capsys):
    PIL.Image.open(solved / "pieces/02.jpg").rotate(90, expand=True).save(tmp_path / "left.png")
    assert puzzle("identify", solved, tmp_path / "left.png") == 0
    assert str(solved / "identified") in capsys.readouterr().err
    drawn = np.asarray(PIL.Image.open(solved / "identified/left.png.identified.png"))
    arrows = (drawn == FOUND[::-1]).all(axis=2).astype(np.uint8)
    assert cv2.connectedComponents(cv2.dilate(arrows, np.ones((25, 25))))[0] == 1 + 13


def test_a_reader_that_leaves_early_causes_no_error(solved):
    command = [sys.executable, "-m", "puzzle_nodes", "identify", solved, solved / "pieces"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1, "pieces": [{}]}'])
def test_identify_names_a_damaged_solution(solved, text, capsys):
    (solved / "solution.json").write_text(text)
    assert puzzle("identify", solved, solved / "pieces") == 2
    assert "solution.json: the file is damaged" in capsys.readouterr().err
