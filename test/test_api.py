"""The API takes strings for paths, and its steps give what `Project` does."""

import shutil
from pathlib import Path

import pytest

from puzzle_nodes import api

from support import ROOT, puzzle


def test_a_jigsaw_is_solved_step_by_step_from_strings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    puzzle("generate", "--pieces", 6, "--out", "out/made")
    (image,) = api.list_images(["out/made/pieces"])
    assert api.list_images("out/made/pieces") == api.list_images(image.parent) == [image]
    for paths in (str(image), image, [str(image)]):
        pieces = api.read_pieces(paths).pieces
        assert len(pieces) == 6
    Path("hints.txt").write_text("grid 2 3")
    layout = api.solve(pieces, hints=api.read_hints("hints.txt"))
    api.write_solution(pieces, layout, "out/solved")
    assert len(api.read_saved_pieces("out/solved")) == len(layout.poses) == 6


def test_the_steps_count_a_repeated_photo_once_and_an_id_has_one_meaning(tmp_path):
    puzzle("generate", "--pieces", 40, "--picture", "--out", tmp_path)
    shutil.copy(tmp_path / "pieces/01.jpg", tmp_path / "pieces/03.jpg")
    project, pieces = api.Project(), api.read_pieces(api.list_images(tmp_path / "pieces")).pieces
    project.add(tmp_path / "pieces")
    places = {number: (p.image, p.centre_px) for number, p in project.pieces.items()}
    assert dict(enumerate((p.image, p.centre_px) for p in pieces)) == places
    assert len(places) == 40
    assert api.solve(pieces).cells == project.solve().cells

    for wrong, cause in ((pieces + pieces, "one id"), ([p.seen for p in pieces], "observations")):
        with pytest.raises(api.BadInput, match=cause):
            api.solve(wrong)
    some = pieces[5:]
    layout = api.solve(some)
    assert {*layout.poses, *layout.left_out} == set(range(5, 40))
    assert [each.id for each in api.Recogniser(some).identify(pieces[7:9])] == [7, 8]
    api.write_solution(some, layout, tmp_path / "some")
    assert api.read_saved_pieces(tmp_path / "some")[7].centre_px == pieces[7].centre_px
    assert puzzle("identify", tmp_path / "some", tmp_path / "pieces/02.jpg") == 0


def test_a_frame_is_packed_from_strings(tmp_path):
    tangram = api.read_frame_puzzle(str(ROOT / "examples/tangram.json"))
    api.write_packing(tangram, api.pack(tangram), str(tmp_path / "out"))
    assert (tmp_path / "out/packing.json").exists()


@pytest.mark.parametrize(
    "call",
    [
        api.list_images,
        api.read_pieces,
        api.read_hints,
        api.read_saved_pieces,
        api.read_frame_puzzle,
        lambda path: api.read_cube([path] * 4),
        lambda path: api.Project(positions=path),
        lambda path: api.Project().add(path),
        lambda path: api.Project().remove(path),
        lambda path: api.Project().use_picture(path),
    ],
)
def test_a_string_that_names_nothing_is_named_whole(call):
    with pytest.raises(api.BadInput, match=r"^no-such-thing"):
        call("no-such-thing")


def test_one_path_is_not_taken_for_a_cube_s_four():
    with pytest.raises(api.BadInput, match="not 1"):
        api.read_cube("cube")
