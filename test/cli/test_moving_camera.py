"""Overlapping photos with the camera's positions."""

import csv
import json
import math

import cv2
import numpy as np
import pytest

from puzzle_nodes.api import Project, Recogniser, list_images
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.positions import read_positions
from puzzle_nodes.report.piece_file import saved_observations
from puzzle_nodes.vision.io.batch import read_observations, trace_file
from puzzle_nodes.vision.reading import gather

from support import DATA, needs_data, puzzle, scanned_sheets


@pytest.fixture
def photos(tmp_path):
    """Nine windows on one sheet. The motors count 7 a pixel, and their axes are swapped."""
    (sheet,) = scanned_sheets(35)
    lines = []
    for number, (down, across) in enumerate(np.ndindex(3, 3)):
        top, left = down * 600, across * 350
        cv2.imwrite(str(tmp_path / f"{number}.png"), sheet[top : top + 1140, left : left + 954])
        lines.append(f"{number}.png,{7 * top},{-7 * left}\n")
    (tmp_path / "at.csv").write_text("".join(lines))
    return tmp_path


def solve(folder, out):
    return puzzle("solve", folder, "--positions", folder / "at.csv", "--out", out)


def test_each_piece_counts_once_in_a_second_run_too(photos):
    for _ in range(2):
        assert solve(photos, photos / "out") == 0
        solution = json.loads((photos / "out/solution.json").read_text())
        assert (len(solution["pieces"]), solution["problems"]) == (35, [])


def test_a_project_has_pieces_from_its_first_photo_on(photos):
    project = Project(positions=photos / "at.csv")
    project.add(photos / "0.png")
    assert len(project.pieces) == len(read_observations([photos / "0.png"]).pieces) > 1


def test_positions_that_are_wrong_or_lacking_are_named(photos, capsys):
    rng = np.random.default_rng(0)
    (photos / "at.csv").write_text(
        "".join(f"{n}.png,{rng.random()},{rng.random()}\n" for n in range(9))
    )
    assert solve(photos, photos / "out") == 2
    assert "at.csv: the positions do not agree" in capsys.readouterr().err
    (photos / "at.csv").write_text("0.png,0,0")
    assert solve(photos, photos / "out") == 2
    assert "at.csv: there is no position for 1.png" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg,1.5,-2",
        "image,x_counts,y_counts\r\n\r\nA.JPG, 1.5, -2\r\n,,\r\n",
        "sep=;\nRun 3\nY;X;File\n-2;1,5;photos\\a.jpg",
        '"a.jpg"\t15e-1\t-2\tnote',
    ],
)
def test_positions_are_read_however_they_were_saved(tmp_path, text):
    (tmp_path / "at.csv").write_text(text, newline="")
    assert read_positions(tmp_path / "at.csv") == {"a.jpg": 1.5 - 2j}


@pytest.mark.parametrize("text", ["", "a,1,2\nb,1", "a,1,2\nb,nan,1", "a,1,2\nA,1,3"])
def test_bad_positions_are_named(tmp_path, text):
    (tmp_path / "at.csv").write_text(text)
    with pytest.raises(BadInput, match=r"at\.csv"):
        read_positions(tmp_path / "at.csv")


@needs_data
def test_a_robot_s_real_photos_yield_each_piece_once(tmp_path):
    folder = DATA / "robot-photos"
    assert (
        puzzle(
            "solve", folder / "photos", "--positions", folder / "positions.csv", "--out", tmp_path
        )
        == 3
    )
    with (folder / "sightings.csv").open(newline="") as file:
        names = sorted({line["same_as"] for line in csv.DictReader(file)})
    kept = saved_observations(tmp_path)
    sighted = read_observations([DATA / "white-1000/pieces" / name for name in names]).pieces
    every = gather(list(map(trace_file, list_images([folder / "photos"]))), register=False).pieces
    found = [Recogniser(kept).identify(pieces) for pieces in (sighted, every)]
    assert not any(one.id is None or one.alike for some in found for one in some)
    assert len({one.id for one in found[0]}) == len(names)
    assert len({one.id for one in found[1]}) == len(kept) < len(every) / 4
    assert max(math.fabs(one.angle) for one in found[1]) < 0.02
