"""Layouts with no grid, made from the generator's truth and not by the solver."""

from dataclasses import replace
from functools import cache

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import centroid, from_xy, resample_closed, signed_area
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.model.puzzle.layout import Hole, Joint, Layout
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece, as_pieces
from puzzle_nodes.sim.puzzles.adjacency import neighbours_of
from puzzle_nodes.sim.puzzles.box import Troubles
from puzzle_nodes.sim.puzzles.scans import PX_PER_MM, deal_puzzle, scan_sheets
from puzzle_nodes.vision.pieces import find_pieces

from support import nearest

COUNT = 40


@cache
def random_cut():
    """Return the pieces of a random cut as vision finds them, their truth, and their layout."""
    dealt = deal_puzzle(COUNT, 0, Troubles(cut="random"))
    seen = [p for name, image in scan_sheets(dealt, 0) for p in find_pieces(image, name).pieces]
    truth = [nearest(dealt, piece.image, piece.centre_px) for piece in seen]
    poses = {n: Pose(true.cut.centre_mm * PX_PER_MM, -true.angle) for n, true in enumerate(truth)}
    neighbours = neighbours_of([true.cut for true in truth], least_points=10)
    joints = [Joint(a, b, 1.0) for a, some in enumerate(neighbours) for b in some if a < b]
    return as_pieces(seen), truth, Layout(poses, joints=joints)


@cache
def mostly_built():
    """Return a built part, pictured at half the scale, with loose pieces, and their layout.

    The first of its inner pieces are loose, but for one that is lost.
    """
    pieces, truth, whole = random_cut()
    lost, *loose = [n for n, true in enumerate(truth) if not true.cut.on_border][:7]
    outlines = {n: pose.apply(pieces[n].outline) for n, pose in whole.poses.items()}
    kept = [shape_of(outlines[n]).buffer(4) for n in outlines if n not in (lost, *loose)]
    shape = max(shapely.get_parts(shapely.union_all(kept).buffer(-4)), key=shapely.area)
    rings = [from_xy(np.array(ring.coords))[:-1] for ring in (shape.exterior, *shape.interiors)]
    rim, *holes = [resample_closed(r if signed_area(r) > 0 else r[::-1], 2000) for r in rings]
    centre, part = centroid(rim), len(pieces)
    holes = tuple(hole - centre for hole in holes if signed_area(hole) > 1000)
    seen = Observation(rim - centre, None, "built.jpg", (9, 9), scale=2, pitch=150, holes=holes)
    pairs = {
        tuple(sorted(n if n in loose else part for n in (joint.piece, joint.other)))
        for joint in whole.joints
        if lost not in (joint.piece, joint.other)
    }
    layout = replace(
        whole,
        poses={part: Pose(centre)} | {n: whole.poses[n] for n in loose},
        joints=[Joint(a, b, 1.0) for a, b in sorted(pairs) if a != b],
        holes=[Hole(None, whole.poses[lost].position, tuple(outlines[lost].tolist()))],
        built=frozenset({part}),
    )
    return [Piece(part, (seen,)), *(pieces[n] for n in loose)], layout
