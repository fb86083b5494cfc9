"""The rows and columns of a built part, which show its slant."""

import numpy as np
import pytest

from puzzle_nodes.model.plane.geometry import resample_closed
from puzzle_nodes.sim.puzzles.cuts import cut_pieces
from puzzle_nodes.sim.puzzles.die import PITCH_MM
from puzzle_nodes.vision.rectification.lines import grid_lines


def seams_of(cut, rng):
    pieces = cut_pieces(96, cut, rng)
    points = np.concatenate([resample_closed(p.outline_mm + p.centre_mm, 150) for p in pieces])
    return (points - points.mean()) / PITCH_MM


@pytest.mark.parametrize("seed", range(6))
def test_the_lines_that_are_found_at_a_slant_are_square_on_the_table(seed):
    rng = np.random.default_rng(seed)
    turn, away = np.exp(7j * rng.random()), 0.02 * np.exp(7j * rng.random())
    seams = seams_of("grid", rng) * turn
    ends = grid_lines(seams / (1 + (seams * away).real), np.zeros(0), 1).ends
    on_table = ends / (1 - (ends * away).real) / turn
    assert np.abs(np.angle(np.diff(on_table) ** 4) / 4).max() < np.radians(1)


@pytest.mark.parametrize("cut", ["random", "round"])
@pytest.mark.parametrize("seed", range(3))
def test_the_straight_rim_of_another_cut_makes_no_grid(cut, seed):
    seams = seams_of(cut, np.random.default_rng(seed))
    corner = complex(seams.real.min(), seams.imag.min())
    rim = corner + np.outer([1, 1j], np.arange(0, 8, 0.02)).ravel()
    inner = np.minimum((seams - corner).real, (seams - corner).imag) > 0.1
    inner &= np.minimum((-seams - corner).real, (-seams - corner).imag) > 0.5
    assert grid_lines(seams[inner], rim, 1) is None
