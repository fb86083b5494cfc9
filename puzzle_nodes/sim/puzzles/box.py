"""What a made-up puzzle's box holds: not always all of one puzzle, nor all of it sound."""

from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import mirrored
from puzzle_nodes.sim.puzzles import GRID
from puzzle_nodes.sim.puzzles.adjacency import neighbours_of
from puzzle_nodes.sim.puzzles.built import choose_built
from puzzle_nodes.sim.puzzles.cuts import cut_pieces
from puzzle_nodes.sim.puzzles.damage import DAMAGE
from puzzle_nodes.sim.puzzles.die import FEWEST_PIECES, MOST_PIECES, CutPiece, grid_for

FACE_DOWN, STRANGER = "face down", "stranger"

_MOST_AT_ONCE = 2000


@dataclass(frozen=True)
class Troubles:
    copies: int = 1
    """How many times one die was used."""
    border: bool = True
    missing: float = 0.0
    """A share of the pieces, as `damaged` and `face_down` are."""
    strangers: int = 0
    mixed: int = 0
    """The pieces of a second puzzle."""
    damaged: float = 0.0
    damage: tuple[str, ...] = tuple(DAMAGE)
    face_down: float = 0.0
    identical_tabs: bool = False
    cut: str = GRID
    """One of `CUTS`. The pieces of other puzzles are cut in the same style."""
    built: float = 0.0
    """The share of the puzzle that is joined already. Only loose pieces are harmed."""


def fill_box(count: int, troubles: Troubles, rng: np.random.Generator) -> list[CutPiece]:
    """Return the pieces. Those of other puzzles have cells to the right, clear of the first."""
    if count + troubles.mixed + troubles.strangers > MOST_PIECES:
        raise BadInput(f"a box holds at most {MOST_PIECES:,} pieces")
    cut, cols = troubles.cut, grid_for(count, troubles.copies)[1]
    pieces = cut_pieces(count, cut, rng, troubles.copies, float(not troubles.identical_tabs))
    if not troubles.border:
        pieces = [piece for piece in pieces if not piece.on_border]
    if troubles.missing:
        kept = round(len(pieces) * (1 - troubles.missing))
        pieces = [pieces[n] for n in rng.permutation(len(pieces))[:kept]]
    if troubles.built and pieces:
        built = choose_built(pieces, troubles.built, rng)
        if built.sum() < FEWEST_PIECES:
            raise BadInput(f"a built part needs {FEWEST_PIECES} joined pieces, not {built.sum()}")
        pieces = [replace(p, built=bool(b)) for p, b in zip(pieces, built, strict=True)]
    if troubles.mixed:
        second = cut_pieces(troubles.mixed, cut, rng)
        pieces += [_beside(piece, piece.col + cols + 1, cut, puzzle=1) for piece in second]
        cols += second[-1].col + 2
    if troubles.strangers:
        others = _unrelated(troubles.strangers, cut, rng)
        pieces += [
            _beside(replace(others[n], row=0, flaw=STRANGER), cols + 1 + 2 * place, cut, 2 + place)
            for place, n in enumerate(rng.permutation(len(others))[: troubles.strangers])
        ]
    if not pieces:
        raise BadInput("no pieces would be left in the box")
    return _harm(pieces, troubles, rng) if troubles.damaged or troubles.face_down else pieces


def _beside(piece: CutPiece, col: int, cut: str, puzzle: int) -> CutPiece:
    return replace(piece, col=col if cut == GRID else 0, puzzle=puzzle)


def _unrelated(count: int, cut: str, rng: np.random.Generator) -> list[CutPiece]:
    """Return at least `count` pieces. They stand for many boxes, so no two were neighbours."""
    if cut == GRID:
        others = cut_pieces(max(100, count * 21 // 10), cut, rng)
        return [piece for piece in others if (piece.row + piece.col) % 2]
    apart: list[CutPiece] = []
    while len(apart) < count:
        others, barred = cut_pieces(min(max(100, 5 * count), _MOST_AT_ONCE), cut, rng), set[int]()
        for number, neighbours in enumerate(neighbours_of(others)):
            if number not in barred:
                apart.append(others[number])
                barred.update(neighbours)
    return apart


def _harm(pieces: list[CutPiece], troubles: Troubles, rng: np.random.Generator) -> list[CutPiece]:
    sound = rng.permutation(
        [n for n, piece in enumerate(pieces) if not (piece.flaw or piece.built)]
    )
    damaged, turned = (round(s * len(sound)) for s in (troubles.damaged, troubles.face_down))
    for place, number in enumerate(sound[: damaged + turned]):
        outline = pieces[number].outline_mm
        if place < damaged:
            flaw = troubles.damage[place % len(troubles.damage)]
            outline = DAMAGE[flaw](outline, rng)
        else:
            flaw, outline = FACE_DOWN, mirrored(outline)
        pieces[number] = replace(pieces[number], outline_mm=outline, flaw=flaw)
    return pieces
