"""The geometry of matching without corners, against Shapely and brute force."""

import numpy as np
import pytest
import shapely

from benchmarks.tilings import outlined_tiling
from puzzle_nodes.matching.graphs import components, thinness
from puzzle_nodes.matching.neighbourhood import within_reach
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.alignment import alignment_llr
from puzzle_nodes.matching.windows.evidence import NoiseModel, measure
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.outlines import Outlines, rings_of
from puzzle_nodes.matching.windows.registration import FREE, probes_of, register
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.plane.shapes import outline_of


def shapes(seed):
    return [rings_of(piece, 19) for piece in outlined_tiling(12, seed, "random").pieces]


@pytest.mark.parametrize("seed", range(3))
def test_distances_near_an_outline_are_shapelys(seed):
    rng, outlines = np.random.default_rng(seed), Outlines(rings := shapes(seed), 0)
    near = rng.integers(len(outlines.points), size=500)
    places = outlines.points[near] + rng.normal(0, 0.02, (500, 2)) @ [1, 1j]
    polygons = np.array([shapely.Polygon(to_xy(ring)) for (ring,) in rings])[outlines.piece[near]]
    points = shapely.points(to_xy(places))
    true = shapely.distance(shapely.boundary(polygons), points)
    true *= np.where(shapely.contains(polygons, points), -1, 1)
    errors = np.abs(outlines.distances(outlines.piece[near], places)[0] - true)
    assert np.median(errors) < 0.001
    assert errors.max() < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_a_hole_has_its_pieces_keypoints_however_it_is_sampled(seed):
    (ring,) = shapes(seed)[0]
    outlines = Outlines([[ring], [np.roll(ring, 100 + seed)[::-1]]], 0)
    found = find_keypoints(outlines, 1.0)
    own, hole = (found.windows[found.strong & (found.piece == n), 12] for n in (0, 1))
    assert len(own)
    assert np.median(np.abs(own[:, None] - hole).min(axis=1)) < 0.003


@pytest.mark.parametrize("seed", range(3))
def test_icp_recovers_a_pose_and_a_scale_in_a_hole(seed):
    rng, (ring,) = np.random.default_rng(seed), shapes(seed)[0]
    frame = 4 * np.exp(2j * np.pi * np.arange(200) / 200)
    outlines, wall = (
        Outlines([[ring], [frame, 1.02 * ring[::-1]]], 0),
        Posed.unmoved(np.ones(1, int)),
    )
    x, y, angle = rng.uniform(-0.025, 0.025, (3, 1))
    start, own = Posed(np.zeros(1, int), np.exp(1j * angle), x + 1j * y), np.zeros(1, int)
    probes = probes_of(outlines, start, wall.piece, 1)
    laid, gap = register(outlines, start, wall, own, probes, (0.05, 0.03, 0.02, 0.01), (FREE,) * 5)
    assert abs(laid.position[0]) < 0.002
    assert abs(laid.rotation[0] - 1.02) < 0.003
    assert abs(gap[0]) < 0.002


def test_circles_within_reach_are_those_of_brute_force():
    rng = np.random.default_rng(0)
    centres, radii = rng.uniform(0, 30, (200, 2)) @ [1, 1j], rng.lognormal(0, 0.7, 200)
    found = within_reach(centres[:80], radii[:80], centres[80:], radii[80:])
    true = np.nonzero(np.abs(centres[:80, None] - centres[80:]) < radii[:80, None] + radii[80:])
    assert np.array_equal(found, true)


@pytest.mark.parametrize("seed", range(10))
def test_bridges_and_cuts_of_two_are_those_whose_removal_parts_a_graph(seed):
    rng = np.random.default_rng(seed)
    links = np.unique(np.sort(rng.integers(0, 14, (20, 2)), axis=1), axis=0)
    links = rng.permuted(links[links[:, 0] != links[:, 1]], axis=1)

    def parts(*without):
        return components(14, np.delete(links, list(without), axis=0)).max()

    bridge = [parts(n) > components(14, links).max() for n in range(len(links))]
    others = [n for n in range(len(links)) if not bridge[n]]
    in_two = [any(parts(n, m) > parts(n) for m in others) for n in range(len(links))]
    assert thinness(14, links).tolist() == np.where(bridge, 2, in_two).tolist()


def test_alignment_is_worth_the_more_the_less_regular_the_die_is():
    def worth(shapes):
        keypoints = find_keypoints(Outlines(shapes, 0), 1.1)
        return alignment_llr(keypoints, np.arange(len(keypoints.piece)))

    grid, random = (
        [rings_of(piece, 19) for piece in outlined_tiling(60, 0, cut).pieces]
        for cut in ("grid", "random")
    )
    rings = outlined_tiling(48, 42, "round", "--identical-tabs").pieces
    assert worth(grid[:1] * 60) < 0.1
    assert worth([rings_of(piece, 19) for piece in rings]) < 1.5
    assert 1.5 < worth(grid) < worth(random) - 1


@pytest.mark.parametrize("start", [0, 40, 200])
def test_two_blanks_that_face_each_other_count_against_their_seam(start):
    def llr(shape, gap=0.0):
        outlines = Outlines([[np.roll(outline_of(shape), start)]], 0)
        laid, wall = (
            Posed(np.array([0]), np.array([-1 + 0j]), np.array([1 + gap + 0j])),
            np.array([0]),
        )
        probes, noise = probes_of(outlines, laid, wall, 1), NoiseModel()
        return noise.llr(measure(outlines, laid, wall, noise, np.zeros(1), probes))[0]

    square = shapely.box(-0.5, -0.5, 0.5, 0.5)
    assert llr(square) > 3
    assert llr(square - shapely.Point(0.38, 0).buffer(0.16)) < -3
    assert llr(square, gap=0.1) < -3
    assert llr(square, gap=0.2) == 0
