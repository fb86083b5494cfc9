"""Lay the clusters side by side, as the islands of one layout."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.layout import Cell, Layout
from puzzle_nodes.model.puzzle.location import Location
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.result.picture_frame import puzzle_from

_SPACING = 2.5
"""Between the centres of the nearest pieces of two islands, in piece sizes."""

LEVEL = 0.25
"""A picture that lies within this many radians of an island's axes is turned to them."""


def side_by_side(
    clusters: Sequence[Cluster],
    pieces: Mapping[int, Piece],
    size: float,
    located: Mapping[int, Location],
) -> list[Cluster]:
    """Return the clusters from the largest, each where the box's picture has it.

    The others are moved onto shelves, which fill from the top left, below those.
    """

    def count(cluster: Cluster) -> float:
        shown = (pieces[number] for number in cluster.poses.keys() - cluster.mirrored)
        return sum((piece.size / size) ** 2 if piece.is_group else 1 for piece in shown)

    def box_of(cluster: Cluster) -> Box:
        reaching = [
            pose.apply(pieces[number].outline / size)
            for number, pose in cluster.poses.items()
            if pieces[number].radius > _SPACING / 2 * size
        ]
        return Box.around(
            np.hstack([[pose.position for pose in cluster.poses.values()], *reaching])
        )

    ranked = sorted(clusters, key=lambda cluster: (-count(cluster), min(cluster.poses)))
    moves = {each: move for each in ranked if (move := puzzle_from(each, located))}
    left, corner, floor = 0.0, 0j, 0.0
    if moves:
        tilt = math.remainder(next(iter(moves.values())).angle, math.pi / 2)
        level = Pose(0j, -tilt * (abs(tilt) < LEVEL))
        moves = {each: level @ move for each, move in moves.items()}
        lows = np.array([box_of(each.moved(move)).low for each, move in moves.items()])
        left, floor = lows.real.min(), lows.imag.min()
        corner = complex(left, floor - _SPACING)
    width = math.sqrt(2 * sum(len(cluster.poses) for cluster in clusters))
    for cluster in (each for each in ranked if each not in moves):
        box = box_of(cluster)
        if corner.real > left and corner.real - left + box.size.real > width:
            corner = complex(left, floor - _SPACING)
        moves[cluster] = Pose(corner - complex(box.low.real, box.high.imag))
        floor = min(floor, corner.imag - box.size.imag)
        corner += box.size.real + _SPACING
    return [cluster.moved(moves[cluster]) for cluster in ranked]


def layout_of(islands: Sequence[Cluster], size: float, located: Mapping[int, Location]) -> Layout:
    """Return the poses and cells of the pieces that lie face up. `size` is the piece size."""
    poses, cells, numbers, spans = {}, {}, {}, {}
    for number, island in enumerate(islands):
        for piece in sorted(island.poses.keys() - island.mirrored):
            poses[piece] = Pose(island.poses[piece].position * size, island.poses[piece].angle)
            if (cell := island.cells.get(piece)) is not None:
                cells[piece] = Cell.of(number, cell)
            elif own := island.spans.get(piece):
                spans[piece] = sorted(Cell.of(number, cell) for cell in own)
                cells[piece] = spans[piece][0]
            else:
                numbers[piece] = number
    places = {piece: place.picture_px for piece, place in located.items()}
    fixed = frozenset(n for n, island in enumerate(islands) if puzzle_from(island, located))
    return Layout(poses, cells, islands=numbers, picture_px=places, in_picture=fixed, spans=spans)
