"""The commands, on printed pieces."""

import json
import math
import re
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from puzzle_nodes.api import Project, list_images
from puzzle_nodes.matching.association.fronts import with_fronts
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.report.piece_file import saved_observations
from puzzle_nodes.sim.optics.rendering import photograph
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.vision.io.batch import read_observations

from support import laid_out, made_on_table, puzzle

CUT = cut_puzzle(4, 6, np.random.default_rng(1), copies=2)


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    """Two sheets of fronts, and of the same pieces turned over where they lie."""
    folder, rng = tmp_path_factory.mktemp("faces"), np.random.default_rng(0)
    order = rng.permutation(24).reshape(2, 12)
    for name in ("backs", "fronts"):
        (folder / name).mkdir()
    for sheet, numbers in enumerate(order):
        cut = [CUT[n] for n in numbers]
        front, outlines = laid_out(cut, seed=sheet)
        backs = [
            Pose(o.mean() + rng.normal(0, 4), rng.uniform(-3, 3)).apply(
                -4 * p.outline_mm.conj()[::-1]
            )
            for o, p in zip(outlines, cut, strict=True)
        ]
        cv2.imwrite(str(folder / f"fronts/{sheet}.png"), front)
        cv2.imwrite(str(folder / f"backs/{sheet}.png"), photograph(backs, 680, 544, rng))
    return folder, order


def test_fronts_give_the_print_and_tell_twins_apart(faces, tmp_path):
    folder, order = faces
    assert puzzle("solve", folder / "backs", "--fronts", folder / "fronts", "--out", tmp_path) == 0
    solution, cells = json.loads((tmp_path / "solution.json").read_text()), {}
    for entry in solution["pieces"]:
        col, row = (round(value / 136) - 1 for value in entry["centre_px"])
        true = CUT[order[int(entry["image"][0]), 4 * row + col]]
        cells[entry["row"], entry["col"]] = true.row, true.col
    assert solution["twins"] == []
    upright = all(seen == true for seen, true in cells.items())
    assert upright or all((3 - row, 5 - col) == true for (row, col), true in cells.items())
    assert all(piece.colours is not None for piece in saved_observations(tmp_path))


def test_the_guide_shows_the_back_of_a_piece_that_has_no_front(faces, tmp_path):
    shutil.copytree(faces[0] / "fronts", tmp_path / "fronts")
    front = cv2.imread(str(tmp_path / "fronts/1.png"))
    front[68:204, 68:204] = front[:1, :1]
    cv2.imwrite(str(tmp_path / "fronts/1.png"), front)
    puzzle("solve", faces[0] / "backs", "--fronts", tmp_path / "fronts", "--out", tmp_path)
    html = (tmp_path / "guide.html").read_text()
    data = json.loads(re.search(r'id="data".*?>(.*?)</script>', html)[1])
    (piece,) = (piece for piece in data["pieces"] if "back" in piece)
    assert data["photos"][piece["spot"][0]] == "1.png (backs)"
    assert data["notes"] == ["fronts: 1 of the backs have no front, and go by shape alone"]
    assert sum(seen.spot.back for seen in saved_observations(tmp_path)) == 1


def test_the_fronts_of_another_puzzle_are_refused(faces, tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "0.png"), laid_out(cut_puzzle(2, 2, np.random.default_rng(5)))[0])
    assert puzzle("solve", faces[0] / "backs", "--fronts", tmp_path, "--out", tmp_path / "o") == 2
    assert "these are not the fronts" in capsys.readouterr().err


@pytest.fixture(scope="module")
def traced(faces):
    return [
        read_observations(list_images([faces[0] / name])).pieces for name in ("backs", "fronts")
    ]


def prints_of(backs, fronts):
    """Return where on its sheet each back's front was found."""
    pieces = with_fronts(backs, fronts, no_progress)[0]
    return [None if piece.colours is None else piece.spot.centre for piece in pieces]


@pytest.mark.parametrize("names", [("1.png", "0.png"), ("a.pdf#2", "a.pdf"), ("0.png", "9.png")])
def test_sheets_of_twins_find_their_fronts_whatever_their_names(traced, names):
    backs, fronts = traced
    renamed = [replace(front, image=names[int(front.image[0])]) for front in fronts]
    found = prints_of(backs, sorted(renamed, key=lambda front: front.image))
    assert found == prints_of(backs, fronts)
    assert None not in found


def test_twins_that_were_moved_about_are_left_out_and_never_exchanged(traced):
    backs, fronts = traced
    moved = [replace(f, centre_px=fronts[n - 5].centre_px) for n, f in enumerate(fronts)]
    found = prints_of(backs, moved)
    assert all(at in (None, true) for at, true in zip(found, prints_of(backs, fronts), strict=True))
    assert 0 < found.count(None) < len(found)


def test_strangers_in_the_places_of_fronts_are_left_out_and_told(faces, tmp_path):
    image = laid_out(cut_puzzle(3, 4, np.random.default_rng(5)))[0]
    cv2.imwrite(str(tmp_path / "1.png"), image)
    (project := Project()).add(faces[0] / "backs")
    project.add(faces[0] / "fronts/0.png", tmp_path, fronts=True)
    assert {p.seen.image for p in project.pieces.values() if p.seen.spot.back} == {"1.png"}
    assert [line.rpartition(": ")[2] for line in project.problems] == [
        "12 of the backs have no front, and go by shape alone",
        "12 of the fronts have no sure back, and are left out",
    ]


def test_check_numbers_the_pieces_and_says_what_to_change(faces, tmp_path, capsys):
    good = faces[0] / "backs/0.png"
    assert puzzle("check", good, "--out", tmp_path) == 0
    assert "0.png: 12 pieces" in capsys.readouterr().out
    drawn = cv2.imread(str(tmp_path / "0.png.checked.png"))
    assert math.isclose(drawn.shape[1] / drawn.shape[0], 680 / 544, rel_tol=0.01)
    assert (drawn == (0, 0, 0)).all(axis=2).sum() > 12 * 200
    cv2.imwrite(str(tmp_path / "small.png"), cv2.imread(str(good))[::3, :190:3])
    assert puzzle("check", tmp_path, "--out", tmp_path) == 3
    assert "The resolution is too low" in capsys.readouterr().out
    (tmp_path / "cut.png").write_bytes(good.read_bytes()[:999])
    assert puzzle("check", tmp_path, "--out", tmp_path) == 2
    assert "cut.png: the image is damaged or cut short" in capsys.readouterr().err


def test_generate_names_a_picture_that_it_cannot_read(tmp_path, capsys):
    assert (
        puzzle("generate", "--pieces", 4, "--picture", tmp_path / "no.jpg", "--out", tmp_path) == 2
    )
    assert "no.jpg" in capsys.readouterr().err


def test_the_arm_assembles_a_dark_picture_with_a_plain_sky(tmp_path):
    rng = np.random.default_rng(0)
    picture = cv2.resize(rng.integers(110, size=(24, 32, 3), dtype=np.uint8), (400, 300))
    picture[:170] = (90, 50, 20)
    cv2.imwrite(str(tmp_path / "night.png"), picture)
    words = "--pieces", 12, "--picture", tmp_path / "night.png", "--out", tmp_path
    assert puzzle("simulate", *words) == 0
    table = json.loads((tmp_path / "table.json").read_text())
    assert made_on_table(table, tmp_path / "truth.csv") == 17
