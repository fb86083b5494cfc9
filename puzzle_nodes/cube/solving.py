"""Find a shortest solution, by bidirectional breadth-first search.

Turning a face is the same as turning the opposite one, so U, R and F are enough, and the corner
that they leave alone says which colour goes where.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from puzzle_nodes.cube import FACES, STANDARD
from puzzle_nodes.cube.corners import CORNERS, checked_scheme, is_legal
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Ints

_CYCLES = {
    "U": ((0, 1, 3, 2), (8, 4, 16, 12), (9, 5, 17, 13)),
    "R": ((12, 13, 15, 14), (9, 1, 18, 21), (11, 3, 16, 23)),
    "F": ((8, 9, 11, 10), (2, 12, 21, 7), (3, 14, 20, 5)),
}
"""A clockwise quarter turn takes each sticker to the next place in its cycle."""

_MOVES = [face + way for face in _CYCLES for way in ("", "2", "'")]
_STILL = CORNERS[1]
_OPPOSITE = dict(zip("ULFRBD", "DRBLFU", strict=True))

_HALFWAY = 6
"""The cubes within this many turns of solved are listed once. None needs more than 11."""


def solve_cube(stickers: str, scheme: str = STANDARD) -> list[str]:
    """Return the fewest face turns that solve a cube, such as R, U2 and F'."""
    scheme = checked_scheme(scheme)
    if not is_legal(stickers, scheme):
        raise BadInput(f"no turns can solve the cube {stickers}")
    home: dict[str, int] = {}
    for sticker in _STILL:
        colour, face = stickers[sticker], FACES[sticker // 4]
        opposite = scheme[FACES.index(_OPPOSITE[FACES[scheme.index(colour)]])]
        home |= {colour: FACES.index(face), opposite: FACES.index(_OPPOSITE[face])}
    keys, depths = _near_solved()
    for cubes, ways in _breadth_first(np.array([home[colour] for colour in stickers], np.uint8)):
        if (left := _depths(cubes, keys, depths)).min() <= _HALFWAY:
            cube, moves = cubes[left.argmin()], ways[left.argmin()].tolist()
            break
    for _ in range(left.min()):
        moves.append(int(_depths(cube[_turns()], keys, depths).argmin()))
        cube = cube[_turns()[moves[-1]]]
    return [_MOVES[move] for move in moves]


@cache
def _turns() -> Ints:
    """Return for each move where each sticker comes from."""
    turns = np.tile(np.arange(24), (len(_MOVES), 1))
    for move, turn in enumerate(turns):
        for cycle in _CYCLES[_MOVES[move][0]]:
            turn[list(cycle)] = np.roll(cycle, move % 3 + 1)
    return turns


def _keys(cubes: Ints) -> Ints:
    return np.asarray(cubes @ 6 ** np.arange(24, dtype=np.int64))


def _breadth_first(start: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield the cubes that are 0, 1, 2 and more turns away, and the moves that lead to each."""
    cubes, known = start[None], _keys(start[None])
    ways: Ints = np.zeros((1, 0), int)
    while True:
        yield cubes, ways
        cubes = cubes[:, _turns()].reshape(-1, 24)
        keys, first = np.unique(_keys(cubes), return_index=True)
        new = ~np.isin(keys, known)
        before, move = np.divmod(first[new], len(_MOVES))
        cubes, ways = cubes[first[new]], np.column_stack([ways[before], move])
        known = np.concatenate((known, keys[new]))


@cache
def _near_solved() -> tuple[Ints, Ints]:
    layers = zip(
        range(_HALFWAY + 1), _breadth_first(np.arange(24, dtype=np.uint8) // 4), strict=False
    )
    keys = [_keys(cubes) for _, (cubes, _) in layers]
    depths = np.repeat(np.arange(len(keys)), list(map(len, keys)))
    order = np.argsort(np.concatenate(keys))
    return np.concatenate(keys)[order], depths[order]


def _depths(cubes: Ints, keys: Ints, depths: Ints) -> Ints:
    own = _keys(cubes)
    at = np.minimum(np.searchsorted(keys, own), len(keys) - 1)
    return np.where(keys[at] == own, depths[at], _HALFWAY + 1)
