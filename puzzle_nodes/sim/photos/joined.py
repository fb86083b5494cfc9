"""Pieces that are joined: scraps and built parts, in piece sizes about the origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Points, from_xy, signed_area, to_xy
from puzzle_nodes.sim.photos.paint import Rng

_SEAM = 0.03
"""Half the width of the widest gap between joined pieces, where their rounded corners meet."""

_FIRM = 0.02
"""Neighbours overlap by this area once they are widened. At a corner they overlap by less."""


@dataclass(frozen=True, eq=False)
class Thing:
    """A loose piece, a joined group or some clutter."""

    outline: Points
    holes: tuple[Points, ...] = ()
    """They run clockwise, so the thing lies on the left of every ring."""
    members: tuple[Points, ...] = ()
    """The outline of each piece of a group."""

    @property
    def rings(self) -> tuple[Points, ...]:
        return self.outline, *self.holes

    @property
    def shape(self) -> shapely.Polygon:
        """A coarse polygon."""
        return shapely.Polygon(to_xy(self.outline[::4]), [to_xy(h[::2]) for h in self.holes])

    def mapped(self, change: Callable[[Points], Points]) -> "Thing":
        holes, members = tuple(map(change, self.holes)), tuple(map(change, self.members))
        return Thing(change(self.outline), holes, members)


@dataclass(frozen=True, eq=False)
class Tiling:
    """The outlines of a whole puzzle's pieces, each in its place."""

    outlines: Sequence[Points]

    @cached_property
    def _widened(self) -> list[shapely.Polygon]:
        return [shapely.polygons(to_xy(each[::2])).buffer(_SEAM, 2) for each in self.outlines]

    @cached_property
    def _neighbours(self) -> list[list[int]]:
        shapes = np.array(self._widened, object)
        one, other = shapely.STRtree(shapes).query(shapes)
        shared = shapely.area(shapely.intersection(shapes[one], shapes[other]))
        firm = (one != other) & (shared > _FIRM)
        return [other[firm & (one == number)].tolist() for number in range(len(shapes))]

    def patch(self, rng: Rng, count: int, among: set[int] | None = None) -> list[int]:
        """Return up to so many pieces that hold together. It may be compact or straggle."""
        free = set(range(len(self.outlines))) if among is None else set(among)
        chosen, compact = [int(rng.choice(sorted(free)))], rng.uniform(-1, 3)
        free.remove(chosen[0])
        while len(chosen) < count:
            beside = [n for own in chosen for n in self._neighbours[own] if n in free]
            if not beside:
                break
            numbers, joints = np.unique(beside, return_counts=True)
            chosen.append(int(rng.choice(numbers, p=joints**compact / (joints**compact).sum())))
            free.remove(chosen[-1])
        return chosen

    def joined(self, numbers: Sequence[int]) -> Thing:
        """Return these pieces as one thing, where they lie in the puzzle."""
        if len(numbers) == 1:
            return Thing(self.outlines[numbers[0]])
        union = shapely.union_all([self._widened[n] for n in numbers]).buffer(-_SEAM, 2)
        shape = max(shapely.get_parts(union), key=lambda part: part.area).segmentize(0.02)
        outline, *holes = (
            from_xy(shapely.get_coordinates(ring))[:-1] for ring in shapely.get_rings(shape)
        )
        holes = [_running(hole, -1) for hole in holes if abs(signed_area(hole)) > 0.1]
        return Thing(_running(outline, 1), tuple(holes), tuple(self.outlines[n] for n in numbers))

    def any_group(self, rng: Rng, count: int) -> Thing:
        """Return a scrap or a built part, which may lack single pieces."""
        found = np.flatnonzero(rng.random(len(self.outlines)) > 0.1 * rng.random()).tolist()
        group = self.joined(self.patch(rng, count, set(found) or None))
        middle = group.outline.mean()
        return group.mapped(lambda points: points - middle)


def _running(ring: Points, way: int) -> Points:
    return ring if way * signed_area(ring) > 0 else ring[::-1]
