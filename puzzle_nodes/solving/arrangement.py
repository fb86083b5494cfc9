"""Lay the clusters side by side, as the islands of one layout."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.layout import Cell, Layout
from puzzle_nodes.model.piece import Piece
from puzzle_nodes.model.pose import Box, Pose

_SPACING = 2.5
"""Between the centres of the nearest pieces of two islands, in piece sizes."""


def side_by_side(
    clusters: Sequence[Cluster], pieces: Mapping[int, Piece], size: float
) -> list[Cluster]:
    """Return the clusters from the largest, moved onto shelves that fill from the top left."""
    width, moved = math.sqrt(2 * sum(len(cluster.poses) for cluster in clusters)), []
    corner, floor = 0j, 0.0

    def count(cluster: Cluster) -> float:
        shown = (pieces[number] for number in cluster.poses.keys() - cluster.mirrored)
        return sum((piece.size / size) ** 2 if piece.is_group else 1 for piece in shown)

    for cluster in sorted(clusters, key=lambda cluster: (-count(cluster), min(cluster.poses))):
        reaching = [
            pose.apply(pieces[number].outline / size)
            for number, pose in cluster.poses.items()
            if pieces[number].radius > _SPACING / 2 * size
        ]
        box = Box.around(np.hstack([[pose.position for pose in cluster.poses.values()], *reaching]))
        if corner.real and corner.real + box.size.real > width:
            corner = complex(0, floor - _SPACING)
        moved.append(cluster.moved(Pose(corner - complex(box.low.real, box.high.imag))))
        floor = min(floor, corner.imag - box.size.imag)
        corner += box.size.real + _SPACING
    return moved


def layout_of(islands: Sequence[Cluster], size: float) -> Layout:
    """Return the poses and cells of the pieces that lie face up. `size` is the piece size."""
    poses, cells, numbers = {}, {}, {}
    for number, island in enumerate(islands):
        for piece in sorted(island.poses.keys() - island.mirrored):
            poses[piece] = Pose(island.poses[piece].position * size, island.poses[piece].angle)
            if (cell := island.cells.get(piece)) is not None:
                cells[piece] = Cell(number, int(-cell.imag), int(cell.real))
            else:
                numbers[piece] = number
    return Layout(poses, cells, islands=numbers)
