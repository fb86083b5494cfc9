"""The two directions along which most of an outline runs, if it has any."""

from collections.abc import Iterable

from puzzle_nodes.model.plane.geometry import Points, length_of, resample_closed, shifted, unit

_STEP, _CHORD = 0.05, 4
"""In piece sizes, and in those steps. A chord this long is not turned by a rough edge."""


def axes_of(rings: Iterable[Points]) -> complex:
    """Return the sum of the fourth powers of their tangents. They are in piece sizes.

    Its angle is four times that of the axes, and its modulus is the length that runs along them.
    A tab runs every way, and adds little.
    """
    even = (resample_closed(ring, _CHORD + round(length_of(ring) / _STEP)) for ring in rings)
    return complex(sum(_STEP * (unit(shifted(ring, -_CHORD) - ring) ** 4).sum() for ring in even))
