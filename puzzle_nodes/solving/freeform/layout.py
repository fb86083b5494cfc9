"""Make a layout of verified clusters that have no rows and columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.geometry import to_xy
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.location import Bearings
from puzzle_nodes.model.piece import Piece, typical_size
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.solving.arrangement import layout_of, side_by_side
from puzzle_nodes.solving.freeform.assembly import FreeformAssembly
from puzzle_nodes.solving.freeform.holes import holes_in
from puzzle_nodes.solving.freeform.rim import is_finished
from puzzle_nodes.solving.freeform.silhouette import Silhouette
from puzzle_nodes.solving.picture_frame import quarter_turns, with_single_pieces
from puzzle_nodes.solving.reasons import counted, why_left_out
from puzzle_nodes.solving.verification import Verified


def freeform_layout(
    pieces: Sequence[Piece],
    found: FreeformAssembly,
    verified: Verified,
    bearings: Bearings,
) -> Layout:
    size, by_id = typical_size(pieces), {piece.id: piece for piece in pieces}
    built = frozenset(piece.id for piece in pieces if piece.is_group)
    located = bearings.located
    verified = with_single_pieces(verified, located)
    alone = sorted(built - verified.confidence.keys())
    clusters = [*verified.clusters, *(Cluster({number: Pose()}, []) for number in alone)]
    islands = side_by_side(
        [_upright(each, by_id, size, bearings) for each in clusters], by_id, size, located
    )
    silhouettes = [Silhouette.of(island, by_id, size) for island in islands]
    layout = replace(
        layout_of(islands, size, located),
        holes=[hole for n, each in enumerate(silhouettes) for hole in holes_in(each, n, size)],
        confidence=verified.confidence,
        joints=verified.joints,
        doubts=found.doubts,
        refused=found.refused,
        built=built,
    )
    left_out = why_left_out(pieces, layout, verified.rejected, grid=False)
    faults = counted(
        (len(islands) * (len(islands) > 1), "separate island"),
        (len(layout.holes), "hole"),
        (len(left_out), "unplaced piece"),
    )
    if not islands:
        faults = ["no pieces fit together surely; the set may be incomplete or unclear"]
    elif len(islands) == 1 and len(layout.holes) > len(left_out):
        faults.append("the set is incomplete")
    elif len(islands) > 1:
        faults.append("the set may be incomplete, mixed or unclear")
    elif not layout.holes and not is_finished(silhouettes[0]):
        faults.append("the rim has open tabs or blanks, so pieces are missing unless it was cut so")
    return replace(layout, left_out=left_out, shortfall=", ".join(faults))


def _upright(
    cluster: Cluster, pieces: Mapping[int, Piece], size: float, bearings: Bearings
) -> Cluster:
    """Return it as its built part was photographed, or else level and wider than tall."""
    largest = max(cluster.poses, key=lambda number: pieces[number].size)
    if pieces[largest].is_group:
        return cluster.moved(Pose(angle=-cluster.poses[largest].angle))
    points = np.hstack([p.apply(pieces[n].outline[::4] / size) for n, p in cluster.poses.items()])
    _, (width, height), degrees = cv2.minAreaRect(to_xy(points).astype(np.float32))
    level = cluster.moved(Pose(angle=-math.radians(degrees + 90 * (height > width))))
    return level.moved(Pose(angle=quarter_turns(level, bearings) * math.pi / 2))
