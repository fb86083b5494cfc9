"""A real puzzle drawn as a built part and some loose pieces, and the score of its solution."""

import math
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.pose_scoring import score_poses
from benchmarks.puzzles import data, real
from benchmarks.scoring import score
from benchmarks.solving import solve
from benchmarks.tilings import TruePose
from puzzle_nodes.api import Layout
from puzzle_nodes.model.plane.geometry import SUBPIXEL_BITS, Image, Points, fixed_point
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.sim.puzzles.box import STRANGER
from puzzle_nodes.sim.puzzles.built import choose_built
from puzzle_nodes.sim.puzzles.die import PITCH_MM, CutPiece
from puzzle_nodes.sim.puzzles.scans import ScannedPiece, write_poses

_OTHER_SET = {"white-1000": "outlines-1026", "outlines-1026": "white-1000"}
_BUILT_MASK = "built.png"
_FINE = 4
"""Pieces are drawn this many times too large and shrunk, so that they do not grow."""

_WIDEST_SEAM = 0.05
"""In piece sizes."""


@dataclass(frozen=True)
class BuiltScore:
    """The first three count the puzzle's own loose pieces."""

    right: int
    wrong: int
    left_out: int
    """Not joined to the built part, though they may be rightly joined to each other."""
    strangers_placed: int

    def __str__(self) -> str:
        return (
            f"{self.right:,} right, {self.wrong:,} wrong, {self.left_out:,} left out, "
            f"{self.strangers_placed:,} strangers placed"
        )


def score_built(layout: Layout, truth: Sequence[TruePose]) -> BuiltScore:
    """Judge the loose pieces of a puzzle with a built part, real or generated."""
    wrong = set(score_poses(layout, truth).wrong_ids)
    sizes = Counter(map(layout.island_of, layout.poses))
    joined = {n for n in layout.poses if sizes[layout.island_of(n)] > 1}
    built = {layout.island_of(n) for n in joined if truth[n].is_group}
    own = {n for n, true in enumerate(truth) if true.puzzle == 0 and not true.is_group}
    right = {n for n in (own & joined) - wrong if layout.island_of(n) in built}
    # A second puzzle may have islands of its own.
    strangers = {n for n in joined if truth[n].flaw == STRANGER or (truth[n].puzzle and n in wrong)}
    return BuiltScore(len(right), len(own & wrong), len(own - right - wrong), len(strangers))


@contextmanager
def built_files(
    name: str,
    loose: int = 50,
    seed: int = 0,
    strangers: int = 0,
    pitch_px: float = 120,
    seams: bool = True,
) -> Iterator[Path]:
    """Yield a folder of masks, with `poses.csv` beside it, from `white-1000` or `outlines-1026`.

    Without `seams`, the gaps between the built pieces are filled in.
    """
    pieces, rng = _solved(name), np.random.default_rng(seed)
    cut = [piece.cut for piece in pieces]
    # A choice that cuts a piece off the built part has too many loose ones.
    choices = (choose_built(cut, 1 - loose / len(cut), rng) for _ in range(100))
    built = next(choice for choice in choices if (~choice).sum() == loose)
    with tempfile.TemporaryDirectory() as folder:
        (images := Path(folder, "pieces")).mkdir()
        answer = [pieces[n] for n in np.flatnonzero(~built)]
        for piece in answer:
            shutil.copyfile(data(name) / "pieces" / piece.image, images / piece.image)
        if strangers:
            answer += _add_strangers(_OTHER_SET[name], strangers, pieces[0].px_per_mm, images, rng)
        joined = [cut[n] for n in np.flatnonzero(built)]
        answer += _add_built(joined, pitch_px / PITCH_MM, seams, images, rng)
        write_poses(answer, images.parent / "poses.csv")
        yield images


@cache
def _solved(name: str) -> list[ScannedPiece]:
    """Return a set's pieces where our own solver puts them, taking their size for `PITCH_MM`."""
    puzzle = real(f"{name}/pieces")
    layout = solve(puzzle.pieces)
    if (joints := score(layout, puzzle.places)).right < joints.joints or joints.wrong:
        raise RuntimeError(f"{name} must be solved to be drawn, but its joints are {joints}")
    scale, (rows, cols) = typical_size(puzzle.pieces) / PITCH_MM, layout.grids()[0]
    pieces = []
    for number, pose in layout.poses.items():
        seen, cell = puzzle.pieces[number], layout.cells[number]
        outline = Pose(0j, pose.angle).apply(seen.outline) / scale
        outer = cell.row in (0, rows - 1) or cell.col in (0, cols - 1)
        cut = CutPiece(cell.row, cell.col, outline, pose.position / scale, on_border=outer)
        pieces.append(ScannedPiece(cut, seen.image, seen.centre_px, -pose.angle, scale))
    return pieces


def _add_strangers(
    name: str, count: int, px_per_mm: float, images: Path, rng: np.random.Generator
) -> list[ScannedPiece]:
    # Only one colour of a chessboard is taken, so that no two of them join.
    apart = [piece for piece in _solved(name) if (piece.cut.row + piece.cut.col) % 2]
    strangers = []
    for number, which in enumerate(rng.permutation(len(apart))[:count]):
        piece = apart[which]
        zoom, image = px_per_mm / piece.px_per_mm, f"stranger-{piece.image}"
        mask = np.asarray(cv2.imread(str(data(name) / "pieces" / piece.image), 0), np.uint8)
        _write_mask(images / image, np.asarray(cv2.resize(mask, None, fx=zoom, fy=zoom), np.uint8))
        cut, (x, y) = replace(piece.cut, flaw=STRANGER, puzzle=2 + number), piece.centre_px
        strangers.append(ScannedPiece(cut, image, (x * zoom, y * zoom), piece.angle, px_per_mm))
    return strangers


def _add_built(
    cut: Sequence[CutPiece], px_per_mm: float, seams: bool, images: Path, rng: np.random.Generator
) -> list[ScannedPiece]:
    turn, pitch_px = Pose(0j, rng.uniform(-math.pi, math.pi)), px_per_mm * PITCH_MM
    outlines = [turn.apply(p.outline_mm + p.centre_mm).conj() * px_per_mm for p in cut]
    box = Box.around(np.concatenate(outlines)).grown(pitch_px / 2)
    cover = np.zeros((round(box.size.imag), round(box.size.real)), np.uint8)
    for outline in outlines:
        _paint(cover, outline - box.low)
    if not seams:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(_WIDEST_SEAM * pitch_px) | 1,) * 2)
        cv2.morphologyEx(cover, cv2.MORPH_CLOSE, disc, cover)
    _write_mask(images / _BUILT_MASK, cover)
    centres = [turn.apply(piece.centre_mm).conjugate() * px_per_mm - box.low for piece in cut]
    return [
        ScannedPiece(piece, _BUILT_MASK, (centre.real, centre.imag), turn.angle, px_per_mm)
        for piece, centre in zip(cut, centres, strict=True)
    ]


def _paint(cover: Image, outline_px: Points) -> None:
    """Add a piece, whose points are column + i * row."""
    box = Box.around(outline_px).grown(2)
    left, top = int(box.low.real), int(box.low.imag)
    patch = cover[top : int(box.high.imag), left : int(box.high.real)]
    fine = np.zeros(np.multiply(patch.shape, _FINE), np.uint8)
    vertices = (outline_px - complex(left, top) + 0.5 + 0.5j) * _FINE - 0.5 - 0.5j
    cv2.fillPoly(fine, [fixed_point(vertices)], (255,), cv2.LINE_8, SUBPIXEL_BITS)
    patch[:] = cv2.add(patch, cv2.resize(fine, patch.shape[::-1], interpolation=cv2.INTER_AREA))


def _write_mask(path: Path, cover: Image) -> None:
    cv2.imwrite(str(path), cv2.threshold(cover, 127, 255, cv2.THRESH_BINARY)[1])
