"""Tell by place which sightings on a table are of one thing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from puzzle_nodes.model.plane.geometry import Ints, Points, resample_closed, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.vision.observing import rings_px
from puzzle_nodes.vision.rectification.perspective import Rectification

_SAME = 0.85
"""Two outlines of one piece have this intersection over union. One that lies with this share of
itself in another is a part of that, and no other piece that has since taken its place."""

_SHARED = 0.4
"""In pieces' areas. Two views of one group share at least this much of it."""

_COARSE = 6
"""Every so many points of an outline are enough to tell where it lies."""

_FARTHEST = 3.0
"""A view shows nothing of use that is this many times as far off as its middle."""


@dataclass(frozen=True, eq=False)
class Camera:
    """One registered view."""

    name: str
    frame: Box
    to_table: Rectification

    def shape_of(self, rings: Sequence[Points]) -> shapely.Geometry:
        """Return where an outline and its holes lie on the table."""
        outline, *holes = (to_xy(self.to_table.apply(ring)) for ring in rings)
        return shapely.Polygon(outline, holes).buffer(0)

    def covering(self, margin: float) -> shapely.Geometry:
        """Return the part of the table that it shows, clear of its frame by so many pixels."""
        edge = np.append(
            resample_closed(corners := self.frame.grown(-margin).corners(), 60), corners
        )
        edge = edge[np.argsort(np.angle(edge - self.frame.centre))]
        rows = to_xy(np.append(edge, self.frame.centre)) @ self.to_table.matrix[2, :2]
        nearness = rows + self.to_table.matrix[2, 2]
        return self.shape_of([edge[nearness[:-1] / nearness[-1] > 1 / _FARTHEST]])


@dataclass(frozen=True, eq=False)
class Sighting:
    camera: Camera
    seen: Observation
    """As it lies in the picture."""
    whole: bool = True

    @cached_property
    def shape(self) -> shapely.Geometry:
        return self.camera.shape_of([ring[::_COARSE] for ring in rings_px(self.seen)])

    @property
    def rank(self) -> tuple[bool, float]:
        """The best has corners, and lies nearest to the camera's axis, where no side wall shows."""
        off_axis = abs(self.seen.seen_at - self.camera.frame.centre) / abs(self.camera.frame.size)
        return self.seen.sides is None, (1 + off_axis) / (self.seen.pitch or self.seen.size)


def things_among(sightings: Sequence[Sighting], size: float) -> list[list[Sighting]]:
    """Return the sightings of each piece and group, the best first. `size` is a piece's."""
    shapes = np.array([each.shape for each in sightings], object)
    joined = np.array([each.seen.is_group for each in sightings])
    areas, labels, pairs = shapely.area(shapes), np.arange(len(shapes)), _meeting(shapes)
    # A video may show a place many times, so pairs that are linked already are passed over.
    while pairs.size:
        (one, other), pairs = pairs[:, : len(shapes)], pairs[:, len(shapes) :]
        shared = shapely.area(shapely.intersection(shapes[one], shapes[other]))
        least = np.where(
            joined[one], _SHARED * size**2, _SAME * (areas[one] + areas[other] - shared)
        )
        same = (joined[one] == joined[other]) & (shared > least)
        ends = labels[one[same]], labels[other[same]]
        links = coo_matrix((np.ones(same.sum()), ends), (len(shapes),) * 2)
        labels = connected_components(links)[1][labels]
        pairs = pairs[:, labels[pairs[0]] != labels[pairs[1]]]
    things = defaultdict(list)
    for label, sighting in zip(labels, sightings, strict=True):
        things[label].append(sighting)
    return _agreed([sorted(each, key=lambda s: s.rank) for each in things.values()], size)


def _agreed(things: list[list[Sighting]], size: float) -> list[list[Sighting]]:
    """Where views disagree on what lies at a place, keep one account.

    A group gives way only to loose pieces that make up all of it. One piece of its whole shape may
    be the group with its seams unseen, and needs more views. Among loose pieces, the one that more
    views show is kept, or else the one of the more usual size.
    """
    joined = np.array([thing[0].seen.is_group for thing in things])
    shapes = np.array([shape_of(thing) for thing in things], object)
    pairs, areas = _meeting(shapes), shapely.area(shapes)
    one, other = np.hstack([pairs, pairs[::-1]])
    shared = np.tile(shapely.area(shapely.intersection(*shapes[pairs])), 2)
    nested = shared > _SAME * np.minimum(areas[one], areas[other])
    rivals = [other[nested & (one == number)] for number in np.unique(one[nested])]
    rivals_of = dict(zip(np.unique(one[nested]).tolist(), rivals, strict=True))
    kept, views = np.ones(len(things), bool), np.array(list(map(len, things)))
    for group in (number for number in rivals_of if joined[number]):
        parts = rivals_of[group]
        parts = parts[(areas[parts] < _SAME * areas[group]) | (views[parts] > views[group])]
        loose = shapely.union_all(shapes[parts])
        kept[group] = loose.intersection(shapes[group]).area < _SAME * areas[group]
    oddness = np.abs(np.log(areas / size**2))
    for number in sorted(rivals_of, key=lambda n: (not joined[n], -views[n], oddness[n])):
        kept[rivals_of[number]] &= ~kept[number]
    return [thing for thing, keep in zip(things, kept, strict=True) if keep]


def shape_of(thing: Sequence[Sighting]) -> shapely.Geometry:
    if thing[0].seen.is_group:
        return shapely.union_all([each.shape for each in thing])
    return thing[0].shape


def _meeting(shapes: NDArray[Any]) -> Ints:
    """Return the (2, n) pairs of shapes whose boxes meet, each once."""
    pairs = shapely.STRtree(shapes).query(shapes)
    return np.asarray(pairs[:, pairs[0] < pairs[1]])
