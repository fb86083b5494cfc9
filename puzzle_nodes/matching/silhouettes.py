"""Find the outlines that cover most the same ground as another, at any angle and with no corners.

Each is sampled in polar coordinates, on rings about its centroid. A turn then only shifts the
samples along the rings, so one Fourier transform tries every angle.
"""

from collections.abc import Sequence
from copy import copy

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.matching.nearest import nearest
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, to_xy

_RINGS = np.linspace(0.25, 0.95, 12)
"""In piece sizes: from the floor of a deep blank to the tip of a tab."""

_ANGLES = 96
_HARMONICS = 20
_RASTER = 96
_SHORTLIST = 150
"""Only this many, picked by what a turn cannot change, are tried at every angle."""


class Silhouettes:
    def __init__(self, outlines: Sequence[Points]) -> None:
        """Outlines are in piece sizes, about their centroids."""
        spokes = _RINGS[:, None] * np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)
        samples = _pixels(spokes).astype(np.float32)
        self._spectra: NDArray[np.complex64] = np.empty(
            (len(outlines), len(_RINGS), _HARMONICS), np.complex64
        )
        for spectrum, outline in zip(self._spectra, outlines, strict=True):
            raster = np.zeros((_RASTER, _RASTER), np.uint8)
            cv2.fillPoly(raster, [(16 * _pixels(outline[::2])).astype(np.int32)], (255,), shift=4)
            rings = cv2.remap(cv2.blur(raster, (3, 3)), samples[..., 0], samples[..., 1], 1)
            spectrum[:] = np.fft.rfft(rings / 255)[:, :_HARMONICS]
        self._spectra[:, :, 0] /= np.sqrt(2)  # the other harmonics each stand for two
        self._strengths: Floats = np.abs(self._spectra).reshape(
            len(outlines), len(_RINGS) * _HARMONICS
        )

    def among(self, numbers: Sequence[int]) -> "Silhouettes":
        """Return those of just these outlines."""
        some = copy(self)
        some._spectra, some._strengths = self._spectra[numbers], self._strengths[numbers]
        return some

    def most_alike(self, queries: "Silhouettes", count: int) -> tuple[Ints, Points, Floats]:
        """Return each query's most alike outlines, best first, and the turns that take it there.

        With them come the shares of the ground that only one of the two covers.
        """
        shortlists, _ = nearest(queries._strengths, self._strengths, max(count, _SHORTLIST))
        powers, found, turns, squares = (self._strengths**2).sum(axis=1), [], [], []
        for spectrum, shortlist in zip(queries._spectra, shortlists, strict=True):
            products = (self._spectra[shortlist] * spectrum.conj()).sum(axis=1)
            products[:, 0] *= 2
            overlap = np.fft.irfft(products, _ANGLES) * _ANGLES
            apart = powers[shortlist] - overlap.max(axis=1)
            best = np.argsort(apart)[:count]
            found.append(shortlist[best])
            turns.append(overlap[best].argmax(axis=1))
            squares.append(apart[best] + (np.abs(spectrum) ** 2).sum())
        shares = 2 * np.array(squares) / (_ANGLES**2 * len(_RINGS))
        return np.array(found), np.exp(2j * np.pi * np.array(turns) / _ANGLES), shares


def _pixels(points: Points) -> Floats:
    return (to_xy(points) + 1) * (_RASTER / 2)
