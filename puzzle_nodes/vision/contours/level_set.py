"""An outline is where its logits cross zero. How slowly they cross tells how unsure it is."""

from dataclasses import replace

import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Points,
    outward_normals,
    resample_closed,
    smooth_closed,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS
from puzzle_nodes.vision.segmentation.instances import Instance

_LEAST_SLOPE = 0.6
"""Logits a pixel. It keeps Newton's steps short where the logits are level."""

_ACROSS = np.linspace(-0.08, 0.08, 33)
"""In piece sizes."""

_LEAST_SIGMA = 0.001

_OVERRULED = 0.3
"""The share of the distance between the two answers that counts as a standard deviation."""

_NEARBY, _BANDWIDTH = np.linspace(-2, 2, 11), 0.5
"""In pixels of the logits. Any wider, and the foot of a side wall would draw the outline."""

_GRAIN = 1.0
"""Grey levels between two samples. Where the colour changes by less, the outline stays."""


def zero_crossing(instance: Instance) -> Points:
    """Return the outline to a fraction of a pixel, by two steps of Newton's method."""
    logits = replace(instance.logits, image=instance.own)
    outline = resample_closed(smooth_closed(instance.outline, 0.8), OUTLINE_POINTS)
    for _ in range(2):
        pixel = logits.step * outward_normals(smooth_closed(outline, 2))
        probes = outline + np.array([[-0.5], [0], [0.5]]) * pixel
        inner, here, outer = logits.colours_at(probes)[..., 0]
        outline = outline + pixel * np.clip(here / np.maximum(inner - outer, _LEAST_SLOPE), -1, 1)
        outline = resample_closed(smooth_closed(outline, 1.5), OUTLINE_POINTS)
    return outline


def sigmas_along(outline: Points, instance: Instance, rough: Instance) -> Floats:
    """Return how unsure each point is, in piece sizes.

    That is the width over which the chance of a face falls. It is more where the colours have
    overruled the `rough` answer of the network.
    """
    across = instance.size * _ACROSS[:, None] * outward_normals(smooth_closed(outline, 3))
    logits = replace(instance.logits, image=instance.own).colours_at(outline + across)[..., 0]
    variances = (1 - np.tanh(logits / 2) ** 2) / 4
    widths = variances.sum(axis=0) * (_ACROSS[1] - _ACROSS[0])
    apart = distances_to(outline, zero_crossing(rough)[::2]) / instance.size
    sigmas = np.hypot(widths, _OVERRULED * np.maximum(apart - np.median(apart), 0))
    return (smooth_closed(sigmas, 2) + _LEAST_SIGMA).astype(np.float32)


def distances_to(points: Points, others: Points) -> Floats:
    """Return how far each point is from the nearest of the others."""
    own, other = ((each - points[0]).astype(np.complex64) for each in (points, others))
    return np.asarray(np.abs(own - other[:, None]).min(axis=0), float)


def onto_edge(outline: Points, image: Image, step: float) -> Points:
    """Move an outline by one mean shift to the steepest change of colour within about `step`."""
    patch = Patch.around(image, outline, _NEARBY[-1] * step, step)
    pixel = step * outward_normals(smooth_closed(outline, 3))
    colours = patch.colours_at(outline + _NEARBY[:, None] * pixel)
    kernel = np.exp(-0.5 * (_NEARBY / _BANDWIDTH) ** 2)[:, None]
    slopes = np.gradient(colours, axis=0)
    weights = kernel * (slopes**2 @ np.ones(colours.shape[2], np.float32) + _GRAIN**2)
    shifts = _NEARBY @ weights / weights.sum(axis=0)
    return resample_closed(outline + pixel * smooth_closed(shifts, 1.5), OUTLINE_POINTS)
