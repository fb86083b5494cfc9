"""The last step is handed clusters that a faulty stage might have made."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.scoring import score
from benchmarks.solving import solve
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.observation import cut_sides
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.solving.methods import Problem
from puzzle_nodes.solving.result.verification import verify
from puzzle_nodes.solving.sides.self_training import Trainer
from puzzle_nodes.solving.solver import search
from puzzle_nodes.solving.stages import ALL_STAGES

from support import scanned, troubled


@cache
def assembled():
    pieces = as_pieces(scanned(100)[0])
    found = search(Problem(pieces, Trainer.of(pieces), no_progress, ALL_STAGES), "loops", (), ())
    return pieces, found.clusters[0], found.priors


def turned(piece, angle):
    seen = replace(piece.seen, outline=piece.outline * np.exp(1j * angle))
    return replace(piece, observations=(seen,))


def test_a_true_cluster_passes_whole():
    pieces, cluster, priors = assembled()
    verified = verify(pieces, [cluster], priors)
    assert (len(verified.confidence), len(verified.joints), verified.rejected) == (100, 180, {})


@pytest.mark.parametrize("degrees", [20, 90, 178])
@pytest.mark.parametrize("number", [6, 50, 99])
def test_a_piece_whose_outline_lies_otherwise_than_its_matches_say_is_taken_out(number, degrees):
    pieces, cluster, priors = assembled()
    pieces = [turned(p, np.radians(degrees)) if p.id == number else p for p in pieces]
    verified = verify(pieces, [cluster], priors)
    assert list(verified.rejected) == [number]
    assert set(verified.confidence) == set(range(100)) - {number}
    assert not [joint for joint in verified.joints if number in (joint.piece, joint.other)]


def test_of_two_pieces_in_one_place_only_one_stays():
    pieces, cluster, priors = assembled()
    own = [match for match in cluster.matches if 50 in (match.piece, match.other)]
    again = [replace(m, **{"piece" if m.piece == 50 else "other": 100}) for m in own]
    poses = {**cluster.poses, 100: cluster.poses[50]}
    cluster = replace(cluster, poses=poses, matches=[*cluster.matches, *again], cells={})
    verified = verify([*pieces, replace(pieces[50], id=100)], [cluster], priors)
    ((number, reason),) = verified.rejected.items()
    assert number in (50, 100)
    assert f"overlaps piece {150 - number}" in reason
    assert len(verified.confidence) == 100


def test_a_piece_that_too_little_evidence_holds_is_taken_out():
    pieces, cluster, priors = assembled()
    matches = [replace(m, llr=0.1) if 50 in (m.piece, m.other) else m for m in cluster.matches]
    verified = verify(pieces, [replace(cluster, matches=matches)], priors)
    assert set(verified.confidence) == set(range(100)) - {50}


def test_rough_poses_are_no_reason_to_take_a_piece_out():
    pieces, cluster, priors = assembled()
    poses = {n: pose @ Pose(0.05 * 1j**n, 0.1 * (-1) ** n) for n, pose in cluster.poses.items()}
    assert len(verify(pieces, [replace(cluster, poses=poses)], priors).joints) == 180


def test_a_wrong_corner_in_a_small_noisy_puzzle_does_not_turn_its_piece_half_round():
    puzzle = troubled(24, "--noise", 2)
    pieces = list(puzzle.pieces)
    corners = np.array([pieces[6].sides[0, 14], *pieces[6].sides[1:, 0]])
    pieces[6] = replace(pieces[6], sides=cut_sides(pieces[6].outline, corners))
    result = score(solve(pieces), puzzle.places)
    assert (result.right, result.wrong) == (38, 0)
