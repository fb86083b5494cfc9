"""Pieces of one shape, in a cut that is no grid."""

from dataclasses import replace

import pytest

from benchmarks.clues import shortcomings
from benchmarks.pose_scoring import score_poses
from benchmarks.solving import solve
from benchmarks.tilings import outlined_tiling
from puzzle_nodes.api import Hint


def two_of_one_die():
    one, other = (outlined_tiling(24, 4, "round") for _ in range(2))
    return one.pieces + other.pieces, one.truth + [replace(true, puzzle=1) for true in other.truth]


def test_blank_pieces_of_one_shape_are_marked_and_share_their_places():
    layout = solve(two_of_one_die()[0])
    assert sorted(layout.twins) == [(n, n + 24) for n in range(24)]
    assert max(layout.confidence.values()) <= 0.5


def test_a_hint_decides_between_blank_twins():
    pieces, truth = two_of_one_die()
    joint = solve(pieces).joints[0]
    twin = (joint.other + 24) % 48
    hinted = solve(pieces, hints=[Hint("join", joint.piece, twin)])
    assert {joint.piece, twin} in [{joint.piece, joint.other} for joint in hinted.joints]
    assert list(map(len, hinted.members())) == [24, 24]
    assert score_poses(hinted, truth[:24] * 2).wrong == 0


def test_pieces_whose_tabs_differ_are_no_twins():
    assert not solve(outlined_tiling(48, 4, "round").pieces).twins


@pytest.mark.slow
def test_printed_twins_that_growth_has_swapped_change_places():
    assert not shortcomings("round", "the box", 4)
