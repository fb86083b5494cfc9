from dataclasses import replace

import numpy as np
import pytest

from benchmarks.scoring import score
from benchmarks.solving import solve
from puzzle_nodes.model.puzzle.observation import cut_sides
from puzzle_nodes.sim.puzzles.scans import NOISE_MM

from support import count_joints, joints_in, scanned, troubled


def some(count, kept, seed):
    pieces, truth = scanned(count)
    chosen = np.random.default_rng(seed).permutation(count)[:kept]
    return [pieces[n] for n in chosen], [truth[n] for n in chosen]


@pytest.mark.parametrize(("rows", "cols"), [(3, 4), (4, 6), (10, 10), (15, 20)])
def test_a_whole_puzzle_is_solved_with_no_hint(rows, cols):
    pieces, truth = scanned(rows * cols)
    layout = solve(pieces)
    assert count_joints(layout, truth) == (joints_in(rows, cols), 0)
    assert (layout.grids(), layout.shortfall) == ([(rows, cols)], "")


def test_the_pose_graph_puts_every_piece_where_it_was_cut():
    pieces, truth = scanned(100, noise_mm=0)
    layout = solve(pieces)
    found = np.array([layout.poses[n].position for n in range(100)]) * 25.4 / 200
    true = np.array([piece.cut.centre_mm for piece in truth])
    found, true = found - found.mean(), true - true.mean()
    turn = np.vdot(found, true)
    assert np.abs(found * turn / abs(turn) - true).max() < 0.1


@pytest.mark.parametrize("fault", ["one corner wrong", "all corners wrong", "no corners"])
def test_a_piece_with_bad_corners_is_fitted_by_its_outline(fault):
    pieces, truth = scanned(100)
    pieces = list(pieces)
    for number in (3, 40, 77):
        piece = pieces[number]
        corners = piece.sides[:, 14 if fault == "all corners wrong" else 0].copy()
        corners[0] = piece.sides[0, 14]
        sides = None if fault == "no corners" else cut_sides(piece.outline, corners)
        pieces[number] = replace(piece, sides=sides)
    assert count_joints(solve(pieces), truth) == (180, 0)


def test_a_stranger_is_not_forced_into_a_hole():
    pieces, truth = scanned(100)
    inner = [n for n, piece in enumerate(truth) if 0 < piece.cut.row < 9 and 0 < piece.cut.col < 9]
    for number, stranger in zip(inner[:6], scanned(300)[0], strict=False):
        layout = solve([*pieces[:number], stranger, *pieces[number + 1 :]])
        assert list(layout.left_out) == [number]
        assert len(layout.holes) == 1


@pytest.mark.parametrize("seed", range(3))
def test_part_of_a_puzzle_gives_the_joints_that_are_sure_and_says_what_it_lacks(seed):
    for kept, least in ((1, 0), (2, 0), (5, 0), (40, 0), (100, 0), (200, 100), (270, 430)):
        pieces, truth = some(300, kept, seed)
        layout = solve(pieces)
        right, wrong = count_joints(layout, truth)
        assert (right >= least, wrong) == (True, 0), (kept, right)
        assert "incomplete" in layout.shortfall
        assert sorted([*layout.poses, *layout.left_out]) == list(range(kept))


def test_a_full_rectangle_that_lacks_a_row_is_not_called_solved():
    pieces, truth = scanned(100)
    layout = solve([piece for piece, true in zip(pieces, truth, strict=True) if true.cut.row])
    assert (layout.grids(), layout.holes) == ([(9, 10)], [])
    assert "incomplete" in layout.shortfall


def test_noise_loses_joints_but_makes_no_wrong_one():
    pieces, truth = scanned(200, noise_mm=1.3 * NOISE_MM)
    right, wrong = count_joints(solve(pieces), truth)
    assert (right > 350, wrong) == (True, 0)


@pytest.mark.slow
def test_hopeless_noise_makes_no_wrong_joint():
    pieces, truth = scanned(200, noise_mm=0.3)
    assert count_joints(solve(pieces), truth)[1] == 0


def test_part_of_a_puzzle_is_not_forced_into_a_smaller_rectangle():
    whole, other = troubled(100, "--noise", 1), troubled(48, "--noise", 1, seed=2)
    part = whole.some(80, 38)  # with one stranger, they would make 9 rows of 9
    result = score(solve(part.pieces + other.some(1, 38).pieces), [*part.places, []])
    assert (result.right > 60, result.wrong) == (True, 0)


@pytest.mark.parametrize("hole", [(2, 2), (2, 7), (8, 5)])
def test_two_parts_with_a_hole_and_no_piece_to_spare_are_both_solved(hole):
    pieces, truth = scanned(100)
    cells = [(true.cut.row, true.cut.col) for true in truth]
    kept = [n for n, cell in enumerate(cells) if cell[0] != 5 and cell != hole]
    layout = solve([pieces[n] for n in kept])
    assert count_joints(layout, [truth[n] for n in kept]) == (180 - 29 - 4, 0)
    assert (sorted(map(sorted, layout.grids())), len(layout.holes)) == ([[4, 10], [5, 10]], 1)


@pytest.mark.parametrize(
    "count", [24, *(pytest.param(count, marks=pytest.mark.slow) for count in (48, 100))]
)
def test_the_gap_of_a_missing_row_or_column_is_not_closed(count):
    whole = troubled(count, "--noise", 1)
    for gap in range(1, 5):
        for along in (1, 1j):
            cells = [places[0][0] * along for places in whole.places]
            part = whole.only(n for n, cell in enumerate(cells) if cell.real != gap)
            assert score(solve(part.pieces), part.places).wrong == 0, (gap, along)
