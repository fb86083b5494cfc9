"""Rendered photos with known outlines: pieces found, false pieces, and the outlines' error."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Image, Points, to_xy
from puzzle_nodes.sim.photos.joined import Thing
from puzzle_nodes.sim.photos.paint import spread
from puzzle_nodes.sim.photos.prints import any_print
from puzzle_nodes.sim.photos.scene import RenderedPhoto, render_photo
from puzzle_nodes.sim.photos.shapes import any_shapes
from puzzle_nodes.vision.pieces import find_pieces

HELD_OUT = range(1000, 1200)
"""Nothing is tuned on these seeds. Use those under 1,000 for that."""

EMPTY = range(2000, 2050)

_MOST_PIXELS = 4e6

_SAME = 0.8
"""An outline is that of a true piece if their intersection over union is at least this."""


@dataclass
class Tally:
    pieces: int = 0
    false: int = 0
    errors: list[float] = field(default_factory=list)
    """For each piece found, the mean distance from its true outline, in its own sizes."""

    def add(self, found: list[Points], true: list[Points]) -> None:
        self.pieces += len(true)
        truths = np.array([shapely.polygons(to_xy(outline)) for outline in true], object)
        tree, matched = shapely.STRtree(truths), set[int]()
        for outline in found:
            shape = shapely.polygons(to_xy(outline)).buffer(0)
            near = tree.query(shape)
            shared = shapely.area(shapely.intersection(shape, truths[near]))
            overlaps = shared / (shape.area + shapely.area(truths[near]) - shared)
            if overlaps.max(initial=0) < _SAME or (best := near[overlaps.argmax()]) in matched:
                self.false += 1
                continue
            matched.add(best)
            apart = shapely.distance(shapely.points(to_xy(outline[::4])), truths[best].exterior)
            self.errors.append(apart.mean() / math.sqrt(truths[best].area))

    def __str__(self) -> str:
        found, count = len(self.errors), max(1, self.pieces)
        usual, worst = np.percentile(self.errors or [math.nan], [50, 95])
        return (
            f"{found:,} of {self.pieces:,} found ({found / count:.2%}), "
            f"{self.false:,} false ({self.false / count:.2%}), "
            f"outline error {usual:.2%} of a piece, and {worst:.2%} at the 95th percentile"
        )


def run() -> None:
    def segment(image: Image) -> list[Points]:
        return find_pieces(image, "").outlines_px

    print(f"Photos: {tally(map(any_photo, HELD_OUT), segment)}")
    print(f"Photos of no puzzle: {tally((any_photo(n, 0) for n in EMPTY), segment).false} false")


def tally(photos: Iterable[RenderedPhoto], segment: Callable[[Image], list[Points]]) -> Tally:
    result = Tally()
    for photo in photos:
        result.add(segment(photo.image), photo.outlines)
    return result


def any_photo(seed: int, most: int = 500) -> RenderedPhoto:
    """Return a photo of up to so many pieces, down to one that fills the frame."""
    rng = np.random.default_rng([2, seed])
    count = int(spread(rng, 1, (most or 100) + 1))
    area, aspect = (count + 1) * spread(rng, 3.2, 8), spread(rng, 0.7, 1.4)
    size = min(spread(rng, 45, 400), math.sqrt(_MOST_PIXELS / area))
    rows, columns = (round(size * math.sqrt(area * each)) for each in (aspect, 1 / aspect))
    shapes, prints = any_shapes(rng, count)[:most], [any_print(rng), any_print(rng)]
    return render_photo(rng, (rows, columns), size, list(map(Thing, shapes)), prints)
