"""What is printed on pieces. Each print is a square of about five pieces each way."""

import string
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Points, edges_of, from_xy, to_xy
from puzzle_nodes.sim.photos.paint import (
    Rng,
    Shape,
    blurred,
    colour,
    flat,
    fractal,
    heading,
    lay,
    noise,
    one_of,
    sampled,
    spread,
    thrice,
)

PRINT_PX = 320
PIECE_PX = 64
"""The width of a piece in a print."""

_SHAPE: Shape = PRINT_PX, PRINT_PX


@dataclass(frozen=True, eq=False)
class Border:
    """A frame that is printed round the picture, and so along the pieces' straight sides."""

    widths: Floats
    """Of its bands, in piece sizes, the widest first."""
    inks: Floats

    @staticmethod
    def any(rng: Rng) -> "Border":
        widths = np.sort(rng.uniform(0.03, 0.25, rng.integers(1, 4)))[::-1]
        return Border(widths, _palette(rng)[rng.integers(2, size=len(widths))])

    @staticmethod
    def wooden(rng: Rng) -> "Border":
        """The plain rim of a tray puzzle."""
        tone = 1 - rng.uniform(0.2, 0.7) * np.array([[1, rng.uniform(0.4, 0.65), 0]])
        return Border(rng.uniform(0.06, 0.25, 1), rng.uniform(130, 240) * tone)

    def paint(self, face: Floats, outline: Points, size: float) -> None:
        """`outline` is in the face's pixels, as column - i * row."""
        xy = to_xy(outline.conj()).astype(np.float32)
        vertices = from_xy(cv2.approxPolyDP(xy, 0.02 * size, True)[:, 0])
        edges = edges_of(vertices)
        long = np.abs(edges) > 0.65 * size
        for width, ink in zip(self.widths, self.inks.tolist(), strict=True):
            for start, edge in zip(vertices[long], edges[long], strict=True):
                ends = to_xy(start + edge * np.array([-0.2, 1.2])).round().astype(int).tolist()
                cv2.line(face, ends[0], ends[1], ink, 1 + int(2 * width * size))


def any_print(rng: Rng, pictures: Sequence[Image] = ()) -> Floats:
    """`pictures` are photographs or drawings, which take turns with the made-up prints."""
    if len(pictures) and rng.random() < 0.3:
        return _from_picture(rng, pictures[int(rng.integers(len(pictures)))])
    kinds = (3, _dead_leaves), (2, _cartoon), (2, _clouds), (4, _illustration)
    face: Floats = one_of(rng, kinds)(rng)
    if rng.random() < 0.35:
        lay(face, _dead_leaves(rng), np.clip(4 * noise(rng, _SHAPE, PIECE_PX), 0, 1))
    if rng.random() < 0.5:
        face *= thrice(1 + spread(rng, 0.03, 0.3) * fractal(rng, _SHAPE, PIECE_PX / 2, 0.8))
    if rng.random() < 0.35:
        face += rng.uniform(0.3, 0.85) * (flat(colour(rng), _SHAPE) - face)
    return np.clip(face, 0, 255)


def ruled_print(rng: Rng, under: Floats) -> Floats:
    """Return a print with bands and lines over it, as bricks, a fence, a tartan or a map have."""
    face, palette, way = under.copy(), _palette(rng), heading(rng)
    y, x = np.indices(_SHAPE, np.float32)
    share = np.clip(4 * noise(rng, _SHAPE, 2 * PIECE_PX) + rng.uniform(0, 6), 0, 1)
    for layer in range(rng.integers(2, 6)):
        across, pitch = way * 1j**layer, PIECE_PX * spread(rng, 0.15, 0.8)
        off = np.abs((x * across.real + y * across.imag) % pitch - pitch / 2)
        thin = layer > 1 or rng.random() < 0.3
        ink = np.full(3, rng.choice([10, 245])) if thin else palette[rng.integers(len(palette))]
        half, strength = (rng.uniform(0.3, 1.5), 1) if thin else (pitch / 4, rng.uniform(0.4, 1))
        lay(face, ink, (strength * share * np.clip(half + 0.5 - off, 0, 1)).astype(np.float32))
    return face


def plain_print(rng: Rng) -> Floats:
    """Return a back, or a face of one colour."""
    shape = PRINT_PX // 2, PRINT_PX // 2
    grain = spread(rng, 0.003, 0.05) * fractal(rng, shape, PIECE_PX / 2, 1.0)
    return flat(colour(rng), shape) * thrice(1 + grain)


def write(canvas: Image, rng: Rng, height: float, ink: Sequence[float]) -> None:
    """Put a few letters or digits anywhere."""
    text = "".join(rng.choice(list(string.ascii_letters + 2 * string.digits), rng.integers(1, 9)))
    at = (rng.uniform(-0.1, 1, 2) * canvas.shape[1::-1]).astype(int).tolist()
    stroke = max(1, round(height * spread(rng, 0.04, 0.2)))
    cv2.putText(canvas, text, at, int(rng.integers(8)), height / 22, ink, stroke, cv2.LINE_AA)


def motifs(rng: Rng, shape: Shape) -> Floats:
    """Return the cover of scattered stars, stripes and blocks, which have sharp edges."""
    cover, reach = np.zeros(shape, np.uint8), PIECE_PX * spread(rng, 0.12, 0.5)
    for _ in range(1 + int(cover.size / reach**2 * spread(rng, 0.03, 0.2))):
        middle, way = complex(*rng.uniform(0, shape[::-1])), heading(rng) * spread(rng, 0.5, 1.5)
        arms = rng.choice([1, 1, 3, 6])
        bar = np.array([-1, 1, 1, -1]) + 1j * spread(rng, 0.08, 1) / arms * np.array([-1, -1, 1, 1])
        for turn in np.exp(1j * np.pi * np.arange(arms) / arms):
            corners = to_xy(middle + reach * way * turn * bar).astype(np.int32)
            cv2.fillConvexPoly(cover, corners, (255,), cv2.LINE_AA)
    return cover.astype(np.float32) / 255


def _from_picture(rng: Rng, picture: Image) -> Floats:
    step = heading(rng) * spread(rng, 0.3, 1.5)
    face = sampled(picture.astype(np.float32), _SHAPE, rng, step, 1j * step)
    mixing = np.eye(3)[rng.permutation(3)] + rng.normal(0, 0.15, (3, 3))
    face = cv2.transform(face, mixing) * spread(rng, 0.7, 1.5) + np.float32(rng.normal(0, 20))
    return np.clip(face, 0, 255)


def _palette(rng: Rng) -> Floats:
    count = rng.choice([2, 3, 5, 9, 20])
    strong = rng.uniform(-80, 335, (count, 3)).clip(0, 255)
    return np.where(rng.random((count, 1)) < rng.random(), strong, [colour(rng) for _ in strong])


def _dead_leaves(rng: Rng, ink: Sequence[float] | None = None) -> Floats:
    """Return shapes of all sizes that hide each other, as those in photographs do."""
    palette, count = _palette(rng), int(spread(rng, 15, 500))
    canvas = flat(palette[0], _SHAPE).astype(np.uint8)
    radii = PRINT_PX * rng.uniform(0.25, 0.8) / np.sqrt(np.arange(2, count + 2))
    tones = palette[rng.integers(len(palette), size=count)] + rng.normal(0, 12, (count, 1))
    centres = rng.uniform(0, PRINT_PX, (count, 1)) + 1j * rng.uniform(0, PRINT_PX, (count, 1))
    ring = np.exp(2j * np.pi * np.arange(16) / 16)
    shapes = ring * (1 + rng.uniform(0, 0.3) * rng.standard_normal((count, 16)))
    shapes = shapes.real + 1j * shapes.imag * rng.uniform(0.05, 1.2, (count, 1))
    shapes = centres + radii[:, None] * shapes * np.exp(7j * rng.random((count, 1)))
    width = int(rng.integers(1, 3))
    corners = np.stack([shapes.real, shapes.imag], axis=2).astype(np.int32)
    for points, tone, stride in zip(
        corners, tones.tolist(), rng.choice([1, 1, 4], count), strict=True
    ):
        cv2.fillPoly(canvas, [points[::stride].copy()], tone, cv2.LINE_AA)
        if ink is not None:
            cv2.polylines(canvas, [points[::stride].copy()], True, ink, width, cv2.LINE_AA)
    for _ in range(rng.choice([0, 0, 10, 60])):
        start, end = rng.integers(0, PRINT_PX, (2, 2)).tolist()
        cv2.line(
            canvas, start, end, palette[rng.integers(len(palette))].tolist(), width, cv2.LINE_AA
        )
    for _ in range(rng.choice([0, 0, 0, 25])):
        write(canvas, rng, spread(rng, 6, 40), palette[rng.integers(len(palette))].tolist())
    return blurred(canvas.astype(np.float32), rng.choice([0, 0, spread(rng, 0.5, 4)]))


def _cartoon(rng: Rng) -> Floats:
    return _dead_leaves(rng, (rng.uniform(0, 70),) * 3 if rng.random() < 0.8 else (250,) * 3)


def _illustration(rng: Rng) -> Floats:
    """Return shaded figures with eyes, curls and waves. Their curves are as round as a tab's."""
    canvas = blurred(_clouds(rng), spread(rng, 1, 30)).astype(np.uint8)
    ink, outlined = (rng.uniform(0, 90),) * 3, rng.choice([0, 0.3, 1])
    along = np.linspace(0, 2 * np.pi, 96)
    for radius in np.sort(PIECE_PX * 1.2 * rng.uniform(0.3, 1, rng.integers(30, 200)) ** 2.5)[::-1]:
        tone, width = rng.uniform(-40, 295, 3).clip(0, 255), int(rng.integers(1, 4))
        middle, way = complex(*rng.uniform(0, PRINT_PX, 2)), radius * heading(rng)
        waves = np.sin(np.outer(along, rng.integers(1, 7, 3)) + rng.uniform(0, 7, 3))
        swell = waves @ rng.uniform(0, 0.25, 3)
        if (kind := rng.random()) < 0.25:
            line = along - np.pi + 1j * swell if kind < 0.15 else along * np.exp(1.5j * along) / 9
            points = to_xy(middle + way * line).astype(np.int32)
            cv2.polylines(canvas, [points], False, tone.tolist(), width, cv2.LINE_AA)
            continue
        figure = (1 + swell) * (np.cos(along) + 1j * rng.uniform(0.3, 1) * np.sin(along)) / 2
        inner = rng.uniform(0, 255, 3) if kind < 0.8 else (255, 255, 255)
        for share in np.linspace(0, rng.choice([0.2, 0.7]), 5):
            points = to_xy(middle + way * ((1 - share) * figure + share / 6)).astype(np.int32)
            cv2.fillPoly(canvas, [points], (tone + share * (inner - tone)).tolist(), cv2.LINE_AA)
            if not share and rng.random() < outlined:
                cv2.polylines(canvas, [points], True, ink, 1 + width // 3, cv2.LINE_AA)
        for share, grey in ((0.2, 250), (0.1, 15)) if kind > 0.8 else ():
            at = round(middle.real), round(middle.imag)
            cv2.circle(canvas, at, round(share * radius), (grey,) * 3, -1, cv2.LINE_AA)
    return canvas.astype(np.float32)


def _clouds(rng: Rng) -> Floats:
    """Return noise through a colour map, which gives skies, foliage and marbling."""
    palette = _palette(rng)
    level = 128 + 45 * fractal(rng, _SHAPE, PIECE_PX * spread(rng, 0.3, 3), rng.uniform(0.1, 0.6))
    knots = np.linspace(40, 215, len(palette))
    table = np.stack([np.interp(np.arange(256), knots, each) for each in palette.T], axis=1)
    return np.asarray(table.astype(np.float32)[level.clip(0, 255).astype(np.uint8)])
