"""Register loose pieces to holes by their whole outlines, with ICP.

A damaged piece may have no sound side. What is left of its outline can still follow a hole far
better than any placed piece does, and those show what chance can do.
"""

import math
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.matching.silhouettes import Silhouettes
from puzzle_nodes.matching.superposition import superpose
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, centroid
from puzzle_nodes.model.puzzle.colours import COLOUR_POINTS
from puzzle_nodes.model.puzzle.observation import cut_sides
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.solving.sides.board import Board
from puzzle_nodes.solving.sides.holes.placements import Placement

_SAMPLE, _STRANGERS = 2_000, 16
"""Placed pieces that stand for strangers, and how many of the most alike are registered."""

_SHORTLIST = 3
_STEEPEST = 8.0
"""Strangers are taken to thin out no faster than this power of the misfit."""


def by_outline(
    board: Board, evidence: Evidence, pieces: Sequence[Piece], walls: Ints, loose: Ints, copies: int
) -> list[Placement]:
    """Return the best few pieces for each hole with three walls or four, cut at its corners.

    Where the die made several `copies`, the best strangers have a hole's own shape.
    """
    holes, size = np.flatnonzero((walls >= 0).sum(axis=1) > 2), typical_size(pieces)
    placed = np.flatnonzero(~board.free())[:_SAMPLE]
    if not len(holes) or not len(loose) or len(placed) < _STRANGERS:
        return []
    (rotation, position), curves = board.poses(evidence.sides, steps=2), []
    for own in walls[holes]:
        own = np.roll(own, -1 - int(own.argmin()))  # from where it is open
        own = own[own >= 0]
        laid = evidence.sides[own, ::-1] * rotation[own // 4, None] + position[own // 4, None]
        curves.append(laid - centroid(laid.ravel()))
    shapes, lists = Silhouettes([curve.ravel() for curve in curves]), []
    for numbers, count in ((loose, _SHORTLIST), (placed, _STRANGERS)):
        known = Silhouettes([pieces[number].outline / size for number in numbers])
        found, turns, _ = known.most_alike(shapes, count)
        lists.append((numbers[found], turns))
    tried, turns = (np.hstack(each) for each in zip(*lists, strict=True))

    placements = []
    for hole, curve, numbers, turn in zip(holes.tolist(), curves, tried, turns, strict=True):
        outlines = np.array([pieces[number].outline for number in numbers]) / size
        fit = superpose(curve[:, 3:-2:3].ravel(), outlines[:, ::2], turn)
        strangers = np.sort(fit.misfit[-_STRANGERS:])[copies - 1 :]
        for n, piece in enumerate(numbers[:-_STRANGERS].tolist()):
            corners = np.append(curve[:, 0], curve[-1, -1])[:4] * fit.rotation[n] + fit.shift[n]
            sides = cut_sides(outlines[n], np.roll(corners, 1 + walls[hole].argmin()))
            if sides is not None:
                # Each stranger could lie four ways round.
                llr = -_log_p(fit.misfit[n], strangers, 4 * len(placed))
                llr += _colour_llr(evidence, walls[hole], piece, sides)
                placements.append(Placement(hole, piece, llr, sides=sides))
    return placements


def _colour_llr(evidence: Evidence, walls: Ints, piece: int, sides: Points) -> float:
    """Return the evidence of the print, along the sides that are still much as they were read."""
    moved = np.abs(sides[:, None] - evidence.sides[4 * piece : 4 * piece + 4]).mean(axis=2)
    same, own = (moved.min(axis=1) < 2 / COLOUR_POINTS) & (walls >= 0), moved.argmin(axis=1)
    return float(evidence.beyond_shape(walls[same], 4 * piece + own[same]).sum())


def _log_p(misfit: float, strangers: Floats, among: int) -> float:
    """Return the log p-value of a misfit, given the lowest few of `among` strangers', in order.

    Their number within a misfit grows as a power of it, which Hill's estimator gives.
    """
    if beaten_by := int((strangers <= misfit).sum()):
        return math.log((1 + beaten_by) / among) if beaten_by < len(strangers) else 0.0
    logs = np.log(strangers[: max(2, len(strangers) // 2)])
    power = min(_STEEPEST, 1 / max(1e-9, float((logs[-1] - logs[:-1]).mean())))
    return math.log(len(logs) / among) - power * float(logs[-1] - math.log(misfit))
