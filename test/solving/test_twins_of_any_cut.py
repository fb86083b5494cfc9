"""Pieces of one shape, in a cut that is no grid."""

import numpy as np
import pytest

from benchmarks.clues import shortcomings
from benchmarks.tilings import outlined_tiling
from puzzle_nodes.matching.freeform.calibration import Calibration
from puzzle_nodes.matching.freeform.outlines import rings_of
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.piece import as_pieces, typical_size
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.seams import Judge
from puzzle_nodes.solving.freeform.twins import settle_twins


def settled_as_cut(*options):
    tiling = outlined_tiling(48, 4, "round", *options)
    size, pieces = typical_size(tiling.pieces), as_pieces(tiling.pieces)
    calibration = Calibration([rings_of(piece, size) for piece in pieces], np.ones(48, bool))
    judge = Judge(calibration.outlines, calibration.noise)
    poses = {
        n: Pose(true.pose_mm.position / true.unit_mm / size, true.pose_mm.angle)
        for n, true in enumerate(tiling.truth)
    }
    clusters = [Island(judge, Cluster(poses, [])).cluster()]
    settled = settle_twins(pieces, clusters, judge)
    assert settled.clusters == clusters
    return settled


def test_blank_pieces_of_one_shape_are_marked_and_share_their_places():
    settled = settled_as_cut("--identical-tabs")
    assert settled.twins
    assert settled.places.keys() == {piece for group in settled.twins for piece in group}
    assert min(settled.places.values()) == pytest.approx(2)


def test_pieces_whose_tabs_differ_are_no_twins():
    settled = settled_as_cut()
    assert (settled.twins, settled.places) == ([], {})


@pytest.mark.slow
def test_printed_twins_that_growth_has_swapped_change_places():
    assert not shortcomings("round", "the box", 4)
