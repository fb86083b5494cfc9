"""A 2x2x2 cube as a solid, whose stickers turn in space. X is right, Y up, and Z out of F."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.model.plane.geometry import Ints

AXES = {
    "U": ((0, 1, 0), (1, 0, 0)),
    "L": ((-1, 0, 0), (0, 0, 1)),
    "F": ((0, 0, 1), (1, 0, 0)),
    "R": ((1, 0, 0), (0, 0, -1)),
    "B": ((0, 0, -1), (-1, 0, 0)),
    "D": ((0, -1, 0), (1, 0, 0)),
}
"""Out of each face, and to the right on it."""

_SCRAMBLE = 40


def sticker_places(face: str) -> Ints:
    """Return a face's stickers in reading order, each one step off its middle and two out."""
    out, right = map(np.array, AXES[face])
    up = np.cross(out, right)
    return np.array([2 * out + x * right + y * up for y in (1, -1) for x in (-1, 1)])


@dataclass(frozen=True, eq=False)
class Cube:
    places: Ints
    colours: str

    @staticmethod
    def showing(faces: dict[str, str]) -> "Cube":
        return Cube(np.concatenate(list(map(sticker_places, faces))), "".join(faces.values()))

    @staticmethod
    def scrambled(seed: int, scheme: str = "WOGRBY") -> "Cube":
        rng = np.random.default_rng([seed, 6])
        solved = Cube.showing({face: 4 * own for face, own in zip(AXES, scheme, strict=True)})
        turns = zip(
            rng.choice(list(AXES), _SCRAMBLE), rng.choice(["", "2", "'"], _SCRAMBLE), strict=True
        )
        return solved.turned(map("".join, turns))

    def turned(self, moves: Iterable[str]) -> "Cube":
        places = self.places.copy()
        for move in moves:
            axis = np.array(AXES[move[0]][0])
            layer = places @ axis > 0
            for _ in range({"": 1, "2": 2, "'": 3}[move[1:]]):
                places[layer] = np.cross(places[layer], axis) + np.outer(places[layer] @ axis, axis)
        return replace(self, places=places)

    @property
    def faces(self) -> dict[str, str]:
        at = dict(zip(map(tuple, self.places.tolist()), self.colours, strict=True))
        return {face: "".join(at[tuple(p)] for p in sticker_places(face).tolist()) for face in AXES}

    @property
    def solved(self) -> bool:
        return all(len(set(colours)) == 1 for colours in self.faces.values())
