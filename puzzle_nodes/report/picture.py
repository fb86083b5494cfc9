"""Draw a layout: the real pieces in place, the shapes of holes, and unplaced pieces below."""

import cmath
import copy
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from puzzle_nodes.model.plane.canvas import BACKGROUND, Canvas, Colour
from puzzle_nodes.model.plane.geometry import SUBPIXEL_BITS, Image, Points, fixed_point
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.observation import Cutout
from puzzle_nodes.model.puzzle.piece import Piece, box_around, typical_size

HOLE: Colour = (60, 60, 210)
UNPLACED: Colour = (30, 170, 255)
TWIN: Colour = (220, 140, 40)
DOUBT: Colour = (200, 40, 170)
FITTED: Colour = (70, 190, 40)
_BLANK: Colour = (236, 236, 236)
_CUT: Colour = (24, 24, 24)

_PIXELS = 6_000_000
"""The pieces share about this many, which keeps the file quick to write and to open."""

_READ_AT = {
    1: cv2.IMREAD_ANYCOLOR,
    2: cv2.IMREAD_ANYCOLOR | cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_ANYCOLOR | cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_ANYCOLOR | cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
"""With these flags a grey picture stays grey, and any other has its colours."""

_BATCH = 64
_PAIR_PX = 100

_TRAY_GAP = 0.6
"""Around an unplaced piece, in piece sizes, which leaves room for its number."""

_LEAST_LABEL_PX = 7

_CELLS_A_SIZE, _MOST_CELLS = 16, 400
"""The resolution at which the spot for a piece's number is sought."""


@dataclass(frozen=True, eq=False)
class Drawing:
    canvas: Canvas
    poses: dict[int, Pose]
    """Where every piece was drawn, be it placed or not."""
    middles: dict[int, complex]
    """Where on each piece its number belongs."""
    size: float
    placed: Box
    """Around the placed pieces."""


def draw_layout(pieces: Sequence[Piece], layout: Layout) -> Drawing:
    """Return the picture. Unplaced pieces are ringed, and numbered with their ids."""
    size, by_id = typical_size(pieces), {piece.id: piece for piece in pieces}
    laid = [(by_id[number], pose) for number, pose in layout.poses.items()]
    placed = box_around(laid) if laid else Box(0j, 0j)
    tray = _tray([by_id[number] for number in layout.left_out], placed, size)
    poses = layout.poses | tray

    def outlines(numbers: Iterable[int]) -> Iterator[Points]:
        return (poses[number].apply(by_id[number].outline) for number in numbers)

    below = {n: pose.position - (by_id[n].radius + size / 5) * 1j for n, pose in tray.items()}
    gaps = (np.array([hole.centre, *hole.outline]) for hole in layout.holes)
    drawn = [placed.corners(), *outlines(tray), np.array([*below.values()]), *gaps]
    box = Box.around(np.hstack(drawn)).grown(0.7 * size)
    cells = box.size.real * box.size.imag / size**2
    canvas = Canvas(box, min(max(math.sqrt(_PIXELS / cells), 16), 160) / size)

    # Whatever lies in a built part's hole is smaller than it, and is drawn after it.
    built = sorted((piece for piece in pieces if piece.is_group), key=lambda piece: -piece.size)
    for part in built:
        _draw_faces(canvas, [part], poses)
        for hole in part.holes:
            canvas.fill(poses[part.id].apply(hole), BACKGROUND)
    _draw_faces(canvas, [piece for piece in pieces if not piece.is_group], poses)
    canvas.stroke(outlines(layout.poses), _CUT, 0.008 * size)
    canvas.stroke(outlines(tray), UNPLACED, 0.03 * size)
    for number, at in below.items():
        canvas.write(str(number), at, 0.22 * size, UNPLACED)
    begun = {layout.island_of(part.id) for part in built}
    fitted = [n for n in layout.poses if layout.island_of(n) in begun and not by_id[n].is_group]
    # The dark line beneath lets the rim show on a green print too.
    for colour, width in ((_CUT, 0.09), (FITTED, 0.05)):
        canvas.stroke(outlines(fitted), colour, width * size)
    _mark(canvas, layout, size)
    middles = {
        n: pose.position if n in layout.cells else pose.apply(_deepest_point(by_id[n], size))
        for n, pose in poses.items()
    }
    return Drawing(canvas, poses, middles, size, placed)


def with_numbers(drawing: Drawing, layout: Layout) -> Image:
    """Return the picture with the ids that a hint may name, and those of pieces with no cell.

    They are kept out of the drawing itself, since the guide writes its own over that.
    """
    asked = {number for doubt in layout.doubts for number in (doubt.piece, doubt.other)}
    canvas = copy.copy(drawing.canvas)
    canvas.image = canvas.image.copy()
    height = 0.22 * drawing.size
    for number in layout.poses:
        if number in asked:
            canvas.write(str(number), drawing.middles[number], height, DOUBT)
        elif number not in layout.cells:
            least = _LEAST_LABEL_PX / canvas.px_per_unit
            canvas.label(str(number), drawing.middles[number], max(0.6 * height, least))
    return canvas.image


def draw_together(laid: Mapping[Piece, Pose], size: float) -> Image:
    """Return a small picture of a few pieces, as far as they are near the smallest."""
    outlines = {piece.id: pose.apply(piece.outline) for piece, pose in laid.items()}
    smallest = min(laid, key=lambda piece: piece.size)
    near = Box.around(outlines[smallest.id]).grown(1.3 * size)
    whole = Box.around(np.hstack(list(outlines.values()))).grown(0.15 * size)
    box = Box(near.nearest(whole.low), near.nearest(whole.high))
    canvas = Canvas(box, _PAIR_PX / size)
    ranked = sorted(laid, key=lambda piece: -piece.size)
    for piece in ranked:
        _draw_faces(canvas, [piece], {piece.id: laid[piece]})
        for hole in piece.holes:
            canvas.fill(laid[piece].apply(hole), BACKGROUND)
    canvas.stroke(outlines.values(), _CUT, 0.012 * size)
    for piece in ranked:
        canvas.label(str(piece.id), laid[piece].position, 0.12 * size)
    return canvas.image


def _draw_faces(canvas: Canvas, pieces: Sequence[Piece], poses: dict[int, Pose]) -> None:
    faces = _decoded([piece.cutout for piece in pieces if piece.cutout], canvas.px_per_unit)
    for piece, face in zip((piece for piece in pieces if piece.cutout), faces, strict=True):
        pose = poses[piece.id]
        step = cmath.rect(face.step, pose.angle)
        canvas.paste(face.image, pose.apply(face.first_pixel), step, pose.apply(piece.outline))
    for piece in pieces:
        if piece.cutout is None:
            canvas.fill(poses[piece.id].apply(piece.outline), _BLANK)


def _deepest_point(piece: Piece, size: float) -> complex:
    """Return a point well inside a piece, whose centroid may lie in a bay or in a hole."""
    cell = max(min(size, piece.size) / _CELLS_A_SIZE, 2 * piece.radius / _MOST_CELLS)
    reach = math.ceil(piece.radius / cell) + 1
    inside, middle = np.zeros((2 * reach + 1,) * 2, np.uint8), reach * (1 + 1j)
    rings = [fixed_point(ring / cell + middle) for ring in (piece.outline, *piece.holes)]
    cv2.fillPoly(inside, rings, (1,), shift=SUBPIXEL_BITS)
    deepest = cv2.minMaxLoc(cv2.distanceTransform(inside, cv2.DIST_L2, 5))[3]
    return (complex(*deepest) - middle) * cell


def _mark(canvas: Canvas, layout: Layout, size: float) -> None:
    """Name the holes, and dot the twins."""
    for hole in layout.holes:
        if hole.outline:
            # Stripes of two colours show on a print of either.
            canvas.hatch(np.array(hole.outline), (HOLE, _BLANK), 0.14 * size)
            canvas.stroke([np.array(hole.outline)], _CUT, 0.02 * size)
        if hole.piece is not None:
            canvas.label(f"#{hole.piece}", hole.centre, 0.15 * size)
        elif hole.cell:
            canvas.label(f"{hole.cell.row + 1},{hole.cell.col + 1}", hole.centre, 0.15 * size)
    dot = 0.06 * size * np.exp(2j * np.pi * np.arange(12) / 12)
    asked = {number for doubt in layout.doubts for number in (doubt.piece, doubt.other)}
    for number in {n for group in layout.twins for n in group} & layout.poses.keys() - asked:
        canvas.fill(layout.poses[number].position + 1.5 * dot, _BLANK)
        canvas.fill(layout.poses[number].position + dot, TWIN)


def _tray(pieces: Sequence[Piece], placed: Box, size: float) -> dict[int, Pose]:
    """Return poses on shelves below the placed pieces. Each shelf is as tall as its tallest."""
    widths = [2 * piece.radius + _TRAY_GAP * size for piece in pieces]
    across = max(placed.size.real, math.hypot(*widths))
    poses, x, top, tallest = {}, 0.0, _TRAY_GAP * size, 0.0
    for piece, width in zip(pieces, widths, strict=True):
        if x and x + width > across:
            x, top, tallest = 0.0, top + tallest, 0.0
        poses[piece.id] = Pose(placed.low + complex(x + width / 2, -top - width / 2))
        x, tallest = x + width, max(tallest, width)
    return poses


def _decoded(cutouts: Sequence[Cutout], px_per_unit: float) -> Iterator[Patch]:
    """Another thread keeps one batch ahead of whoever takes these."""
    ready: list[Patch] = []
    with ThreadPoolExecutor(1) as pool:
        for start in range(0, len(cutouts), _BATCH):
            batch = cutouts[start : start + _BATCH]
            coming = pool.submit(lambda some: [_reduced(c, px_per_unit) for c in some], batch)
            yield from ready
            ready = coming.result()
    yield from ready


def _reduced(cutout: Cutout, px_per_unit: float) -> Patch:
    # A JPEG decodes quicker at a reduced size, and then does not alias.
    shrink = max(n for n in _READ_AT if n == 1 or n * cutout.step * px_per_unit <= 1.3)
    photo = cv2.imdecode(np.frombuffer(cutout.jpeg, np.uint8), _READ_AT[shrink])
    if photo is None:
        raise ValueError("a cutout is not a JPEG")
    first = cutout.first_pixel + (shrink - 1) / 2 * cutout.step * (1 - 1j)
    return Patch(photo, first, shrink * cutout.step)
