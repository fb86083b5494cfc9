"""Photos come and go one at a time, and the pieces keep their ids."""

import json
import shutil

import cv2
import numpy as np
import pytest

from puzzle_nodes.api import BadInput, Hint, Project, list_images
from puzzle_nodes.report.piece_file import saved_observations
from puzzle_nodes.sim.puzzles.die import cut_puzzle

from support import DATA, laid_out, needs_data, puzzle, scanned_sheets


@pytest.fixture
def sheets(tmp_path):
    (tmp_path / "in").mkdir()
    for number, image in enumerate(scanned_sheets(100)):
        cv2.imwrite(str(tmp_path / "in" / f"{number}.png"), image)
    return list_images([tmp_path / "in"])


def project_of(*sources, folder=None):
    project = Project(folder)
    project.add(*sources)
    return project


def places(project):
    return {n: (piece.seen.image, piece.seen.centre_px) for n, piece in project.pieces.items()}


def joints(project):
    layout, seen = project.solve(), places(project)
    return {frozenset((seen[joint.piece], seen[joint.other])) for joint in layout.joints}


def one_at_a_time(paths, seed):
    project, earlier = Project(), {}
    for number in np.random.default_rng(seed).permutation(len(paths)):
        project.add(paths[number])
        assert earlier.items() < places(project).items()
        earlier = places(project)
    return project


def test_the_order_of_the_photos_does_not_change_the_joints(sheets):
    expected = joints(project_of(*sheets))
    assert len(expected) == 180
    assert joints(one_at_a_time(sheets, 3)) == expected


@needs_data
@pytest.mark.parametrize("seed", range(3))
def test_real_sheets_give_the_same_joints_in_any_order(seed):
    paths = list_images([DATA / "scans-208" / "backs"])
    expected = joints(project_of(*paths))
    assert len(expected) == 387
    assert joints(one_at_a_time(paths, seed)) == expected


def test_a_photo_that_is_removed_leaves_the_other_ids_and_gets_its_own_back(sheets):
    project = project_of(*sheets)
    before = places(project)
    project.remove(sheets[0])
    assert places(project) == {n: seen for n, seen in before.items() if seen[0] != "0.png"}
    layout = project.solve()
    assert {*layout.poses, *layout.left_out} == set(project.pieces)
    assert len(layout.poses) > 20
    project.add(sheets[0])
    assert (project.layout, places(project)) == (None, before)
    with pytest.raises(BadInput, match=r"other\.png: not a photo of this project"):
        project.remove("other.png")


def test_a_photo_that_is_taken_again_keeps_its_ids(sheets):
    project = project_of(*sheets)
    before, image = places(project), scanned_sheets(100)[0]
    cv2.imwrite(str(sheets[0]), cv2.rotate(image, cv2.ROTATE_180))
    project.add(sheets[0])
    assert places(project).keys() == before.keys()
    for number, (name, centre) in places(project).items():
        expected = np.array(before[number][1])
        if name == "0.png":
            expected = np.array(image.shape[1::-1]) - 1 - expected
        assert centre == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("retaken", [False, True])
def test_ids_outlast_a_change_to_every_photo(sheets, tmp_path, retaken):
    earlier = project_of(*sheets[::-1])
    earlier.save(tmp_path / "out")
    for path, image in zip(sheets, scanned_sheets(100), strict=True):
        path.rename(renamed := path.with_name(f"new{path.name}"))
        if retaken:
            cv2.imwrite(str(renamed), np.roll(image, 5, axis=1))
    now = places(project_of(tmp_path / "in", folder=tmp_path / "out"))
    for number, (name, (x, y)) in places(earlier).items():
        assert now[number] == (f"new{name}", pytest.approx((x + 5 * retaken, y), abs=0.5))


def test_another_puzzle_in_the_same_folder_is_numbered_from_zero(sheets, tmp_path):
    project_of(*sheets).save(tmp_path / "out")
    cv2.imwrite(str(sheets[0]), scanned_sheets(35)[0])
    assert list(project_of(sheets[0], folder=tmp_path / "out").pieces) == list(range(35))


def test_a_printed_twin_does_not_get_the_id_of_a_piece_that_was_removed(tmp_path):
    cut = cut_puzzle(4, 6, np.random.default_rng(0), variety=0)
    inner = [piece for piece in cut if 0 < piece.row < 3 and 0 < piece.col < 5]
    border = [piece for piece in cut if not any(piece is other for other in inner)]
    for name, some in (("a", border + inner[:4]), ("b", inner[4:6]), ("c", inner[6:])):
        cv2.imwrite(str(tmp_path / f"{name}.png"), laid_out(some, seed=ord(name))[0])
    project = project_of(tmp_path / "a.png", tmp_path / "b.png")
    assert len(project.pieces) == 22
    project.remove(tmp_path / "b.png")
    project.add(tmp_path / "c.png")
    assert list(project.pieces) == [*range(20), 22, 23]


def test_a_result_among_the_photos_is_not_taken_for_one(sheets, tmp_path):
    project_of(*sheets).save(tmp_path / "in")
    project = project_of(tmp_path / "in")
    assert (len(project.pieces), project.problems) == (100, [])


def test_an_empty_project_says_so():
    for project in (Project(), Project.of_scan([])):
        with pytest.raises(BadInput, match="there are no pieces to solve"):
            project.solve()


def test_a_hint_names_ids_and_not_places_in_a_list(sheets):
    project = project_of(*sheets)
    before = project.solve()
    project.remove(sheets[0])
    joint = next(j for j in before.joints if {j.piece, j.other} <= project.pieces.keys())
    project.hints = [Hint("join", joint.piece, joint.other), Hint("join", 0, joint.other)]
    layout = project.solve()
    assert {joint.piece, joint.other} in [{j.piece, j.other} for j in layout.joints]
    assert ["there is no piece 0" in line for line in layout.refused] == [True]


def test_the_command_and_the_api_write_the_same_solution(sheets, tmp_path):
    project_of(tmp_path / "in").save(tmp_path / "api")
    assert puzzle("solve", tmp_path / "in", "--out", tmp_path / "command") == 0
    written = [(tmp_path / name / "solution.json").read_text() for name in ("api", "command")]
    assert written[0] == written[1]


def test_ids_outlast_a_second_run_with_a_photo_less(sheets, tmp_path, capsys):
    def entries():
        solution = json.loads((out / "solution.json").read_text())
        return {each["id"]: (each["image"], each["centre_px"]) for each in solution["pieces"]}

    out = tmp_path / "out"
    assert puzzle("solve", tmp_path / "in", "--out", out) == 0
    before, gone = entries(), shutil.move(sheets[0], tmp_path)
    assert puzzle("solve", tmp_path / "in", "--out", out) == 3
    assert entries() == {n: seen for n, seen in before.items() if seen[0] != "0.png"}
    assert len(saved_observations(out)) == 100
    capsys.readouterr()
    puzzle("identify", out, sheets[1], gone, "--json")
    found = [each["id"] for each in json.loads(capsys.readouterr().out)]
    kept = [n for n, seen in before.items() if seen[0] == "1.png"]
    assert found == kept + [None] * (100 - len(entries()))


@pytest.mark.parametrize("lowest_ids", [True, False])
def test_positions_lay_the_outlines_edge_to_edge_at_the_scale_of_the_first_image(
    sheets, tmp_path, lowest_ids
):
    small = cv2.resize(scanned_sheets(100)[0], None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(sheets[0]), small)
    project_of(*sheets).save(tmp_path)
    if not lowest_ids:
        project_of(*sheets[::-1]).save(tmp_path / "earlier")
        project_of(*sheets, folder=tmp_path / "earlier").save(tmp_path)
    entries = json.loads((tmp_path / "solution.json").read_text())["pieces"]
    cells = np.array([(each["col"], each["row"], 1) for each in entries])
    found = np.array([each["position_px"] for each in entries])
    pitch = 0.7 * 19 * 200 / 25.4
    lattice = np.linalg.lstsq(cells, found, rcond=None)[0] / pitch
    assert lattice == pytest.approx(np.array([[1, 0], [0, 1], [0.5, 0.5]]), abs=0.12)
    assert np.hypot(*np.diag(lattice)) == pytest.approx(2**0.5, rel=0.02)
