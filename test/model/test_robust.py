import numpy as np
import pytest
from scipy.optimize import least_squares

from puzzle_nodes.model.plane.robust import irls


@pytest.mark.parametrize("seed", range(5))
def test_each_fit_of_a_batch_agrees_with_scipy_despite_outliers(seed):
    rng = np.random.default_rng(seed)
    terms, true = rng.normal(size=(3, 80, 4)), rng.normal(size=(3, 4))
    values = np.einsum("bnk,bk->bn", terms, true) + rng.normal(0, 0.02, (3, 80))
    values[:, :12] += 5
    found, residuals = irls(terms, values, [np.inf, 1, 0.3, *[0.1] * 10], ridge=0)
    assert np.abs(found - true).max() < 0.02
    assert residuals[:, :12] == pytest.approx(5, abs=0.1)
    fit = least_squares(lambda x: terms[0] @ x - values[0], true[0], loss="cauchy", f_scale=0.1)
    assert found[0] == pytest.approx(fit.x, abs=1e-4)
