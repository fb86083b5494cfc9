"""Overlapping views become one table, on which each thing counts once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from puzzle_nodes.model.plane.geometry import Points, from_xy, unit
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Track
from puzzle_nodes.model.stages import finished
from puzzle_nodes.vision.advice import NO_PIECES, TOO_SLANTED, Fault
from puzzle_nodes.vision.contours.averaging import averaged
from puzzle_nodes.vision.page import Page
from puzzle_nodes.vision.rectification.resampling import rectified
from puzzle_nodes.vision.table.bundle import adjust
from puzzle_nodes.vision.table.exposure import Gains, gains_of
from puzzle_nodes.vision.table.overlaps import Overlap, find_overlaps
from puzzle_nodes.vision.table.sightings import Camera, Sighting, shape_of, things_among
from puzzle_nodes.vision.table.stitching import stitched
from puzzle_nodes.vision.table.view import View

_VIEWS_KEPT = 4
"""More sightings of a piece would add little to its outline."""

_ANSWERED = 0.6
"""A fault is none if other views account for this share of what lies at its place."""

_GAP = "no picture shows the part of the table beyond this one's edge {places}"


@dataclass(frozen=True, eq=False)
class Table:
    tracks: list[Track]
    """Seen from straight above, at one scale. Only the best of each has its print."""
    moved: list[Observation]
    """The best of those that a view of their place does not show. They may lie elsewhere there."""
    faults: dict[str, list[Fault]]
    """For each of its pages, those that no other page makes good."""


def find_tables(pages: Mapping[str, Page]) -> Iterator[Table]:
    """Yield a table for each set of pages that overlap."""
    views = {name: page.view for name, page in pages.items() if page.view}
    names, overlaps = list(views), find_overlaps(list(views.values()))
    finished("Overlaps", views=len(views), pairs=len(overlaps))
    if not overlaps:
        return
    pairs = np.array([each.views for each in overlaps])
    labels = connected_components(coo_matrix((np.ones(len(pairs)), pairs.T), (len(names),) * 2))[1]
    for label in np.unique(labels[pairs]):
        place = {view: n for n, view in enumerate(np.flatnonzero(labels == label).tolist())}
        own = [
            Overlap((place[one], place[other]), each.points)
            for each, (one, other) in zip(overlaps, pairs.tolist(), strict=True)
            if one in place
        ]
        yield _table({names[n]: views[names[n]] for n in place}, pages, own)


def _table(views: Mapping[str, View], pages: Mapping[str, Page], overlaps: list[Overlap]) -> Table:
    corners = [pages[name].found.corners_px for name in views]
    fitted = zip(views.items(), adjust(list(views.values()), corners, overlaps), strict=True)
    cameras = [Camera(name, view.frame, to_table) for (name, view), to_table in fitted]
    zooms = {camera: abs(camera.to_table.derivative(camera.frame.centre)) for camera in cameras}
    size = float(np.median([views[camera.name].size * zoom for camera, zoom in zooms.items()]))
    sightings = [
        Sighting(camera, seen, seen not in found.fragments)
        for camera, found in ((camera, pages[camera.name].found) for camera in cameras)
        for seen in found.seen + found.fragments
    ]
    things = things_among(sightings, size)
    gains, scales = gains_of(cameras, things), {camera.name: z for camera, z in zooms.items()}
    tracks, used, name = [], [], cameras[0].name
    for thing in things:
        if track := _track(thing, size, gains):
            tracks.append(
                tuple(replace(s, scale=scales[s.image], table=name, digest="") for s in track)
            )
            used.append(thing)
    shapes = shapely.STRtree([shape_of(thing) for thing in used])
    covered = [camera.covering(0) for camera in cameras]
    views_of = np.bincount(shapes.query(covered, "contains")[1], minlength=len(used))
    moved = [t[0] for t, own, count in zip(tracks, used, views_of, strict=True) if len(own) < count]
    faults = {
        camera.name: list(_unanswered(pages[camera.name].faults, camera, used, shapes))
        for camera in cameras
    }
    for camera, place in _gaps(cameras, covered, size):
        faults[camera.name].append(Fault(_GAP, [[place]]))
    finished("Table", views=len(cameras), sightings=len(sightings), things=len(tracks))
    return Table(tracks, moved, faults)


def _track(thing: Sequence[Sighting], size: float, gains: Gains) -> Track:
    if thing[0].seen.is_group:
        return (group,) if (group := stitched(thing, size, gains)) else ()
    best, *others = (
        rectified(each.seen, each.camera.to_table, gains[each.camera], each is not thing[0])
        for each in thing[:_VIEWS_KEPT]
    )
    first, *turns = (unit(np.array(s.camera.to_table.derivative(s.seen.seen_at))) for s in thing)
    views = [
        (seen.outline * turn / first, seen.sigmas)
        for seen, turn in zip(others, turns, strict=False)
        if seen.sigmas is not None
    ]
    # They have had their say, and must not count again.
    return averaged(best, views), *(replace(seen, sigmas=None) for seen in others)


def _unanswered(
    faults: Sequence[Fault],
    camera: Camera,
    things: Sequence[list[Sighting]],
    shapes: shapely.STRtree,
) -> Iterator[Fault]:
    def stands(place: Sequence[Points]) -> bool:
        shape = shapely.union_all([camera.shape_of([outline]) for outline in place])
        near = (n for n in shapes.query(shape) if any(s.camera is not camera for s in things[n]))
        shared = shapely.intersection(shapes.geometries[list(near)], shape)
        return bool(shapely.area(shared).sum() < _ANSWERED * shape.area)

    for fault in faults:
        if places := list(filter(stands, fault.places)):
            yield replace(fault, places=places)
        elif not fault.places and not fault.words.startswith((NO_PIECES, TOO_SLANTED)):
            yield fault


def _gaps(
    cameras: Sequence[Camera], covered: Sequence[shapely.Geometry], size: float
) -> Iterator[tuple[Camera, Points]]:
    """Yield each gap that the views enclose: the view that borders most of it, and where."""
    for part in shapely.get_parts(shapely.union_all(covered)):
        for gap in map(shapely.Polygon, part.interiors):
            if not gap.buffer(-size / 4).is_empty:
                edges = shapely.intersection(covered, gap.buffer(size / 4))
                best = int(shapely.area(edges).argmax())
                ring = from_xy(shapely.get_coordinates(edges[best].convex_hull))
                yield cameras[best], cameras[best].to_table.undo(ring)
