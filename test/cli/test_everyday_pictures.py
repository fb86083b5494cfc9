"""Other people's photos and scans. `make test-installed` runs these on what pip installs, too."""

import csv
import json

import cv2
import numpy as np
import pytest

from puzzle_nodes.cli.main import main

from support import DATA, needs_data

QUICK = (
    "blue-card", "tray-markers", "white-lid-300dpi", "tiny-144", "two-grounds", "small-6",
    "white-print-4", "at-the-edge-32",
)  # fmt: skip
SLOW = (
    "paper-shadows", "mat-markers", "pale-on-white", "white-lid-600dpi", "touching-77",
    "printed-49", "dark-print-48", "desk-clutter",
)  # fmt: skip

CHANGES = {
    "saved again": lambda image: image,
    "turned": lambda image: np.rot90(image).copy(),
    "scaled": lambda image: cv2.resize(image, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA),
}


def solved(images, out):
    status = main(["solve", str(images), "--out", str(out)])
    return status, json.loads((out / "solution.json").read_text())


def check(name, status, solution):
    with (DATA / "everyday/expected.csv").open(newline="") as file:
        (expected,) = (line for line in csv.DictReader(file) if line["folder"] == name)
    assert (len(solution["pieces"]), solution["problems"]) == (int(expected["pieces"]), [])
    # Four pieces that are one corner of a puzzle make a grid, but no whole puzzle.
    assert status == (3 if expected["grid"] == "part" or name == "white-print-4" else 0)
    if expected["grid"] != "part":
        assert ["{rows}x{cols}".format(**each) for each in solution["islands"]] == [
            expected["grid"]
        ]
        assert all(piece["island"] == 0 for piece in solution["pieces"])


@needs_data
@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(n, marks=pytest.mark.slow) for n in SLOW)])
def test_everyday_pictures_give_their_counts_and_grids(name, tmp_path):
    check(name, *solved(DATA / "everyday" / name, tmp_path))


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", QUICK)
def test_they_do_so_however_they_are_saved(name, change, tmp_path):
    for path in (DATA / "everyday" / name).iterdir():
        cv2.imwrite(str(tmp_path / f"{path.stem}.jpg"), CHANGES[change](cv2.imread(str(path))))
    check(name, *solved(tmp_path, tmp_path / "out"))


@needs_data
def test_print_that_vanishes_is_named(tmp_path):
    status, solution = solved(DATA / "everyday/white-on-white", tmp_path)
    assert status == 3
    assert "white print vanishes into the background" in solution["problems"][0]


@needs_data
def test_close_ups_on_wood_give_one_piece_each(tmp_path):
    _, solution = solved(DATA / "box-picture/pieces", tmp_path)
    images = [piece["image"] for piece in solution["pieces"]]
    assert (len(images), len(set(images)), solution["problems"]) == (7, 7, [])


def test_a_generated_picture_puzzle_is_solved(tmp_path):
    assert main(["generate", "--pieces", "20", "--picture", "--out", str(tmp_path)]) == 0
    assert solved(tmp_path / "pieces", tmp_path)[0] == 0
