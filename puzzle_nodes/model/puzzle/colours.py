"""The print along a piece's sides."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Points, resample_closed, unit
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.observation import SIDE_POINTS, Observation
from puzzle_nodes.model.puzzle.piece import Outlined

COLOUR_POINTS = SIDE_POINTS // 2

DEPTHS = (0.02, 0.045)
"""How far inside the cut the print is read, in piece sizes: just past the crushed edge, and far
enough from there to show which way the colour is going."""

COLOURS_SHAPE = (4, COLOUR_POINTS, len(DEPTHS), 3)
"""Sides, points along each from its first corner, depths, and blue, green, red."""

OPPONENTS = np.array([[1, 1, 1], [0, -1.2, 1.2], [1.4, -0.7, -0.7]]) / np.sqrt(3)
"""Takes blue, green and red to brightness and two hues."""

_BLANK = 6.0
"""Grey levels. Plain card varies by less, from side to side of a piece and in hue among pieces."""


def are_printed(pieces: Sequence[Outlined]) -> bool:
    """Return whether these pieces show a picture, and not just card and light."""
    pieces = [piece for piece in pieces if not piece.is_group]
    some = pieces[:: 1 + len(pieces) // 500]
    seen = [piece.colours[:, :, -1] for piece in some if piece.colours is not None]
    if 2 * len(seen) <= len(some):
        return False
    within, hues = _variety(seen)
    return bool(np.percentile(within, 80) > _BLANK or hues > _BLANK)


def any_printed(pieces: Sequence[Outlined]) -> bool:
    """Return whether even one of these pieces plainly has a print."""
    seen = [piece.colours[:, :, -1] for piece in pieces if piece.colours is not None]
    within, hues = _variety(seen) if seen else (np.zeros(1), 0.0)
    return bool(within.max() > 2.5 * _BLANK or hues > _BLANK)


def _variety(rims: list[Image]) -> tuple[Floats, float]:
    sides = np.mean(rims, axis=2)
    hues = sides.mean(axis=1) @ OPPONENTS[1:].T
    return np.sqrt(sides.var(axis=1).mean(axis=1)), float(hues.std(axis=0).max())


def contrasting(colours: Image, choices: Sequence[tuple[int, int, int]]) -> tuple[int, int, int]:
    """Return the choice from which even the nearest few of (n, 3) colours are farthest."""
    sample = colours[:: 1 + len(colours) // 10_000].astype(float)
    return max(choices, key=lambda c: np.percentile(np.linalg.norm(sample - c, axis=1), 1))


def colour_probes(piece: Outlined, inset: float = 0.0) -> Points:
    """Return the (4, SIDE_POINTS, depths) points at which a piece's print is read.

    Where it has no corners, the quarters of its outline stand in for its sides.
    """
    sides, size = piece.sides, piece.size
    if sides is None:
        sides = resample_closed(piece.outline, 4 * SIDE_POINTS).reshape(4, SIDE_POINTS)
    inward = 1j * unit(sides[:, 2:] - sides[:, :-2])
    probes = sides[:, 1:-1, None] + inward[..., None] * (size * np.array(DEPTHS) + inset)
    # The ends would lie on the next side's cut.
    return np.concatenate([probes[:, :1], probes, probes[:, -1:]], axis=1)


def coloured(piece: Observation, patch: Patch) -> Observation:
    """Return a piece with its colours, from a picture in its own frame."""
    return replace(piece, colours=side_colours(patch.colours_at(colour_probes(piece))))


def side_colours(read: Floats) -> Image:
    """Return a piece's colours, given those at its probes, which may be grey."""
    pairs = read.reshape(4, COLOUR_POINTS, 2, len(DEPTHS), -1)
    mean = (pairs[:, :, 0] + pairs[:, :, 1] + 1) / 2
    return (mean if mean.shape[-1] == 3 else mean.repeat(3, axis=-1)).astype(np.uint8)
