import numpy as np
import pytest
import shapely.affinity

from benchmarks.generator import first_rank
from benchmarks.puzzles import real
from benchmarks.scoring import score
from benchmarks.solving import solve
from puzzle_nodes.matching.sides.descriptors import sides_of
from puzzle_nodes.matching.sides.index import Index
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.solving import solver

from support import needs_data, troubled


def assert_all_right(layout, puzzle):
    result = score(layout, puzzle.places)
    assert (result.right, result.wrong) == (result.joints, 0)


@pytest.mark.parametrize(("count", "copies"), [(96, 2), (384, 2), (384, 3), (384, 4)])
def test_every_copy_of_a_die_is_laid_and_its_twins_are_marked(count, copies):
    puzzle = troubled(count, "--copies", copies)
    layout = solve(puzzle.pieces)
    assert_all_right(layout, puzzle)
    assert layout.shortfall == ""
    marked = {number for group in layout.twins for number in group}
    twinned = {number for number, places in enumerate(puzzle.places) if len(places) > 1}
    assert len(marked ^ twinned) < 0.02 * count
    assert max(layout.confidence[number] for number in marked) <= 0.5


def test_pieces_that_were_scanned_twice_are_named():
    puzzle = troubled(100).only([*range(100), 3, 4, 5])
    layout = solve(puzzle.pieces)
    assert_all_right(layout, puzzle)
    assert ["seen twice" in reason for reason in layout.left_out.values()] == [True] * 3


def test_a_hole_has_the_shape_of_the_missing_piece():
    whole = troubled(100)
    lost = next(n for n, places in enumerate(whole.places) if places[0][0] == 4 - 4j)
    layout = solve(whole.only(set(range(100)) - {lost}).pieces)
    (hole,) = layout.holes
    drawn = np.array(hole.outline) - hole.centre
    true = whole.pieces[lost].outline * np.exp(1j * whole.places[lost][0][1])
    shapes = [shapely.Polygon(to_xy(each)).buffer(0) for each in (drawn, true)]
    drawn, true = (shapely.affinity.translate(s, -s.centroid.x, -s.centroid.y) for s in shapes)
    misses = [(shapely.affinity.rotate(true, a, (0, 0)) ^ drawn).area for a in (0, 90, 180, 270)]
    assert min(misses) < 0.08 * true.area


@pytest.mark.parametrize("options", [("--missing", 0.1), ("--no-border",)])
def test_an_incomplete_puzzle_is_solved_as_far_as_it_goes(options):
    puzzle = troubled(300, *options)
    layout = solve(puzzle.pieces)
    result = score(layout, puzzle.places)
    assert result.wrong == 0
    assert result.right >= 0.97 * result.joints
    assert "is incomplete" in layout.shortfall


def test_two_mixed_puzzles_and_strangers_are_kept_apart():
    puzzle = troubled(200, "--mixed", 100, "--strangers", 10)
    layout = solve(puzzle.pieces)
    assert_all_right(layout, puzzle)
    assert len(layout.grids()) == 2
    assert [puzzle.flaws[number] for number in layout.left_out] == ["stranger"] * 10


def test_small_islands_lie_level():
    puzzle = troubled(300).some(190, 0)
    layout = solve(puzzle.pieces)
    turns = np.array([pose.angle - puzzle.places[n][0][1] for n, pose in layout.poses.items()])
    assert len(layout.grids()) > 2
    assert np.abs(np.angle(np.exp(4j * turns))).max() / 4 < 0.1


@pytest.mark.parametrize("kind", ["fuzz", "worn", "paint", "torn", "crossed"])
def test_damage_spoils_no_sound_piece(kind):
    puzzle = troubled(300, "--damaged", 0.02, "--damage", kind)
    layout = solve(puzzle.pieces)
    assert score(layout, puzzle.places).wrong == 0
    assert len(layout.left_out) <= 2
    assert all(puzzle.flaws[number] == kind for number in layout.left_out)


@pytest.mark.parametrize("seed", [1, 3])
def test_frayed_pieces_fill_their_holes_and_do_not_join_each_other(seed):
    puzzle = troubled(1000, "--damaged", 0.05, seed=seed)
    layout = solve(puzzle.pieces)
    assert score(layout, puzzle.places).wrong == 0
    assert len(layout.left_out) <= 5


def test_face_down_pieces_are_named_with_their_places():
    puzzle = troubled(300, "--face-down", 0.02)
    layout = solve(puzzle.pieces)
    assert score(layout, puzzle.places).wrong == 0
    down = {number for number, flaw in enumerate(puzzle.flaws) if flaw}
    assert {hole.piece for hole in layout.holes} == set(layout.left_out) == down
    assert all("turn it over" in reason for reason in layout.left_out.values())


def test_noise_that_hides_half_the_mates_is_overcome():
    puzzle = troubled(1000, "--noise", 1.9)
    assert first_rank(puzzle)[1] < 0.55
    result = score(solve(puzzle.pieces), puzzle.places)
    assert result.wrong == 0
    assert result.right >= 0.99 * result.joints


@pytest.mark.parametrize("seed", [1, 5])
def test_a_small_puzzle_with_a_quarter_missing_is_solved(seed):
    puzzle = troubled(48, "--missing", 0.27, seed=seed)
    result = score(solve(puzzle.pieces), puzzle.places)
    assert (result.right >= 0.9 * result.joints, result.wrong) == (True, 0)


def test_seven_joints_are_enough_to_show_the_level_of_noise():
    puzzles = [troubled(6, "--noise", 2, seed=seed) for seed in range(10)]
    results = [score(solve(puzzle.pieces), puzzle.places) for puzzle in puzzles]
    assert sum(each.right for each in results) >= 0.8 * 70
    assert not any(each.wrong for each in results)


def test_the_border_first_method_solves_a_small_puzzle():
    puzzle = troubled(100, "--noise", 0.5)
    assert_all_right(solve(puzzle.pieces, method="border-first"), puzzle)


def test_the_hashing_index_serves_the_solver():
    puzzle = troubled(300)
    index = Index(sides_of(puzzle.pieces), hash_above=0)
    assert_all_right(solver.solve(as_pieces(puzzle.pieces), index=index), puzzle)


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize("seed", range(2))
def test_a_seam_that_repeats_is_not_laid_shifted(seed):
    puzzle = real("twins-3168/backs").some(3168, seed)
    layout = solve(puzzle.pieces)
    assert_all_right(layout, puzzle)
    assert layout.grids() == [(44, 72)]


@needs_data
@pytest.mark.parametrize(("kept", "share"), [(907, 0.99), (504, 0.6)])
def test_real_scans_with_pieces_missing(kept, share):
    puzzle = real("scans-1008/backs").some(kept, 0)
    result = score(solve(puzzle.pieces), puzzle.places)
    assert result.wrong == 0
    assert result.right >= share * result.joints


@needs_data
def test_the_border_first_method_solves_real_scans():
    puzzle = real("scans-208/backs")
    assert_all_right(solve(puzzle.pieces, method="border-first"), puzzle)
