"""What is said of a picture must be true, and nothing that looks like puzzle may go unnamed."""

import json
import math
import re
from contextlib import closing

import cv2
import numpy as np
import pytest

from puzzle_nodes.model.plane.geometry import edges_of, to_xy
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.project.folder_store import FolderStore
from puzzle_nodes.project.project_file import PIECES, ProjectFile
from puzzle_nodes.report.annotation import ODD
from puzzle_nodes.sim.optics.rendering import photograph
from puzzle_nodes.sim.photos.joined import Thing
from puzzle_nodes.sim.photos.lighting import Lighting, put_down
from puzzle_nodes.sim.photos.prints import any_print
from puzzle_nodes.sim.puzzles.cuts import cut_pieces
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.vision.advice import faults_of
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.io.batch import read_observations
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.segmentation.learned.leftovers import like_puzzle, unclaimed

from support import DATA, laid_out, needs_data, puzzle

CUT = cut_puzzle(4, 6, np.random.default_rng(0))
PX_PER_MM = 4
PITCH_PX = 19 * PX_PER_MM


def faults(image):
    return list(map(str, faults_of(image, find_pieces(image, "a"))))


def problems_of(path):
    return read_observations(path).problems


def places_in(line):
    return [complex(int(x), -int(y)) for x, y in re.findall(r"\((\d+), (\d+)\)", line)]


def spread(cut=CUT, scales=(1,) * 24):
    """Return the outlines of pieces that lie apart, in rows of six."""
    turns = np.exp(2j * np.pi * np.random.default_rng(0).random(len(cut)))
    return [
        piece.outline_mm * PX_PER_MM * scale * turn + 150 * complex(1 + n % 6, -1 - n // 6)
        for n, (piece, scale, turn) in enumerate(zip(cut, scales, turns, strict=False))
    ]


def scan(outlines):
    return photograph(outlines, 1050, 750, np.random.default_rng(0))


def with_a_dark_piece():
    """Return a scan of light pieces on grey, in which the ninth is dark, and that one's middle."""
    outlines = spread()
    dark = outlines.pop(8)
    image = 90 + (scan(outlines) * 0.6).astype(np.uint8)
    return cv2.fillPoly(image, [to_xy(dark.conj()).round().astype(np.int32)], 20), dark.mean()


def is_crossed_out(picture, place, width):
    """`place` is in a photo of that `width`, of which the picture is a resized copy."""
    x, y = (to_xy(np.conj(place)) * picture.shape[1] / width).astype(int)
    near = picture[y - 8 : y + 8, x - 8 : x + 8].astype(int)
    return np.abs(near - ODD).max(axis=2).min() < 60


def test_a_piece_that_is_not_used_is_named_and_shown(tmp_path, capsys):
    image, middle = with_a_dark_piece()
    cv2.imwrite(str(path := tmp_path / "a.png"), image)
    assert puzzle("check", path, "--out", tmp_path) == 3
    (place,) = places_in(said := capsys.readouterr().out)
    assert "Left out what looks like puzzle" in said
    assert abs(place - middle) < PITCH_PX / 4
    assert is_crossed_out(cv2.imread(str(tmp_path / "a.png.checked.png")), place, 1050)
    puzzle("solve", path, "--out", tmp_path)
    (problem,) = json.loads((tmp_path / "solution.json").read_text())["problems"]
    assert places_in(problem) == [place]


def test_the_page_s_card_shows_what_is_not_used(tmp_path):
    image, middle = with_a_dark_piece()
    with closing(ProjectFile(tmp_path)) as file:
        (store := FolderStore(tmp_path, file)).add(
            cv2.imencode(".png", image)[1].tobytes(), "a.png", PIECES
        )
        card = store.shown(file.photos()[0].number)
    assert is_crossed_out(cv2.imdecode(np.frombuffer(card, np.uint8), 1), middle, 1050)


def test_of_what_the_network_doubts_only_things_with_tabs_look_like_puzzle():
    used, doubted, *_ = spread()
    card, crumb = 600 - 400j + 50 * np.array([1, 1j, -1, -1j]), doubted / 3 - 400j
    logits = np.full((750, 1050), -8, np.float32)
    for outline in (used, doubted, card, crumb):
        cv2.fillPoly(logits, [to_xy(outline.conj()).round().astype(np.int32)], -0.5)
    (found,) = like_puzzle(unclaimed(Patch(logits, 0j, 1), [used], PITCH_PX), PITCH_PX)
    assert abs(found.mean() - doubted.mean()) < PITCH_PX / 10


def test_a_figure_with_no_tab_is_used_or_named(tmp_path):
    puzzle(
        "generate", "--pieces", 16, "--seed", 1, "--cut", "random", "--picture", "--out", tmp_path
    )
    (photo,) = (tmp_path / "pieces").iterdir()
    found = find_pieces(cv2.imread(str(photo)), photo.name)
    assert len(found.pieces) + len(found.unused_px) == 16


def test_a_piece_that_the_frame_cuts_is_named_with_its_place():
    (line,) = faults(scan([*spread()[:6], spread()[6] - 150]))
    (place,) = places_in(line)
    assert "left out 1 piece cut by the edge" in line
    assert abs(place + 300j) < PITCH_PX / 2


def photo_of(layers, seed):
    """Return printed pieces on a green sheet. Each layer lies on those before it."""
    rng, scene = np.random.default_rng(seed), np.full((750, 1050, 3), (60, 170, 20), np.float32)
    face = any_print(rng)
    for layer in layers:
        put_down(scene, [(Thing(outline), face) for outline in layer], PITCH_PX, Lighting(), rng)
    return scene.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("loose", [0, 6])
@pytest.mark.parametrize("seed", range(3))
def test_a_heap_is_told_that_its_pieces_overlap(seed, loose):
    rng, middle = np.random.default_rng(seed), 500 - 480j
    places = middle + 0.8 * PITCH_PX * np.append(np.exp(2j * np.pi * np.arange(6) / 6), 0)
    heap = [
        [piece.outline_mm * PX_PER_MM * np.exp(2j * np.pi * rng.random()) + place]
        for piece, place in zip(CUT[8:], places, strict=False)
    ]
    (line,) = faults(photo_of([spread()[:loose], *heap], seed))
    assert "overlap" in line
    assert abs(places_in(line)[0] - middle) < PITCH_PX


def pair_at(place, apart=0):
    """Return two pieces that are joined, or whose straight sides lie together."""
    one, other = ((p.outline_mm + p.centre_mm - CUT[1].centre_mm) * PX_PER_MM for p in CUT[1:3])
    if apart:
        other = 2j * one.imag.max() + 1j * apart - one
    return [one + place, other + place]


def test_two_joined_pieces_are_a_group_among_loose_ones():
    image = scan(spread()[:12] + (pair := pair_at(500 - 550j)))
    group, *loose = find_pieces(image, "a").pieces
    assert (group.is_group, [p.is_group for p in loose], faults(image)) == (True, [False] * 12, [])
    assert abs(group.seen_at - np.mean(pair)) < PITCH_PX / 4


def test_a_large_printed_piece_is_no_pair():
    outlines = spread(scales=[1] * 8 + [1.35] + [1] * 15)
    assert [p.is_group for p in find_pieces(photo_of([outlines], 0), "a").pieces] == [False] * 24


def test_two_pieces_that_only_lie_side_by_side_are_no_group():
    pieces = find_pieces(scan(spread()[:12] + pair_at(500 - 600j, apart=3)), "a").pieces
    assert [piece.is_group for piece in pieces] == [False] * 14


def test_the_large_figures_of_a_random_cut_are_no_heaps(tmp_path):
    puzzle("generate", "--pieces", 80, "--seed", 2, "--cut", "random", "--out", tmp_path)
    assert puzzle("check", tmp_path / "pieces", "--out", tmp_path / "check") == 0


def slanted(image, degrees, heading):
    height, width = image.shape[:2]
    camera = np.array([[0.8 * width, 0, width / 2], [0, 0.8 * width, height / 2], [0, 0, 1]])
    lean = math.radians(degrees)
    turn = cv2.Rodrigues(lean * np.array([math.cos(heading), math.sin(heading), 0]))[0]
    matrix = camera @ np.column_stack([turn[:, :2], (0, 0, 1 + lean / 2)]) @ np.linalg.inv(camera)
    return cv2.warpPerspective(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize("heading", [0, 2])
def test_a_slight_slant_is_no_fault(heading):
    assert faults(slanted(laid_out(CUT, across=6, px_per_mm=5)[0], 5, heading)) == []


@pytest.mark.parametrize("heading", [0, 2])
@pytest.mark.parametrize("degrees", [0, 10, 20, 40])
def test_a_slant_is_measured_from_the_pieces_and_undone(degrees, heading):
    image = slanted(laid_out(CUT, across=6, px_per_mm=5)[0], degrees, heading)
    found = find_pieces(image, "a")
    assert (len(found.pieces), faults(image), bool(found.slant)) == (24, [], degrees > 0)
    lengths = np.abs(edges_of(np.array([piece.sides[:, 0] for piece in found.pieces])))
    true = np.abs(edges_of(np.array([find_corners(piece.outline_mm) for piece in CUT])))
    assert np.log(lengths).std() < 1.15 * np.log(true).std()


def test_two_puzzles_side_by_side_are_no_slant():
    image = scan(spread(scales=[0.85] * 12 + [1.08] * 12))
    assert (find_pieces(image, "a").slant, faults(image)) == (None, [])


def test_the_pieces_of_an_offset_cut_are_no_slant():
    image = scan(spread(cut_pieces(24, "offset", np.random.default_rng(0))[:24]))
    assert (find_pieces(image, "a").slant, faults(image)) == (None, [])


@needs_data
def test_a_real_heap_is_told_its_one_fault():
    (line,) = problems_of(DATA / "tables/pile/1.jpg")
    assert "pieces overlap" in line
    assert places_in(line) == pytest.approx([480 - 450j], abs=60)


@needs_data
@pytest.mark.parametrize(
    "photo",
    [
        "everyday/mat-markers/1.jpg",
        "everyday/desk-clutter/1.jpg",
        "everyday/paper-shadows/1.jpg",
        "scans-1008/fronts/01.jpg",
        "twins-3168/backs/10.jpg",
    ],
)
def test_clutter_markers_and_shadows_raise_no_alarm(photo):
    assert problems_of(DATA / photo) == []
