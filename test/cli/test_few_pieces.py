"""Pictures of no piece, of one and of two, alone and beside a good scan."""

import json
from contextlib import closing

import cv2
import numpy as np
import pytest

from puzzle_nodes.model.plane.geometry import signed_area
from puzzle_nodes.project.folder_store import FolderStore
from puzzle_nodes.project.project_file import PIECES, ProjectFile
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.vision.rectification.perspective import find_rectification, sides_of_sheet
from puzzle_nodes.vision.rectification.sheet import find_sheet

from support import DATA, laid_out, needs_data, puzzle

CUT = cut_puzzle(2, 3, np.random.default_rng(0))


def entries(folder):
    return json.loads((folder / "solution.json").read_text())["pieces"]


def everywhere(photo, count, tmp_path):
    """Give a photo of so many pieces to each command, and to a served project."""
    good, box = tmp_path / "good.png", tmp_path / "box.png"
    cv2.imwrite(str(good), laid_out(cut_puzzle(2, 2, np.random.default_rng(1)))[0])
    cv2.imwrite(str(box), np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8))
    solved = tmp_path / "both"
    assert puzzle("solve", photo, good, "--out", solved) == (3 if count else 0)
    assert len(entries(solved)) == 4 + count
    assert puzzle("solve", photo, "--out", tmp_path / "alone") == (3 if count else 2)
    assert puzzle("check", photo, "--out", tmp_path / "check") == (0 if count else 3)
    assert puzzle("identify", solved, photo) == (0 if count else 2)
    assert puzzle("locate", box, photo) == (3 if count else 2)
    (served := tmp_path / "served").mkdir()
    with closing(ProjectFile(served)) as file:
        (store := FolderStore(served, file)).add(photo.read_bytes(), photo.name, PIECES)
        assert [len(page.found.seen) for each in store.in_use().pieces for page in each.pages] == [
            count
        ]


@pytest.mark.parametrize("count", range(3))
def test_a_photo_of_few_pieces_goes_through_every_command(count, tmp_path):
    image = laid_out(CUT[:count], across=2)[0] if count else np.full((270, 400, 3), 90, np.uint8)
    cv2.imwrite(str(photo := tmp_path / "few.jpg"), image)
    everywhere(photo, count, tmp_path)


@needs_data
def test_so_does_one_plain_piece_that_looks_like_a_sheet(tmp_path):
    everywhere(DATA / "faults/one-piece.jpg", 1, tmp_path)


def test_a_thing_is_not_the_sheet_under_itself():
    image = cv2.rectangle(np.full((400, 500), 40, np.uint8), (150, 100), (350, 300), 230, -1)
    assert find_sheet(image, np.array([250 - 200j])) is not None
    assert find_sheet(image, 250 - 200j + 101 * np.array([1, 1j, -1, -1j])) is None


def test_a_false_sheet_does_not_mirror_the_pieces():
    corners = np.array([[83.37 - 178.69j, 182.66 - 294.42j, 296.55 - 201.1j, 207.42 - 84.02j]])
    sheet = np.array([86.54 - 178.19j, 172.21 - 299.83j, 286.83 - 205.08j, 274.84 - 32.45j])
    found = find_rectification(
        (379, 497), np.zeros((0, 4), complex), [sides_of_sheet(sheet)], corners
    )
    assert not found or signed_area(found.apply(corners[0])) > 0
