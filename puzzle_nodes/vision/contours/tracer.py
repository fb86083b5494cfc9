"""Trace a region to a fraction of a pixel, whichever segmenter found it."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Points,
    length_of,
    outward_normals,
    resample_closed,
    smooth_closed,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.observation import GROUP_SPACING, OUTLINE_POINTS
from puzzle_nodes.vision.contours.outline import trace_edge
from puzzle_nodes.vision.contours.strips import strip_at
from puzzle_nodes.vision.segmentation.region import Region

_ACROSS = np.linspace(-0.08, 0.08, 33)
"""In piece sizes."""

_LEAST_SIGMA = 0.001

_OVERRULED = 0.3
"""The share of the distance between the two answers that counts as a standard deviation."""

_NEARBY, _BANDWIDTH = np.linspace(-2, 2, 11), 0.5
"""In pixels of the contrast. Any wider, and the foot of a side wall would draw the outline."""

_GRAIN = 1.0
"""Grey levels between two samples. Where the colour changes by less, the outline stays."""


@dataclass(frozen=True, eq=False)
class Trace:
    """In the picture's pixels, as column - i * row."""

    rings: list[Points]
    """The outline and then the holes, evenly sampled, each with the thing on its left."""
    pitch: float | None = None
    """If it is a joined group, the size of one of its pieces."""
    sigmas: Floats | None = None

    @property
    def outline(self) -> Points:
        return self.rings[0]


def trace(region: Region, image: Image) -> Trace:
    """An estimated edge is then moved onto the picture's own, and says how unsure it is."""
    rings = [_halfway(region, ring) for ring in region.rings]
    if region.prior:
        rings = [_onto_edge(ring, image, region.contrast.step) for ring in rings]
    if region.joined:
        return Trace([spaced(ring, region.size) for ring in rings], region.size)
    return Trace(rings, None, _sigmas(rings[0], region, region.prior) if region.prior else None)


def spaced(ring: Points, pitch: float) -> Points:
    """Return a ring of a group with as many points as its length needs."""
    return resample_closed(ring, round(length_of(ring) / (GROUP_SPACING * pitch)))


def _halfway(region: Region, ring: Points) -> Points:
    first, step = region.contrast.first_pixel, region.contrast.step
    count = len(spaced(ring, region.size)) if region.joined else OUTLINE_POINTS
    edge = trace_edge(region.contrast.image, (ring - first) / step, region.size / step, count)
    return first + step * edge


def _onto_edge(outline: Points, image: Image, step: float) -> Points:
    """Move an outline by one mean shift to the steepest change of colour within about `step`."""
    outline = smooth_closed(outline, 1.5)
    patch = Patch.around(image, outline, _NEARBY[-1] * step, step)
    pixel = step * outward_normals(smooth_closed(outline, 3))
    colours = strip_at(patch, outline + _NEARBY[:, None] * pixel)
    kernel = np.exp(-0.5 * (_NEARBY / _BANDWIDTH) ** 2)[:, None]
    slopes = np.gradient(colours, axis=0)
    weights = kernel * (slopes**2 @ np.ones(colours.shape[2], np.float32) + _GRAIN**2)
    shifts = _NEARBY @ weights / weights.sum(axis=0)
    return resample_closed(outline + pixel * smooth_closed(shifts, 1.5), len(outline))


def _sigmas(outline: Points, region: Region, prior: Region) -> Floats:
    """Return how unsure each point is, in piece sizes.

    That is the width over which the chance of a face falls. It is more where the earlier estimate
    was overruled.
    """
    across = region.size * _ACROSS[:, None] * outward_normals(smooth_closed(outline, 3))
    chances = region.contrast.colours_at(outline + across)[..., 0] / 255
    widths = (chances * (1 - chances)).sum(axis=0) * (_ACROSS[1] - _ACROSS[0])
    apart = distances_to(outline, _halfway(prior, prior.rings[0])[::2]) / region.size
    sigmas = np.hypot(widths, _OVERRULED * np.maximum(apart - np.median(apart), 0))
    return (smooth_closed(sigmas, 2) + _LEAST_SIGMA).astype(np.float32)


def distances_to(points: Points, others: Points) -> Floats:
    """Return how far each point is from the nearest of the others."""
    own, other = ((each - points[0]).astype(np.complex64) for each in (points, others))
    return np.asarray(np.abs(own - other[:, None]).min(axis=0), float)
