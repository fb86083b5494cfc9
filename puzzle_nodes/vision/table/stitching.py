"""Put together a joined group that no one view shows whole."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Points, centroid, from_xy, signed_area, to_xy, unit
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.vision.contours.tracer import spaced
from puzzle_nodes.vision.observing import CUTOUT_MARGIN, rings_px
from puzzle_nodes.vision.rectification.resampling import rectified, warp
from puzzle_nodes.vision.table.exposure import Gains
from puzzle_nodes.vision.table.sightings import Camera, Sighting

_CLEAR = 0.25
"""In piece sizes. Nearer to the frame, an outline is not trusted if the frame cuts its group."""

_CRACK = 0.02
"""In piece sizes. The shares of two views meet to within this."""

_LEAST = 0.3
"""In piece sizes: of a hole, and of a stretch along which a group runs out of all its views."""

_PIECE_PX = 96


def stitched(sightings: Sequence[Sighting], size: float, gains: Gains) -> Observation | None:
    """Return the group from straight above, or None if some of it is in no view.

    The best view of it gives all that it shows, and each further one adds the rest.
    """
    covered, shares = shapely.Polygon(), list[tuple[Sighting, shapely.Geometry, shapely.Geometry]]()
    for each in sorted(sightings, key=_preference):
        camera, own = each.camera, [s.shape for s in sightings if s.camera is each.camera]
        reach = shapely.GeometryCollection(own).convex_hull.buffer(size / 2)
        reach = reach if each.whole else reach & camera.covering(_CLEAR * (each.seen.pitch or 0))
        # A view may show the group in several fragments, which do not exclude each other.
        before = shapely.union_all([area for s, area, _ in shares if s.camera is not camera])
        if (
            share := camera.shape_of(rings_px(each.seen)) & (reach - before)
        ).area > _CRACK * size**2:
            shares.append((each, reach - before, share))
            covered |= reach
    if not shares:
        return None
    if len(shares) == 1 and (only := shares[0][0]).whole:
        return rectified(only.seen, only.camera.to_table, gains[only.camera])
    crack = _CRACK * size
    union = shapely.union_all([share.buffer(crack, 2) for *_, share in shares]).buffer(-crack, 2)
    shape = max(shapely.get_parts(union), key=lambda part: part.area)
    if (shape.boundary - covered.buffer(-2 * crack)).length > _LEAST * size:
        return None
    rings = (from_xy(shapely.get_coordinates(ring))[:-1] for ring in shapely.get_rings(shape))
    turning = (ring if signed_area(ring) > 0 else ring[::-1] for ring in rings)
    outline, *holes = (spaced(r, size) for r in turning if signed_area(r) > (_LEAST * size) ** 2)
    return _observed(outline, holes, [(each, area) for each, area, _ in shares], size, gains)


def _preference(sighting: Sighting) -> tuple[float, float]:
    """Side walls add to the area, so that does not choose among views of the whole."""
    return (0, sighting.rank[1]) if sighting.whole else (1, -sighting.shape.area)


def _observed(
    outline: Points,
    holes: list[Points],
    shares: list[tuple[Sighting, shapely.Geometry]],
    size: float,
    gains: Gains,
) -> Observation:
    """It is told as lying in the view that is nearest to its middle."""
    middle = centroid(outline)

    def off_axis(camera: Camera) -> float:
        return abs(complex(camera.to_table.apply(np.array(camera.frame.centre))) - middle)

    first = min((each for each, _ in shares), key=lambda each: off_axis(each.camera))
    centre = complex(first.camera.to_table.undo(np.array(middle)))
    turn = complex(unit(np.array(first.camera.to_table.derivative(centre))))
    outline, *holes = (((each - middle) / turn).astype(np.complex64) for each in (outline, *holes))
    area, mosaic = Box.around(outline).grown(CUTOUT_MARGIN * size), None
    for each, share in shares:

        def back(points: Points, each: Sighting = each) -> Points:
            return each.camera.to_table.undo(points * turn + middle) - each.seen.seen_at

        assert each.seen.cutout
        layer = warp(Patch.of(each.seen.cutout), back, area, size / _PIECE_PX, gains[each.camera])
        mosaic, mask = mosaic or layer, np.zeros(layer.image.shape[:2], np.uint8)
        parts = shapely.get_parts(share & each.shape.buffer(2 * CUTOUT_MARGIN * size))
        rings = (from_xy(shapely.get_coordinates(ring)) for ring in shapely.get_rings(parts))
        pixels = (
            ((ring - middle) / turn - layer.first_pixel).conj() / layer.step for ring in rings
        )
        cv2.fillPoly(mask, [np.rint(to_xy(ring)).astype(np.int32) for ring in pixels], (1,))
        cv2.copyTo(layer.image, cv2.dilate(mask, np.ones((3, 3), np.uint8)), mosaic.image)
    return replace(
        first.seen,
        outline=outline,
        holes=tuple(holes),
        centre_px=(centre.real, -centre.imag),
        pitch=size,
        cutout=mosaic.as_cutout() if mosaic else None,
    )
