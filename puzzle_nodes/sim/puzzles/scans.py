"""Lay a made-up puzzle's pieces on scanner sheets, in random order and at random angles."""

import csv
import io
import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import save
from puzzle_nodes.model.plane.geometry import Image, Points, outward_normals, smooth_closed
from puzzle_nodes.model.plane.pose import Box, Pose, wrap_angle
from puzzle_nodes.sim.optics.rendering import AXES, Laid, photograph
from puzzle_nodes.sim.puzzles import GRID
from puzzle_nodes.sim.puzzles.adjacency import exposed_points
from puzzle_nodes.sim.puzzles.artwork import Artwork
from puzzle_nodes.sim.puzzles.box import Troubles, fill_box
from puzzle_nodes.sim.puzzles.die import PITCH_MM, CutPiece

DPI = 200
NOISE_MM = 0.075
"""The RMS error of a scanned outline. With it, mates differ as much as in real flatbed scans."""

BUILT_IMAGE = "built.jpg"

PX_PER_MM = DPI / 25.4
_SHEET_MM = 210 + 297j
_ACROSS, _DOWN = 5, 7
_STRAY_MM = 2.0
_CLEAR_MM = 3.5
"""Around each piece of a cut that is no grid. The roughest outline stays within it."""
_BUILT_SCALES = (0.6, 0.85)
"""Of the sheets' scale: a person stands back to photograph a built part."""
_BUILT_MARGIN_MM = 15.0
_MOST_BUILT_PIXELS = 48_000_000
_LEAST_BUILT_PITCH_PX = 30
_NOISE_BANDS = ((1.5, 0.5), (5.0, 0.55), (18.0, 0.67))
"""(width in outline points, share): fibres, crushed stretches, and shadow along a whole side."""


@dataclass(frozen=True, eq=False)
class ScannedPiece:
    cut: CutPiece
    image: str
    centre_px: tuple[float, float]
    angle: float
    """How far it lies turned from upright, counter-clockwise."""
    px_per_mm: float = PX_PER_MM


def deal_puzzle(count: int, seed: int, troubles: Troubles | None = None) -> list[ScannedPiece]:
    """Cut a puzzle of about `count` pieces, and give each its place on a sheet.

    The pieces of a built part come last, and have their places in `BUILT_IMAGE`.
    """
    rng = np.random.default_rng(seed)
    troubles = troubles or Troubles()
    cut = fill_box(count, troubles, rng)
    loose, built = ([piece for piece in cut if piece.built == joined] for joined in (False, True))
    pieces = _in_slots(loose, rng) if troubles.cut == GRID else on_shelves(loose, rng)
    return pieces + _as_built(built, rng) if built else pieces


def _in_slots(cut: Sequence[CutPiece], rng: np.random.Generator) -> list[ScannedPiece]:
    digits = max(2, len(str(math.ceil(len(cut) / (_ACROSS * _DOWN)))))
    pieces = []
    for number, which in enumerate(rng.permutation(len(cut))):
        sheet, slot = divmod(number, _ACROSS * _DOWN)
        down, across = divmod(slot, _ACROSS)
        x, y = rng.uniform(-_STRAY_MM, _STRAY_MM, 2)
        x += (across + 0.5) * _SHEET_MM.real / _ACROSS
        y += (down + 0.5) * _SHEET_MM.imag / _DOWN
        centre_px = float(x * PX_PER_MM), float(y * PX_PER_MM)
        angle = float(rng.uniform(-math.pi, math.pi))
        pieces.append(ScannedPiece(cut[which], f"{sheet + 1:0{digits}}.jpg", centre_px, angle))
    return pieces


def on_shelves(cut: Sequence[CutPiece], rng: np.random.Generator) -> list[ScannedPiece]:
    """Lay pieces of any size in rows, each of which is as tall as its tallest piece."""
    places, sheet, left, top, bottom = [], 1, 0.0, 0.0, 0.0
    for which in rng.permutation(len(cut)):
        angle = float(rng.uniform(-math.pi, math.pi))
        box = Box.around(Pose(0j, angle).apply(cut[which].outline_mm).conj()).grown(_CLEAR_MM)
        if left + box.size.real > _SHEET_MM.real:
            left, top = 0.0, bottom
        if top + box.size.imag > _SHEET_MM.imag:
            sheet, left, top, bottom = sheet + 1, 0.0, 0.0, 0.0
        places.append((cut[which], sheet, (complex(left, top) - box.low) * PX_PER_MM, angle))
        left, bottom = left + box.size.real, max(bottom, top + box.size.imag)
    digits = max(2, len(str(sheet)))
    return [
        ScannedPiece(piece, f"{sheet:0{digits}}.jpg", (centre.real, centre.imag), angle)
        for piece, sheet, centre, angle in places
    ]


def _as_built(cut: Sequence[CutPiece], rng: np.random.Generator) -> list[ScannedPiece]:
    turn = Pose(0j, float(rng.uniform(-math.pi, math.pi)))
    boxes = [Box.around(turn.apply(piece.outline_mm + piece.centre_mm).conj()) for piece in cut]
    box = Box.around(np.array([(each.low, each.high) for each in boxes])).grown(_BUILT_MARGIN_MM)
    most = math.sqrt(_MOST_BUILT_PIXELS / box.size.real / box.size.imag)
    px_per_mm = min(most, PX_PER_MM * float(rng.uniform(*_BUILT_SCALES)))
    if px_per_mm * PITCH_MM < _LEAST_BUILT_PITCH_PX:
        raise BadInput(f"a built part of {len(cut):,} pieces is too large for one picture")
    centres = [(turn.apply(piece.centre_mm).conjugate() - box.low) * px_per_mm for piece in cut]
    return [
        ScannedPiece(piece, BUILT_IMAGE, (centre.real, centre.imag), turn.angle, px_per_mm)
        for piece, centre in zip(cut, centres, strict=True)
    ]


def roughened(outline_mm: Points, noise_mm: float, rng: np.random.Generator) -> Points:
    """Return an outline moved in and out by noise of this RMS."""
    offset = np.zeros(len(outline_mm))
    for width, share in _NOISE_BANDS:
        waves = smooth_closed(rng.standard_normal(len(outline_mm)), width)
        offset += waves * share * math.sqrt(2 * math.sqrt(math.pi) * width)
    # Some pieces are more worn than others.
    wear = rng.lognormal(-0.06, 0.25)
    return np.asarray(outline_mm + outward_normals(outline_mm) * offset * noise_mm * wear)


def outlines_as_seen(
    pieces: Sequence[ScannedPiece], noise_mm: float, rng: np.random.Generator
) -> list[Points]:
    """Return the outlines of one picture's pieces with their error, each in its own frame."""
    outlines = [roughened(piece.cut.outline_mm, noise_mm, rng) for piece in pieces]
    if not pieces[0].cut.built:
        return outlines
    # The error is one of seeing an edge, so it does not prise a built part's seams open.
    cut = [piece.cut for piece in pieces]
    return [
        piece.outline_mm + (rough - piece.outline_mm) * smooth_closed(exposed.astype(float), 2)
        for piece, rough, exposed in zip(cut, outlines, exposed_points(cut), strict=True)
    ]


def scan_sheets(
    pieces: Sequence[ScannedPiece],
    seed: int,
    noise_mm: float = NOISE_MM,
    artwork: Artwork | None = None,
) -> Iterator[tuple[str, Image]]:
    """Yield each sheet's name and picture."""
    sheets = [list(on_sheet) for _, on_sheet in groupby(pieces, key=lambda piece: piece.image)]

    def scan(number: int) -> tuple[str, Image]:
        rng = np.random.default_rng([seed, 1, number])
        outlines, faces = [], []
        on_sheet, scale = sheets[number], sheets[number][0].px_per_mm
        for piece, outline_mm in zip(
            on_sheet, outlines_as_seen(on_sheet, noise_mm, rng), strict=True
        ):
            pose = Pose(complex(*piece.centre_px).conjugate(), piece.angle)
            outlines.append(pose.apply(outline_mm * scale))
            if artwork:
                faces.append(Laid(artwork.face_of(piece.cut), pose.apply(AXES * scale)))
        size = _SHEET_MM * scale
        if on_sheet[0].cut.built:
            size = Box.around(np.concatenate(outlines).conj()).grown(_BUILT_MARGIN_MM * scale).high
        printed = (faces, artwork.ground) if artwork else None
        image = photograph(outlines, round(size.real), round(size.imag), rng, printed)
        return sheets[number][0].image, image

    cores = min(8, os.cpu_count() or 1)
    with ThreadPoolExecutor(cores) as pool:
        for start in range(0, len(sheets), 2 * cores):
            yield from pool.map(scan, range(len(sheets))[start : start + 2 * cores])


def write_truth(pieces: Sequence[ScannedPiece], path: Path) -> None:
    """Write where each piece belongs: one line for each place that it fits."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns = 7 if any(piece.cut.flaw for piece in pieces) else 6
    writer.writerow(["image", "x", "y", "row", "col", "turn_deg", "flaw"][:columns])
    for piece in pieces:
        cut, (x, y) = piece.cut, map(round, piece.centre_px)
        for row, col, turned in ((cut.row, cut.col, False), *cut.twins):
            turn_deg = round(math.degrees(wrap_angle(turned * math.pi - piece.angle)))
            writer.writerow([piece.image, x, y, row, col, turn_deg, cut.flaw][:columns])
    save(path, text.getvalue().encode())


def write_poses(pieces: Sequence[ScannedPiece], path: Path) -> None:
    """Write where each piece belongs in a puzzle of any cut, with x right and y down."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["image", "x", "y", "puzzle", "x_mm", "y_mm", "turn_deg", "px_per_mm", "flaw"])
    for piece in pieces:
        cut, seen = piece.cut, (f"{each:.2f}" for each in piece.centre_px)
        pose = cut.centre_mm.real, -cut.centre_mm.imag, -math.degrees(piece.angle)
        exact = (f"{each:.5f}" for each in (*pose, piece.px_per_mm))
        writer.writerow([piece.image, *seen, cut.puzzle, *exact, cut.flaw])
    save(path, text.getvalue().encode())
