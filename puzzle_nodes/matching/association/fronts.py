"""Pair each piece's back with its front: the shape is from one, and the print from the other."""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from puzzle_nodes.matching.icp import icp
from puzzle_nodes.matching.silhouettes import Silhouettes
from puzzle_nodes.model.colours import colour_probes, side_colours
from puzzle_nodes.model.geometry import mirrored
from puzzle_nodes.model.observation import Observation
from puzzle_nodes.model.patch import Patch
from puzzle_nodes.model.piece import typical_size
from puzzle_nodes.model.pose import Box, Pose
from puzzle_nodes.model.progress import Progress

_SHORTLIST = 3
_SAMPLE, _TRIALS = 12, (1, 0.97, 0.98, 0.99, 1.01, 1.02, 1.03, 1.04, 1.05)
_FITS = 0.022
"""The most by which a front and its back differ, in piece sizes. Print hides parts of a front."""

_FITS_ON_SHEET, _FITS_ANYWHERE = 0.012, 0.008
"""It takes this to pair pieces that lie far apart, and those of sheets that do not correspond."""

_NEAR = 0.9
"""A piece that is turned over where it lies stays within this many sizes."""

_MOVE_COST = 0.35
"""A move of one piece size weighs as much as this step in the logarithm of the misfit."""

_NEVER = 1e3


@dataclass(frozen=True)
class _Pair:
    back: int
    front: int
    misfit: float
    front_from_back: Pose
    """Between their frames, with the back mirrored and at the front's scale."""


def with_fronts(
    backs: Sequence[Observation], fronts: Sequence[Observation], progress: Progress
) -> tuple[list[Observation], int]:
    """Return the backs as seen from the front, and how many of them have no front.

    Sheets belong together by their names, or else by their order. What is left is paired by
    shape alone. A built part needs no front, and keeps the picture of its back.
    """
    turned = [_from_the_front(back) for back in backs]
    loose = [back for back in turned if not back.is_group]
    faces = [front for front in fronts if not front.is_group]
    unpaired = len(loose)
    if loose and faces:
        loose, unpaired = _with_prints(loose, faces, progress)
    printed = iter(loose)
    return [back if back.is_group else next(printed) for back in turned], unpaired


def _with_prints(
    backs: list[Observation], fronts: Sequence[Observation], progress: Progress
) -> tuple[list[Observation], int]:
    sheets, pairs = _sheets(backs, fronts), []
    scale = _scale(backs, fronts, sheets[0] if sheets else (range(len(backs)), range(len(fronts))))
    # A cut leaves the back wider than the face, and the print is read from the face's edge.
    wider = typical_size(backs) ** 2 - (typical_size(fronts) / scale) ** 2
    inset = max(0, wider / np.abs(np.diff(backs[0].outline)).sum())
    for done, (own, others) in enumerate(sheets, 1):
        pairs += _paired(backs, own, fronts, others, scale, same_sheet=True)
        progress("Pairing fronts", done, len(sheets))
    own = sorted(set(range(len(backs))) - {pair.back for pair in pairs})
    others = sorted(set(range(len(fronts))) - {pair.front for pair in pairs})
    if own and others:
        pairs += _paired(backs, own, fronts, others, scale, same_sheet=False)
    for pair in pairs:
        backs[pair.back] = _printed(backs[pair.back], fronts[pair.front], pair, scale, inset)
    return backs, len(backs) - len(pairs)


def _from_the_front(piece: Observation) -> Observation:
    """Return a piece as it would look if it were flipped left to right, with no print."""
    cutout = piece.cutout
    if cutout:
        patch = Patch.of(cutout)
        last = patch.first_pixel + (patch.image.shape[1] - 1) * patch.step
        cutout = Patch(patch.image[:, ::-1], -last.conjugate(), patch.step).as_cutout()
    return replace(
        piece,
        outline=mirrored(piece.outline),
        sides=None if piece.sides is None else mirrored(piece.sides)[::-1],
        holes=tuple(map(mirrored, piece.holes)),
        cutout=cutout,
        colours=None,
        spot=piece.spot and replace(piece.spot, back=True),
        digest="",
    )


def _sheets(
    backs: Sequence[Observation], fronts: Sequence[Observation]
) -> list[tuple[list[int], list[int]]]:
    def by_sheet(pieces: Sequence[Observation]) -> dict[str, list[int]]:
        sheets = defaultdict(list)
        for number, piece in enumerate(pieces):
            sheets[str(PurePosixPath(piece.image).with_suffix("")).lower()].append(number)
        return sheets

    own, others = by_sheet(backs), by_sheet(fronts)
    if 2 * len(own.keys() & others.keys()) > len(own) or len(own) != len(others):
        return [(own[name], others[name]) for name in own if name in others]
    return list(zip(own.values(), others.values(), strict=True))


def _scale(
    backs: Sequence[Observation],
    fronts: Sequence[Observation],
    sheet: tuple[Sequence[int], Sequence[int]],
) -> float:
    """Return the fronts' scale. Areas tell it only roughly, for one face may be the fatter."""
    scale = typical_size(fronts) / typical_size(backs)
    pairs = _paired(backs, list(sheet[0][:_SAMPLE]), fronts, list(sheet[1]), scale, True)

    def misfit(trial: float) -> float:
        total = 0.0
        for pair in pairs:
            front, turn = fronts[pair.front], np.array([cmath.rect(1, pair.front_from_back.angle)])
            curve = backs[pair.back].outline[::4] * trial / front.size
            total += icp(curve, front.outline[None, ::2] / front.size, turn).misfit[0]
        return total

    return float(min(scale * np.array(_TRIALS), key=misfit))


def _paired(
    backs: Sequence[Observation],
    own: list[int],
    fronts: Sequence[Observation],
    others: list[int],
    scale: float,
    same_sheet: bool,
) -> list[_Pair]:
    size = typical_size(fronts if len(fronts) < 200 else fronts[:: len(fronts) // 100])
    curves = [backs[n].outline * scale / size for n in own]
    outlines = [fronts[n].outline / size for n in others]
    found, turns = Silhouettes(outlines).most_alike(Silhouettes(curves), _SHORTLIST)
    at = np.array([complex(*fronts[n].centre_px) for n in others])
    moves = np.abs(np.array([complex(*backs[n].centre_px) for n in own])[:, None] * scale - at)
    moves = moves / size if same_sheet else np.full(moves.shape, np.inf)
    far = _FITS_ON_SHEET if same_sheet else _FITS_ANYWHERE
    tried: dict[tuple[int, int], _Pair] = {}
    costs = np.full(moves.shape, _NEVER)

    def register(row: int, columns: Sequence[int], starts: Sequence[complex]) -> None:
        laid = icp(
            curves[row][::4], np.array([outlines[n][::2] for n in columns]), np.array(starts)
        )
        for column, misfit, turn, shift in zip(
            columns, laid.misfit, laid.rotation, laid.shift, strict=True
        ):
            near = moves[row, column] < _NEAR
            cost = math.log(misfit) + _MOVE_COST * min(moves[row, column], 2)
            if misfit < (_FITS if near else far) and cost < costs[row, column]:
                pose = Pose(complex(shift) * size, cmath.phase(turn))
                costs[row, column] = cost
                tried[row, column] = _Pair(own[row], others[column], misfit, pose)

    for row, (columns, starts) in enumerate(zip(found, turns, strict=True)):
        # Many pieces look much the same when turned half round.
        register(row, [*columns, columns[0]], [*starts, -starts[0]])
        nearest = int(moves[row].argmin())
        if moves[row, nearest] < _NEAR and costs[row].min() > math.log(_FITS_ANYWHERE):
            register(row, [nearest] * 24, np.exp(2j * np.pi * np.arange(24) / 24).tolist())
    chosen = zip(*(each.tolist() for each in linear_sum_assignment(costs)), strict=True)
    return [tried[place] for place in chosen if place in tried]


def _printed(
    back: Observation, front: Observation, pair: _Pair, scale: float, inset: float
) -> Observation:
    if front.cutout is None:
        return back
    patch, pose = Patch.of(front.cutout), pair.front_from_back
    colours = None
    if back.sides is not None:
        probes = colour_probes(back.sides, back.size, inset)
        colours = side_colours(patch.colours_at(pose.apply(probes * scale)))
    step = patch.step / scale
    box = Box.around(back.outline).grown(2 * step)
    first = complex(box.low.real, box.high.imag)
    at = ((pose.apply(first * scale) - patch.first_pixel) / patch.step).conjugate()
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    picture = cv2.warpAffine(
        patch.image,
        np.array([[cos, sin, at.real], [-sin, cos, at.imag]]),
        (math.ceil(box.size.real / step), math.ceil(box.size.imag / step)),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    cutout = Patch(np.asarray(picture, np.uint8), first, step).as_cutout()
    spot = front.spot and replace(front.spot, image=front.image, angle=pose.angle)
    return replace(back, colours=colours, cutout=cutout, spot=spot)
