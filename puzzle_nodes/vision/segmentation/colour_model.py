"""Sharpen the network's answer with what the colours of this one picture say, as GrabCut does.

The network sees a small copy and knows no picture in particular. Its sure pixels give two colour
histograms, of faces and of all that lies beside them: ground, shadows and side walls. Their
log-likelihood ratio is added to its logits, at a finer resolution.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.colours import OPPONENTS
from puzzle_nodes.model.geometry import Flags, Floats, Image, Ints
from puzzle_nodes.model.patch import Patch
from puzzle_nodes.vision.segmentation.instances import Instance

_DETAIL_PX = 110
"""Across a piece, at most."""

_BINS, _FINEST = 32, 4.0
"""Colours are binned by their offset from the ground's: evenly up to so many grey levels, and
logarithmically beyond."""

_TO_OPPONENTS = np.column_stack([OPPONENTS / math.sqrt(3), (0, 128, 128)])

_SURE = 1.0
"""A pixel is a sample if its logit is this far from zero."""

_NOTCH = 0.2
"""The ground is sampled within so many piece sizes of a piece, but not in a notch of that radius,
where print may lie that the network missed."""

_RARE_FACE, _RARE_GROUND = 5e-6, 1e-6
"""The share of each class that any bin is taken to hold. Print is the more varied."""

_CRACK, _CRACK_LLR = 0.08, 4.0
"""A die seldom cuts a notch of under this radius, in piece sizes, so one counts as face."""

_LEAST_LLR, _MOST_LLR, _WEIGHT = -4.0, 6.0, 1.2
_LEAST_LOGIT = -5.0
"""So a colour that is seen on faces alone outweighs whatever the network says."""

_BLUR = 0.7
"""Of the histograms in bins, and of the LLRs in pixels."""


def with_colour(image: Image, instances: Sequence[Instance], size: float) -> list[Instance]:
    """Return the same pieces with finer logits. `size` is their usual one."""
    from scipy.ndimage import gaussian_filter  # it takes a while to load

    crops = [_Crop.of(image, each, size) for each in instances]
    faces, grounds, most = np.zeros((3, _BINS**3))
    for crop in crops:
        on, beside = (np.bincount(bins, minlength=_BINS**3) for bins in crop.samples())
        faces, grounds, most = faces + on, grounds + beside, np.maximum(most, beside)
    # The ground lies beside every piece. What lies beside only one may be a part of it.
    grounds -= (1 - len(crops) ** -2.0) * most
    faces, grounds = (
        gaussian_filter(counts.reshape([_BINS] * 3) / max(1, counts.sum()), _BLUR)
        for counts in (faces, grounds)
    )
    llrs = np.log((faces + _RARE_FACE) / (grounds + _RARE_GROUND)).clip(_LEAST_LLR, _MOST_LLR)
    table = (_WEIGHT * llrs).astype(np.float32).ravel()
    return [crop.weighed(table) or rough for crop, rough in zip(crops, instances, strict=True)]


@dataclass(frozen=True, eq=False)
class _Crop:
    """One piece and what lies around it, at the finer resolution."""

    instance: Instance
    bins: Ints
    size_px: float

    @staticmethod
    def of(image: Image, rough: Instance, size: float) -> "_Crop":
        coarse, step = rough.logits, max(1.0, size / _DETAIL_PX)
        rows, columns = coarse.image.shape[:2]
        far = coarse.first_pixel + coarse.step * complex(columns - 1, 1 - rows)
        shape = math.ceil(rows * coarse.step / step), math.ceil(columns * coarse.step / step)
        near = Patch.around(image, np.array([coarse.first_pixel, far]), step, step)
        logits, colours = (
            _resampled(each, coarse.first_pixel, step, shape) for each in (coarse, near)
        )
        colours = colours if colours.ndim == 3 else np.dstack([colours] * 3)
        colours, faces = np.asarray(cv2.transform(colours, _TO_OPPONENTS)), logits[::4, ::4, 0]
        ground = np.median(colours[::4, ::4][faces <= np.percentile(faces, 25)], axis=0)
        levels = np.arcsinh((np.arange(256)[:, None] - ground) / _FINEST) / math.asinh(
            255 / _FINEST
        )
        table = np.rint((levels + 1) * _BINS / 2).clip(0, _BINS - 1) * _BINS ** np.arange(3)
        one, two, three = cv2.split(cv2.LUT(colours, table.astype(np.int32)[None]))
        bins = np.asarray(one + two + three, int)
        return _Crop(Instance(Patch(logits, coarse.first_pixel, step)), bins, size / step)

    def samples(self) -> tuple[Ints, Ints]:
        """Return the bins of the pixels that are surely on its face, and surely on none."""
        own = self.instance.own
        near, bare = self._dilated(own > 0, _NOTCH), self.instance.logits.image[..., 0] < -_SURE
        beside = bare & near & self._dilated(~near, _NOTCH)
        return self.bins[own > _SURE], self.bins[beside]

    def weighed(self, llrs: Floats) -> Instance | None:
        """Return the piece with each bin's LLR added to its logits, if most of it is then left."""
        logits = self.instance.logits.image.copy()
        logits[..., 0] = np.maximum(logits[..., 0], _LEAST_LOGIT)
        logits[..., 0] += cv2.GaussianBlur(llrs[self.bins], (0, 0), _BLUR)
        inside = np.minimum(logits[..., 0], logits[..., 1]) > 0
        cracks = ~self._dilated(~self._dilated(inside, _CRACK), _CRACK) & ~inside
        logits[..., 0] += _CRACK_LLR * cv2.blur(cracks.astype(np.float32), (3, 3))
        finer = Instance(replace(self.instance.logits, image=logits))
        return finer if 2 * (finer.own > 0).sum() > (self.instance.own > 0).sum() else None

    def _dilated(self, mask: Flags, radius: float) -> Flags:
        """By a disc, whose radius is in piece sizes."""
        distances = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
        return np.asarray(distances <= radius * self.size_px)


def _resampled(
    patch: Patch, first_pixel: complex, step: float, shape: tuple[int, int]
) -> NDArray[Any]:
    zoom, shift = step / patch.step, (first_pixel - patch.first_pixel) / patch.step
    matrix = np.array([[zoom, 0, shift.real], [0, zoom, -shift.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(patch.image, matrix, shape[::-1], None, flags, cv2.BORDER_REPLICATE)
    )
