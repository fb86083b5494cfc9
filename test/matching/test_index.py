import numpy as np
import pytest

from puzzle_nodes.matching.nearest import smallest
from puzzle_nodes.matching.sides import look_alikes
from puzzle_nodes.matching.sides.descriptors import (
    bulge,
    describe,
    from_other_side,
    shaped_sides,
    sides_of,
)
from puzzle_nodes.matching.sides.index import Index
from puzzle_nodes.matching.sides.mahalanobis import Mahalanobis, euclidean
from puzzle_nodes.matching.sides.twins import find_twins
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.solving.sides.self_training import Trainer

from support import scanned, troubled


def plain_costs(descriptors, cost, sides):
    """The joint cost, pair by pair, straight from its definition."""
    costs = np.full((len(sides), len(sides)), np.inf)
    for i, one in enumerate(sides):
        for j, other in enumerate(sides):
            if one // 4 != other // 4:
                blank, tab = sorted(descriptors[[one, other]], key=bulge)
                costs[i, j] = (
                    ((tab - from_other_side(blank) - cost.offset) @ cost.weights) ** 2
                ).sum()
    return costs


@pytest.mark.parametrize("asked", [3, 10, 300])
def test_the_index_agrees_with_brute_force(asked):
    pieces, _ = scanned(100)
    rng = np.random.default_rng(asked)
    cost = Mahalanobis(rng.normal(0, 0.01, 128).astype("f"), rng.normal(0, 1, (128, 9)).astype("f"))
    sides = rng.permutation(400)[:asked]
    found = Index(sides_of(pieces)).candidates(cost, sides, 5)
    costs = np.hstack(
        [plain_costs(describe(sides_of(pieces)), cost, sides), np.full((asked, 5), np.inf)]
    )
    assert np.allclose(found.costs, np.sort(costs, axis=1)[:, :5], rtol=1e-3)
    assert np.array_equal(found.mates[:, 0], sides[costs.argmin(axis=1)])
    assert np.array_equal(found.mates < 0, np.isinf(found.costs))


@pytest.mark.parametrize("columns", [3, 16, 100, 1600])
def test_the_quick_selection_is_exact(columns):
    costs = np.random.default_rng(columns).random((20, columns))
    assert np.array_equal(np.sort(smallest(costs, 6)), np.sort(np.argsort(costs)[:, :6]))


def test_a_descriptor_ignores_pose_and_mirrors_its_perfect_mate():
    sides = sides_of(scanned(100)[0])
    descriptors = describe(sides)
    assert descriptors.shape == (400, 128)
    assert np.allclose(describe(sides * np.exp(2j) + 5), descriptors, atol=1e-5)
    assert np.allclose(describe(sides[:, ::-1]), from_other_side(descriptors), atol=1e-5)


def test_the_trained_cost_ranks_more_true_mates_first():
    pieces, truth = scanned(300)
    index = Index(sides_of(pieces))
    result = Trainer.of(pieces, index).self_trained(no_progress)
    trained = result.nearest
    assert result.evidence.shape.metric.offset.any()
    cells = np.array([complex(piece.cut.col, piece.cut.row) for piece in truth])

    def first_rank(found):
        return (np.abs(cells[found.sides // 4] - cells[found.mates[:, 0] // 4]) == 1).mean()

    assert first_rank(trained) > 0.95
    assert first_rank(index.candidates(euclidean(), trained.sides, 1)) < 0.9


def test_hashing_finds_nearly_every_cheapest_mate():
    sides = sides_of(scanned(300)[0])
    jitter = np.random.default_rng(0).normal(0, 0.01, (6, *sides.shape)).cumsum(axis=2) / 8
    sides = (sides + 1j * jitter).reshape(-1, 64).astype(np.complex64)
    asked = shaped_sides(describe(sides))
    exact, hashed = (Index(sides, above).candidates(euclidean(), asked, 4) for above in (np.inf, 0))
    assert (hashed.mates[:, 0] == exact.mates[:, 0]).mean() > 0.95
    assert (hashed.costs >= exact.costs * 0.999).all()


def test_hashing_finds_the_same_twins(monkeypatch):
    sides = sides_of(troubled(384, "--copies", 2).pieces)
    exact = find_twins(sides)
    monkeypatch.setattr(look_alikes, "HASH_ABOVE", 0)
    assert exact.twinned.mean() > 0.9
    assert (find_twins(sides).group == exact.group).mean() > 0.98
