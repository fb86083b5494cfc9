"""Where things lie in a photo. Everything is in pixels, as column - i * row."""

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Points, to_xy
from puzzle_nodes.sim.photos.paint import Rng, Shape, heading

_TRIES = 12
_GAP, _PRESSED = 0.06, 0.004
"""In piece sizes: the least gap between pieces, and the overlap of two that touch."""


class Table:
    """It keeps things from lying on each other."""

    def __init__(self, shape: Shape, size: float, rng: Rng, whole: bool) -> None:
        """If the pieces are to be `whole`, the frame cuts none."""
        self._shape, self._size, self._rng, self._whole = shape, size, rng, whole
        self._taken: list[shapely.Polygon] = []
        self._middle = complex(shape[1], -shape[0]) / 2
        self._tidy = rng.random() < 0.3
        self._tilt = heading(rng) * rng.choice([0, rng.uniform(0, 0.45)])

    def anywhere(self) -> complex:
        return complex(*self._rng.uniform(0, self._shape[::-1])).conjugate()

    def occupy(self, outline: Points) -> None:
        self._taken.append(shapely.polygons(to_xy(outline[::4])))

    def place(self, shape: Points, touching: bool) -> Points | None:
        """Return where a piece of about unit area lies, or None if it finds no room."""
        for _ in range(_TRIES):
            outline = self._seen(shape * self._turn() * self._size, self.anywhere())
            polygon = shapely.polygons(to_xy(outline[::4]))
            if self._near(polygon, _GAP * self._size):
                continue
            if touching and (beside := self._near(polygon, 0.5 * self._size)):
                lines = shapely.shortest_line(polygon, beside)
                start, end = shapely.get_coordinates(lines[shapely.length(lines).argmin()]) @ [
                    1,
                    1j,
                ]
                outline = outline + (end - start) * (1 + _PRESSED * self._size / abs(end - start))
            if not self._whole or self._in_frame(outline):
                self.occupy(outline)
                return outline
        return None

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
        lean, way = abs(self._tilt), np.exp(1j * np.angle(self._tilt))
        nearer = 1 + np.tan(lean) * ((at - self._middle) / way).real / (0.8 * max(self._shape))
        level = outline / way * nearer
        return np.asarray(at + way * (level.real * np.cos(lean) * nearer + 1j * level.imag))

    def _in_frame(self, outline: Points) -> bool:
        xy = to_xy(outline.conj())
        return bool(xy.min() > 2 and (xy.max(axis=0) < np.array(self._shape[::-1]) - 3).all())
