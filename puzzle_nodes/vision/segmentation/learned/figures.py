"""Find the figures of a cut that is no grid, such as a star or a fish, by their colours.

The network takes what has no tab for clutter, since it sees too little of a picture to know what
kind of cut lies there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.vision.segmentation.blob import Blob
from puzzle_nodes.vision.segmentation.learned.colour_model import faces_by_colour
from puzzle_nodes.vision.segmentation.learned.instances import Instance
from puzzle_nodes.vision.segmentation.learned.leftovers import mask_of, unclaimed

_SIZES = 0.5, 2.0
"""Of a figure, in usual sizes."""

_MARGIN = 0.15
"""In usual sizes. What lies nearer to a piece may be its shadow, or a part of it."""

_PRIOR = 4.0
"""Most of a figure has the colours of faces. With this added to its logits, so has any part that
is merely unlike the ground."""

_CERTAIN = np.float32(20)


def find_figures(
    image: Image, faces: Patch, known: Sequence[Instance], size: float
) -> Iterator[Instance]:
    """Yield each thing apart from the `known` pieces that has their colours, and a dent."""
    coloured = faces_by_colour(image, faces, known, size)
    coloured = replace(coloured, image=coloured.image + _PRIOR)
    outlines = [each.outline for each in known]
    taken, margin = mask_of(faces, outlines), round(_MARGIN * size / faces.step)
    for outline in unclaimed(coloured, outlines, size, 0):
        blob = Blob.of_curve(outline)
        if blob.convex or not _SIZES[0] < blob.size / size < _SIZES[1]:
            continue
        pixels = (outline - faces.first_pixel) / faces.step
        part, others = (Patch.around(e, pixels, 2 * margin, 1) for e in (coloured.image, taken))
        near = cv2.dilate(mask_of(part, [pixels]), np.ones((2 * margin + 1,) * 2, np.uint8))
        logits = Patch(part.image, faces.first_pixel + faces.step * part.first_pixel, faces.step)
        figure = Instance(logits, np.where(near, _CERTAIN, -_CERTAIN))
        if np.median(figure.own[figure.filled > 0]) > _PRIOR and not (others.image & near).any():
            yield figure
