"""Loose pieces against a built part that is not quite true, as a photographed one never is."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.built import score_built
from benchmarks.solving import solve
from benchmarks.tilings import outlined_tiling
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.matching.windows.registration import Probes
from puzzle_nodes.matching.windows.rings import STEP
from puzzle_nodes.matching.windows.stretches import SIDE, Stretches
from puzzle_nodes.model.plane.geometry import outward_normals, smooth_closed
from puzzle_nodes.solving.search.necks import hanging
from puzzle_nodes.solving.search.odds import SURE
from puzzle_nodes.solving.windows import workspace
from puzzle_nodes.solving.windows.loops import closing_seams


def scored_out_of_true(seed):
    tiling = outlined_tiling(300, seed, "grid", "--built", 0.6)
    *loose, built = tiling.pieces

    def bent(ring):
        return ring + 0.012 * ring.conj() + 0.015 * ring**2 / np.abs(built.outline).max()

    built = replace(built, outline=bent(built.outline), holes=tuple(map(bent, built.holes)))
    return score_built(solve([*loose, built]), tiling.truth)


@pytest.mark.parametrize("seed", range(2))
def test_islands_bend_to_a_built_part_that_is_a_little_out_of_true(seed):
    score = scored_out_of_true(seed)
    assert (score.wrong, score.left_out) == (0, 0)


def test_only_a_sure_seam_closes_a_loop(monkeypatch):
    llrs = []

    def judged_ever_weaker(plane, *rest):
        weaker = copy(plane)
        for discount in np.arange(0, 8, 0.5):
            weaker.judge = replace(plane.judge, discount=discount)
            llrs.extend(seam.llr for seam in closing_seams(weaker, *rest))
        return closing_seams(plane, *rest)

    monkeypatch.setattr(workspace, "closing_seams", judged_ever_weaker)
    scored_out_of_true(2)
    assert SURE < min(llrs) < SURE + 1


@pytest.mark.parametrize("at", [0, 200])
def test_an_island_leaves_behind_a_piece_whose_edge_would_lie_on_the_built_part(at):
    *loose, built = outlined_tiling(300, 1, "grid", "--built", 0.6).pieces
    hole, *others = sorted(built.holes, key=len, reverse=True)
    depth = 0.3 * loose[0].size
    bump = depth * np.clip(2 - np.abs(hole - hole[at]) / depth, 0, 1)
    hole = hole - bump * outward_normals(smooth_closed(hole, 40))[at]
    left_out = solve([*loose, replace(built, holes=(hole, *others))]).left_out
    assert 0 < len(left_out) <= 2
    # Verification comes too late for another piece to take the place.
    assert not any("overlaps" in reason for reason in left_out.values())


@pytest.mark.parametrize(("llr", "hung"), [(4.0, [0, 1, 2, 3]), (8.0, [])])
def test_a_patch_hangs_if_its_cut_is_thin_though_its_neighbours_are_weak_too(llr, hung):
    patch, cut, rest = [(0, 1), (1, 2), (2, 3), (3, 0)], [(0, 4), (0, 6), (1, 5)], [(4, 6), (5, 6)]
    llrs, weak = np.repeat([6, llr, 15], [4, 3, 2]), np.arange(7) < 6
    assert np.flatnonzero(hanging(np.array(patch + cut + rest), llrs, weak, 4.5)).tolist() == hung


def test_a_built_part_that_nothing_joins_has_a_confidence():
    layout = solve(outlined_tiling(48, 0, "grid", "--built", 0.6).pieces[-1:])
    assert layout.confidence.keys() == layout.poses.keys() == {0}


@pytest.mark.parametrize("seed", range(20))
def test_a_contact_is_divided_into_unbroken_stretches_wherever_its_outline_begins(seed):
    rng, ring = np.random.default_rng(seed), np.exp(2j * np.pi * np.arange(400) / 400)
    outlines, sides = Outlines([[ring]], 0), rng.integers(1, 4)
    count, length = outlines.counts[0], round(sides * SIDE / STEP)
    points = np.sort((rng.integers(count) + np.arange(length)) % count)
    probes = Probes(np.tile(points, 2), np.repeat([0, 2], length), np.zeros(2 * length))
    found = Stretches.of(outlines, probes, np.array([True, True, False]))
    assert found.pair.tolist() == [0] * sides + [1, 2]
    for stretch in range(sides):
        own = found.probes.point[found.probes.pair == stretch]
        assert np.isin((own + 1) % count, own).sum() == len(own) - 1

    poses = Posed(np.zeros(3, int), np.exp(1j * rng.normal(size=3)), rng.normal(size=3) + 2j)
    mean = found.mean_poses(outlines, poses[found.pair])
    assert np.allclose([mean.rotation, mean.position], [poses.rotation, poses.position], atol=1e-6)


def test_a_built_part_that_was_photographed_askew_is_drawn_level():
    tiling = outlined_tiling(60, 0, "grid", "--built", 0.8)
    built, turn = tiling.pieces[-1], np.exp(1j * (0.12 + tiling.truth[-1].pose_mm.angle))
    built = replace(built, outline=built.outline * turn, holes=tuple(h * turn for h in built.holes))
    assert solve([built]).poses[0].angle == pytest.approx(-0.12, abs=0.02)
