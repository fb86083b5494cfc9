"""What the stickers seen so far tell of a cube's inks, and of the light in each photo.

In logarithms, a sticker's colour is its ink plus its photo's exposure and tint. All of these are
unknown and roughly normal, so a Kalman filter gives the chance of each further sticker exactly.
"""

import math
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.cube import COLOURS
from puzzle_nodes.model.plane.geometry import Floats, Ints

INKS = {
    "W": (205, 208, 210),
    "O": (215, 105, 35),
    "G": (30, 135, 80),
    "R": (175, 28, 34),
    "B": (22, 75, 180),
    "Y": (205, 192, 55),
}
"""Red, green and blue of a usual cube in a usual photo. Each cube's own are fitted."""

_FLOOR = 20.0
"""Added before the logarithm, since a channel near black shows only noise and stray light."""

# Deviations between cubes: of an ink's brightness, and of one channel as a share and in levels.
_INK_BRIGHTNESS, _INK_SHARE, _INK_LEVELS = 0.12, 0.09, 20.0
# Of exposure and of tint as logarithms, and of stray light in levels: in all photos, and in one.
_SHARED, _OWN = (0.45, 0.14, 22.0), (0.3, 0.09, 6.0)
# Between the stickers of one photo: shade, then one channel as a share and in levels.
_SHADE, _NOISE_SHARE, _NOISE_LEVELS = 0.1, 0.035, 4.0

_GLOSS = ((0.93, 0.0, 4.0), (0.07, 30.0, 14.0))
"""The share of stickers that mirror a lamp, by how many levels, and with what deviation."""

_CLIPPED, _OVERSHOOT = 250, 0.18
"""A channel at this level would have been brighter, by about this logarithm."""

ANY_COLOUR = -3 * math.log(math.log(1 + 255 / _FLOOR))
"""The log density of a colour that is drawn at random."""

_INK_STATES = 3 * len(COLOURS)


@dataclass(frozen=True, eq=False)
class Beliefs:
    """A normal belief for each of several guesses: the inks, then four numbers a photo."""

    means: Floats
    covariances: Floats

    @staticmethod
    def before_looking(photos: int) -> "Beliefs":
        inks = np.array([INKS[colour] for colour in COLOURS], float)
        share, level = (inks / (inks + _FLOOR)).ravel(), 1 / (inks + _FLOOR).ravel()
        size = _INK_STATES + 4 * photos
        covariance = np.zeros((size, size))
        own = np.diag((_INK_SHARE * share) ** 2 + (_INK_LEVELS * level) ** 2)
        own += (
            np.kron(np.eye(len(inks)), np.ones((3, 3)))
            * np.outer(share, share)
            * _INK_BRIGHTNESS**2
        )
        covariance[:_INK_STATES, :_INK_STATES] = own + np.outer(level, level) * _SHARED[2] ** 2
        covariance[_INK_STATES:, _INK_STATES:] = np.kron(
            np.ones((photos, photos)), _light(*_SHARED[:2], 0)
        ) + np.kron(np.eye(photos), _light(*_OWN))
        mean = np.append(np.log(inks + _FLOOR), np.zeros(4 * photos))
        return Beliefs(mean[None], covariance[None])

    def of(self, guesses: Ints) -> "Beliefs":
        return Beliefs(self.means[guesses], self.covariances[guesses])


class StickerUpdate:
    """The Kalman filter's measurement update for one more sticker, by belief and by ink."""

    def __init__(self, beliefs: Beliefs, rgb: Floats, photo: int) -> None:
        self._beliefs, clipped = beliefs, rgb >= _CLIPPED
        share, level = rgb / (rgb + _FLOOR), 1 / (rgb + _FLOOR)
        jacobian = np.zeros((len(COLOURS), 3, beliefs.means.shape[1]))
        jacobian[..., :_INK_STATES] = np.eye(_INK_STATES).reshape(len(COLOURS), 3, -1)
        first = _INK_STATES + 4 * photo
        jacobian[..., first : first + 4] = np.column_stack([np.diag(share), level])
        self._jacobian = jacobian
        chances, lifts, glosses = np.array(_GLOSS).T
        lifted = np.log(np.maximum(rgb - lifts[:, None], 0) + _FLOOR) + _OVERSHOOT * clipped
        self._innovations = lifted - np.einsum("cks,gs->gck", jacobian, beliefs.means)[:, :, None]
        noise = (_NOISE_SHARE * share) ** 2 + (_NOISE_LEVELS * level) ** 2 + clipped * _OVERSHOOT**2
        covariance = jacobian @ beliefs.covariances[:, None] @ jacobian.transpose(0, 2, 1)
        covariance += np.diag(noise) + np.outer(share, share) * _SHADE**2
        self._covariances = (
            covariance[:, :, None] + np.outer(level, level) * glosses[:, None, None] ** 2
        )
        roots = np.linalg.cholesky(self._covariances)
        whitened = np.linalg.solve(roots, self._innovations[..., None])[..., 0]
        logs = np.log(np.diagonal(roots, axis1=-2, axis2=-1)) + whitened**2 / 2
        logs = np.log(chances) - logs.sum(axis=-1) - 1.5 * math.log(math.tau)
        self._gloss = logs.argmax(axis=-1)
        self.log_densities: Floats = np.logaddexp.reduce(logs, axis=-1)
        """By guess and ink."""

    def taken_as(self, guesses: Ints, inks: Ints) -> Beliefs:
        """Return these beliefs once the sticker has these inks. A negative ink changes nothing."""
        before = self._beliefs.of(guesses)
        cross_covariance = self._jacobian[inks] @ before.covariances * (inks >= 0)[:, None, None]
        chosen = guesses, inks, self._gloss[guesses, inks]
        covariances, innovations = self._covariances[chosen], self._innovations[chosen]
        gains = (np.linalg.inv(covariances) @ cross_covariance).transpose(0, 2, 1)
        means = before.means + (gains @ innovations[..., None])[..., 0]
        return Beliefs(means, before.covariances - gains @ cross_covariance)


def _light(exposure: float, tint: float, stray: float) -> Floats:
    covariance = np.diag([tint**2] * 3 + [stray**2])
    covariance[:3, :3] += exposure**2
    return covariance
