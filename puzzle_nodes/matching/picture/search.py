"""Correlate templates with a picture at every place and turn, as one matrix product."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from puzzle_nodes.matching.picture.template import (
    CONTRAST,
    DETAIL,
    NOISE,
    PIECE_PX,
    Template,
    features,
)
from puzzle_nodes.matching.picture.warps import mapped
from puzzle_nodes.model.plane.geometry import Floats, Image, Ints, Points

_COARSE_PX = PIECE_PX // 2
_REACH_PX = 8
_CHUNK, _BATCH = 2048, 48


def _taps() -> tuple[Ints, Points, Floats]:
    """Return the channel, offset and weight of each pixel that is compared. Hue has fewer."""
    axis = np.arange(-_REACH_PX, _REACH_PX + 1)
    disc = (axis + 1j * axis[:, None]).ravel()
    disc = disc[np.abs(disc) < _REACH_PX]
    sparse = disc[(disc.real % 2 == 0) & (disc.imag % 2 == 0)]
    counts = [len(disc), len(sparse), len(sparse)]
    weights = np.repeat([1, 4, 4], counts).astype(np.float32)
    return np.repeat([0, 1, 2], counts), np.hstack([disc, sparse, sparse]), weights


_CHANNELS, _OFFSETS, _WEIGHTS = _taps()


class Level:
    """A picture, resampled so that a piece is about `PIECE_PX` across in it."""

    def __init__(self, picture: Image, to_picture: Floats, size: tuple[int, int]) -> None:
        """`to_picture` is the homography from its own pixels, and `size` its width and height."""
        self.to_picture, middle = to_picture, complex(*size) / 2
        step = abs(np.diff(mapped(to_picture, np.array([middle, middle + 1]))).item())
        small = [max(1, round(length / max(1.0, step))) for length in picture.shape[1::-1]]
        x, y = np.divide(small, picture.shape[1::-1])
        shrink = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        source = cv2.resize(picture, small, interpolation=cv2.INTER_AREA)
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        self.image = features(
            cv2.warpPerspective(source, shrink @ to_picture, size, None, flags, border)
        )
        coarse = np.ascontiguousarray(self.image[::2, ::2])
        detail = coarse - np.asarray(
            cv2.GaussianBlur(coarse, (0, 0), DETAIL * _COARSE_PX), np.float32
        )
        energy = cv2.transform(detail * detail, np.ones((1, 3)))
        near, around = (cv2.GaussianBlur(energy, (0, 0), s * _COARSE_PX) for s in (CONTRAST, 0.4))
        detail /= np.sqrt(near + NOISE**2 + around / 4)[..., None]
        held = cv2.blur(cv2.transform(detail * detail, np.ones((1, 3))), (_COARSE_PX - 1,) * 2)
        self._gains = np.pad(1 / np.sqrt(held + 0.05), ((0, 0), (0, 2 * _REACH_PX)))
        edge = (_REACH_PX, _REACH_PX)
        planes = np.pad(detail.transpose(2, 0, 1), ((0, 0), edge, edge))
        self._flat = np.append(planes, np.zeros(_CHUNK + 2 * _REACH_PX, np.float32))
        rows, cols = (part.astype(int) + _REACH_PX for part in (_OFFSETS.imag, _OFFSETS.real))
        self._taps = np.ravel_multi_index((_CHANNELS, rows, cols), planes.shape)

    def peaks(
        self, templates: Sequence[Template], turns: Points, count: int
    ) -> list[tuple[Points, Points]]:
        """Return each template's best few places in pixels, and its turn at each.

        `turns` has a row for each template, of complex numbers that turn and scale it.
        """
        found = []
        for start in range(0, len(templates), _BATCH):
            some = slice(start, start + _BATCH)
            kernels = np.array(list(map(_kernels, templates[some], turns[some])))
            for own, ways, scores in zip(kernels, turns[some], self._scores(kernels), strict=True):
                tops = np.flatnonzero(
                    (scores == cv2.dilate(scores, np.ones((3, 3)))) & (scores > 0)
                )
                tops = tops[np.argsort(-scores.ravel()[tops])[:count]]
                row, col = np.divmod(tops, scores.shape[1])
                best = (self._flat[tops[:, None] + self._taps] @ own.T).argmax(axis=1)
                found.append((2 * (col + 1j * row), ways[best]))
        return found

    def _scores(self, kernels: Floats) -> Floats:
        windows, total = sliding_window_view(self._flat, _CHUNK), self._gains.size
        scores = np.empty((len(kernels), total + _CHUNK), np.float32)
        for start in range(0, total, _CHUNK):
            products = kernels.reshape(-1, len(_WEIGHTS)) @ windows[start + self._taps]
            scores[:, start : start + _CHUNK] = products.reshape(*kernels.shape[:2], -1).max(axis=1)
        return scores[:, :total].reshape(-1, *self._gains.shape) * self._gains


def _kernels(template: Template, turns: Points) -> Floats:
    values = template.coarse_at(_OFFSETS / _COARSE_PX / turns[:, None])
    return values[:, np.arange(len(_CHANNELS)), _CHANNELS] * _WEIGHTS
