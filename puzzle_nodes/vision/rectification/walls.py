"""Take the pieces' side walls off their outlines, where a camera at a slant sees those as face.

A wall runs from its face's edge toward the nadir, the point of the picture that lies straight
under the camera. All pieces are equally thick, so if their outlines include the walls, the colour
changes at one depth behind all the edges that face that point.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Points,
    from_xy,
    outward_normals,
    resample_closed,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.vision.contours.strips import strip_at
from puzzle_nodes.vision.contours.tracer import Trace, spaced
from puzzle_nodes.vision.observing import size_of
from puzzle_nodes.vision.rectification.perspective import USUAL_FOCAL, Rectification

_THICKNESSES = np.linspace(0, 0.25, 51)
"""In piece sizes. They reach well past any real one, to show how much print varies by itself."""

_FACING = 0.25
"""An edge is read if a wall there would look at least this share as wide as it is high."""

_PROMINENT = 2.5
"""A wall's upper edge is this many times as sharp as what lies before it and behind it, and as
what lies equally deep in the far side, where a bevel or a margin would show too."""

_SAMPLE, _FEWEST_POINTS = 24, 200


@dataclass(frozen=True)
class _Camera:
    axis: complex
    focal: float
    down: Floats
    """The table's normal, in the camera's frame."""
    middle: complex
    size: float
    """Of a piece at that point."""

    def wall_at(self, points: Points) -> Points:
        """Return the step from the top of a wall to its foot, if it were one piece size high."""
        lean, upright = complex(*self.down[:2]), self.down[2]
        rays, usual = (points - self.axis) / self.focal, (self.middle - self.axis) / self.focal
        nearness, there = ((each * lean.conjugate()).real + upright for each in (rays, usual))
        return np.asarray(self.size * nearness / there * (lean - upright * rays))


def without_walls(
    image: Image, traces: Sequence[Trace], slant: Rectification
) -> list[Trace] | None:
    """Return the faces of these things, or None if their outlines include no walls."""
    axis = complex(image.shape[1] - 1, 1 - len(image)) / 2
    focal, horizon = USUAL_FOCAL * max(image.shape[:2]), slant.matrix[2]
    down = np.append(focal * horizon[:2], horizon @ (axis.real, axis.imag, 1))
    middle = complex(np.concatenate([each.outline for each in traces]).mean())
    size = float(np.median([each.pitch or size_of(each.outline) for each in traces]))
    camera = _Camera(axis, focal, down / np.linalg.norm(down) * np.sign(down[2]), middle, size)
    some = [each.outline for each in traces[:: 1 + len(traces) // _SAMPLE]]
    near, far = (
        np.hstack([_changes(image, each, side * camera.wall_at(each), size) for each in some])
        for side in (1, -1)
    )
    if thickness := _thickness(near, far):
        return [_face(each, camera, thickness) for each in traces]
    return None


def _changes(image: Image, outline: Points, walls: Points, size: float) -> Floats:
    """Return how fast the colour changes at each thickness, behind each point that has a wall."""
    normals = outward_normals(smooth_closed(outline, 3))
    facing = (walls * normals.conj()).real > _FACING * size
    if not facing.any():
        return np.zeros((len(_THICKNESSES), 0))
    probes = outline[facing] - _THICKNESSES[:, None] * walls[facing]
    colours = strip_at(Patch.around(image, probes.ravel(), 2, 1), probes)
    return np.asarray(np.linalg.norm(np.gradient(colours, axis=0), axis=2))


def _thickness(near: Floats, far: Floats) -> float:
    """Return the thickness at which a second edge stands out on the near side, or zero."""
    if min(near.shape[1], far.shape[1]) < _FEWEST_POINTS:
        return 0.0
    usual = np.median(near, axis=1)
    before, behind = np.minimum.accumulate(usual), np.minimum.accumulate(usual[::-1])[::-1]
    rest = np.max([before, behind, np.median(far, axis=1)], axis=0)
    best = int((usual - rest).argmax())
    return float(_THICKNESSES[best] * (usual[best] > _PROMINENT * rest[best]))


def _face(thing: Trace, camera: _Camera, thickness: float) -> Trace:
    """The face is what a silhouette shares with a copy that is moved up by the wall."""
    import shapely  # it takes a while to load, and few pictures need it

    raised = [ring - thickness * camera.wall_at(ring) for ring in thing.rings]
    one, other = (
        shapely.Polygon(to_xy(rings[0]), list(map(to_xy, rings[1:]))).buffer(0)
        for rings in (thing.rings, raised)
    )
    face = shapely.geometry.polygon.orient(max(shapely.get_parts(one & other), key=shapely.area))
    rings = [from_xy(shapely.get_coordinates(ring))[:-1] for ring in shapely.get_rings(face)]
    if thing.pitch:
        return replace(thing, rings=[spaced(ring, thing.pitch) for ring in rings])
    outline = smooth_closed(resample_closed(rings[0], len(thing.outline)), 0.7)
    was = np.abs(outline[:, None] - thing.outline).argmin(axis=1)
    return Trace([outline], None, None if thing.sigmas is None else thing.sigmas[was])
