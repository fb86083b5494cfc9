"""What holds of every layout. Shapely measures it, and shares no code with verification."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.solving import solve
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.puzzle.observation import cut_sides
from puzzle_nodes.model.puzzle.piece import typical_size

from support import scanned

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=12)
SEEDS = st.integers(0, 2**32 - 1)


def box(seed, kept, miscut, strangers):
    """Return most of a puzzle, with some wrong corners and some strangers."""
    rng = np.random.default_rng(seed)
    own, others = scanned(100)[0], scanned(300)[0]
    pieces = [own[n] for n in rng.permutation(100)[:kept]]
    for number in range(miscut):
        piece = pieces[number]
        corners = np.array([piece.sides[0, rng.integers(4, 20)], *piece.sides[1:, 0]])
        pieces[number] = replace(piece, sides=cut_sides(piece.outline, corners))
    return pieces + [others[n] for n in rng.permutation(300)[:strangers]]


def laid(pieces, layout):
    size = typical_size(pieces)
    outlines = {n: pose.apply(pieces[n].outline) / size for n, pose in layout.poses.items()}
    return {n: shapely.Polygon(to_xy(outline)).buffer(0) for n, outline in outlines.items()}


@SEEDED
@given(SEEDS, st.integers(80, 100), st.integers(0, 5), st.integers(0, 10))
@pytest.mark.slow
def test_every_reported_seam_closes_and_no_placed_pieces_overlap(seed, kept, miscut, strangers):
    pieces = box(seed, kept, miscut, strangers)
    layout = solve(pieces)
    shapes = laid(pieces, layout)
    assert len(shapes) > len(pieces) / 2
    for joint in layout.joints:
        seam = shapes[joint.piece].boundary & shapes[joint.other].buffer(0.04)
        assert seam.length > 1, joint
    polygons = np.array(list(shapes.values()))
    one, other = shapely.STRtree(polygons).query(polygons)
    shared = shapely.area(shapely.intersection(polygons[one], polygons[other]))
    assert shared[one != other].max() < 0.02


@SEEDED
@given(SEEDS, st.floats(0.01, 100), st.sampled_from([100, 95]))
def test_the_order_turn_and_scale_of_the_pieces_do_not_change_the_joints(seed, scale, count):
    rng, pieces = np.random.default_rng(seed), scanned(100)[0][:count]
    order, moved = rng.permutation(count), []
    for piece in (pieces[number] for number in order):
        factor = scale * np.exp(1j * rng.uniform(-np.pi, np.pi))
        sides = np.roll(piece.sides, rng.integers(4), axis=0)
        moved.append(replace(piece, outline=piece.outline * factor, sides=sides * factor))
    expected = {frozenset((joint.piece, joint.other)) for joint in solve(pieces).joints}
    assert len(expected) > 150
    assert {frozenset(order[[j.piece, j.other]].tolist()) for j in solve(moved).joints} == expected
