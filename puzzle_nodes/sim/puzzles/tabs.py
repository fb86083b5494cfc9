"""Put tabs on the seams of a plain tiling. Lengths are in pitches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.interpolate import CubicSpline

from puzzle_nodes.model.plane.geometry import Floats, Points, from_xy, resample_open, to_xy, unit
from puzzle_nodes.sim.puzzles.die import IN_TAB, TAB_KNOTS, THINNEST_NECK, bounded_normal
from puzzle_nodes.sim.puzzles.seams import Seam, length_of

# Deviations between tabs. They decide how hard it is to tell a true mate from a false one.
_TAB_SHIFT = 0.04
_TAB_RISE = 0.02
_TAB_SCALE = 0.06
_TAB_LEAN = 0.08
_KNOT_DRIFT = 0.005

AREAS = (0.31, 3.1)
"""The least and the most that a piece covers."""

_SHORTEST_SPAN = 0.42
"""A shorter stretch of seam has no room for a tab and its shoulders."""

_SHARP_BEND = math.radians(30)
_HEAD_HALF_WIDTH = 0.135
_HEAD_HEIGHT = 0.06
"""Above this a tab has left its seam, and must keep clear of all the others."""

_TRIES = ((1, 1.0), (-1, 1.0), (1, 0.8), (-1, 0.8))
"""(side, size): a tab that has no room is turned over, and then made smaller."""

_ALONG = np.concatenate([[0], np.cumsum(np.abs(np.diff(TAB_KNOTS)))])
_SPLINE = CubicSpline(_ALONG, np.eye(len(TAB_KNOTS)), bc_type="natural")(
    np.linspace(0, _ALONG[-1], 80)
)


@dataclass
class _Span:
    """A stretch of a seam with room for one tab at most."""

    curve: Points
    seam: Seam
    line: shapely.LineString


def with_tabs(
    seams: Sequence[Seam],
    areas: Floats,
    rng: np.random.Generator,
    variety: float,
    plain_share: float,
) -> list[Seam]:
    """Return the seams in stretches, with a tab on each that has room and is not to stay plain.

    `areas` are those of the pieces. With a `variety` of zero, all the tabs are the same.
    `plain_share` is the chance that a stretch gets none, if both its pieces have one elsewhere.
    """
    spans = [_Span(curve, seam, _line(curve)) for seam in seams for curve in _stretches(seam)]
    around: list[list[_Span]] = [[] for _ in areas]
    for span in spans:
        for piece in span.seam.pieces:
            around[piece].append(span)
    areas, held = areas.copy(), np.zeros(len(areas), bool)
    for span in (spans[n] for n in rng.permutation(len(spans))):
        if span.seam.plain or length_of(span.curve) < _SHORTEST_SPAN:
            continue
        pair = list(span.seam.pieces)
        if held[pair].all() and rng.random() < plain_share:
            continue
        others = [other.line for piece in pair for other in around[piece] if other is not span]
        knots, way = _knots(rng, variety), rng.choice([-1, 1])
        for side, size in _TRIES:
            curve, head = _bent(span.curve, size * knots, way * side)
            ring = np.concatenate([curve, span.curve[::-1]])
            gain = np.vdot(ring, np.roll(ring, -1)).imag / 2 * np.array([1, -1])
            within = np.where(
                gain > 0, areas[pair] + gain < AREAS[1], areas[pair] + gain > AREAS[0]
            )
            if within.all() and _has_room(curve, head, others):
                span.curve, span.line = curve, _line(curve)
                areas[pair] += gain
                held[pair] = True
                break
    return [Seam(span.curve, span.seam.pieces, span.seam.plain) for span in spans]


def _line(curve: Points) -> shapely.LineString:
    return shapely.linestrings(to_xy(curve))


def _stretches(seam: Seam) -> list[Points]:
    """Return a seam cut at its corners, and into lengths of about one pitch."""
    if seam.plain:
        return [seam.curve]
    steps = np.diff(seam.curve)
    bends = 1 + np.flatnonzero(np.abs(np.angle(steps[1:] * steps[:-1].conj())) > _SHARP_BEND)
    stretches = []
    for start, end in zip([0, *bends], [*bends, len(steps)], strict=True):
        run = seam.curve[start : end + 1]
        count = max(1, int(length_of(run) + 0.4))
        even = resample_open(run, 24 * count + 1)
        even[[0, -1]] = run[[0, -1]]
        stretches += [even[24 * n : 24 * n + 25] for n in range(count)]
    return stretches


def _knots(rng: np.random.Generator, variety: float) -> Points:
    shift, rise, wide, tall, lean = bounded_normal(rng, (5,))
    change = (
        complex(_TAB_SHIFT * shift, _TAB_RISE * rise)
        + _TAB_SCALE * (wide * TAB_KNOTS.real + 1j * tall * TAB_KNOTS.imag)
        + _TAB_LEAN * lean * TAB_KNOTS.imag
    )
    drift = from_xy(bounded_normal(rng, (len(TAB_KNOTS), 2))) * _KNOT_DRIFT
    return TAB_KNOTS + variety * (change * IN_TAB + drift * (IN_TAB > 0))


def _bent(base: Points, knots: Points, side: int) -> tuple[Points, Points]:
    """Return an evenly sampled curve with a tab on its left (1) or right (-1), and the tab's head.

    The head keeps its shape whatever the curve's length, as a die's does. The shoulders give way.
    """
    length, neck = length_of(base), float(knots[IN_TAB == 1].real.mean())
    room = (length / 2 - _HEAD_HALF_WIDTH) / (0.5 - _HEAD_HALF_WIDTH)
    middle = length / 2 + neck * min(1, room) ** 2
    x, y = knots.real - neck + middle, knots.imag.copy()
    for shoulder, end, root in ((slice(0, 3), 0.0, x[3]), (slice(-3, None), length, x[-4])):
        x[shoulder] = root + (end - root) * (np.abs(TAB_KNOTS.real[shoulder]) - 0.095) / 0.405
        y[shoulder] *= min(1, room)
    flat = _SPLINE @ (x + 1j * y)
    along = np.linspace(0, length, len(base))
    left = 1j * unit(np.interp(middle, along, np.gradient(base)))
    curve = np.interp(flat.real, along, base) + side * left * flat.imag
    curve[[0, -1]] = base[[0, -1]]
    return curve, curve[flat.imag > _HEAD_HEIGHT]


def _has_room(curve: Points, head: Points, others: list[shapely.LineString]) -> bool:
    inner, tip = _line(curve[1:-1]), _line(head[::2])
    shapely.prepare([inner, tip])
    return bool(
        inner.is_simple
        and not shapely.intersects(inner, others).any()
        and shapely.distance(tip, others).min() > THINNEST_NECK
    )
