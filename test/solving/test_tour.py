from itertools import permutations

import numpy as np
import pytest

from puzzle_nodes.solving.baselines.tour import cheapest_tour, cycles


@pytest.mark.parametrize("seed", range(6))
def test_the_tour_is_the_cheapest_of_all(seed):
    costs = np.random.default_rng(seed).random((7, 7))
    after = cheapest_tour(costs, lambda _: True)
    best = min(costs[(0, *rest), (*rest, 0)].sum() for rest in permutations(range(1, 7)))
    assert len(cycles(after)) == 1
    assert costs[np.arange(7), after].sum() == pytest.approx(best)
