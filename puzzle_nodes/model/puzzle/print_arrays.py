"""The pictures and colours of pieces as named arrays, as the stored formats keep them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.colours import COLOURS_SHAPE, coloured
from puzzle_nodes.model.puzzle.observation import Cutout, Observation

_NO_CUTOUT = Cutout(b"", 0j, 0.0)


def print_arrays(pieces: Sequence[Observation]) -> dict[str, Any]:
    return {"jpegs": np.frombuffer(b"".join(jpegs_of(pieces)), np.uint8), **print_index(pieces)}


def jpegs_of(pieces: Sequence[Observation]) -> list[bytes]:
    return [(piece.cutout or _NO_CUTOUT).jpeg for piece in pieces]


def print_index(pieces: Sequence[Observation]) -> dict[str, Any]:
    """Return all the arrays but `jpegs`, which holds the pictures end to end."""
    cutouts = [piece.cutout or _NO_CUTOUT for piece in pieces]
    colours = [piece.colours for piece in pieces if piece.colours is not None]
    return {
        "jpeg_ends": np.cumsum([len(cutout.jpeg) for cutout in cutouts], dtype=int),
        "first_pixels": np.array([cutout.first_pixel for cutout in cutouts], complex),
        "steps": np.array([cutout.step for cutout in cutouts], float),
        "coloured": np.flatnonzero([piece.colours is not None for piece in pieces]),
        "colours": np.array(colours, np.uint8).reshape(-1, *COLOURS_SHAPE),
    }


def with_prints(pieces: list[Observation], arrays: Any) -> list[Observation]:
    """Return the pieces with what the arrays hold for them. Release 0.1 wrote fewer."""
    if "jpegs" not in arrays or not pieces:
        return pieces
    jpegs = np.split(arrays["jpegs"], arrays["jpeg_ends"][:-1])
    frames = zip(jpegs, arrays["first_pixels"].tolist(), arrays["steps"].tolist(), strict=True)
    cutouts = [Cutout(jpeg.tobytes(), *frame) if len(jpeg) else None for jpeg, *frame in frames]
    colours = {}
    if "colours" in arrays:
        rows = arrays["colours"].reshape(-1, *COLOURS_SHAPE)
        colours = dict(zip(arrays["coloured"].tolist(), rows, strict=True))
    return [
        _with_colours(replace(piece, cutout=cutout, colours=colours.get(number)))
        for number, (piece, cutout) in enumerate(zip(pieces, cutouts, strict=True))
    ]


def _with_colours(piece: Observation) -> Observation:
    """Release 0.4 and earlier stored no colours of a piece that has no corners."""
    if piece.sides is None and piece.colours is None and piece.cutout and not piece.is_group:
        patch = Patch.of(piece.cutout)
        return coloured(piece, patch) if np.ptp(patch.image, axis=2).any() else piece
    return piece
