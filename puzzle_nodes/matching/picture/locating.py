"""Locate pieces in a picture whose scale, turn and slant are not known.

A few pieces are sought at every scale and turn. They give the picture's rectifying homography,
after which each other piece is sought at one scale, and in a grid at only four turns.
"""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from puzzle_nodes.matching.picture.alignment import Aligner
from puzzle_nodes.matching.picture.rectification import fit_rectification
from puzzle_nodes.matching.picture.scale import Scale, scales_of
from puzzle_nodes.matching.picture.search import Level
from puzzle_nodes.matching.picture.template import NOISE, PIECE_PX, Template
from puzzle_nodes.matching.picture.warps import mapped, rewarped
from puzzle_nodes.model.plane.geometry import Floats, Image, Points, unit
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.location import Location
from puzzle_nodes.model.puzzle.piece import Outlined

MOST_PIECES = 6_000
"""The search ends at the scale at which this many would fill the picture."""

SMALLEST_PX = 10
"""It also ends where a piece would be smaller than this."""

_FEWEST_PIECES, _SCALE_STEP = 6, 1.16
_TURNS: Points = np.exp(2j * np.pi * np.arange(24) / 24)
_AROUND: Points = PIECE_PX * np.outer([0.3, 0.6, 0.9], _TURNS[::2]).ravel()
_SAMPLE, _ENOUGH = 10, 4
"""So many pieces are sought at every scale, and so many must be found to tell the slant."""

_FREE, _RECTIFIED = (0.1, 0.08), (0.04, 0.02)
_CANDIDATES, _RIVALS = 160, 4
_SURE, _BEYOND_DOUBT, _BY_CHANCE = 0.3, 0.8, 0.1
"""Leads. A piece that is not in the picture leads by x with a chance of exp(-x / `_BY_CHANCE`)."""

_BATCH = 48

_Scales = dict[Outlined, Scale]


@dataclass(eq=False)
class _Sought:
    template: Template
    axis: complex
    """The direction of a grid piece's sides, to within a quarter turn. Zero if it has none."""
    warps: Points = field(default_factory=lambda: np.zeros((0, 3), complex))
    scores: Floats = field(default_factory=lambda: np.zeros(0))
    """The best at each distinct place, in falling order."""

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.template)

    @property
    def lead(self) -> float:
        """How far the best place is ahead of the next. It is Lowe's ratio test, as a logarithm."""
        return float(self.scores[0] - self.scores[1]) if len(self.scores) > 1 else 0.0

    def consider(self, warps: Points, scores: Floats) -> None:
        warps, scores = np.vstack([self.warps, warps]), np.append(self.scores, scores)
        order = np.argsort(-scores)
        at, sizes = warps[order, 0], np.abs(warps[order, 1])
        beaten = np.triu(np.abs(at[:, None] - at) < np.minimum(sizes[:, None], sizes) / 2, 1)
        kept = order[~beaten.any(axis=0)][:_RIVALS]
        self.warps, self.scores = warps[kept], scores[kept]


class Locator:
    """It remembers the picture's slant, and each piece that it has sought with that known."""

    def __init__(self, picture: Image) -> None:
        self._picture = np.dstack([picture] * 3) if picture.ndim == 2 else picture
        self._extent = complex(*picture.shape[1::-1])
        self._level: Level | None = None
        self._grid, self._told_by = False, 0
        self._known: dict[bytes, tuple[Points, float]] = {}
        """By its cutout, a piece's best warp for its own size as the unit, and its lead."""

    def locate(
        self, pieces: Sequence[Outlined], progress: Progress = no_progress
    ) -> list[Location | None]:
        """Return each piece's place, or None if that is not sure."""
        loose = [piece for piece in pieces if piece.cutout and not piece.is_group]
        if not loose:
            return [None] * len(pieces)
        (scales, grid), found = scales_of(loose), {}
        new = [piece for piece in loose if _key(piece) not in self._known]
        if not self._level:
            self._grid, found = grid, self._at_every_scale(new, scales, progress)
            if len(found) >= _ENOUGH:
                self._rectify(list(found.values()))
        # More pieces tell the slant better than the first few did.
        for first in range(
            2 * bool(self._level and len(new) > _SAMPLE and self._told_by < _BATCH / 2)
        ):
            more = self._at_one_scale(new[first :: 1 + len(new) // _BATCH], scales, _FREE)
            if len(sure := [each for each in more if each.lead > _SURE]) >= self._told_by:
                self._rectify(sure)
        for start in range(0, len(new) if self._level else 0, _BATCH):
            progress("Locating pieces", start, len(new))
            some = new[start : start + _BATCH]
            for piece, each in zip(some, self._at_one_scale(some, scales, _RECTIFIED), strict=True):
                share = piece.size / scales[piece].size
                self._known[_key(piece)] = each.warps[:1].sum(axis=0) * [1, share, share], each.lead
        sure_ones = {piece: (each.warps[0], each.lead) for piece, each in found.items()}
        for piece in loose:
            warp, lead = self._known.get(_key(piece), (np.zeros(3, complex), 0.0))
            if lead > _SURE:
                sure_ones[piece] = warp * [1, *[scales[piece].size / piece.size] * 2], lead
        if not sure_ones:
            return [None] * len(pieces)
        warps = np.array([warp for warp, _ in sure_ones.values()])
        poses = dict(zip(sure_ones, self._poses(warps, list(sure_ones)), strict=True))
        return [_location(*sure_ones[p], poses[p]) if p in poses else None for p in pieces]

    def _at_every_scale(
        self, pieces: Sequence[Outlined], scales: _Scales, progress: Progress
    ) -> dict[Outlined, _Sought]:
        """Seek the most patterned of a spread of pieces, and return those that are sure."""
        spread = {
            piece: _sought(piece, scales[piece].size)
            for piece in pieces[:: 1 + len(pieces) // (4 * _SAMPLE)]
        }
        ranked = sorted(spread, key=lambda piece: -spread[piece].template.contrast)[:_SAMPLE]
        sample = {p: spread[p] for p in ranked if spread[p].template.contrast > NOISE / 2}
        waiting, sizes_px = list(sample.values()), list(self._sizes_px(len(pieces)))
        for done, size_px in enumerate(sizes_px):
            if len(sample) - len(waiting) >= min(len(sample), _ENOUGH):
                break
            progress("Finding the picture's scale", done, len(sizes_px))
            step = size_px / PIECE_PX
            extent = self._extent / step
            to_picture = np.array([[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2], [0, 0, 1]])
            level = Level(self._picture, to_picture, (int(extent.real) + 1, int(extent.imag) + 1))
            _seek(level, waiting, np.tile(_TURNS, (len(waiting), 1)), _FREE)
            waiting = [each for each in waiting if each.lead < _BEYOND_DOUBT]
        sure = {piece: each for piece, each in sample.items() if each.lead > _SURE}
        if len(sure) >= min(_ENOUGH, len(sample) / 2):
            return sure
        return {piece: each for piece, each in sure.items() if each.lead > _BEYOND_DOUBT}

    def _sizes_px(self, count: int) -> Iterator[float]:
        side = math.sqrt(self._extent.real * self._extent.imag)
        size_px = side / math.sqrt(max(_FEWEST_PIECES, count / 2))
        while size_px >= max(SMALLEST_PX, side / math.sqrt(MOST_PIECES)):
            yield size_px
            size_px /= _SCALE_STEP

    def _rectify(self, sure: Sequence[_Sought]) -> None:
        warps, self._told_by = np.array([each.warps[0] for each in sure]), len(sure)
        axes = np.array([each.axis * self._grid for each in sure])
        to_level = np.diag([PIECE_PX, PIECE_PX, 1]) @ fit_rectification(warps, axes)
        # The far side of a slanted photo may reach to the horizon.
        most = PIECE_PX * 0.6 * abs(self._extent) / np.median(np.abs(warps[:, 1]))
        corners = mapped(to_level, Box(0j, self._extent).corners())
        box = Box.around(corners.real.clip(-most, most) + 1j * corners.imag.clip(-most, most))
        to_level = np.array([[1, 0, -box.low.real], [0, 1, -box.low.imag], [0, 0, 1]]) @ to_level
        size = int(box.size.real) + 1, int(box.size.imag) + 1
        self._level = Level(self._picture, np.linalg.inv(to_level), size)

    def _at_one_scale(
        self, pieces: Sequence[Outlined], scales: _Scales, sigmas: tuple[float, float]
    ) -> list[_Sought]:
        assert self._level
        sought = [_sought(piece, scales[piece].size) for piece in pieces]
        kinds = defaultdict(list)
        for piece, each in zip(pieces, sought, strict=True):
            if each.template.contrast > NOISE / 2:
                kinds[bool(self._grid and each.axis), scales[piece].rough].append(each)
        for (square, rough), some in kinds.items():
            turns = np.array([_TURNS[::6] / each.axis if square else _TURNS for each in some])
            turns = np.hstack([turns * _SCALE_STEP**step for step in range(-rough, 1 + rough)])
            _seek(self._level, some, turns, sigmas if square and not rough else _FREE)
        return sought

    def _poses(self, warps: Points, pieces: Sequence[Outlined]) -> list[Pose]:
        axes = np.array([_axis(piece) * self._grid for piece in pieces])
        flat = rewarped(fit_rectification(warps, axes), warps)
        return [Pose(at.conjugate(), -cmath.phase(turn)) for at, turn, _ in flat.tolist()]


def _key(piece: Outlined) -> bytes:
    return piece.cutout.jpeg if piece.cutout else b""


def _sought(piece: Outlined, size: float) -> _Sought:
    return _Sought(Template(piece, size), _axis(piece))


def _axis(piece: Outlined) -> complex:
    if piece.sides is None:
        return 0j
    chords = (piece.sides[:, -1] - piece.sides[:, 0]).conj()
    return complex(unit(np.array((chords * 1j ** np.arange(4)).sum())))


def _seek(
    level: Level, sought: Sequence[_Sought], turns: Points, sigmas: tuple[float, float]
) -> None:
    peaks = level.peaks([each.template for each in sought], turns, _CANDIDATES)
    for each, (places, ways) in zip(sought, peaks, strict=True):
        if len(places):
            warps, scores = each.aligner.align(level, places, ways, sigmas)
            # Along a line in the picture the search has one peak, and the true place may be near.
            at, turn, _ = warps[scores.argmax()]
            turn = ways[np.abs(ways - turn / PIECE_PX).argmin()]
            near = each.aligner.align(level, at + _AROUND, np.full(len(_AROUND), turn), sigmas)
            warps, scores = np.vstack([warps, near[0]]), np.append(scores, near[1])
            each.consider(rewarped(level.to_picture, warps), scores)


def _location(warp: Points, lead: float, pose: Pose) -> Location:
    at, turn, _ = warp.tolist()
    chance = min(0.999, -math.expm1(-lead / _BY_CHANCE))
    return Location((at.real, at.imag), -cmath.phase(turn), abs(turn), chance, pose)
