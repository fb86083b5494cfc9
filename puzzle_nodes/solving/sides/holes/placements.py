"""Holes, and the ways of putting a piece in one.

A hole is an empty cell with two neighbours or more. Its walls are the sides that face it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.matching.nearest import smallest
from puzzle_nodes.matching.sides.descriptors import next_side, side_numbers
from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points, mirrored
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.board import Board, Merge, place_keys

_SHORTLIST = 4
_BLOCK_COSTS = 250_000


@dataclass(frozen=True, eq=False)
class Placement:
    """A hypothesis that this piece lies in this hole."""

    hole: int
    piece: int
    llr: float
    first: int = 0
    """The piece's side that faces direction 0."""
    sides: Points | None = None
    """Its (4, 64) sides, if they are not as it has them now."""
    turned_over: bool = False


def find_holes(board: Board, straight: Flags) -> Ints:
    """Return the (n, 4) walls of each hole in each direction, -1 where it is open."""
    sides = np.flatnonzero((board.mate < 0) & np.repeat(~board.free() & ~board.pinned, 4))
    direction, cell = board.facing(sides)
    distinct, hole = np.unique(place_keys(board.cluster[sides // 4], cell), return_inverse=True)
    walls = np.full((len(distinct), 4), -1)
    walls[hole, (direction + 2) % 4] = sides
    shaped = (walls >= 0) & ~straight[walls]
    return walls[((walls >= 0).sum(axis=1) > 1) & shaped.any(axis=1)]


def hole_llr(board: Board, evidence: Evidence, walls: Ints, first: Ints) -> Floats:
    """Return the evidence for n pieces in n holes, by their sides that face direction 0."""
    own, llrs = next_side(first[:, None], np.arange(4)), np.zeros(walls.shape)
    llrs[walls >= 0] = evidence.llr(walls[walls >= 0], own[walls >= 0])
    # The piece closes a corner where two walls follow each other and a third piece joins them.
    after = np.roll(walls, -1, axis=-1)
    diagonal = board.mate[next_side(after)]
    before = board.mate[next_side(diagonal)]
    closed = (after >= 0) & (diagonal >= 0) & (before >= 0) & (next_side(before) == walls)
    llrs[closed] += evidence.corners.loop_llr(np.stack([own, after, diagonal, before], -1)[closed])
    return np.asarray(llrs.sum(axis=-1))


def as_cut(board: Board, evidence: Evidence, walls: Ints, pieces: Ints) -> list[Placement]:
    """Try every piece in every hole, all four ways round, and return the best few for each."""
    sides, found = side_numbers(pieces), []
    if not len(sides) or not len(walls):
        return []
    loose = evidence.embedding(sides)
    for block in np.array_split(
        walls, min(len(walls), 1 + len(walls) * len(sides) // _BLOCK_COSTS)
    ):
        totals = np.zeros((len(block), len(pieces), 4), np.float32)
        for direction, wall in enumerate(block.T):
            # Logarithms, so that one ruined side does not hide a piece whose others fit.
            logs = np.log(evidence.embedding(wall[wall >= 0]).crossed(loose))
            totals[wall >= 0] += np.roll(logs.reshape(-1, len(pieces), 4), -direction, axis=2)
        found.append(sides[smallest(totals.reshape(len(block), -1), _SHORTLIST)])
    first = np.concatenate(found)
    holes, first = np.arange(len(walls)).repeat(first.shape[1]), first.ravel()
    columns = holes, first // 4, hole_llr(board, evidence, walls[holes], first), first % 4
    return list(map(Placement, *(column.tolist() for column in columns)))


def turned_over(board: Board, evidence: Evidence, walls: Ints, pieces: Ints) -> list[Placement]:
    """As `as_cut`, for the pieces' mirror images."""
    trial = with_mirror_images(evidence, pieces, pieces)
    flipped, found = (
        trial.sides.reshape(len(board.cluster), 4, -1),
        as_cut(board, trial, walls, pieces),
    )
    return [replace(each, sides=flipped[each.piece], turned_over=True) for each in found]


def with_mirror_images(evidence: Evidence, pieces: Ints, numbers: Ints) -> Evidence:
    """Return the evidence with these pieces turned over, as the pieces with these numbers."""
    sides = side_numbers(pieces).reshape(-1, 4)[:, ::-1]
    return evidence.recut(numbers, mirrored(evidence.sides[sides]), sides, np.full(len(pieces), -1))


def filling(board: Board, walls: Ints, piece: int, first: int) -> Merge | None:
    """Return the merge that puts a free piece in a hole, unless either has changed meanwhile."""
    if len(board.clusters[int(board.cluster[piece])]) > 1:
        return None
    direction = int(walls.argmax())
    merge = board.plan(int(walls[direction]), 4 * piece + (first + direction) % 4)
    return merge if merge and len(merge.seam) == (walls >= 0).sum() else None


def adopted(
    reconstruction: Reconstruction, walls: Ints, placements: list[Placement]
) -> Iterator[Merge]:
    """Yield the placements that are still possible, and then cut the pieces' sides as they say.

    What a placement's `llr` has beyond its sides' becomes the context of its joints.
    """
    board, evidence, made = reconstruction.board, reconstruction.evidence, []
    for each in placements:
        if merge := filling(board, walls[each.hole], each.piece, each.first):
            made.append(each)
            yield merge
    if not made:
        return
    if recut := [each for each in made if each.sides is not None]:
        pieces = np.array([each.piece for each in recut])
        board.mirrored[pieces] ^= [each.turned_over for each in recut]
        like = mates_or_own(board.mate.reshape(-1, 4)[pieces], pieces)
        shapes = np.array([each.sides for each in recut])
        evidence = reconstruction.evidence = evidence.recut(
            pieces, shapes, like, np.where(board.mirrored[pieces], -1, pieces)
        )
    walls, first = walls[[e.hole for e in made]], np.array([4 * e.piece + e.first for e in made])
    more = np.array([each.llr for each in made]) - hole_llr(board, evidence, walls, first)
    shares = np.repeat(more.clip(0) / (walls >= 0).sum(axis=1), 4)[walls.ravel() >= 0]
    board.context[walls[walls >= 0]] = board.context[board.mate[walls[walls >= 0]]] = shares


def mates_or_own(mates: Ints, pieces: Ints) -> Ints:
    """Return, for new sides of n pieces, the (n, 4) old ones that they are most like."""
    return np.where(mates >= 0, mates, side_numbers(pieces).reshape(-1, 4))
