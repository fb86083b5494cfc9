"""Overlapping views of one table."""

import json
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from benchmarks.tables import PHOTO, PIECE_PX, Scene, Score
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.plane.shapes import outline_of
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.sim.photos.views import Viewpoint
from puzzle_nodes.vision.io.batch import read_observations
from puzzle_nodes.vision.rectification.perspective import Rectification
from puzzle_nodes.vision.table.bundle import adjust
from puzzle_nodes.vision.table.overlaps import Overlap
from puzzle_nodes.vision.table.sightings import Camera, Sighting, things_among
from puzzle_nodes.vision.table.view import View

from support import DATA, needs_data, puzzle

SMALL = (540, 720)
scene_of = cache(Scene.of)


def solved(scene, viewpoints, folder):
    named = scene.photograph(folder / "photos", viewpoints)
    status = puzzle("solve", folder / "photos", "--out", folder)
    problems = json.loads((folder / "solution.json").read_text())["problems"]
    return status, scene.score(folder / "solution.json", named), problems


def by_hand(scene, shape=SMALL):
    return scene.table.by_hand(shape, np.random.default_rng(1))


@pytest.mark.parametrize("blank", [False, True], ids=["printed", "blank on a plain cloth"])
def test_each_piece_of_overlapping_photos_counts_once_and_needs_no_warning(blank, tmp_path):
    scene = scene_of(5, 7, blank=blank)
    # People turn the phone, and walk round the table.
    views = [replace(v, roll=v.roll + np.pi * (n % 2)) for n, v in enumerate(by_hand(scene))]
    assert solved(scene, views, tmp_path) == (0, Score(35, 35, 0, 35, 0), [])


def test_scraps_and_a_part_too_large_for_one_photo_are_groups(tmp_path):
    scene = scene_of(7, 9, (36, 4, 2))
    part = Box.around(scene.table.things[0].outline)
    assert min(part.size.real, part.size.imag) > 400
    views = by_hand(scene, (400, 1000))
    count = len(scene.homes)
    assert solved(scene, views, tmp_path) == (0, Score(count, count, 0, count, 0), [])


@pytest.mark.parametrize(("as_group", "as_piece"), [(1, 1), (3, 1), (1, 2)])
def test_a_scrap_whose_seams_some_views_miss_is_what_most_views_take_it_for(as_group, as_piece):
    camera = Camera("a", Box(-1000j, 1000), Rectification(np.eye(3)))
    seen = Observation(outline_of(shapely.box(-150, -50, 150, 50)), None, "a", (500, 500))
    group = replace(seen, pitch=100)
    sightings = [Sighting(camera, each) for each in [group] * as_group + [seen] * as_piece]
    ((best, *_),) = things_among(sightings, 100)
    assert best.seen.is_group == (as_group >= as_piece)


def test_what_no_photo_shows_whole_is_named_with_its_place(tmp_path, capsys):
    scene = scene_of(5, 7)
    named = scene.photograph(tmp_path, by_hand(scene)[:2])
    assert puzzle("check", tmp_path, "--out", tmp_path / "check") == 3
    assert "counting once what overlapping pictures share" in capsys.readouterr().out
    reading = read_observations([tmp_path / name for name in named])
    whole = np.array(
        [named[seen.image].on_table(np.array(seen.seen_at)) for seen in reading.pieces]
    )
    for name, (fault,) in reading.faults.items():
        assert "cut by the edge" in str(fault)
        for (outline,) in fault.places:
            assert np.abs(whole - named[name].on_table(outline).mean()).min() > PIECE_PX / 2


def test_a_gap_between_the_photos_is_named(tmp_path):
    scene = scene_of(7, 9)
    middle = complex(1, -1) * len(scene.table.cover) / 2
    ways = 1j ** np.arange(4)
    views = [Viewpoint((420, 1100), middle + 290j * way, roll=np.angle(way)) for way in ways]
    named = scene.photograph(tmp_path, views)
    faults = read_observations([tmp_path / name for name in named]).faults
    ((name, gap),) = ((n, f) for n, own in faults.items() for f in own if "no picture" in str(f))
    assert abs(named[name].on_table(gap.places[0][0]).mean() - middle) < 1.5 * PIECE_PX


def test_other_pieces_on_the_same_ground_are_not_taken_for_the_same(tmp_path):
    one, other = scene_of(3, 4), scene_of(3, 4, seed=1)
    bare = other.table.ground
    plan = np.where(other.table.plan == bare, one.table.ground, other.table.plan)
    other = replace(other, table=replace(other.table, plan=plan, ground=one.table.ground))
    view = Viewpoint((760, 760), complex(1, -1) * len(bare) / 2)
    paths = [tmp_path / str(n) / "000.jpg" for n in range(2)]
    for scene, path in zip((one, other), paths, strict=True):
        scene.photograph(path.parent, [view])
    pieces = read_observations(paths).pieces
    assert (len(pieces), {seen.table for seen in pieces}) == (24, {""})


@pytest.mark.parametrize("groups", [(), (30,)], ids=["loose", "built"])
def test_one_photo_at_a_steep_slant_is_solved(groups, tmp_path):
    scene = scene_of(6, 7, groups)
    middle = complex(1, -1) * len(scene.table.cover) / 2
    view = Viewpoint((1500, 2000), middle, 1.1, tilt=0.7 + 0.1j, barrel=0)
    count = len(scene.homes)
    score = solved(scene, [view], tmp_path)[1]
    assert replace(score, right=count) == Score(count, count, 0, count, 0)
    # The farthest are seen at 55 degrees, where side walls hide most of a blank.
    assert score.right >= count - 3


@pytest.mark.parametrize("seed", range(4))
def test_bundle_adjustment_finds_the_view_from_above(seed):
    rng, frame = np.random.default_rng(seed), Box(complex(0, 1 - PHOTO[0]), complex(PHOTO[1] - 1))
    lens = {"focal": rng.uniform(0.65, 1), "barrel": rng.uniform(-0.05, 0.05)}
    cameras = [
        Viewpoint(PHOTO, 400 * x + 300j * y, rng.uniform(0.8, 1.2), **lens)
        for y in range(3)
        for x in range(3)
    ]
    cameras = [
        replace(c, tilt=complex(*rng.normal(0, 0.2, 2)), roll=rng.uniform(0, 7)) for c in cameras
    ]
    pixels = np.ravel(np.arange(0, PHOTO[1], 2) - 1j * np.arange(0, PHOTO[0], 2)[:, None])
    seen = [KDTree(to_xy(camera.on_table(pixels))) for camera in cameras]
    overlaps = []
    for one, other in combinations(range(9), 2):
        some = rng.choice(pixels, 400)
        gaps, near = seen[other].query(to_xy(cameras[one].on_table(some)), distance_upper_bound=2)
        if (shared := np.isfinite(gaps)).sum() > 30:
            overlaps.append(Overlap((one, other), np.array([some[shared], pixels[near[shared]]])))
    views = [View(frame, PIECE_PX, *[np.zeros(0)] * 3)] * 9
    fitted = adjust(views, [np.zeros((0, 4), complex)] * 9, overlaps)
    found = np.concatenate([each.apply(pixels[::997]) for each in fitted])
    true = np.concatenate([camera.on_table(pixels[::997]) for camera in cameras])
    assert np.abs(np.polyval(np.polyfit(found, true, 1), found) - true).mean() < 1
    assert fitted[0].undo(fitted[0].apply(pixels[::997])) == pytest.approx(pixels[::997], abs=0.01)


def test_bundle_adjustment_does_not_shrink_a_large_table_to_close_its_gaps():
    rng, frame = np.random.default_rng(0), Box(complex(0, 1 - PHOTO[0]), complex(PHOTO[1] - 1))
    places = np.ravel(600 * np.arange(16) - 450j * np.arange(16)[:, None])
    overlaps = []
    for one, other in np.argwhere(np.triu(np.abs(places - places[:, None]) < 700, 1)).tolist():
        middle = frame.centre + places[[one, other]].mean()
        shared = middle + rng.uniform(-130, 130, (60, 2)) @ [1, 1j]
        points = shared - places[[one, other], None] + rng.normal(0, 1, (2, 60, 2)) @ [1, 1j]
        overlaps.append(Overlap((one, other), points))
    views = [View(frame, PIECE_PX, *[np.zeros(0)] * 3)] * len(places)
    fitted = adjust(views, [np.zeros((0, 4), complex)] * len(places), overlaps)
    zooms = [abs(each.derivative(frame.centre)) for each in fitted]
    assert zooms == pytest.approx([1] * len(places), abs=0.02)


def real(name, out):
    status = puzzle("solve", DATA / "tables" / name, "--out", out)
    solution = json.loads((out / "solution.json").read_text())
    groups = sum(piece.get("group", False) for piece in solution["pieces"])
    return status, (len(solution["pieces"]) - groups, groups), solution


@needs_data
@pytest.mark.parametrize(
    ("name", "status", "counts"),
    [
        ("scraps-on-green", 3, (17, 3)),
        ("growing-4/2-pair", 0, (2, 1)),
        ("growing-4/3-whole", 0, (0, 1)),
        ("tray-12", 0, (12, 0)),
    ],
)
def test_real_tables_give_their_pieces_and_groups(name, status, counts, tmp_path, capsys):
    *found, solution = real(name, tmp_path)
    assert found == [status, counts]
    assert ("finished puzzle" in solution["summary"]) == (not counts[0])
    capsys.readouterr()
    puzzle("check", DATA / "tables" / name, "--out", tmp_path / "check")
    assert ("joined group" in capsys.readouterr().out) == bool(counts[1])


@needs_data
def test_a_real_photo_at_a_steep_slant_is_solved(tmp_path):
    pieces = real("steep-22", tmp_path)[2]["pieces"]
    assert sum(piece["island"] is not None for piece in pieces) >= 20


@needs_data
@pytest.mark.slow
def test_a_real_table_of_tiny_pieces_gives_a_built_part_and_the_reason(tmp_path):
    status, (_, groups), solution = real("board-on-table", tmp_path)
    assert (status, groups > 0, solution["joints"]) == (3, True, [])
    assert any("the resolution is too low" in line for line in solution["problems"])


@needs_data
def test_a_real_piece_that_fills_its_picture_is_located(tmp_path):
    folder = DATA / "tables/tight-crop"
    puzzle("solve", folder / "1.png", "--picture", folder / "box/picture.jpg", "--out", tmp_path)
    (piece,) = json.loads((tmp_path / "solution.json").read_text())["pieces"]
    assert "picture_px" in piece


@needs_data
@pytest.mark.slow
def test_a_robot_s_photos_count_the_same_pieces_without_their_positions(tmp_path):
    photos, counts = DATA / "robot-photos", []
    for options in ((), ("--positions", photos / "positions.csv")):
        puzzle("solve", photos / "photos", "--out", out := tmp_path / str(len(options)), *options)
        counts.append(len(json.loads((out / "solution.json").read_text())["pieces"]))
    assert counts[0] == counts[1]
