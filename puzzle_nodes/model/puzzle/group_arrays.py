"""Joined groups as arrays, for the files that store pieces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from puzzle_nodes.model.plane.geometry import Points, resample_closed
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, Observation


def stored_outline(piece: Observation) -> Points:
    """Return an outline of the usual number of points. A group's own is in `group_arrays`."""
    outline = piece.outline
    return outline if len(outline) == OUTLINE_POINTS else resample_closed(outline, OUTLINE_POINTS)


def group_arrays(pieces: Sequence[Observation]) -> dict[str, Any]:
    """Each group's outline is followed by its holes, all in one array of points."""
    groups = [piece for piece in pieces if piece.is_group]
    curves = [curve for group in groups for curve in (group.outline, *group.holes)]
    return {
        "groups": np.flatnonzero([piece.is_group for piece in pieces]),
        "group_pitches": np.array([group.pitch for group in groups], float),
        "group_holes": np.array([len(group.holes) for group in groups], int),
        "group_points": np.concatenate([np.zeros(0), *curves]).astype(np.complex64),
        "group_ends": np.cumsum([len(curve) for curve in curves], dtype=int),
    }


def with_groups(pieces: list[Observation], arrays: Any) -> list[Observation]:
    """Files of the first releases lack these arrays."""
    if "groups" not in arrays:
        return pieces
    curves, pieces = np.split(arrays["group_points"], arrays["group_ends"])[:-1], list(pieces)
    columns = (arrays[name].tolist() for name in ("groups", "group_pitches", "group_holes"))
    for number, pitch, count in zip(*columns, strict=True):
        (outline, *holes), curves = curves[: 1 + count], curves[1 + count :]
        pieces[number] = replace(pieces[number], outline=outline, pitch=pitch, holes=tuple(holes))
    return pieces
