"""Loose pieces against a built part that is not quite true, as a photographed one never is."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.built import score_built
from benchmarks.solving import solve
from benchmarks.tilings import outlined_tiling
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.calibration import WINDOW
from puzzle_nodes.matching.windows.evidence import NoiseModel
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.outlines import Outlines, rings_of
from puzzle_nodes.matching.windows.registration import Probes
from puzzle_nodes.matching.windows.rings import STEP
from puzzle_nodes.matching.windows.stretches import SIDE, Stretches
from puzzle_nodes.model.plane.axes import axes_of
from puzzle_nodes.model.plane.geometry import outward_normals, smooth_closed, unit
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.solving.search.necks import hanging
from puzzle_nodes.solving.search.odds import SURE
from puzzle_nodes.solving.search.pose_graph import optimise
from puzzle_nodes.solving.windows.loops import closing_seams
from puzzle_nodes.solving.windows.seams import Judge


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


def test_the_farther_a_loop_has_drifted_the_surer_a_seam_must_be_to_close_it():
    tiling = outlined_tiling(12, 0, "grid")
    size = typical_size(tiling.pieces)
    outlines = Outlines([rings_of(piece, size) for piece in tiling.pieces], 0)
    keypoints, laid = find_keypoints(outlines, WINDOW), laid_truly(tiling)
    other = np.argsort(np.abs(laid.position - laid.position[0]))[1]
    tabs = np.flatnonzero(keypoints.strong & np.isin(keypoints.piece, [0, other]))

    def closes(drift, discount):
        poses = replace(laid, position=laid.position + drift * (laid.piece == other))
        plane = SimpleNamespace(
            judge=Judge(12, outlines, NoiseModel(), 0.0, discount=discount),
            pose_of=poses.__getitem__,
            reconstruction=SimpleNamespace(links=lambda: np.zeros((0, 2), int)),
        )
        return closing_seams(plane, keypoints, tabs)

    (seam,) = closes(0.4, 0)
    assert closes(0.05, seam.llr - SURE)
    assert not closes(0.4, seam.llr - SURE)


def laid_truly(tiling):
    laid = Posed.of(range(len(tiling.truth)), [true.pose_mm for true in tiling.truth])
    return replace(laid, position=laid.position / typical_size(tiling.pieces))


@pytest.mark.parametrize("seed", range(3))
def test_the_pieces_axes_hold_a_long_arm_straight(seed):
    rng, count = np.random.default_rng(seed), 40
    side, skews = 1j * np.linspace(-0.5, 0.5, 64), rng.normal(0.005, 0.01, (count - 1, 1))
    stretches = np.stack([0.5 + side * np.exp(1j * skews), -0.5 + side + 0 * skews], axis=1)
    edges, axes = (
        np.arange(count - 1)[:, None] + [0, 1],
        2 * np.exp(4j * rng.normal(0, 0.03, count)),
    )

    def sag(axes):
        start = np.ones(count, complex), np.arange(count, dtype=complex)
        places = optimise(*start, edges, stretches, axes=axes)[1]
        return np.ptp((places / unit(places[-1:] - places[0])).imag)

    assert sag(axes) < sag(None) / 3


@pytest.mark.parametrize(("cut", "square"), [("grid", True), ("offset", True), ("round", False)])
def test_the_pieces_of_rows_share_their_axes(cut, square):
    tiling = outlined_tiling(60, 0, cut)
    size = typical_size(tiling.pieces)
    axes = [axes_of(rings_of(piece, size)) for piece in tiling.pieces]
    assert (abs(unit(axes * laid_truly(tiling).rotation ** 4).mean()) > 0.95) == square


def test_a_built_part_that_was_photographed_askew_is_drawn_level():
    tiling = outlined_tiling(60, 0, "grid", "--built", 0.8)
    built, askew = tiling.pieces[-1], 0.12 + tiling.truth[-1].pose_mm.angle
    turn = np.exp(1j * askew)
    built = replace(built, outline=built.outline * turn, holes=tuple(h * turn for h in built.holes))
    assert solve([built]).poses[0].angle == pytest.approx(-0.12, abs=0.02)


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
