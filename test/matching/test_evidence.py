import pickle

import numpy as np

from puzzle_nodes.api import Hint
from puzzle_nodes.matching.sides.descriptors import (
    describe,
    is_straight,
    next_side,
    shaped_sides,
    sides_of,
)
from puzzle_nodes.matching.sides.evidence.corners import CornerEvidence
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.solving.methods import Problem
from puzzle_nodes.solving.search.hints import take_hints
from puzzle_nodes.solving.sides.board import Board
from puzzle_nodes.solving.sides.self_training import Trainer
from puzzle_nodes.solving.sides.twins.exchanges import SideExchanges
from puzzle_nodes.solving.stages import ALL_STAGES

from support import scanned, troubled


def test_the_sources_add_up_and_one_that_knows_nothing_gives_zero():
    evidence = Trainer.of(troubled(100, "--picture").pieces).self_trained(no_progress).evidence
    joints = np.random.default_rng(0).choice(shaped_sides(describe(evidence.sides)), (2, 500))
    parts = [each.llr(*joints) for each in (evidence.shape, evidence.corners, evidence.colour)]
    assert all(part.any() for part in parts)
    assert np.allclose(evidence.llr(*joints), sum(parts))
    assert not evidence.colour.without(joints[0]).llr(*joints).any()


def test_no_stage_changes_the_evidence_that_it_was_given():
    pieces = as_pieces(troubled(300, "--damaged", 0.03, "--face-down", 0.02).pieces)
    trainer = Trainer.of(pieces)
    trained = trainer.self_trained(no_progress)
    evidence = trained.evidence
    before = pickle.dumps(evidence)
    problem = Problem(pieces, trainer, no_progress, ALL_STAGES)
    sides = problem.start(Board(300), trained, None)
    growth, reconstruction = problem.growth(sides), sides.reconstruction
    growth.run()
    hint = Hint("join", *reconstruction.links()[0].tolist())
    assert not take_hints(growth, SideExchanges(reconstruction, sides.twins), [hint])
    assert reconstruction.mirrored.any()
    assert pickle.dumps(reconstruction.evidence) != before
    assert pickle.dumps(evidence) == before


def test_a_border_that_ends_in_a_rounded_corner_counts_little_against_a_joint():
    sides = sides_of(scanned(35)[0])
    straight = is_straight(describe(sides))
    before = np.flatnonzero(~straight & straight[next_side(np.arange(len(sides)))])[:1]
    after = np.flatnonzero(~straight & straight[next_side(np.arange(len(sides)), -1)])
    after = after[after // 4 != before // 4]
    after = after[straight[next_side(after)] == straight[next_side(before, -1)]][:1]

    def llr(bend):
        bent, side = sides.copy(), next_side(before)[0]
        bent[side] += 1j * (sides[side, -1] - sides[side, 0]) * bend
        corners = CornerEvidence.of(bent, True, np.zeros(len(sides)))
        assert not corners.straight[side]
        return corners.llr(before, after)[0]

    along = np.linspace(0, 1, sides.shape[1])
    assert llr(0.12 * np.clip(10 * along - 9, 0, 1) ** 2) > -1
    assert llr(0.08 * np.sin(np.pi * along)) < -9
