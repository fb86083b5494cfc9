"""Spread pieces over a table at random angles, none touching another."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.plane.shapes import shape_of

_GAP_MM = 1.5
_TRIES = 60


def scatter(
    outlines_mm: Sequence[Points],
    area_mm2: float,
    within: Box,
    rng: np.random.Generator,
    holes: Sequence[Box] = (),
) -> list[Pose]:
    """Return a pose for as many of the outlines as fit, from the left, with `area_mm2` for each."""
    spacing = math.sqrt(area_mm2 * 2 / math.sqrt(3))
    reach = 2 * max(float(np.abs(outline).max()) for outline in outlines_mm) + _GAP_MM
    barred = [shapely.box(h.low.real, h.low.imag, h.high.real, h.high.imag) for h in holes]
    poses: list[Pose] = []
    laid: list[shapely.Polygon] = []
    centres = np.empty(len(outlines_mm), complex)
    # Each piece strays from a spot on a honeycomb. A spot that is too tight stays empty.
    for spot in _honeycomb(within.grown(-0.4 * reach), spacing):
        close = np.flatnonzero(np.abs(centres[: len(laid)] - spot) < reach + spacing / 2)
        near = [*barred, *(laid[other] for other in close)]
        for attempt in range(_TRIES):
            stray = complex(*rng.uniform(-1, 1, 2)) * spacing * (0.1 + 0.2 * attempt / _TRIES)
            pose = Pose(spot + stray, rng.uniform(-math.pi, math.pi))
            coarse = pose.apply(outlines_mm[len(laid)][::4])
            shape, box = shape_of(coarse), Box.around(coarse)
            shapely.prepare(shape)
            if within.covers(box) and not shapely.dwithin(shape, near, _GAP_MM).any():
                centres[len(laid)] = pose.position
                poses.append(pose)
                laid.append(shape)
                break
        if len(poses) == len(outlines_mm):
            break
    return poses


def _honeycomb(box: Box, spacing: float) -> Iterator[complex]:
    for column in itertools.count():
        x = box.low.real + column * spacing * math.sqrt(3) / 2
        if x > box.high.real:
            return
        for y in np.arange(box.low.imag + column % 2 * spacing / 2, box.high.imag, spacing):
            yield complex(x, y)
