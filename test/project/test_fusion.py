"""Several views of one piece give one outline."""

from dataclasses import replace

import numpy as np
import pytest

from puzzle_nodes.model.plane.geometry import outward_normals
from puzzle_nodes.project.fusion import fused

from support import distances, scanned


def dented(piece, start, turn):
    """Return a view in which glare has hidden a stretch, and which knows it."""
    dent = np.zeros(len(piece.outline))
    dent[start : start + 24] = np.hanning(24)
    outline = piece.outline - 0.04 * piece.size * dent * outward_normals(piece.outline)
    sigmas = 0.003 + 0.03 * np.sqrt(dent)
    return replace(piece, outline=outline * turn, sides=piece.sides * turn, sigmas=sigmas)


@pytest.mark.parametrize("seed", range(5))
def test_a_stretch_that_one_view_lost_is_taken_from_another(seed):
    rng, piece = np.random.default_rng(seed), scanned(35)[0][seed]
    first = dented(piece, rng.integers(150), 1)
    second = dented(piece, rng.integers(190, 350), np.exp(2j * np.pi * rng.random()))
    best, other = fused((first, second))
    assert distances(first.outline, piece.outline).max() > 0.03 * piece.size
    assert distances(best.outline, piece.outline).max() < 0.008 * piece.size
    assert (best.sigmas.max(), other) == (pytest.approx(0.003, abs=5e-4), second)


def test_outlines_that_a_threshold_traced_are_left_alone():
    track = tuple(scanned(35)[0][:1] * 2)
    assert fused(track) is track
