"""The piece size in each photo, by which a piece is scaled before it is sought."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from puzzle_nodes.model.puzzle.observation import of_a_grid
from puzzle_nodes.model.puzzle.piece import Outlined, Piece, typical_size

_MANY = 8


class Scale(NamedTuple):
    size: float
    rough: bool
    """Whether few pieces told it. A piece with four tabs is a third larger than one with none."""


def scales_of(pieces: Sequence[Outlined]) -> tuple[dict[Outlined, Scale], bool]:
    """Return each piece's scale, and whether they are of a grid.

    A grid's photos may be taken from any distance. Pieces of any other cut differ too much to
    tell that, so their photos are taken to be of one scale.
    """
    photos = defaultdict(list)
    for piece in pieces:
        photos[(piece.seen if isinstance(piece, Piece) else piece).image].append(piece)
    scales: dict[Outlined, Scale] = {}
    for own in photos.values():
        scales |= dict.fromkeys(own, Scale(typical_size(own), len(own) < _MANY))
    sizes = [piece.size / scales[piece].size for piece in pieces]
    if of_a_grid([piece.sides is not None for piece in pieces], sizes):
        return scales, True
    return dict.fromkeys(pieces, Scale(typical_size(pieces), len(pieces) < _MANY)), False
