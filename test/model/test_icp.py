import numpy as np
import pytest

from puzzle_nodes.model.plane.icp import HELD, Correspondences, icp


@pytest.mark.parametrize("seed", range(5))
def test_each_body_finds_its_pose_and_its_two_gaps_among_outliers(seed):
    rng, body = np.random.default_rng(seed), np.repeat([0, 2], 200)
    turns, shifts = np.exp(1j * rng.uniform(-3, 3, 3)), rng.normal(size=(3, 2)) @ [1, 1j]
    own, normals = rng.normal(size=(400, 2)) @ [1, 1j], np.exp(1j * rng.uniform(-3, 3, 400))
    marked, wild = rng.random(400) < 0.5, (rng.random(400) < 0.1) * rng.normal(size=400)
    feet = own * turns[body] + shifts[body] - (0.01 + 0.02 * marked + wild) * normals

    def to_lines(rotation, position):
        errors = ((own * rotation[body] + position[body] - feet) * normals.conj()).real
        return Correspondences(body, own, normals / rotation[body], errors, marked=marked)

    scales, ridge = [(0.2,), (0.05, 0.02), (0.005, 0.005)], (1e-3,) * 4 + (HELD, 1e-3)
    fit = icp(turns * np.exp(0.05j), shifts + 0.05, to_lines, scales, ridge)
    assert fit.rotation[::2] == pytest.approx(turns[::2], abs=1e-3)
    assert fit.position == pytest.approx(shifts + np.array([0, 0.05, 0]), abs=1e-3)
    assert fit.gap[::2] == pytest.approx(0.01, abs=1e-3)
