"""Take the side walls off outlines that were traced from the ground inwards.

A camera sees the walls that face its nadir, as wide as they are far from it. They have one colour,
which the far edges of the faces have not, and that shows how wide they are.
"""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Image,
    Points,
    outward_normals,
    resample_closed,
    smooth_closed,
)
from puzzle_nodes.model.plane.patch import Patch

_SHARES = np.linspace(0.002, 0.016, 29)
"""The pieces' thickness over the camera's height."""

_LEAST_PX, _DEPTH_PX = 200.0, 1.0
"""Walls are read so far from the nadir at least, and so far to either side of an edge."""

_FEWEST, _DISTINCT = 20, 2.0


def without_walls(image: Image, outlines: Sequence[Points], nadir_px: complex) -> list[Points]:
    normals = [outward_normals(smooth_closed(outline, 2)) for outline in outlines]
    levers = [((nadir_px - o) * n.conj()).real for o, n in zip(outlines, normals, strict=True)]
    share = _wall_share(Patch(image, 0j, 1), *map(np.concatenate, (outlines, normals, levers)))
    return [
        resample_closed(outline - share * np.maximum(lever, 0) * normal, len(outline))
        for outline, normal, lever in zip(outlines, normals, levers, strict=True)
    ]


def _wall_share(picture: Patch, points: Points, normals: Points, levers: Points) -> float:
    near, far = levers > _LEAST_PX, levers < -_LEAST_PX
    if min(near.sum(), far.sum()) < _FEWEST:
        return 0.0
    rims = picture.colours_at(points - 1.5 * _DEPTH_PX * normals)
    wall = np.median(rims[near], axis=0)
    unlike = np.linalg.norm(rims - wall, axis=-1)
    if np.median(unlike[far]) < _DISTINCT * np.median(unlike[near]):
        return 0.0
    tops = points[near] - _SHARES[:, None] * levers[near] * normals[near]
    inner, outer = (
        np.linalg.norm(picture.colours_at(tops + side * normals[near]) - wall, axis=-1)
        for side in (-_DEPTH_PX, _DEPTH_PX)
    )
    return float(_SHARES[((inner - outer) / (inner + outer + 1)).mean(axis=1).argmax()])
