"""The Mahalanobis distance between the colours along two strips, such as two sides.

Colour runs on across a cut, but for the light, the crushed edge and the gap between the two
readings. Each DCT term along the side is whitened by what true mates show, which also finds the
best way to carry the two depths forward to the cut.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from puzzle_nodes.matching.statistics import dct_basis, robust_moments, whitening
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.model.puzzle.colours import COLOUR_POINTS, COLOURS_SHAPE, OPPONENTS, are_printed
from puzzle_nodes.model.puzzle.piece import Outlined

_DCT_TERMS = 20
_VALUES = COLOURS_SHAPE[2] * COLOURS_SHAPE[3]
_REVERSED = (-1) ** np.arange(_DCT_TERMS, dtype=np.float32)[:, None, None]

_USUAL_NOISE = np.multiply.outer(
    1 + 6 / (1 + np.arange(_DCT_TERMS)), np.kron([[1.0, 0.8], [0.8, 1.5]], np.diag([4.0, 1, 1]))
)
"""By term, depth and channel. Brightness is less sure than hue, and a level than a pattern."""


def colours_of(pieces: Sequence[Outlined]) -> tuple[Floats, Flags] | None:
    """Return the (terms, 4n, values) colours of all sides and which are known, or None if blank."""
    if not are_printed(pieces):
        return None
    cornered = [piece.colours is not None and piece.sides is not None for piece in pieces]
    if not any(cornered):
        return None
    seen = np.array([piece.colours for piece in compress(pieces, cornered)], np.float32)
    seen, known = seen.reshape(-1, *COLOURS_SHAPE[1:]), np.repeat(cornered, 4)
    colours = np.zeros((_DCT_TERMS, len(known), _VALUES), np.float32)
    colours[:, known] = terms_of(seen - seen.mean(axis=(0, 1)))
    return colours, known


def terms_of(strips: Floats) -> Floats:
    """Return the (terms, n, values) DCT of the (n, points, depths, 3) colours of n strips."""
    values = (strips @ OPPONENTS.T.astype(np.float32)).reshape(-1, COLOUR_POINTS, _VALUES)
    basis = dct_basis(COLOUR_POINTS, _DCT_TERMS).T.astype(np.float32)
    return np.asarray((basis @ values).swapaxes(0, 1))


def colour_metric(colours: Floats, joints: Ints | None) -> Floats:
    """Return the weights of each term, which are fitted to any joints."""
    weights = whitening(_USUAL_NOISE)
    if joints is not None:
        differences = colours[:, joints[:, 0]] - _REVERSED * colours[:, joints[:, 1]]
        white = whitening(robust_moments(differences, _USUAL_NOISE)[1] / 2)
        # An axis along which all sides are alike, to within the noise, would add only noise.
        spread = colours @ white.astype(np.float32)
        spread /= np.sqrt(1 + (spread**2).mean(axis=(0, 2)) / 4)[:, None]
        variety, axes = np.linalg.eigh(spread.swapaxes(1, 2) @ spread / spread.shape[1])
        useful = np.maximum(variety / variety.min(axis=1).mean() - 1, 0.02)
        weights = white @ axes * np.sqrt(useful / (useful + 1))[:, None]
    return weights.astype(np.float32)


def embed_colours(colours: Floats, metric: Floats) -> tuple[Floats, Floats]:
    """Return each strip as a point, and as its mate sees it."""
    own, facing = (np.hstack([*each @ metric]) for each in (colours, _REVERSED * colours))
    return own, facing
