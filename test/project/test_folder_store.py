"""A served project loses no photo, and keeps no trace of one that is deleted."""

import json
import shutil
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest

from puzzle_nodes.api import BadInput
from puzzle_nodes.project.live import LiveProject
from puzzle_nodes.project.project_file import GRID, PICTURE, PIECES
from puzzle_nodes.report.piece_file import read_inputs, saved_observations
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.puzzles.artwork import load_artwork

from browser_support import until
from support import puzzle


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Twelve printed pieces, ten in one photo and two in another, and their box."""
    folder = tmp_path_factory.mktemp("made")
    puzzle("generate", "--pieces", 12, "--picture", "--out", folder)
    sheet = cv2.imread(str(folder / "pieces/01.jpg"))
    cv2.imwrite(str(folder / "a.jpg"), sheet[:665])
    cv2.imwrite(str(folder / "b.jpg"), sheet[665:1000])
    cv2.imwrite(str(folder / "b again.jpg"), sheet[665:1000][::-1, ::-1])
    cv2.imwrite(str(folder / "bare.jpg"), sheet[-400:])
    cv2.imwrite(str(folder / "box.png"), load_artwork(MADE_UP, 3, 4, 0).image)
    return folder


@contextmanager
def opened(folder):
    with closing(LiveProject(folder)) as live:
        yield live


def settled(live):
    live.solve_again()
    until(lambda: live.working is None)
    assert not live.failure
    return live.result


def add(live, path, kind=PIECES, replaces=None):
    live.store.add(path.read_bytes(), path.name, kind, replaces)


def names(photos):
    return [photo.name for photo in photos]


def test_a_retake_that_shows_no_pieces_is_refused(made, tmp_path):
    with opened(tmp_path) as live:
        add(live, made / "b.jpg")
        with pytest.raises(BadInput, match=r"bare\.jpg: shows no pieces"):
            add(live, made / "bare.jpg", replaces=1)
        assert names(live.file.photos()) == ["b.jpg"]
    (kept,) = (tmp_path / "photos").iterdir()
    assert kept.read_bytes() == (made / "b.jpg").read_bytes()


def test_a_retake_a_removal_and_a_new_box_are_undone_even_after_a_restart(made, tmp_path):
    with opened(tmp_path) as live:
        for name in ("a.jpg", "b.jpg"):
            add(live, made / name)
        places = {piece.id: piece.seen.centre_px for piece in settled(live).pieces}
        add(live, made / "b again.jpg", replaces=2)
        add(live, made / "b again.jpg", replaces=3)
        live.store.remove(1)
        add(live, made / "box.png", PICTURE)
        add(live, made / "bare.jpg", PICTURE)
        assert len(settled(live).pieces) == 2
    with opened(tmp_path) as live:
        for number in (1, 2, 5):
            live.store.put_back(number)
        assert names(live.file.photos()) == ["a.jpg", "b.jpg", "box.png"]
        assert names(live.store.removed()) == ["b again.jpg", "b again.jpg", "bare.jpg"]
        result = settled(live)
        assert {piece.id: piece.seen.centre_px for piece in result.pieces} == places
        assert (result.layout.shortfall, len(result.layout.picture_px)) == ("", 12)
        with pytest.raises(BadInput, match="not among the removed"):
            live.store.erase(1)
        add(live, made / "b.jpg", replaces=2)
        live.store.put_back(4)
        assert [photo.number for photo in live.file.photos()] == [1, 4, 5]
        live.store.path_of(live.picture()).unlink()
        assert not settled(live).layout.shortfall


def pictures_in(folder):
    """Return how many pieces and photos `pieces.npz` has a picture of."""
    with np.load(folder / "pieces.npz") as arrays:
        return np.count_nonzero(np.diff(arrays["jpeg_ends"], prepend=0)), len(arrays["photo_sizes"])


def test_a_removed_photo_leaves_no_picture_in_the_results(made, tmp_path):
    puzzle("solve", made / "a.jpg", made / "b.jpg", "--out", tmp_path)
    puzzle("solve", made / "a.jpg", "--out", tmp_path)
    assert (len(saved_observations(tmp_path)), pictures_in(tmp_path)) == (12, (10, 1))
    with opened(tmp_path) as live:
        settled(live)
        live.store.remove(1)
        assert settled(live) is None
        live.store.erase(1)
    assert pictures_in(tmp_path) == pictures_in(tmp_path / "earlier") == (0, 0)
    assert not [path for path in tmp_path.rglob("*") if path.suffix in (".png", ".html", ".jpg")]
    with opened(tmp_path) as live:
        add(live, made / "b again.jpg")
        assert {piece.id for piece in settled(live).pieces} == {10, 11}
        assert live.store.removed() == []


def test_the_hints_and_the_box_of_an_earlier_result_are_kept(made, tmp_path):
    photos, out = (made / "a.jpg", made / "b.jpg"), tmp_path / "out"
    puzzle("solve", *photos, "--out", out)
    one, other = sorted(json.loads((out / "solution.json").read_text())["joints"][0]["pieces"])
    (tmp_path / "hints.txt").write_text(f"join {one} {other}\ngrid 3 4\njoin 0 99")
    box = shutil.copy(made / "box.png", tmp_path)
    puzzle("solve", *photos, "--hints", tmp_path / "hints.txt", "--picture", box, "--out", out)
    (tmp_path / "box.png").unlink()
    for _ in range(2):
        with opened(out) as live:
            assert len(settled(live).layout.picture_px) == 12
            assert (live.file.answers(), live.file.fact(GRID)) == ([(one, other, True)], [3, 4])
            assert [hint.kind for hint in read_inputs(out).hints] == ["join", "grid"]


def test_a_box_that_lies_in_the_solved_folder_is_no_photo_of_pieces(made, tmp_path):
    photo, box = (shutil.copy(made / name, tmp_path) for name in ("a.jpg", "box.png"))
    puzzle("solve", photo, "--picture", box, "--out", tmp_path)
    with opened(tmp_path) as live:
        assert (names(live.file.photos()), live.picture().file) == (["a.jpg", "box.png"], "box.png")
