"""Sharpen the network's answer with what the colours of this one picture say, as GrabCut does.

The network sees a small copy and knows no picture in particular. Its sure pixels give two colour
histograms, of faces and of all that lies beside them: ground, shadows and side walls. Their
log-likelihood ratio is added to its logits, at a finer resolution.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Flags, Floats, Image, Ints
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.colours import OPPONENTS
from puzzle_nodes.vision.segmentation.learned.instances import Instance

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

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def with_colour(image: Image, instances: Sequence[Instance], size: float) -> list[Instance]:
    """Return the same pieces with finer logits. `size` is their usual one."""
    crops = [_Crop.of(image, each, size) for each in instances]
    llrs = _llrs(crops)
    return [crop.weighed(llrs) or rough for crop, rough in zip(crops, instances, strict=True)]


def faces_by_colour(image: Image, faces: Patch, known: Sequence[Instance], size: float) -> Patch:
    """Return the logits of a whole picture, with what the colours of the `known` pieces add."""
    crops = [_Crop.of(image, each, size) for each in known]
    bins = _bins(_colours_under(faces, image), np.median([crop.ground for crop in crops], axis=0))
    return replace(faces, image=_sum(faces.image, _llrs(crops).take(bins)))


def _sum(logits: Floats, llrs: Floats) -> Floats:
    return np.asarray(np.maximum(logits, _LEAST_LOGIT) + cv2.GaussianBlur(llrs, (0, 0), _BLUR))


def _llrs(crops: Sequence["_Crop"]) -> Floats:
    """Return each bin's weighted log-likelihood ratio."""
    faces, grounds, most = np.zeros((3, _BINS**3), int)
    for crop in crops:
        on, beside = (np.bincount(bins, minlength=_BINS**3) for bins in crop.samples())
        faces += on
        grounds += beside
        np.maximum(most, beside, out=most)
    # The ground lies beside every piece. What lies beside only one may be a part of it.
    shared = grounds - (1 - max(len(crops), 1) ** -2.0) * most
    of_face, of_ground = (_smoothed(counts / max(1, counts.sum())) for counts in (faces, shared))
    llrs = np.log((of_face + _RARE_FACE) / (of_ground + _RARE_GROUND)).clip(_LEAST_LLR, _MOST_LLR)
    return np.asarray(_WEIGHT * llrs, np.float32).ravel()


def _smoothed(histogram: Floats) -> Floats:
    """OpenCV blurs two axes and then the third. SciPy would take each worker a while to load."""
    width = 2 * round(4 * _BLUR) + 1
    for shape, kernel in (((_BINS,) * 3, (width, width)), ((-1, _BINS), (width, 1))):
        blurred = cv2.GaussianBlur(
            histogram.reshape(shape), kernel, _BLUR, None, 0, cv2.BORDER_REFLECT
        )
        histogram = np.asarray(blurred, float)
    return histogram


@dataclass(frozen=True, eq=False)
class _Crop:
    """One piece and what lies around it, at the finer resolution."""

    instance: Instance
    ground: Floats
    bins: Ints
    size_px: float

    @staticmethod
    def of(image: Image, rough: Instance, size: float) -> "_Crop":
        coarse, step = rough.logits, max(1.0, size / _DETAIL_PX)
        zoom = coarse.step / step
        faces, claims = (
            np.asarray(cv2.resize(each, None, fx=zoom, fy=zoom), np.float32)
            for each in (coarse.image, rough.claims)
        )
        logits = Patch(faces, coarse.first_pixel + (step - coarse.step) / 2 * (1 - 1j), step)
        ground = _ground(colours := _colours_under(logits, image), faces)
        finer = Instance(logits, claims, rough.members)
        return _Crop(finer, ground, _bins(colours, ground), size / step)

    def samples(self) -> tuple[Ints, Ints]:
        """Return the bins of the pixels that are surely on its face, and surely on none."""
        own = self.instance.own
        near, bare = self._dilated(own > 0, _NOTCH), self.instance.logits.image < -_SURE
        # What it encloses may be print that the network missed, too.
        beside = bare & near & self._dilated(~near, _NOTCH) & (self.instance.filled == 0)
        return self.bins[own > _SURE], self.bins[beside]

    def weighed(self, llrs: Floats) -> Instance | None:
        """Return the piece with each bin's LLR added to its logits, if most of it is then left."""
        rough = self.instance
        logits = _sum(rough.logits.image, llrs.take(self.bins))
        inside = (logits > 0) & (rough.claims > 0)
        cracks = ~self._dilated(~self._dilated(inside, _CRACK), _CRACK) & ~inside
        logits += cv2.boxFilter(cracks.view(np.uint8), cv2.CV_32F, (3, 3)) * _CRACK_LLR
        finer = Instance(replace(rough.logits, image=logits), rough.claims, rough.members)
        kept = 2 * np.count_nonzero(finer.own > 0) > np.count_nonzero(rough.own > 0)
        return finer if kept else None

    def _dilated(self, mask: Flags, radius: float) -> Flags:
        """By an octagon, which is far quicker than a disc. The radius is in piece sizes."""
        reach = int(radius * self.size_px)
        square = round(reach * (math.sqrt(2) - 1))
        grown = cv2.dilate(mask.view(np.uint8), np.ones((2 * square + 1,) * 2, np.uint8))
        return cv2.dilate(grown, _CROSS, iterations=reach - square).view(bool)


def _colours_under(patch: Patch, image: Image) -> Image:
    """Return the picture's brightness and two hues at each pixel of a patch."""
    (rows, columns), first, step = patch.image.shape, patch.first_pixel, patch.step
    far = first + step * complex(columns - 1, 1 - rows)
    near = Patch.around(image, np.array([first, far]), step, step)
    zoom, shift = step / near.step, (first - near.first_pixel) / near.step
    matrix = np.array([[zoom, 0, shift.real], [0, zoom, -shift.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    colours = cv2.warpAffine(near.image, matrix, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
    colours = colours if colours.ndim == 3 else cv2.cvtColor(colours, cv2.COLOR_GRAY2BGR)
    return np.asarray(cv2.transform(colours, _TO_OPPONENTS), np.uint8)


def _ground(colours: Image, logits: Floats) -> Floats:
    """Return the usual colour where the logits of a face are lowest."""
    some = logits[::4, ::4].ravel()
    lowest = np.argpartition(some, len(some) // 4)[: len(some) // 4 + 1]
    ground = np.sort(colours[::4, ::4].reshape(-1, 3)[lowest], axis=0, kind="stable")
    return np.asarray(ground[len(ground) // 2], float)


def _bins(colours: Image, ground: Floats) -> Ints:
    offsets = np.arange(256) - ground[:, None]
    levels = np.arcsinh(offsets / _FINEST) / math.asinh(255 / _FINEST)
    tables = np.rint((levels + 1) * _BINS / 2).clip(0, _BINS - 1) * _BINS ** np.arange(3)[:, None]
    one, two, three = map(cv2.LUT, cv2.split(colours), tables.astype(np.int16))
    return np.asarray(one + two + three, np.int16)
