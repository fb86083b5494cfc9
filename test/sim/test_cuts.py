"""Generated cuts of every style, built parts, and the scoring of layouts against their answers."""

import json
import math
from functools import cache

import numpy as np
import pytest
import shapely

from benchmarks.built import BuiltScore, score_built
from benchmarks.pose_scoring import read_solution, score_poses
from benchmarks.puzzles import generated_files
from benchmarks.tilings import generated_tiling, outlined_tiling, read_tiling
from puzzle_nodes.cli.main import main
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.sim.puzzles import CUTS
from puzzle_nodes.sim.puzzles.adjacency import neighbours_of
from puzzle_nodes.sim.puzzles.box import FACE_DOWN, Troubles
from puzzle_nodes.sim.puzzles.scans import PX_PER_MM, deal_puzzle

NO_GRID = CUTS[1:]


@cache
def cut_of(count, seed, **troubles):
    return [piece.cut for piece in deal_puzzle(count, seed, Troubles(**troubles))]


def shapes_of(pieces):
    return np.array([shape_of(piece.outline_mm + piece.centre_mm) for piece in pieces])


def assert_tiling(shapes, slack_mm):
    cores = shapely.buffer(shapes, -slack_mm)
    assert shapely.STRtree(cores).query(cores, "intersects").shape[1] == len(shapes)
    whole = shapely.union_all(shapely.buffer(shapes, slack_mm + 0.6))
    assert whole.geom_type == "Polygon"
    assert not whole.interiors


def true_layout(truth, keep=lambda true: True):
    unit_mm = next(true.unit_mm for true in truth if not true.is_group)
    poses = {n: true.pose_mm for n, true in enumerate(truth) if keep(true)}
    return Layout({n: Pose(pose.position / unit_mm, pose.angle) for n, pose in poses.items()})


@pytest.mark.parametrize("cut", NO_GRID)
@pytest.mark.parametrize(("count", "seed"), [(4, 0), (12, 1), (15, 2), (68, 68), (100, 3)])
def test_a_cut_is_one_tiling_with_no_gap_or_overlap(cut, count, seed):
    pieces = cut_of(count, seed, cut=cut)
    assert abs(len(pieces) - count) <= 2
    assert_tiling(shapes_of(pieces), 0.05)


def test_a_random_cut_has_pieces_of_all_sizes_with_any_number_of_neighbours():
    pieces = cut_of(100, 3, cut="random")
    areas = shapely.area(shapes_of(pieces))
    assert 6 < areas.max() / areas.min() < 10.5
    assert set(map(len, neighbours_of(pieces))) >= {3, 4, 5, 6, 7, 8}


def test_a_round_cut_fills_its_circle():
    whole = shapely.union_all(shapes_of(cut_of(100, 3, cut="round")))
    assert whole.area > 0.97 * shapely.minimum_bounding_circle(whole).area


@pytest.mark.parametrize("cut", NO_GRID)
def test_pieces_lie_within_their_sheets_and_apart(cut):
    sheets = {}
    for piece in deal_puzzle(80, 0, Troubles(cut=cut, damaged=0.3, face_down=0.1)):
        pose = Pose(complex(*piece.centre_px).conjugate() / PX_PER_MM, piece.angle)
        sheets.setdefault(piece.image, []).append(shape_of(pose.apply(piece.cut.outline_mm)))
    for shapes in sheets.values():
        grown = shapely.buffer(shapely.convex_hull(shapes), 2)
        assert shapely.box(0, -297, 210, 0).contains(grown).all()
        assert shapely.STRtree(grown).query(grown, "intersects").shape[1] == len(shapes)


@pytest.mark.parametrize("cut", NO_GRID)
def test_a_box_may_lack_its_border_and_hold_other_puzzles(cut):
    pieces = cut_of(100, 3, cut=cut, border=False, mixed=12, strangers=5)
    own = [piece for piece in pieces if piece.puzzle == 0]
    rim = shapely.union_all(shapes_of(cut_of(100, 3, cut=cut))).convex_hull.exterior
    assert len(own) > 50
    assert np.median(np.sort(shapely.distance(shapes_of(own), rim))[:5]) > 1
    assert len({piece.puzzle for piece in pieces}) == 7


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("share", [0.4, 0.9])
def test_a_built_part_is_connected_and_has_holes(cut, share):
    built = [piece for piece in cut_of(150, 1, cut=cut, built=share) if piece.built]
    whole = shapely.union_all(shapely.buffer(shapes_of(built), 0.3))
    assert 0.9 * share <= len(built) / 150 <= share
    assert whole.geom_type == "Polygon"
    assert any(shapely.Polygon(ring).area > 50 for ring in whole.interiors)


@pytest.mark.parametrize("make", [generated_tiling, outlined_tiling])
@pytest.mark.parametrize(
    "options", [("grid",), ("offset",), ("round",), ("offset", "--built", 0.8)], ids=str
)
def test_the_answer_puts_the_pieces_that_are_seen_together(make, options):
    tiling, shapes = make(42 if "--built" in options else 12, 0, *options), []
    assert len(tiling.pieces) == tiling.expected
    for piece, true in zip(tiling.pieces, tiling.truth, strict=True):
        outline, *holes = (
            shape_of(true.pose_mm.apply(ring * true.unit_mm)).buffer(0)
            for ring in (piece.outline, *piece.holes)
        )
        shapes.append(outline - shapely.union_all(holes))
    assert_tiling(shapes, 0.4)


@pytest.mark.parametrize(
    "options",
    [
        ("--cut", "round", "--copies", "2"),
        ("--built", "0.05"),
        ("--cut", "round", "--missing", "1"),
    ],
)
def test_what_cannot_be_made_is_refused_in_one_line(tmp_path, capsys, options):
    assert main(["generate", "--pieces", "8", "--out", str(tmp_path), *options]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_second_run_leaves_only_its_own_answer(tmp_path):
    for cut in ("grid", "round"):
        assert main(["generate", "--pieces", "4", "--cut", cut, "--out", str(tmp_path)]) == 0
    assert [path.name for path in tmp_path.glob("*.csv")] == ["poses.csv"]


@cache
def random_truth():
    return outlined_tiling(100, 0, "random").truth


def test_a_layout_may_lie_anywhere_and_drift():
    poses = true_layout(random_truth()).poses
    # This bends the puzzle by 5 degrees from end to end.
    bent = {
        n: Pose(300j, 1)
        @ Pose(0j, -p.position.real / 2000)
        @ Pose(1j * (p.position.imag + 2000), p.angle)
        for n, p in poses.items()
    }
    result = score_poses(Layout(bent), random_truth())
    assert (result.placed, result.largest, result.wrong) == (100, 100, 0)


@pytest.mark.parametrize("error", [Pose(4 + 0j), Pose(0j, 0.2), Pose(0j, math.pi)])
def test_a_piece_that_is_shifted_or_turned_is_wrong(error):
    poses = true_layout(random_truth()).poses
    assert score_poses(Layout(poses | {7: poses[7] @ error}), random_truth()).wrong_ids == (7,)


def test_all_of_a_wrongly_attached_group_is_wrong_unless_it_is_an_island():
    poses = true_layout(random_truth()).poses
    moved = {n: Pose(19j) @ pose for n, pose in poses.items() if pose.position.real < 50}
    assert score_poses(Layout(poses | moved), random_truth()).wrong_ids == tuple(moved)
    apart = score_poses(Layout(poses | moved, islands=dict.fromkeys(moved, 1)), random_truth())
    assert (apart.largest, apart.wrong) == (100 - len(moved), 0)


def test_strangers_and_pieces_that_lie_face_down_are_wrong_anywhere():
    truth = outlined_tiling(40, 0, "offset", "--strangers", 2, "--face-down", 0.05).truth
    flawed = tuple(n for n, true in enumerate(truth) if true.puzzle or true.flaw == FACE_DOWN)
    assert len(flawed) == 4
    assert score_poses(true_layout(truth), truth).wrong_ids == flawed


def test_loose_pieces_are_judged_against_the_built_part():
    truth = outlined_tiling(100, 0, "offset", "--built", 0.9, "--strangers", 1).truth
    assert score_built(true_layout(truth), truth) == BuiltScore(10, 0, 0, 1)
    poses, group = true_layout(truth, lambda true: not true.puzzle).poses, len(truth) - 1
    larger = {n: Pose(1.015 * pose.position, pose.angle) for n, pose in poses.items()}
    assert score_built(Layout(larger), truth) == BuiltScore(10, 0, 0, 0)
    shifted = poses | {group: Pose(19 + 0j) @ poses[group]}
    assert score_built(Layout(shifted), truth) == BuiltScore(0, 10, 0, 0)
    assert score_built(Layout(poses, islands={group: 1}), truth) == BuiltScore(0, 0, 10, 0)


def test_a_solution_file_is_scored_as_its_layout_is(tmp_path):
    with generated_files(12, 0, "--cut", "round") as images:
        tiling, entries = read_tiling(images), []
        for piece, pose in zip(
            tiling.pieces, true_layout(tiling.truth).poses.values(), strict=True
        ):
            at, turn = [pose.position.real, -pose.position.imag], math.degrees(pose.angle)
            seen = {"image": piece.image, "centre_px": piece.centre_px}
            entries.append(seen | {"island": 0, "position_px": at, "turn_deg": turn})
        entries[3]["turn_deg"] += 90
        (tmp_path / "solution.json").write_text(json.dumps({"pieces": entries}))
        layout, truth = read_solution(tmp_path / "solution.json", images.parent / "poses.csv")
    assert score_poses(layout, truth).wrong_ids == (3,)
