"""Make a layout of verified clusters, and say what keeps it from being one whole puzzle."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import cv2
import numpy as np

from puzzle_nodes.matching.windows.outlines import rings_of
from puzzle_nodes.model.plane.axes import axes_of
from puzzle_nodes.model.plane.geometry import mirrored, to_xy
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.layout import Hole, Layout
from puzzle_nodes.model.puzzle.location import Bearings
from puzzle_nodes.model.puzzle.piece import Piece, are_several, typical_size
from puzzle_nodes.solving.result.arrangement import LEVEL, layout_of, side_by_side
from puzzle_nodes.solving.result.confidence import SUREST
from puzzle_nodes.solving.result.holes import holes_in
from puzzle_nodes.solving.result.labelling import (
    cell_at,
    holes_in_grid,
    lacks_border,
    squared,
    with_cells,
)
from puzzle_nodes.solving.result.picture_frame import quarter_turns, with_single_pieces
from puzzle_nodes.solving.result.reasons import counted, why_left_out
from puzzle_nodes.solving.result.rim import is_finished
from puzzle_nodes.solving.result.verification import Verified
from puzzle_nodes.solving.search.assembly import Assembly
from puzzle_nodes.solving.silhouette import Silhouette

_SCRAP = 3.6
"""In piece sizes. Rows are counted across a group of a dozen pieces, but not across a larger."""


def lay_out(
    pieces: Sequence[Piece], found: Assembly, verified: Verified, bearings: Bearings
) -> Layout:
    size, by_id = typical_size(pieces), {piece.id: piece for piece in pieces}
    built, located = frozenset(piece.id for piece in pieces if piece.is_group), bearings.located
    verified = with_single_pieces(verified, located)
    alone = sorted(built - verified.confidence.keys())
    clusters = [*verified.clusters, *(Cluster({number: Pose()}, []) for number in alone)]
    several = {p.id: p.outline / size for p in compress(pieces, are_several(pieces))}
    large = {number for number in built if by_id[number].size > _SCRAP * size}
    clusters = [
        with_cells(each, several) if large.isdisjoint(each.poses) else each for each in clusters
    ]
    upright = [_upright(cluster, by_id, size, bearings) for cluster in clusters]
    islands = side_by_side(upright, by_id, size, located)
    layout = layout_of(islands, size, located)
    holes = [h for n, island in enumerate(islands) for h in _holes(island, n, found, by_id, size)]
    if located:
        # One island's hole may be where the picture has another's piece.
        places = np.array([pose.position for n, pose in layout.poses.items()])
        owners = np.array(list(map(layout.island_of, layout.poses)))
        holes = [
            h for h in holes if (np.abs(places[owners != h.island] - h.centre) > size / 2).all()
        ]
    layout = replace(
        layout,
        holes=holes,
        confidence=verified.confidence | dict.fromkeys(alone, SUREST),
        joints=verified.joints,
        doubts=sorted([*found.doubts, *verified.doubts], key=lambda doubt: -doubt.confidence),
        twins=found.twins,
        refused=found.refused,
        built=built,
    )
    left_out = why_left_out(pieces, layout, verified.rejected, grid=found.four_sided)
    layout = replace(layout, left_out=left_out)
    return replace(layout, shortfall=_shortfall(layout, islands, found, by_id, size))


def _upright(
    cluster: Cluster, pieces: Mapping[int, Piece], size: float, bearings: Bearings
) -> Cluster:
    """Return it level: the way up that its built part was photographed, or else wider than tall."""
    if cluster.cells:
        return squared(cluster, bearings)
    largest = max(cluster.poses, key=lambda number: pieces[number].size)
    if pieces[largest].is_group:
        tilt = cmath.phase(axes_of(rings_of(pieces[largest], size))) / 4
        return cluster.moved(Pose(angle=-cluster.poses[largest].angle - tilt * (abs(tilt) < LEVEL)))
    faces = cluster.only(cluster.poses.keys() - cluster.mirrored)
    points = np.hstack([p.apply(pieces[n].outline[::4] / size) for n, p in faces.poses.items()])
    _, (width, height), degrees = cv2.minAreaRect(to_xy(points).astype(np.float32))
    level = cluster.moved(Pose(angle=-math.radians(degrees + 90 * (height > width))))
    return level.moved(Pose(angle=quarter_turns(level, bearings) * math.pi / 2))


def _holes(
    island: Cluster, number: int, found: Assembly, pieces: Mapping[int, Piece], size: float
) -> list[Hole]:
    """Return an island's gaps, and the places of its pieces that lie face down."""
    if _by_sides(island, found):
        return holes_in_grid(island, number, found, size)
    if len(island.poses) == 1 and not pieces[min(island.poses)].is_group:
        return []
    holes = holes_in(Silhouette.of(island, pieces, size), number, size)
    for piece in sorted(island.mirrored):
        pose = Pose(island.poses[piece].position * size, island.poses[piece].angle)
        outline = tuple(pose.apply(mirrored(pieces[piece].outline[::3])).tolist())
        holes.append(Hole(None, pose.position, outline, piece, number))
    if island.cells:
        return [replace(hole, cell=cell_at(island, number, hole.centre / size)) for hole in holes]
    return holes


def _by_sides(island: Cluster, found: Assembly) -> bool:
    """Return whether its pieces' sides describe it, so that it need not be drawn."""
    return bool(island.cells) and island.poses.keys() <= found.sides.keys()


def _shortfall(
    layout: Layout,
    islands: Sequence[Cluster],
    found: Assembly,
    pieces: Mapping[int, Piece],
    size: float,
) -> str:
    """Return why a layout is not one whole puzzle, or nothing if it is."""
    too_few = lacks_border(found)
    if not islands:
        verdict = (
            "is incomplete, with too little border" if too_few else "may be incomplete or unclear"
        )
        return f"no pieces fit together surely; the set {verdict}"
    alone = sum(len(each.poses) == 1 and layout.built.isdisjoint(each.poses) for each in islands)
    joined, face_down = len(islands) - alone, sum(h.piece is not None for h in layout.holes)
    holes, left_out = len(layout.holes) - face_down, len(layout.left_out) - face_down
    faults = counted(
        (joined * (joined > 1), "separate island"),
        (alone, "single piece"),
        (holes, "hole"),
        (left_out, "unplaced piece"),
        (face_down, "face-down piece"),
    )
    count = len(pieces) + sum(len(cells) - 1 for cells in layout.spans.values())
    lacking = found.grid[0] * found.grid[1] - count if found.grid else 0
    unmated = sum(found.unmated.get(piece, 0) for piece in layout.cells)
    # One tab with no mate may be a torn piece's.
    unfillable = holes > left_out or (unmated > 1 and not layout.left_out)
    if lacking > 0:
        faults.append(f"the set is incomplete by {lacking:,}")
    elif too_few or (joined == 1 and unfillable):
        faults.append("the set is incomplete")
    elif joined > 1 or unmated > 4 * len(layout.holes) + 1:
        faults.append("the set may be incomplete, mixed or unclear")
    elif not (alone or holes or left_out) and _has_open_rim(islands[0], found, pieces, size):
        faults.append("the rim has open tabs or blanks, so pieces are missing unless it was cut so")
    return ", ".join(faults)


def _has_open_rim(
    island: Cluster, found: Assembly, pieces: Mapping[int, Piece], size: float
) -> bool:
    if _by_sides(island, found) and not any(found.unmated[piece] for piece in island.poses):
        return False
    return not is_finished(Silhouette.of(island, pieces, size))
