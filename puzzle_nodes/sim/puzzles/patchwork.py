"""A plain tiling with no order: Voronoi cells, merged at random. Lengths are in pitches."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from puzzle_nodes.model.plane.geometry import Points, from_xy, resample_open, to_xy
from puzzle_nodes.sim.puzzles.die import bounded_normal
from puzzle_nodes.sim.puzzles.figures import figure
from puzzle_nodes.sim.puzzles.seams import Seam, faces_of, length_of, seams_of, shapes_of
from puzzle_nodes.sim.puzzles.tabs import AREAS

_ANGULAR_SHARE = 0.3
"""Of the seams that keep their corners. The others flow."""

_BOW = 0.04
"""How far a flowing seam bends, as a share of its length."""

_CELLS_A_PIECE = 1.5
_PIECES_A_FIGURE = 50
_FIGURE_PLOT = 3.6
"""Each figure has a square this wide to itself."""

_THINNEST = 0.08
_LONGEST_SPIKE = 0.25
_STEP = 0.04
_ROUNDING = 0.16


def random_seams(rows: int, cols: int, rng: np.random.Generator) -> list[Seam]:
    """Return about `rows * cols` pieces of all sizes, a few of which are figures."""
    rim = shapely.box(0, -rows, cols, 0)
    figures = [figure(centre, rng) for centre in _figure_places(rows, cols, rng)]
    cuts = _voronoi_edges(round(_CELLS_A_PIECE * rows * cols), rim, rng)
    while True:
        shapes, cells = _stamped(figures, cuts, rim)
        cells = _merged(cells, rows * cols - len(figures), rng)
        # Now and then a figure leaves a sliver that no neighbour can take in.
        slivers = shapely.STRtree([cell for cell in cells if _too_slight(cell)])
        sound = [not len(slivers.query(shape, "intersects")) for shape in shapes]
        if all(sound):
            break
        figures = list(compress(figures, sound))
    shapes += cells
    seams = [
        replace(seam, plain=True) if min(seam.pieces) < len(figures) else seam
        for seam in seams_of(shapes)
    ]
    return _styled(seams, rng)


def _stamped(
    figures: list[shapely.Polygon], cuts: list[shapely.Geometry], rim: shapely.Polygon
) -> tuple[list[shapely.Polygon], list[shapely.Polygon]]:
    """Return the figures and what they leave of the cells, all sharing their vertices."""
    faces = faces_of([*cuts, *(shape.exterior for shape in figures)], rim)
    tree = shapely.STRtree(shapely.point_on_surface(faces))
    parts = [tree.query(shape, "contains") for shape in figures]
    taken = {number for part in parts for number in part}
    shapes = [shapely.union_all([faces[number] for number in part]) for part in parts]
    return shapes, [face for number, face in enumerate(faces) if number not in taken]


def _figure_places(rows: int, cols: int, rng: np.random.Generator) -> Points:
    down, across = int(rows / _FIGURE_PLOT), int(cols / _FIGURE_PLOT)
    plots = rng.permutation(down * across)[: 1 + rows * cols // _PIECES_A_FIGURE]
    if not len(plots):
        return np.zeros(0, complex)
    return (plots % across + 0.5) * cols / across - 1j * (plots // across + 0.5) * rows / down


def _voronoi_edges(
    count: int, rim: shapely.Polygon, rng: np.random.Generator
) -> list[shapely.Geometry]:
    sites = shapely.multipoints(rng.uniform(rim.bounds[:2], rim.bounds[2:], (count, 2)))
    # One step of Lloyd's algorithm takes out the slivers, and leaves the sizes uneven.
    cells = shapely.get_parts(shapely.voronoi_polygons(sites, extend_to=rim))
    sites = shapely.multipoints(shapely.centroid(shapely.intersection(cells, rim)))
    edges = shapely.voronoi_polygons(sites, extend_to=rim.buffer(1), only_edges=True)
    return list(shapely.get_parts(edges))


def _merged(
    cells: list[shapely.Polygon], count: int, rng: np.random.Generator
) -> list[shapely.Polygon]:
    """Return cells joined to their neighbours: the small ones first, and then any, to `count`."""
    shapes = dict(enumerate(cells))
    borders: list[Counter[int]] = [Counter() for _ in cells]
    for seam in seams_of(cells):
        if len(seam.pieces) == 2:
            for one, other in (seam.pieces, seam.pieces[::-1]):
                # A counter holds whole numbers, and only the order of the lengths matters.
                borders[one][other] += round(1000 * length_of(seam.curve))

    def join(one: int, sound: bool) -> bool:
        for other, _ in borders[one].most_common():
            both = shapes[one].union(shapes[other])
            if both.area < AREAS[1] and not both.interiors and not (sound and _too_slight(both)):
                shapes[one] = both
                del shapes[other]
                for third, length in borders[other].items():
                    del borders[third][other]
                    if third != one:
                        borders[one][third] = borders[third][one] = borders[one][third] + length
                return True
        return False

    for one in np.argsort(shapely.area(cells)).tolist():
        while one in shapes and _too_slight(shapes[one]):
            if not (join(one, sound=True) or join(one, sound=False)):
                break
    for one in rng.permutation(len(cells)).tolist():
        for _ in range(rng.geometric(0.55)):
            if one in shapes and len(shapes) > count:
                join(one, sound=True)
    return list(shapes.values())


def _too_slight(shape: shapely.Polygon) -> bool:
    """Return whether a cell is too small for a piece, or has a neck or a spike that would tear."""
    core = shape.buffer(-_THINNEST / 2, quad_segs=1)
    if shape.area < 1.15 * AREAS[0] or core.is_empty or shapely.get_num_geometries(core) > 1:
        return True
    return bool(shapely.hausdorff_distance(shape, core) > _LONGEST_SPIKE)


def _styled(seams: list[Seam], rng: np.random.Generator) -> list[Seam]:
    """Return the seams, most of them made to flow."""
    around: dict[int, list[int]] = {}
    for number, seam in enumerate(seams):
        for piece in seam.pieces:
            around.setdefault(piece, []).append(number)
    for number, seam in enumerate(seams):
        if seam.plain:
            continue
        if rng.random() > _ANGULAR_SHARE:
            seams[number] = replace(seam, curve=_flowing(seam.curve, rng))
            if not all(_sound(piece, [seams[n] for n in around[piece]]) for piece in seam.pieces):
                seams[number] = seam
    return seams


def _flowing(curve: Points, rng: np.random.Generator) -> Points:
    even = resample_open(curve, 3 + int(length_of(curve) / _STEP))
    along = np.linspace(0, 1, len(even))
    chord = curve[0] + (curve[-1] - curve[0]) * along
    # Mirroring the curve through its ends keeps them where they are.
    off = even - chord
    smooth = gaussian_filter1d(to_xy(np.r_[off, -off[-2:0:-1]]), _ROUNDING / _STEP, 0, mode="wrap")
    bow = bounded_normal(rng, (2,)) * [1, 0.5] @ np.sin(np.pi * np.outer([1, 2], along))
    flowing = chord + from_xy(smooth)[: len(even)] + 1j * (curve[-1] - curve[0]) * _BOW * bow
    flowing[[0, -1]] = curve[[0, -1]]
    return flowing


def _sound(piece: int, seams: list[Seam]) -> bool:
    own = [Seam(seam.curve[:: 1 if seam.pieces[0] == piece else -1], (0,)) for seam in seams]
    shape = shapes_of(own)[0]
    return bool(shape.is_valid and shape.area < AREAS[1] and not _too_slight(shape))
