"""Where things lie in a photo. Everything is in pixels, as column - i * row."""

from functools import partial

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Points, from_xy, to_xy
from puzzle_nodes.sim.photos.joined import Thing
from puzzle_nodes.sim.photos.paint import Rng, Shape, heading

_TRIES = 12
_GAP, _PRESSED = 0.06, 0.004
"""In piece sizes: the least gap between pieces, and the overlap of two that touch."""


class Table:
    """It keeps things from lying on each other."""

    def __init__(self, shape: Shape, size: float, rng: Rng, whole: bool, slant: float) -> None:
        """If the pieces are to be `whole`, the frame cuts none. `slant` is the most, in radians."""
        self._shape, self._size, self._rng, self._whole = shape, size, rng, whole
        self._taken: list[shapely.Polygon] = []
        self._middle = complex(shape[1], -shape[0]) / 2
        self._tidy = rng.random() < 0.3
        self.tilt = heading(rng) * rng.choice([0, rng.uniform(0, slant)])

    def anywhere(self) -> complex:
        return complex(*self._rng.uniform(0, self._shape[::-1])).conjugate()

    def occupy(self, outline: Points) -> None:
        self._taken.append(shapely.polygons(to_xy(outline[::4])))

    def place(self, thing: Thing, touching: bool) -> Thing | None:
        """Return where a thing that is given in piece sizes lies, or None if it finds no room."""
        for _ in range(_TRIES):
            laid = self.drop(thing)
            if self._near(polygon := laid.shape, _GAP * self._size):
                continue
            if touching and (beside := self._near(polygon, 0.5 * self._size)):
                lines = shapely.shortest_line(polygon, beside)
                start, end = from_xy(shapely.get_coordinates(lines[shapely.length(lines).argmin()]))
                shift = (end - start) * (1 + _PRESSED * self._size / abs(end - start))
                laid = laid.mapped(partial(np.add, shift))
            if not self._whole or self._in_frame(laid.outline):
                self._taken.append(laid.shape)
                return laid
        return None

    def overlap(self, thing: Thing, most: float) -> Thing | None:
        """Return a thing that lies on others with up to this share of itself, if it finds some."""
        for _ in range(3 * _TRIES):
            polygon = (laid := self.drop(thing)).shape.buffer(0)
            under = [each.buffer(0) for each in self._near(polygon, 1)]
            if 0 < sum(polygon.intersection(each).area for each in under) < most * polygon.area:
                self._taken.append(polygon)
                return laid
        return None

    def drop(self, thing: Thing) -> Thing:
        """Return a thing at any place, whatever lies there."""
        turn, at = self._turn() * self._size, self.anywhere()
        return thing.mapped(lambda points: self._seen(points * turn, at))

    def _turn(self) -> complex:
        """Some people lay their pieces square."""
        square = np.exp(1j * (np.pi / 2 * self._rng.integers(4) + self._rng.normal(0, 0.06)))
        return complex(square) if self._tidy else heading(self._rng)

    def _near(self, polygon: shapely.Polygon, reach: float) -> list[shapely.Polygon]:
        taken = np.array(self._taken, object)
        if not len(taken):
            return []
        boxes, own = shapely.bounds(taken), np.array(polygon.bounds)
        taken = taken[((boxes[:, :2] < own[2:] + reach) & (boxes[:, 2:] > own[:2] - reach)).all(1)]
        return list(taken[shapely.distance(polygon, taken) < reach])

    def _seen(self, outline: Points, at: complex) -> Points:
        """Return an outline as a camera that leans by the tilt sees it at a place."""
        lean, way = abs(self.tilt), np.exp(1j * np.angle(self.tilt))
        nearer = 1 + np.tan(lean) * ((at - self._middle) / way).real / (0.8 * max(self._shape))
        level = outline / way * nearer
        return np.asarray(at + way * (level.real * np.cos(lean) * nearer + 1j * level.imag))

    def _in_frame(self, outline: Points) -> bool:
        xy = to_xy(outline.conj())
        return bool(xy.min() > 2 and (xy.max(axis=0) < np.array(self._shape[::-1]) - 3).all())
