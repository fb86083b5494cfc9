"""Score a region proposal as a piece, by its shape and by the colours that it takes in."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import cv2
import numpy as np

from puzzle_nodes.model.geometry import (
    Floats,
    Image,
    Points,
    outward_normals,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.patch import Patch
from puzzle_nodes.vision.segmentation.blob import PIECE_LIKE, Blob
from puzzle_nodes.vision.segmentation.ground import RING, foreignness, ring_around
from puzzle_nodes.vision.segmentation.levels import blobs_in
from puzzle_nodes.vision.segmentation.touching import part_touching

_LEAST_DIFFERENCE, _FAINTEST = 8.0, 12.0
"""Grey levels. A colour nearer to the ground's may be the ground, and a smaller step within two
pixels is the slope of a shadow."""

_FAINT = 0.12
"""So it is with this share of the piece's own contrast, which its glow and its shadow reach."""

_SHADOW_WEIGHT, _BARE_WEIGHT = 0.15, -0.5
"""What an area counts, beside one of a foreign colour, if it has a shadow's or the ground's.
Print may have either."""

_SHADOW_TINT = 0.15
"""A shadow is lit by other lights, so it strays from the ground's hue by this share."""

_CLAIM_WEIGHT, _EDGE_WEIGHT, _CORNER_WEIGHT = 600.0, 450.0, 0.4
"""Beside the flaws of a shape: what a whole piece's area of foreign colour is worth, and a whole
outline that runs along an edge. Corners count little, for a closed blank flatters them."""

_HULL_WEIGHT = 0.35
"""What has a shadow's colour is more likely one in a blank, and print on a tab or a corner."""

_MOUTH = 0.02
"""The share of an outline that closes a blank."""

_PARTED = 120.0
"""A piece that stands alone at some level is better taken there than cut from a group."""

_ACROSS_PX = np.arange(3.0, -6, -1)
_SMALLEST, _LARGEST = 0.7, 1.33
_LAST = 1e4


class Surroundings:
    """What is usual on and around one piece."""

    def __init__(self, near: Patch, outline: Points, size: float) -> None:
        around = near.colours_at(ring_around(outline, size))
        self.ground: Floats = np.median(around, axis=0)
        face = near.colours_at(ring_around(outline, -size))
        faint = _FAINT * np.median(self._differences(face), axis=1)
        grain = float(np.median(foreignness(around, self.ground)))
        self._units = np.maximum(max(_LEAST_DIFFERENCE, 3 * grain), faint)
        ripple = float(np.median(np.abs(np.diff(around, axis=0))))
        self.faintest_edge = max(_FAINTEST + 2 * ripple, float(faint[1]))

    def foreign(self, pixels: Image) -> Floats:
        """Return how far pixels are from the ground in any light, and from it in full light."""
        colours = pixels.reshape(*pixels.shape[:2], -1).astype(np.float32)
        return np.asarray(self._differences(colours) / self._units[:, None, None])

    def _differences(self, colours: Floats) -> Floats:
        hue, lit = (foreignness(colours, self.ground, weight) for weight in (0, 1))
        return np.stack([hue - _SHADOW_TINT * lit, lit])


class RegionProposal:
    def __init__(self, blob: Blob, image: Image, size: float, handicap: float = 0.0) -> None:
        """`size` is that of a typical piece."""
        self._image, self._size, self._handicap = image, size, handicap
        self._near = Patch.around(image, blob.outline, RING * size + _ACROSS_PX[0], 1)
        # Each level makes a blob a little fatter or thinner, so it is first moved onto its edge.
        normals = outward_normals(smooth_closed(blob.outline, 1))
        profiles = self._near.colours_at(blob.outline + _ACROSS_PX[:, None] * normals)
        steps = np.maximum.reduce(list(np.moveaxis(np.abs(profiles[2:] - profiles[:-2]), 2, 0)))
        self._edges = steps.max(axis=0)
        first = (2 * steps >= self._edges).argmax(axis=0)
        self.blob = Blob.of_curve(blob.outline + smooth_closed(_ACROSS_PX[first + 1], 2) * normals)
        self._patch = Patch.around(image, self.blob.outline, 0, 1)

    @property
    def sharpness(self) -> float:
        return float(np.percentile(self._edges, 30))

    @cached_property
    def surroundings(self) -> Surroundings:
        return Surroundings(self._near, self.blob.outline, self._size)

    @cached_property
    def _inside(self) -> Image:
        pixels = to_xy((self.blob.outline - self._patch.first_pixel).conj())
        mask = np.zeros(self._patch.image.shape[:2], np.uint8)
        cv2.fillPoly(mask, [np.rint(pixels).astype(np.int32)], (1,))
        return mask

    @property
    def place(self) -> tuple[tuple[slice, slice], Image]:
        """The part of the image that it lies in, and its mask there."""
        left, top = int(self._patch.first_pixel.real), int(-self._patch.first_pixel.imag)
        height, width = self._inside.shape
        return (slice(top, top + height), slice(left, left + width)), self._inside

    @cached_property
    def claim(self) -> float:
        """1 if it is all of a foreign colour, and less for shadow and bare ground."""
        return self._claim(self.surroundings, 4)

    def cost(self, size: float, grid: bool, shared: Surroundings | None = None) -> float:
        """Lowest for the likeliest of several that overlap, among pieces of this size.

        Only those of a `grid` need corners, or that size. Close rivals can be told apart only in
        surroundings that they share.
        """
        blob, edgeless = self.blob, self._edgeless(shared or self.surroundings)
        flaws = blob.oddness - (1 - _CORNER_WEIGHT) * blob.corner_cost if grid else blob.flaws
        flaws += _EDGE_WEIGHT * edgeless + self._handicap
        if grid and blob.size > _LARGEST * size:
            return (blob.oddness >= PIECE_LIKE) * _LAST + flaws
        claim = self.claim
        if shared:
            claim = self._claim(shared, 2) + _HULL_WEIGHT * min(1 / blob.fullness - 1, 0.5)
        # A piece of the ground's own colour must not lose to a scrap of itself.
        return flaws - _CLAIM_WEIGHT * (blob.size / size) ** 2 * max(claim, (claim + 1) / 8)

    def best_of(
        self, rivals: Iterable["RegionProposal"], size: float, grid: bool
    ) -> "RegionProposal":
        """Return the best of its rivals, and of itself without the bare ground that it took in."""
        oddest = max(self.blob.oddness, PIECE_LIKE) if grid else math.inf
        size = size if grid else self.blob.size
        proposals = [p for p in (self, *rivals, *self._tightened()) if p.blob.oddness <= oddest]
        return min(proposals, key=lambda proposal: proposal.cost(size, grid, self.surroundings))

    def parts(self, grid: bool) -> list["RegionProposal"]:
        """Return the pieces that touch in it."""
        foreign = self.surroundings.foreign(self._patch.image)[1] > 3
        solid = self._inside & cv2.medianBlur(foreign.view(np.uint8), 3)
        parts = part_touching(solid, self._size, grid) or part_touching(
            self._inside, self._size, grid
        )
        return [self._other(Blob.of_contour(part), _PARTED) for part in parts]

    def _claim(self, surroundings: Surroundings, stride: int) -> float:
        inside = self._inside[::stride, ::stride] > 0
        differences = surroundings.foreign(self._patch.image[::stride, ::stride])[:, inside]
        hue, lit = np.clip(differences - 0.5, 0, 1) / max(1, inside.sum())
        foreign, other = float(hue.sum()), float(np.maximum(hue, lit).sum())
        # What has the ground's colour is print after all, if an edge runs right round it.
        doubt = min(1, self._edgeless(surroundings) / _MOUTH)
        bare = _SHADOW_WEIGHT + doubt * (_BARE_WEIGHT - _SHADOW_WEIGHT)
        return foreign + _SHADOW_WEIGHT * (other - foreign) + bare * (1 - other)

    def _edgeless(self, surroundings: Surroundings) -> float:
        """Return the share of its outline that runs along no edge."""
        return float(np.exp(-((self._edges / surroundings.faintest_edge) ** 2)).mean())

    def _tightened(self) -> Iterator["RegionProposal"]:
        hue, lit = self.surroundings.foreign(self._patch.image)
        for foreign in (hue > 1, hue > 3, lit > 2, lit > 4):
            for blob in blobs_in(self._inside & foreign, _SMALLEST * self.blob.size, math.inf):
                yield self._other(blob, self._handicap)

    def _other(self, blob: Blob, handicap: float) -> "RegionProposal":
        moved = Blob(blob.outline + self._patch.first_pixel)
        return RegionProposal(moved, self._image, self._size, handicap)
