"""Find straight-sided pieces in a photo. Each is of one colour, on a plain ground."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.frame.slant import unslanted
from puzzle_nodes.frame.straightening import polygon_of
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import (
    Image,
    Points,
    edges_of,
    shifted,
    signed_area,
    to_xy,
    unit,
)
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import SMALLEST_PIECE_PX
from puzzle_nodes.vision.contours.tracer import trace
from puzzle_nodes.vision.rectification.perspective import (
    Rectification,
    find_rectification,
    sides_of_sheet,
)
from puzzle_nodes.vision.rectification.sheet import find_sheet
from puzzle_nodes.vision.scaling import shrunk
from puzzle_nodes.vision.segmentation.quick.background import Foreground, find_foreground
from puzzle_nodes.vision.segmentation.quick.blobs import regions_of

_WORKING_PX = 2000
_SPECK = 0.15
"""Anything smaller than this share of the largest piece's size is dirt."""

_RIM = 0.015
"""The share of a sheet that is cut off all round, since its edges are never quite straight."""

_CORE = 0.1
"""A piece's colour is taken from this deep inside it, in its sizes, clear of any shadow."""


@dataclass(frozen=True, eq=False)
class Found:
    """The pieces from top to bottom, as column - i * row."""

    view: Image
    in_view: list[Points]
    polygons: list[Points]
    """The same from straight above."""


def find_polygons(image: Image) -> Found:
    image, _ = shrunk(image, _WORKING_PX / max(image.shape[:2]))
    view = _sheet_from_above(image)
    if view is None or len(blobs := _blobs(view)) < 2:
        view, blobs = image, _blobs(image)
    if not blobs:
        raise BadInput("no pieces were found; lay them on a plain sheet of another colour")
    polygons = []
    for blob in blobs:
        x, y, width, height = cv2.boundingRect(blob)
        across, down = (x + width / 2) / view.shape[1], (y + height / 2) / view.shape[0]
        name = f"the piece {across:.0%} across and {down:.0%} down"
        if min(x, y, view.shape[1] - x - width, view.shape[0] - y - height) <= 0:
            raise BadInput(f"{name} is not whole in the picture, or not on the sheet")
        outline = _traced(view, blob)
        if outline is None or (polygon := polygon_of(outline)) is None:
            raise BadInput(f"{name} is not of one colour with straight sides, or touches another")
        polygons.append(polygon)
    return Found(view, polygons, unslanted(polygons, view.shape) if view is image else polygons)


def _sheet_from_above(image: Image) -> Image | None:
    sheet = find_sheet(image, np.array([complex(image.shape[1], -image.shape[0]) / 2]))
    if sheet is None:
        return None
    homography = find_rectification(
        image.shape, np.zeros((0, 4), complex), [sides_of_sheet(sheet)], sheet[None]
    )
    corners = homography.apply(sheet) if homography else sheet
    if signed_area(corners) < 0:
        sheet, corners = sheet[::-1], corners[::-1]
    edges = edges_of(corners)
    first = int(unit(edges).real.argmax())
    width, height = np.abs(shifted(edges, first)).reshape(2, 2).mean(axis=0)
    area = Box(0j, complex(width, height))
    seen, true = to_xy(np.array([shifted(sheet, first), area.corners()])).astype(np.float32)
    upright = Rectification(np.asarray(cv2.getPerspectiveTransform(seen, true), float))
    return upright.warp(image, area.grown(-_RIM * min(width, height)))[0]


def _blobs(view: Image) -> list[NDArray[Any]]:
    """Return the rough contours of the pieces, which may take in their shadows."""
    foreground = find_foreground(view)
    if foreground and not foreground.plain:
        foreground = find_foreground(view, any_colour=True)
    if foreground is None:
        return []
    mask = cv2.morphologyEx(foreground.mask, cv2.MORPH_OPEN, np.ones((3, 3)))
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    sizes = [math.sqrt(cv2.contourArea(contour)) for contour in contours]
    least = max(SMALLEST_PIECE_PX, _SPECK * max(sizes, default=0))
    blobs = [contour for contour, size in zip(contours, sizes, strict=True) if size >= least]
    return sorted(blobs, key=lambda blob: tuple(cv2.boundingRect(blob)[1::-1]))


def _traced(view: Image, blob: NDArray[Any]) -> Points | None:
    """Return the outline of what has the colour of a blob's middle."""
    margin = math.ceil(_CORE * math.sqrt(cv2.contourArea(blob))) + 4
    x, y, width, height = cv2.boundingRect(blob)
    left, top = max(0, x - margin), max(0, y - margin)
    patch = np.atleast_3d(view[top : y + height + margin, left : x + width + margin])
    mask = np.zeros(patch.shape[:2], np.uint8)
    cv2.fillPoly(mask, [blob], (1,), offset=(-left, -top))
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    colour = np.median(patch[depth >= min(margin, depth.max())], axis=0)
    distance = np.linalg.norm(patch - colour, axis=-1)
    likeness = 1 - distance / max(float(np.median(distance[mask == 0])), 1)
    own = (likeness > 0.5) & (cv2.dilate(mask, np.ones((5, 5))) > 0)
    contrast = (255 * likeness.clip(0, 1)).astype(np.uint8)
    regions = regions_of(Foreground(contrast, own.view(np.uint8)), loose=False)[0]
    outlines = [trace(region, contrast).outline for region in regions]
    return outlines[0] + complex(left, -top) if len(outlines) == 1 else None
