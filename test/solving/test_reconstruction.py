"""Clusters that hold joints between sides and other seams at once, and who gets which hole."""

from itertools import permutations

import numpy as np
import pytest

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.match import Match
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.solving.methods import Problem, by_loops
from puzzle_nodes.solving.search.assignment import Bids, assigned
from puzzle_nodes.solving.search.reconstruction import Laying
from puzzle_nodes.solving.sides.self_training import Trainer
from puzzle_nodes.solving.stages import ALL_STAGES

from support import scanned


def whole():
    pieces = as_pieces(scanned(35)[0])
    return by_loops(Problem(pieces, Trainer.of(pieces), no_progress, ALL_STAGES)).reconstruction


def laid_beside(reconstruction, piece, wall):
    poses, stretch = reconstruction.poses[[wall]], np.zeros(64, complex)
    laid = Posed(np.array([piece]), poses.rotation, poses.position + 1)
    return Laying(laid, np.zeros(1, bool), [Match(piece, wall, stretch, stretch, 20.0)])


@pytest.mark.parametrize("seed", range(5))
def test_after_any_moves_the_clusters_are_what_the_links_connect_and_lie_apart(seed):
    reconstruction, rng = whole(), np.random.default_rng(seed)
    for _ in range(40):
        piece, wall = rng.choice(35, 2, replace=False).tolist()
        if rng.random() < 0.5:
            reconstruction.loosen(np.array([piece]))
        elif reconstruction.cluster[piece] != reconstruction.cluster[wall]:
            reconstruction.apply([laid_beside(reconstruction, piece, wall)])
        labels, cluster = components(35, reconstruction.links()), reconstruction.cluster
        together, places = labels[:, None] == labels, reconstruction.poses.position
        assert reconstruction.parts == labels.max() + 1
        assert np.array_equal(cluster[:, None] == cluster, together)
        assert np.array_equal(np.abs(places[:, None] - places) < 100, together)
        assert np.array_equal(labels[reconstruction.pieces_near(places + 3)], labels)


def test_cells_serve_a_cluster_only_while_all_its_pieces_have_one():
    reconstruction = whole()
    board, (side, mate) = reconstruction.board, reconstruction.board.joints()[0].tolist()
    stranger, wall = sorted({*range(35)} - {side // 4, mate // 4})[-1], mate // 4
    reconstruction.loosen(np.array([side // 4, stranger]))
    assert board.plan(side, mate)
    reconstruction.apply([laid_beside(reconstruction, stranger, wall)])
    assert not board.plan(side, mate)
    reconstruction.loosen(np.array([stranger]))
    assert board.plan(side, mate)


@pytest.mark.parametrize("seed", range(20))
def test_a_piece_gets_a_hole_only_if_every_assignment_without_that_is_far_worse(seed):
    odds, margin = np.random.default_rng(seed).uniform(1, 15, (3, 3)), 2.0
    hole, piece = np.indices(odds.shape).reshape(2, -1)
    totals = {order: odds[range(3), order].sum() for order in permutations(range(3))}
    best = max(totals, key=totals.get)
    rivals = [max(t for order, t in totals.items() if order[h] != best[h]) for h in range(3)]
    clear = {3 * h + best[h] for h in range(3) if totals[best] - rivals[h] > margin}
    assert set(assigned(Bids(hole, 0 * hole, piece, piece, odds.ravel()), margin).tolist()) == clear
