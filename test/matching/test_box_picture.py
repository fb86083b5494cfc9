"""Pieces located in the box's picture, and what the solver makes of that."""

import json
import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from benchmarks.locating import lid_of
from benchmarks.puzzles import read_truth
from benchmarks.scoring import score
from puzzle_nodes.api import Project
from puzzle_nodes.matching.picture.locating import Locator
from puzzle_nodes.matching.picture.rectification import fit_rectification
from puzzle_nodes.matching.picture.warps import mapped, rewarped
from puzzle_nodes.model.puzzle.colours import COLOURS_SHAPE
from puzzle_nodes.model.puzzle.location import Bearings
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.puzzles.artwork import load_artwork
from puzzle_nodes.sim.puzzles.cuts import extent_of
from puzzle_nodes.solving.solver import solve

from support import DATA, needs_data, puzzle, troubled

pytestmark = pytest.mark.xdist_group("picture")


@cache
def lid():
    return lid_of(100, 7)


def located_in(picture, pieces):
    return {n: place for n, place in enumerate(Locator(picture).locate(pieces)) if place}


@pytest.mark.parametrize("seed", range(5))
def test_rectification_undoes_a_slant(seed):
    rng = np.random.default_rng(seed)
    slant = np.diag([40.0, 40, 1]) + rng.normal(0, [[3, 3, 99], [3, 3, 99], [0.005, 0.005, 0]])
    at, turns = rng.uniform(0, 30, (40, 2)) @ [1, 1j], np.exp(1j * rng.uniform(0, 7, 40))
    warps = rewarped(slant, np.stack([at, turns, 0 * at], axis=1))
    flat = mapped(fit_rectification(warps, turns.conj()), warps[:, 0])
    assert np.abs((flat - flat.mean()) - (at - at.mean())).max() < 0.3


def test_pieces_are_located_on_a_slanted_lid_that_lies_on_its_side():
    found = Locator(np.ascontiguousarray(np.rot90(lid().photo))).locate(lid().pieces)
    last = lid().photo.shape[1] - 1
    found = [p and replace(p, picture_px=(last - p.picture_px[1], p.picture_px[0])) for p in found]
    misses = lid().misses(found)
    assert (misses[lid().patterned] < 0.5).mean() >= 0.95
    assert not (misses >= 0.5).any()


def test_close_ups_may_be_taken_from_any_distance():
    sizes = np.geomspace(0.4, 3, 14)
    pieces = [
        replace(p.resized(s), image=str(s)) for p, s in zip(lid().pieces, sizes, strict=False)
    ]
    misses = lid().misses(Locator(lid().photo).locate(pieces))
    assert (misses < 0.5).sum() >= 13
    assert not (misses >= 0.5).any()


@pytest.mark.slow
def test_another_picture_or_a_plain_one_locates_nothing():
    other = load_artwork(MADE_UP, 8, 12, 99).image[::4, ::4]
    for picture in (other, other[..., 0], np.zeros((300, 400, 3), np.uint8), other[:3, :2]):
        assert located_in(np.ascontiguousarray(picture), lid().pieces[:30]) == {}


@needs_data
@pytest.mark.slow
def test_real_close_ups_are_located_within_half_a_piece(capsys):
    folder = DATA / "box-picture"
    assert puzzle("locate", folder / "picture.png", folder / "pieces", "--json") == 0
    found = [entry["picture_px"] for entry in json.loads(capsys.readouterr().out)]
    truth = np.loadtxt(folder / "truth.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    assert np.linalg.norm(found - truth, axis=1).max() < 45 / 2


@pytest.mark.slow
def test_islands_and_single_pieces_lie_where_the_picture_has_them():
    some = troubled(100, "--picture").some(35, 0)
    located = located_in(load_artwork(MADE_UP, 10, 10, 0).image, some.pieces)
    layout = solve(as_pieces(some.pieces), bearings=Bearings(located))
    size = np.median([piece.size for piece in some.pieces])
    offsets = np.array([p.position / size - some.places[n][0][0] for n, p in layout.poses.items()])
    assert len(layout.poses) >= 34
    assert min(map(len, layout.members())) == 1
    assert np.abs(offsets - offsets.mean()).max() < 0.4
    assert "single piece" in layout.summary()
    assert score(layout, some.places).wrong == 0


@pytest.mark.slow
def test_it_settles_identical_tabs_of_an_incomplete_set():
    some = troubled(100, "--picture", "--identical-tabs").some(60, 0)
    located = located_in(load_artwork(MADE_UP, 10, 10, 0).image, some.pieces)
    without, with_it = (
        solve(as_pieces(some.pieces), bearings=Bearings(each)) for each in ({}, located)
    )
    joints = sum(some.neighbours(a, b) for a in range(60) for b in range(a))
    assert len(with_it.joints) >= 0.95 * joints > len(without.joints)
    assert all(some.neighbours(joint.piece, joint.other) for joint in with_it.joints)


@pytest.mark.slow
def test_it_settles_twins_whose_rims_tell_nothing():
    made, rng = troubled(120, "--picture", "--copies", 2), np.random.default_rng(0)
    pieces = [
        replace(
            p,
            colours=rng.integers(99, size=COLOURS_SHAPE, dtype=np.uint8) // 9
            + rng.integers(200, size=3, dtype=np.uint8),
        )
        for p in made.pieces
    ]
    located = located_in(load_artwork(MADE_UP, *extent_of(120, "grid", 2), 0).image, pieces)
    without, with_it = (solve(as_pieces(pieces), bearings=Bearings(each)) for each in ({}, located))
    assert without.twins
    assert (with_it.twins, with_it.shortfall, score(with_it, made.places).wrong) == ([], "", 0)
    for number, cell in with_it.cells.items():
        assert [int(px // 128) for px in with_it.picture_px[number]] == [cell.col, cell.row]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    puzzle("generate", "--pieces", 12, "--picture", "--out", folder)
    cv2.imwrite(str(folder / "pieces/box.png"), load_artwork(MADE_UP, 3, 4, 0).image)
    cv2.imwrite(str(folder / "other.png"), load_artwork(MADE_UP, 3, 4, 1).image)
    return folder


def test_locate_prints_each_place_and_turn(files, tmp_path, capsys):
    words = "locate", files / "pieces/box.png", files / "pieces"
    assert puzzle(*words, "--json", "--out", tmp_path) == 0
    entries = json.loads(capsys.readouterr().out)
    places, _ = read_truth(files / "truth.csv", [(e["image"], e["centre_px"]) for e in entries])
    assert len(entries) == 12
    for entry, ((cell, turn),) in zip(entries, places, strict=True):
        assert abs(complex(*entry["picture_px"]) / 128 - cell.conjugate() - 0.5 - 0.5j) < 0.2
        assert abs(math.remainder(math.radians(entry["turn_deg"]) - turn, math.tau)) < 0.05
    assert (tmp_path / "located.png").exists()
    assert puzzle("locate", files / "other.png", files / "pieces/01.jpg") == 3
    assert capsys.readouterr().out.count("no sure place") == 12
    assert puzzle("locate", files / "truth.csv", files / "pieces") == 2


def test_solve_stands_the_puzzle_as_the_picture_does_and_ignores_a_wrong_one(files, capsys):
    def entries(*options):
        assert puzzle("solve", files / "pieces/01.jpg", "--out", files / "out", *options) == 0
        return json.loads((files / "out/solution.json").read_text())["pieces"]

    for entry in entries("--picture", files / "pieces/box.png"):
        assert [int(px // 128) for px in entry["picture_px"]] == [entry["col"], entry["row"]]
    assert entries("--picture", files / "other.png") == entries()
    assert "other.png: these pieces were not found in this picture" in capsys.readouterr().err


@pytest.mark.parametrize("cut", ["grid", "random"])
@pytest.mark.slow
def test_a_layout_stands_as_an_earlier_one_did(cut, tmp_path):
    puzzle("generate", "--pieces", 24, "--cut", cut, "--out", tmp_path)
    project = Project()
    project.add(tmp_path / "pieces")
    project.turns = {n: pose.angle + math.pi / 2 for n, pose in project.solve().poses.items()}
    for number, pose in project.solve().poses.items():
        assert abs(math.remainder(pose.angle - project.turns[number], math.tau)) < 0.01
