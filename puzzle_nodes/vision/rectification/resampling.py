"""Give an observation the shape and the print that it has when seen from straight above."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Points,
    centroid,
    length_of,
    resample_closed,
    unit,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.colours import COLOURS_SHAPE, colour_probes
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.contours.tracer import spaced
from puzzle_nodes.vision.observing import CUTOUT_MARGIN, piece_of
from puzzle_nodes.vision.rectification.perspective import Rectification

_Change = Callable[[Points], Points]

_KNOT_PX = 16
"""A warp is worked out at points this far apart, and interpolated between them."""

_SAME = np.ones(3)


def rectified(
    seen: Observation, view: Rectification, gain: Floats = _SAME, outline_only: bool = False
) -> Observation:
    """Its axes stay as they lie in its image, where its turn is told to a person.

    Its blue, green and red are multiplied by the `gain`.
    """
    local = view.derivative(seen.seen_at)
    turn, zoom = complex(unit(np.array(local))), abs(local)
    middle = centroid(view.apply(seen.outline.astype(complex) + seen.seen_at))

    def forth(points: Points) -> Points:
        return (view.apply(points.astype(complex) + seen.seen_at) - middle) / turn

    def back(points: Points) -> Points:
        return view.undo(points * turn + middle) - seen.seen_at

    warped, pitch = forth(seen.outline), seen.pitch and seen.pitch * zoom
    outline = spaced(warped, pitch) if pitch else resample_closed(warped, len(warped))
    corners = None if pitch or outline_only else find_corners(outline)
    shape, sigmas = piece_of(outline, corners, "", 0j), seen.sigmas
    if sigmas is not None:
        along = np.append(0, np.cumsum(np.abs(np.diff(warped)))) / length_of(warped) * len(warped)
        sigmas = np.interp(np.arange(len(warped)), along, sigmas).astype(np.float32)
    holes = tuple(spaced(forth(hole), pitch or 1).astype(np.complex64) for hole in seen.holes)
    found = replace(
        seen, outline=shape.outline, sides=shape.sides, pitch=pitch, holes=holes, sigmas=sigmas
    )
    if outline_only or not seen.cutout:
        return replace(found, cutout=None, colours=None)
    area = Box.around(outline).grown(CUTOUT_MARGIN * (pitch or found.size))
    cutout = warp(Patch.of(seen.cutout), back, area, seen.cutout.step * zoom, gain).as_cutout()
    return replace(found, cutout=cutout, colours=_colours(seen, found, forth, gain))


def warp(patch: Patch, back: _Change, area: Box, step: float, gain: Floats) -> Patch:
    """Return an area of another frame, from which `back` takes points to the patch's."""
    first = complex(area.low.real, area.high.imag)
    columns, rows = int(area.size.real / step) + 1, int(area.size.imag / step) + 1
    # The knots are the middles of blocks of pixels, with one block to spare all round.
    x, y = ((np.arange(n // _KNOT_PX + 3) - 0.5) * _KNOT_PX - 0.5 for n in (columns, rows))
    knots = (back(first + step * (x - 1j * y[:, None])) - patch.first_pixel) / patch.step
    across, down = (
        cv2.resize(each.astype(np.float32), None, fx=_KNOT_PX, fy=_KNOT_PX)[
            _KNOT_PX : _KNOT_PX + rows, _KNOT_PX : _KNOT_PX + columns
        ]
        for each in (knots.real, -knots.imag)
    )
    image = cv2.remap(patch.image, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return Patch(cv2.transform(image, np.diag(gain)), first, step)


def _colours(seen: Observation, found: Observation, forth: _Change, gain: Floats) -> Image | None:
    """Interpolate between those that were read from the picture. The cutout is less true."""
    if seen.colours is None:
        return None
    old, new = (colour_probes(each)[..., 0].reshape(-1, 2).mean(axis=1) for each in (seen, found))
    gaps = np.abs(new[:, None] - forth(old))
    two = np.argpartition(gaps, 2, axis=1)[:, :2]
    near, far = np.take_along_axis(gaps, two, axis=1).T[..., None, None]
    one, other = seen.colours.reshape(len(old), *COLOURS_SHAPE[2:])[two.T]
    mean = (one * far + other * near) / np.maximum(near + far, 1e-9)
    return np.rint(mean * gain).clip(max=255).astype(np.uint8).reshape(COLOURS_SHAPE)
