"""Fit the axes' errors and the table's height to marks that were each seen from many stops.

It is a bundle adjustment that is linear in everything but the axes' periods, which a periodogram
finds. The marks' own places drop out when each one's mean is taken off.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from puzzle_nodes.machine.axes import Axes, AxisError
from puzzle_nodes.machine.calibration import Calibration, level_terms
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.plane.robust import cauchy_weights

TARGET = -1

_NOISE_MM = 0.02
"""Of one stop."""

_STEP, _SLOPE, _BOWS_MM, _DIP_MM = 0.01, 5.0, (0.5, 0.15, 0.1), 0.2
_THICKNESS_MM, _UNEVEN_MM, _WAVE_MM = 1.0, 0.08, 0.3
"""The priors' sigmas. A slope is in millimetres a metre, and a dip is over half the table."""

_PERIODS_MM = (12.0, 100.0)
_SIGNIFICANT = 25.0
"""A periodic error is kept if it takes this much off the chi-square."""


class Sighting(NamedTuple):
    mark: int
    piece: int
    """The same number for marks that are one piece, or `TARGET` for its dots."""
    stop: complex
    """In machine coordinates."""
    ray: complex
    """From beneath the lens to the mark, for each millimetre of the lens's height."""


def fit_survey(known: Calibration, sightings: Sequence[Sighting], travel: Box) -> Calibration:
    """Return the calibration with a new map of the axes, and the table's level and thickness."""
    marks, pieces, stops, rays = map(np.array, zip(*sightings, strict=True))
    old, bare, half = known.axes, known.with_thickness(0).head.view, travel.size / 2
    heads = old.origin_mm + stops.real * old.x_step + stops.imag * old.y_step
    u, v = (stops - travel.centre).real / half.real, (stops - travel.centre).imag / half.imag
    dips = [_DIP_MM / term for term in level_terms(half)[2:]]
    levels = level_terms(heads + bare.table_from_camera.position - known.target_mm)
    columns = [
        *((way * at, _STEP) for at in (stops.real, stops.imag) for way in (1, 1j)),
        *((1j * u**power, mm) for power, mm in enumerate(_BOWS_MM, 2)),
        *((v**power, mm) for power, mm in enumerate(_BOWS_MM, 2)),
        *((-rays * term, mm) for term, mm in zip(levels, (_SLOPE, _SLOPE, *dips), strict=True)),
        (-rays * (pieces != TARGET), _THICKNESS_MM),
        *((-rays * (pieces == piece), _UNEVEN_MM) for piece in set(pieces.tolist()) - {TARGET}),
    ]
    terms = np.stack([column * sigma for column, sigma in columns], axis=1)
    seen = heads + rays * (bare.height_mm - known.thickness_mm * (pieces != TARGET))
    # The dots of one picture share the error of its stop.
    _, shot, dots = np.unique(stops, return_inverse=True, return_counts=True)
    fit = _Fit(marks, 1 / np.sqrt(dots[shot]) / _NOISE_MM, terms, -seen)
    periods = [fit.add_wave(stops.real, 1), fit.add_wave(stops.imag, 1j)]
    values = fit.solve()
    x_wave, y_wave = (_WAVE_MM * complex(a, b) for a, b in values[-4:].reshape(2, 2))
    found = (values[: len(columns)] * [sigma for _, sigma in columns]).tolist()
    axes = Axes(
        old.x_step + complex(*found[:2]),
        old.y_step + complex(*found[2:4]),
        0j,
        AxisError(periods[0], x_wave, travel.centre.real, half.real, tuple(found[4:7])),
        AxisError(periods[1], y_wave, travel.centre.imag, half.imag, tuple(found[7:10])),
    )
    # The target stays where it is, so its stops must do so on average.
    over = np.unique(stops[pieces == TARGET]).tolist()
    shift = np.mean([old.table_from_machine(at) - axes.table_from_machine(at) for at in over])
    known = known.with_axes(replace(axes, origin_mm=complex(shift)))
    return replace(known, level=tuple(found[10:15])).with_thickness(known.thickness_mm + found[15])


class _Fit:
    """Ridge regression of complex values on complex terms, whose real factors have unit priors."""

    def __init__(self, marks: Ints, weights: Floats, terms: Points, values: Points) -> None:
        same = marks[:, None] == marks
        self._centred = weights[:, None] * (np.eye(len(marks)) - same / same.sum(axis=1)[:, None])
        self._terms, self._values = self._rows(terms), self._rows(values)

    def add_wave(self, at: Floats, way: complex) -> float:
        """Add the two terms of the sinusoid that explains the most, and return its period."""
        low, high = 1 / np.array(_PERIODS_MM[::-1])
        step = 1 / (8 * max(float(np.ptp(at)), _PERIODS_MM[1]))
        rough, _ = self._strongest(at, way, np.arange(low, high, step))
        best, gain = self._strongest(at, way, rough + step * np.linspace(-1, 1, 21))
        pair = self._waves(at, way, np.array([best]))[0] * (gain > _SIGNIFICANT)
        self._terms = np.hstack([self._terms, pair])
        return 1 / best

    def solve(self) -> Floats:
        """It is iteratively reweighted, since a piece may have been tracked wrongly."""
        weights: Floats = np.ones(len(self._values))
        for _ in range(3):
            weighted = self._terms.T * weights
            normal = weighted @ self._terms + np.eye(self._terms.shape[1])
            found = np.linalg.solve(normal, weighted @ self._values)
            misses = self._values - self._terms @ found
            weights = cauchy_weights(misses, max(4.0, 4 * float(np.std(misses))))
        return np.asarray(found)

    def _strongest(self, at: Floats, way: complex, frequencies: Floats) -> tuple[float, float]:
        terms, waves = self._terms, self._waves(at, way, frequencies)
        solved = np.linalg.solve(terms.T @ terms + np.eye(terms.shape[1]), terms.T)
        pulls = (self._values - terms @ (solved @ self._values)) @ waves
        unexplained = waves - terms @ (solved @ waves)
        normals = waves.swapaxes(1, 2) @ unexplained + np.eye(2)
        gains = (pulls * np.linalg.solve(normals, pulls[..., None])[..., 0]).sum(axis=1)
        return float(frequencies[gains.argmax()]), float(gains.max())

    def _waves(self, at: Floats, way: complex, frequencies: Floats) -> Floats:
        """Return (frequencies, rows, 2), for the two parts of a phasor."""
        turns = _WAVE_MM * (self._centred @ np.exp(2j * np.pi * at[:, None] * frequencies))
        pair = np.stack([turns.real.T, -turns.imag.T], axis=2)
        return np.concatenate([pair * complex(way).real, pair * complex(way).imag], axis=1)

    def _rows(self, values: Points) -> Floats:
        centred = self._centred @ values
        return np.concatenate([centred.real, centred.imag])
