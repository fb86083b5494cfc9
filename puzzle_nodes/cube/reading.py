"""Choose the legal cube that best explains the stickers' colours."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from puzzle_nodes.cube import COLOURS, FACES, SHOWN, STANDARD
from puzzle_nodes.cube.corners import CORNERS, checked_scheme, sticker_name, ways_to_lie
from puzzle_nodes.cube.light import ANY_COLOUR, Beliefs, StickerUpdate
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints

SURE = 0.98
"""With less confidence a cube is refused."""

_WRONG_STICKER, _TWISTED = 0.002, 0.001
"""The chance that a sticker is hidden or misplaced, and that a corner was twisted by force."""

_BEAM, _HOPELESS = 600, 25.0
"""The most guesses that are followed, and how far their log chance may fall behind the best."""

_IMPOSSIBLE = "no legal cube of this scheme looks so, if the photos are upright and in order"

_WORTH_A_LOOK = 0.25
"""A sticker is named if it is this likely to be wrong, as a share of the most doubtful one."""


@dataclass(frozen=True)
class CubeReading:
    stickers: str
    """24 letters in the order of `FACES`. If the cube is refused, they are only the best guess."""
    confidence: float
    """The chance that the cube is legal, and that all of them are right."""
    refusal: str = ""
    """Why the cube cannot be trusted, in one line, or empty if it can."""
    doubtful: list[int] = field(default_factory=list)
    """The stickers to look at again."""

    @property
    def faces(self) -> dict[str, str]:
        return {face: self.stickers[4 * n : 4 * n + 4] for n, face in enumerate(FACES)}


def read_colours(rgb: ArrayLike, scheme: str = STANDARD) -> CubeReading:
    """`rgb` is (4 or 6, 4, 3) from 0 to 255: the faces in the order L F R B U D, by sticker."""
    colours = np.asarray(rgb, float)
    if colours.shape not in ((4, 4, 3), (6, 4, 3)) or not (np.abs(colours - 128) <= 128).all():
        raise BadInput("expected 4 or 6 faces of 4 stickers, each red, green and blue up to 255")
    inks, odd, twisted, logs = _guesses(colours, checked_scheme(scheme))
    chances = np.exp(logs - np.logaddexp.reduce(logs))
    cubes, which = np.unique(inks, axis=0, return_inverse=True)
    best = np.bincount(which.ravel(), chances).argmax()
    alike, stickers = which.ravel() == best, "".join(COLOURS[ink] for ink in cubes[best])
    confidence = float(chances @ (alike & ~twisted))
    illegal = chances @ (odd.any(axis=1) | twisted)
    if confidence >= SURE and illegal < 0.5:
        return CubeReading(stickers, confidence)
    confidence = min(confidence, float(1 - illegal))
    if chances @ (twisted & ~odd.any(axis=1)) > SURE:
        reason = "a corner is twisted, so no turns can solve this cube; or a photo is not upright"
        return CubeReading(stickers, max(0, confidence), reason)
    doubts = chances @ (odd | (inks != cubes[best]))
    doubts *= [FACES[sticker // 4] in SHOWN[: len(colours)] for sticker in range(24)]
    doubtful = np.flatnonzero(doubts >= _WORTH_A_LOOK * doubts.max()).tolist()
    reason = _IMPOSSIBLE if illegal >= 0.5 else "the colours are doubtful"
    names = ", ".join(map(sticker_name, doubtful))
    return CubeReading(stickers, max(0, confidence), f"{reason}; look again at {names}", doubtful)


def _guesses(colours: Floats, scheme: str) -> tuple[Ints, Flags, Flags, Floats]:
    """Return the likeliest cubes, built corner by corner in a beam search.

    Each has its inks, its unexplained stickers, whether it is twisted, and a log chance.
    """
    table = np.array([[COLOURS.index(c) for c in way] for way in ways_to_lie(scheme)])
    beliefs = Beliefs.before_looking(len(colours))
    ways: Ints = np.zeros((1, 0), int)
    odd: Flags = np.zeros((1, 24), bool)
    logs: Floats = np.zeros(1)
    for corner in CORNERS:
        unused = (ways[:, :, None] // 3 != np.arange(len(table)) // 3).all(axis=1)
        believed, way = np.nonzero(unused)
        ways, odd, logs = np.column_stack([ways[believed], way]), odd[believed], logs[believed]
        if corner is CORNERS[-1]:
            logs = logs + math.log(_TWISTED) * (ways.sum(axis=1) % 3 > 0)
        for side, sticker in enumerate(corner):
            if (photo := SHOWN.index(FACES[sticker // 4])) >= len(colours):
                continue
            seen, inks = (
                StickerUpdate(beliefs, colours[photo, sticker % 4], photo),
                table[ways[:, -1], side],
            )
            any_ink = np.logaddexp.reduce(seen.log_densities, axis=1) - math.log(len(COLOURS))
            wrong = np.logaddexp(any_ink, ANY_COLOUR) + math.log(_WRONG_STICKER)
            logs = (logs + np.stack([seen.log_densities[believed, inks], wrong[believed]])).ravel()
            kept = np.argsort(-logs, kind="stable")[:_BEAM]
            kept = kept[logs[kept] > logs[kept[0]] - _HOPELESS]
            unexplained, guess = np.divmod(kept, len(ways))
            beliefs = seen.taken_as(believed[guess], np.where(unexplained, -1, inks[guess]))
            ways, odd, logs, believed = ways[guess], odd[guess], logs[kept], np.arange(len(kept))
            odd[:, sticker] = unexplained
    cubes = table[ways].reshape(len(ways), -1)[:, np.argsort(CORNERS, axis=None)]
    return cubes, odd, ways.sum(axis=1) % 3 > 0, logs
