import json

import cv2
import numpy as np
import pytest
import shapely

from benchmarks.frame_checks import error_of, photo_of
from benchmarks.frames import EXAMPLES
from puzzle_nodes.api import read_frame_puzzle
from puzzle_nodes.frame.puzzle_file import read_frame
from puzzle_nodes.report.piece_file import saved_observations
from puzzle_nodes.report.solution import read_entries

from support import puzzle

TANGRAM = EXAMPLES / "tangram.json"
SQUARE = [[0, 0], [2, 0], [2, 2], [0, 2]]
HALF = [[0, 0], [2, 0], [0, 2]]


def saved(folder, document):
    path = folder / "p.json"
    path.write_text(document if isinstance(document, str) else json.dumps(document))
    return path


@pytest.mark.parametrize("name", ["four-pieces", "tangram"])
def test_an_example_is_solved_and_drawn_with_its_tree(name, tmp_path, capsys):
    given = json.loads((path := EXAMPLES / f"{name}.json").read_text())
    assert puzzle("frame", path, "--json", "--tree", "--out", tmp_path) == 0
    printed = json.loads(capsys.readouterr().out)
    (solution,) = printed["solutions"]
    assert error_of(given["frame"], given["pieces"], solution) < 1e-6
    assert printed == json.loads((tmp_path / "packing.json").read_text())
    for picture in ("packed.png", "tree.png"):
        pixels = cv2.imread(str(tmp_path / picture)).reshape(-1, 3)[::7]
        areas = np.unique(pixels[np.ptp(pixels, axis=1) > 100], axis=0, return_counts=True)[1]
        assert (areas > 20).sum() >= len(solution)


def test_json_alone_writes_no_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert puzzle("frame", TANGRAM, "--all", "--json") == 0
    assert len(json.loads(capsys.readouterr().out)["solutions"]) == 8
    assert not list(tmp_path.iterdir())


def test_no_solution_is_said_and_leaves_no_old_picture(tmp_path, capsys):
    assert puzzle("frame", TANGRAM, "--out", tmp_path) == 0
    strip = [[0, 0], [4, 0], [4, 1], [0, 1]]
    path = saved(tmp_path, {"frame": strip, "pieces": [SQUARE]})
    assert puzzle("frame", path, "--out", tmp_path) == 3
    assert "cannot fill the frame" in capsys.readouterr().out
    assert not (tmp_path / "packed.png").exists()


def test_a_tangram_typed_to_two_decimals_is_solved(tmp_path, capsys):
    triangles = [[[0, 0], [leg, 0], [0, leg]] for leg in (2, 2, 1.41, 1, 1)]
    others = [[[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 0], [1.41, 0], [2.12, 0.71], [0.71, 0.71]]]
    document = {"frame": (np.array(SQUARE) * 1.415).round(2).tolist(), "pieces": triangles + others}
    assert puzzle("frame", saved(tmp_path, document), "--json", "--all") == 0
    solutions = json.loads(capsys.readouterr().out)["solutions"]
    assert len(solutions) == 8
    assert max(error_of(document["frame"], document["pieces"], s) for s in solutions) < 0.02


def test_closed_clockwise_and_padded_polygons_are_fine(tmp_path, capsys):
    pieces = [[*HALF, HALF[0]], [[0, 2], [1, 1], [1, 1], [2, 0], [0, 0]]]
    path = tmp_path / "p.txt"
    path.write_text(json.dumps({"name": "x", "frame": SQUARE[::-1], "pieces": pieces}), "utf-16")
    assert puzzle("frame", path, "--json") == 0
    assert error_of(SQUARE, pieces, json.loads(capsys.readouterr().out)["solutions"][0]) < 1e-6


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"pieces": [HALF]}, "the pieces have 2 and the frame 4"),
        ({"pieces": [HALF, [[0, 0], [2, 2], [2, 0], [0, 2]]]}, "piece 1 crosses"),
        ({"pieces": [[[0, 0], [1, 1], [2, 2]]]}, "piece 0 encloses no area"),
        ({"pieces": [[[0, 0], [1, 1]]]}, "piece 0 has fewer than three"),
        ({"pieces": [[[0, 0], [1, "1"], [0, 1]]]}, "vertex 1 of piece 0"),
        ({"pieces": [[[0, 0], [1, float("nan")], [0, 1]]]}, "no number"),
        ({"pieces": [[[0, 0], [1, 10**400], [0, 1]]]}, "no number"),
        ({"pieces": []}, "1 to 200 pieces"),
        ({"pieces": [HALF] * 201}, "1 to 200 pieces"),
        ({"frame": None}, "the frame must be a list"),
        ({"flip": "no"}, '"flip" must be'),
        ({"Flip": False}, 'is it "flip"?'),
        ({"tolerance": -1}, "from 0 up"),
        ({"tolerance": 9}, "thinner than the tolerance"),
        ({"format_version": 2}, "format_version 1"),
        ('{"frame": [],\n}', "p.json:2: not JSON"),
        ('{"flip": true, "flip": false}', "stands twice"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "expected {"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_gets_one_line(change, words, tmp_path, capsys):
    sound = {"frame": SQUARE, "pieces": [HALF, HALF]}
    path = saved(tmp_path, change if isinstance(change, str) else sound | change)
    assert puzzle("frame", path, "--json") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert str(path) in line
    assert words in line


def test_a_damaged_file_never_crashes(tmp_path):
    rng, text = np.random.default_rng(0), (EXAMPLES / "four-pieces.json").read_text()
    for _ in range(150):
        at = rng.integers(len(text))
        damaged = text[:at] + rng.choice(list('0-9e.[],"')) + text[at + rng.integers(2) :]
        assert puzzle("frame", saved(tmp_path, damaged), "--json") in (0, 2, 3)


@pytest.mark.parametrize(("slant_deg", "table"), [(15, False), (30, True)])
def test_a_slanted_photo_with_shadows_is_solved(slant_deg, table, tmp_path, capsys):
    photo = tmp_path / "tangram.jpg"
    cv2.imwrite(str(photo), photo_of(read_frame_puzzle(TANGRAM).pieces, 0, slant_deg, table))
    assert puzzle("frame", photo) == 2
    assert puzzle("frame", photo, "--size", "100 x 100", "--all", "--json", "--out", tmp_path) == 0
    solutions = json.loads(capsys.readouterr().out)["solutions"]
    assert len(solutions) == 8
    for laid in solutions:
        assert sorted(map(len, laid)) == [3] * 5 + [4] * 2
        assert error_of(np.array(SQUARE) * 50, laid, laid) < 0.01
    assert cv2.imread(str(tmp_path / "tangram.jpg.checked.png")) is not None


@pytest.mark.parametrize(
    ("size", "corner"),
    [
        ("100", 100 + 100j),
        (" 12,5 X 8 mm", 12.5 + 8j),
        ("2.125*3", 2.125 + 3j),
        ("1,200.5x800", 1200.5 + 800j),
        ("1.200,5x1.100", 1200.5 + 1100j),
        ("1 200 x 800", 1200 + 800j),
    ],
)
def test_a_size_is_read_with_either_decimal_mark_and_with_thousands(size, corner):
    assert read_frame(size)[2] == corner


@pytest.mark.parametrize(
    ("size", "words"), [("1,200x800", "may be 1200 or 1.200"), ("1,20,0x8", "such as 120x80")]
)
def test_a_size_with_two_readings_or_none_is_refused(size, words, tmp_path, capsys):
    cv2.imwrite(str(photo := tmp_path / "p.png"), np.zeros((8, 8), np.uint8))
    assert puzzle("frame", photo, "--size", size, "--json") == 2
    assert words in capsys.readouterr().err


def test_a_photo_of_round_or_cut_off_things_is_refused(tmp_path, capsys):
    for x, words in ((200, "straight sides"), (20, "not whole")):
        picture = cv2.circle(np.full((300, 400), 230, np.uint8), (x, 150), 60, 30, -1)
        cv2.imwrite(str(tmp_path / "p.png"), picture)
        assert puzzle("frame", tmp_path / "p.png", "--size", "10", "--json") == 2
        assert words in capsys.readouterr().err


def test_the_arm_lays_a_tangram_that_its_camera_saw(tmp_path):
    assert puzzle("simulate", "--frame", TANGRAM, "--out", tmp_path) == 0
    table = json.loads((tmp_path / "table.json").read_text())
    shapes = [shapely.Polygon(piece["outline_mm"]) for piece in table["pieces"] if piece["seated"]]
    whole = shapely.union_all(shapes)
    assert (len(shapes), table["crashes"]) == (7, 0)
    assert whole.area == pytest.approx(sum(shape.area for shape in shapes))
    square = shapely.oriented_envelope(whole)
    assert (square.length, square.area) == pytest.approx((400, 100**2), rel=0.015)
    entries = read_entries(tmp_path, saved_observations(tmp_path))
    assert {(entry["island"], entry["row"]) for entry in entries} == {(0, None)}
