"""Generated outlines of every cut, which need the index of windows."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely

from benchmarks.built import score_built
from benchmarks.pose_scoring import score_poses
from benchmarks.puzzles import DATA
from benchmarks.solving import solve
from benchmarks.tilings import Tiling, TruePose, outlined_tiling
from puzzle_nodes.api import Hint, Project
from puzzle_nodes.model.plane.geometry import centroid, outward_normals, resample_closed
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.shapes import outline_of, shape_of
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.model.stages import listening
from puzzle_nodes.sim.puzzles.scans import NOISE_MM, deal_puzzle, roughened
from puzzle_nodes.solving.result.holes import holes_in
from puzzle_nodes.solving.result.rim import is_finished
from puzzle_nodes.solving.scales import with_outlines_to_scale
from puzzle_nodes.solving.search.necks import behind_necks
from puzzle_nodes.solving.silhouette import Silhouette
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.observing import piece_of

from support import needs_data


@cache
def solved(count, cut, *options, seed=0):
    tiling = outlined_tiling(count, seed, cut, *options)
    layout = solve(tiling.pieces)
    return tiling, layout, score_poses(layout, tiling.truth)


@pytest.mark.parametrize(("count", "cut"), [(60, "offset"), (60, "random"), (15, "round")])
def test_each_cut_is_solved_with_no_flag(count, cut):
    tiling, layout, score = solved(count, cut)
    assert (score.largest, score.wrong) == (len(tiling.pieces), 0)
    assert layout.summary() == f"Solved: all {len(tiling.pieces)} pieces."
    assert not layout.cells
    assert min(layout.confidence.values()) > 0.99


@pytest.mark.slow
@pytest.mark.parametrize("cut", ["offset", "random", "round"])
def test_a_thousand_pieces_make_one_island(cut):
    _, _, score = solved(1000, cut)
    assert score.wrong == 0
    assert score.largest >= 0.995 * score.pieces


def test_missing_pieces_leave_holes_and_no_mistake():
    _, layout, score = solved(120, "offset", "--missing", 0.1)
    assert score.wrong == 0
    assert score.largest >= 0.85 * score.pieces
    assert len(layout.holes) >= 4
    assert "incomplete" in layout.shortfall


def test_one_missing_piece_is_one_hole_of_its_size_on_the_rim_or_within():
    tiling, whole, _ = solved(60, "offset")
    places = np.array([true.pose_mm.position for true in tiling.truth])
    for lost in (np.abs(places - places.mean() - way).argmin() for way in (0, 1000j)):
        layout = solve([piece for n, piece in enumerate(tiling.pieces) if n != lost])
        (hole,) = layout.holes
        area = shape_of(np.array(hole.outline)).area
        assert area == pytest.approx(tiling.pieces[lost].size ** 2, rel=0.15)
        assert layout.shortfall == "1 hole, the set is incomplete"
    assert not whole.holes


@pytest.mark.parametrize(
    ("count", "cut", "options"),
    [
        (30, "offset", ["--no-border"]),
        (30, "random", ["--no-border"]),
        (40, "round", ["--no-border"]),
        (30, "grid", ["--no-border"]),
        (12, "random", ["--missing", 0.1]),
    ],
)
def test_a_rim_with_open_tabs_is_not_called_whole(count, cut, options):
    _, layout, score = solved(count, cut, *options, seed=1)
    assert (score.wrong, len(layout.members())) == (0, 1)
    assert layout.summary().startswith("Placed")
    # Pieces that were left out may belong in the rim, so they are named in its stead.
    reasons = ["unplaced"] if layout.left_out else ["open tabs", "incomplete"]
    assert any(reason in layout.shortfall for reason in reasons)


def test_a_gap_on_the_rim_is_not_blamed_on_missing_pieces_while_some_are_left_out():
    tiling = outlined_tiling(30, 1, "offset", "--no-border")
    layout = solve([*tiling.pieces, outlined_tiling(12, 5, "round").pieces[3]])
    assert layout.shortfall == "1 unplaced piece"


def laid_truly(tiling):
    size = typical_size(tiling.pieces)
    pairs = zip(tiling.pieces, tiling.truth, strict=True)
    return [[true.pose_mm.apply(piece.outline[::3]) / size] for piece, true in pairs]


@pytest.mark.parametrize("cut", ["offset", "random", "round"])
@pytest.mark.parametrize("seed", [10, 11])
def test_a_worn_rim_is_finished_and_any_one_missing_piece_shows(cut, seed):
    worn = outlined_tiling(20, seed, cut, "--damaged", 0.3, "--damage", "worn", "fuzz")
    assert is_finished(Silhouette(laid_truly(worn)))
    shapes = laid_truly(outlined_tiling(14, seed, cut))
    for lost in range(len(shapes)):
        rest = Silhouette(shapes[:lost] + shapes[lost + 1 :])
        assert holes_in(rest, 0, 1) or not is_finished(rest)


def test_a_wavy_rim_is_finished_and_the_dent_of_a_heart_is_no_missing_piece():
    turn = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    assert is_finished(Silhouette([[(6 + 0.3 * np.cos(9 * turn)) * np.exp(1j * turn)]]))
    y = 13 * np.cos(turn) - 5 * np.cos(2 * turn) - 2 * np.cos(3 * turn) - np.cos(4 * turn)
    assert not holes_in(Silhouette([[(-16 * np.sin(turn) ** 3 + 1j * y) / 4]]), 0, 1)


@pytest.mark.parametrize("degrees", [0, 20, 135])
def test_a_shallow_tab_with_no_neck_leaves_the_rim_open(degrees):
    def silhouette(shape):
        return Silhouette([[outline_of(shape) * np.exp(1j * np.radians(degrees))]])

    pair = shapely.box(0, 0, 2, 1)
    assert is_finished(silhouette(pair))
    assert not is_finished(silhouette(pair | shapely.Point(0.55, 0).buffer(0.15)))


def test_strangers_and_face_down_pieces_are_left_out_with_a_reason():
    tiling, layout, score = solved(80, "random", "--strangers", 6, "--face-down", 0.03)
    odd = {number for number, true in enumerate(tiling.truth) if true.flaw}
    assert score.wrong == 0
    assert len(odd) == 8
    assert all(layout.left_out[number] for number in odd)
    assert score.largest >= 72


@pytest.mark.parametrize(
    "seed", [2, 3, *(pytest.param(n, marks=pytest.mark.slow) for n in (10, 42))]
)
def test_rings_of_blank_pieces_whose_tabs_are_all_alike_are_not_guessed(seed):
    assert solved(48, "round", "--identical-tabs", seed=seed)[2].wrong == 0


def test_pieces_of_many_boxes_are_not_joined():
    boxes = [outlined_tiling(12, seed, "offset").pieces[0] for seed in range(20)]
    layout = solve(boxes)
    assert not layout.poses
    assert "no pieces fit together surely" in layout.shortfall


@pytest.mark.parametrize("inset_mm", [-0.2, 0.35])
def test_the_width_of_the_cut_is_learnt(inset_mm):
    tiling = outlined_tiling(40, 1, "offset")
    outlines = (p.outline - inset_mm * outward_normals(p.outline) for p in tiling.pieces)
    pieces = [
        replace(piece, outline=resample_closed(outline, OUTLINE_POINTS), sides=None)
        for piece, outline in zip(tiling.pieces, outlines, strict=True)
    ]
    score = score_poses(solve(pieces), tiling.truth)
    assert (score.largest, score.wrong) == (len(pieces), 0)


def grid_with_a_figure(count):
    """Return a grid, out of whose middle one more piece is cut in the shape of a flower."""
    rng, cut = np.random.default_rng(0), [piece.cut for piece in deal_puzzle(count, 0)]
    turn = np.exp(2j * np.pi * np.arange(300) / 300)
    petals = 15 + 3 * (turn**5).real + 2 * (turn**2).imag + (turn**9).real
    figure = shape_of(np.mean([piece.centre_mm for piece in cut]) + petals * turn)
    shapes = [shape_of(piece.outline_mm + piece.centre_mm) - figure.buffer(0.1) for piece in cut]
    pieces, truth = [], []
    for shape in (s for s in shapely.get_parts([*shapes, figure]) if s.area > 100):
        angle = rng.uniform(-3, 3)
        outline = roughened(outline_of(shape), NOISE_MM, rng) * np.exp(1j * angle)
        outline = resample_closed(outline, OUTLINE_POINTS)
        pieces.append(piece_of(outline, find_corners(outline), "sheet", centroid(outline)))
        truth.append(TruePose(0, Pose(0j, -angle) @ Pose(centroid(outline)), 1.0))
    return Tiling(pieces, truth, len(pieces))


def test_a_figure_within_a_grid_is_placed_too():
    tiling = grid_with_a_figure(150)
    score = score_poses(solve(tiling.pieces), tiling.truth)
    assert (score.largest, score.wrong) == (len(tiling.pieces), 0)


def test_a_grid_and_another_cut_in_one_box_are_both_solved():
    grid, other = outlined_tiling(150, 0, "grid"), outlined_tiling(30, 0, "round")
    layout = solve(grid.pieces + other.pieces)
    truth = grid.truth + [replace(true, puzzle=1) for true in other.truth]
    assert list(map(len, layout.members())) == [len(grid.pieces), len(other.pieces)]
    assert score_poses(layout, truth).wrong == 0


@pytest.mark.parametrize("cut", ["grid", "offset"])
def test_windows_are_indexed_only_where_the_sides_cannot_serve(cut):
    stages = []
    with listening(lambda stage, *_: stages.append(stage)):
        solve(outlined_tiling(100, 0, cut, "--missing", 0.4).pieces)
    assert ("Growth by windows" in stages) == (cut != "grid")


def test_a_grid_that_was_joined_with_no_corners_still_has_its_rows_columns_and_holes():
    tiling = outlined_tiling(48, 0, "grid")
    places = np.array([true.pose_mm.position for true in tiling.truth])
    lost = np.abs(places - places.mean()).argmin()
    layout = solve([replace(p, sides=None) for n, p in enumerate(tiling.pieces) if n != lost])
    cells = [*layout.cells.values(), *(hole.cell for hole in layout.holes)]
    assert sorted((cell.row, cell.col) for cell in cells) == list(np.ndindex(6, 8))


def test_an_incomplete_grid_keeps_its_rows_and_columns():
    _, layout, score = solved(200, "grid", "--missing", 0.2, "--strangers", 10, "--damaged", 0.05)
    assert score.wrong == 0
    assert layout.cells.keys() == layout.poses.keys() != set()


def test_a_large_stranger_costs_an_incomplete_grid_hardly_a_joint():
    pieces = outlined_tiling(200, 0, "grid", "--missing", 0.35).pieces
    plain, mixed = solve(pieces), solve([*pieces, pieces[0].resized(1.45)])
    assert len(mixed.joints) >= 0.98 * len(plain.joints) > 100
    assert mixed.cells.keys() == mixed.poses.keys()


@pytest.mark.parametrize("cut", ["grid", "random"])
def test_loose_pieces_go_into_a_built_part_of_another_scale(cut):
    tiling = outlined_tiling(100, 0, cut, "--built", 0.85, "--strangers", 3)
    *loose, built = tiling.pieces
    far = replace(built.resized(0.4), pitch=built.pitch * 0.4 * 1.2)
    pieces = [track[0] for track in with_outlines_to_scale([(seen,) for seen in (*loose, far)])]
    assert pieces[-1].scale == pytest.approx(1, abs=0.005)
    score = score_built(solve(pieces), tiling.truth)
    assert (score.wrong, score.left_out, score.strangers_placed) == (0, 0, 0)


def test_a_built_part_alone_or_with_strangers_has_its_holes_listed():
    built = outlined_tiling(100, 0, "grid", "--built", 0.9).pieces[-1]
    for strangers in ([], outlined_tiling(12, 0, "random").pieces[:1]):
        layout = solve([built, *strangers])
        assert layout.poses.keys() == {0}
        assert len(layout.holes) >= len(built.holes) > 0


def test_hints_that_cannot_hold_are_refused_and_change_nothing():
    tiling, layout, _ = solved(60, "offset")
    joint = max(layout.joints, key=lambda joint: joint.confidence)
    far = max(layout.poses, key=lambda n: abs(layout.poses[n].position - layout.poses[0].position))
    hints = [
        Hint("apart", joint.piece, joint.other),
        Hint("join", 0, far),
        Hint("join", 0, 999),
        Hint("grid", 6, 10),
        Hint("join", joint.piece, joint.other),
    ]
    hinted = solve(tiling.pieces, hints=hints)
    assert [line.partition(" cannot hold")[0] for line in hinted.refused] == [*map(str, hints[:4])]
    score = score_poses(hinted, tiling.truth)
    assert (score.largest, score.wrong) == (60, 0)


@pytest.mark.slow
def test_a_true_hint_settles_a_doubt_and_a_denied_one_is_dropped():
    tiling, layout, _ = solved(40, "offset", "--missing", 0.3)
    doubt = layout.doubts[0]
    hinted = solve(tiling.pieces, hints=[Hint("join", doubt.piece, doubt.other)])
    assert doubt.piece not in layout.poses
    assert not hinted.refused
    assert hinted.island_of(doubt.piece) == hinted.island_of(doubt.other)
    assert doubt.piece in hinted.poses
    assert score_poses(hinted, tiling.truth).wrong == 0
    denied = solve(tiling.pieces, hints=[Hint("apart", doubt.piece, doubt.other)])
    pairs = [{joint.piece, joint.other} for joint in (*denied.doubts, *denied.joints)]
    assert {doubt.piece, doubt.other} not in pairs


@pytest.mark.parametrize(("seams", "cut_off"), [(2, 16), (4, 0)])
def test_a_patch_on_a_narrow_neck_is_found_though_its_seams_are_as_good_as_any(seams, cut_off):
    def lattice(ids):
        return [np.stack([each[:-1].ravel(), each[1:].ravel()], axis=1) for each in (ids, ids.T)]

    main, patch = np.arange(64).reshape(8, 8), 64 + np.arange(16).reshape(4, 4)
    neck = np.stack([main[-1, 2 : 2 + seams], patch[0, :seams]], axis=1)
    edges = np.concatenate([*lattice(main), *lattice(patch), neck])
    behind = behind_necks(edges, np.full(len(edges), 10.0), np.ones(80), np.arange(80), 29)
    assert behind.sum() == behind[64:].sum() == cut_off


@needs_data
def test_joined_pairs_take_two_cells_each():
    project = Project()
    project.add(DATA / "faults" / "joined-pairs.png")
    layout = project.solve()
    assert (layout.grids(), layout.shortfall) == ([(4, 6)], "")
    assert list(map(len, layout.spans.values())) == [2] * 4
    assert sum(piece.is_group for piece in project.pieces.values()) == 4
