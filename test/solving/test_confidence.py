"""A confidence is a probability, so nothing that is wrong may have a high one."""

import numpy as np
import pytest

from benchmarks.puzzles import real
from benchmarks.scoring import score
from benchmarks.solving import solve
from benchmarks.tally import tally

from support import needs_data, troubled


def test_confidence_covers_every_joint_and_falls_when_pieces_are_missing():
    whole, part = solve(troubled(300).pieces), solve(troubled(300).some(220, 0).pieces)
    assert (len(whole.joints), len(whole.confidence)) == (565, 300)
    least = min(joint.confidence for joint in whole.joints)
    assert least > 0.999
    assert 0.9 < min(part.confidence.values()) < 0.99
    assert np.quantile(list(part.confidence.values()), 0.1) < least


def test_six_plain_pieces_with_identical_tabs_are_not_guessed():
    puzzle = troubled(6, "--identical-tabs", seed=1)
    layout = solve(puzzle.pieces)
    result = score(layout, puzzle.places)
    assert result.wrong == 0
    assert layout.shortfall or result.right == 7


@pytest.mark.parametrize(("count", "share", "seed"), [(48, 0.1, 1), (48, 0.1, 5), (12, 0.2, 7)])
def test_a_face_down_piece_that_nearly_fits_as_it_lies_is_not_placed(count, share, seed):
    puzzle = troubled(count, "--face-down", share, seed=seed)
    layout = solve(puzzle.pieces)
    down = {number for number, flaw in enumerate(puzzle.flaws) if flaw}
    assert {n for n, reason in layout.left_out.items() if "face down" in reason} == down
    assert score(layout, puzzle.places).wrong == 0


@needs_data
def test_a_double_of_a_missing_piece_is_not_placed_with_confidence():
    claims = tally(real("scans-208/backs").some(145, seed) for seed in range(3)).claims
    assert all(right for confidence, right in claims if confidence > 0.99)
    assert sum(confidence > 0.95 for confidence, _ in claims) > 400


@needs_data
def test_the_look_alikes_of_a_die_that_repeats_itself_are_in_doubt_and_the_rest_are_sure():
    puzzles = (real("same-die-1026/pieces").some(513, seed) for seed in range(3))
    claimed, right = np.array(tally(puzzles).joints).T
    assert np.median(claimed[right == 0]) < 0.99 < np.median(claimed[right == 1])
