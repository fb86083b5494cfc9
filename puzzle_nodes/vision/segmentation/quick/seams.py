"""Close the seams between joined pieces, and leave the walls of the holes where they are."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Flags, Floats, Image, Ints

SMALLEST_HOLE = 0.25
"""In piece sizes. A hole that is smaller is a sliver, where rounded corners meet."""

_SEAM = 0.045
"""Half the width of the widest seam, in piece sizes. The neck of a blank is wider."""

_BLANK = 1.8
"""A blank holds a disc of this many times that radius, and a sliver does not."""

_MOUTH, _TIP = 1.45, 3.5
"""How far a square corner and a sharp tip reach from the centre of a disc in them, in its radii."""

_JOINED = 0.15
"""A joined piece has a seam along one side at least, which is more than this share of its edge."""

_LARGEST_LOOSE = 2.5


def close_seams(mask: Image, pitch: float) -> Image:
    """Return the mask, of ones and zeros, with its seams and slivers filled.

    A morphological closing would round each hole's corners. So what it fills is given back,
    unless that runs on between the pieces.
    """
    solid = mask > 0
    seams = _seams(solid, pitch)
    loose = _loose(solid, seams, pitch)
    if loose is not None:
        seams = _seams(solid & ~loose, pitch) & ~_grown(loose)
    return np.asarray((solid | seams).view(np.uint8))


def _seams(solid: Flags, pitch: float) -> Flags:
    radius = max(_SEAM * pitch, 1.5)
    clearance = _distances(solid) / radius
    count, labels = _components(clearance > 1)
    wide = np.zeros(count, bool)
    wide[labels[clearance > _BLANK]] = True
    # The ground around a part that fills the picture is thin, and no seam.
    wide[np.concatenate((labels[0], labels[-1], labels[:, 0], labels[:, -1]))] = True
    wide[0] = False
    away = _distances(wide[labels], border=True) / radius
    thin = ~solid & (away > _MOUTH)
    count, labels = _components(thin)
    runs_on = np.zeros(count, bool)
    runs_on[labels[thin & (away > _TIP)]] = True
    # A stretch of seam that the pieces cut off from the hole is no tip of it.
    reached = np.zeros(count, bool)
    reached[labels[thin & _grown(~solid & ~thin)]] = True
    return np.asarray(thin & (runs_on | ~reached)[labels])


def _loose(solid: Flags, seams: Flags, pitch: float) -> Flags | None:
    """Return the pieces that only lie very near to others, if there are any."""
    count, labels = _components(solid)
    edge, joined = (
        np.bincount(labels[solid & _grown(beside)], minlength=count) for beside in (~solid, seams)
    )
    sizes = np.sqrt(np.bincount(labels.ravel())) / pitch
    loose = (joined > 0) & (joined < _JOINED * edge)
    loose &= (sizes > SMALLEST_HOLE) & (sizes < _LARGEST_LOOSE)
    return np.asarray(loose[labels]) if loose.any() else None


def _distances(to: NDArray[Any], border: bool = False) -> Floats:
    """Return each pixel's distance to these, and with `border` to the image's border too."""
    others = (~to).view(np.uint8)
    if border:
        others[[0, -1]] = others[:, [0, -1]] = 0
    return np.asarray(cv2.distanceTransform(others, cv2.DIST_L2, cv2.DIST_MASK_5))


def _components(flags: Flags) -> tuple[int, Ints]:
    count, labels = cv2.connectedComponents(flags.view(np.uint8))
    return count, np.asarray(labels, np.int32)


def _grown(flags: Flags) -> Flags:
    return np.asarray(cv2.dilate(flags.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)
