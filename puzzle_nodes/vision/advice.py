"""Say in plain words what is wrong with a picture of pieces, and what to change."""

import numpy as np

from puzzle_nodes.model.geometry import Floats, Image, Points, outward_normals
from puzzle_nodes.model.observation import Observation
from puzzle_nodes.model.patch import Patch
from puzzle_nodes.model.piece import look_like_a_grid, typical_size
from puzzle_nodes.vision.pieces import Detections
from puzzle_nodes.vision.segmentation.background import COLOURED

CUT_BY_FRAME = "cut by the edge of the image"
NO_PIECES = "no pieces found: nothing in the picture has the outline of a jigsaw piece"

_LEAST_PX, _GOOD_PX = 32, 60
"""Across a piece. Solving begins to fail under the first."""

_ACROSS = np.linspace(-0.025, 0.025, 7)[:, None]
_VANISHES, _FADED = 14.0, 0.25
"""An edge was guessed, and not seen, if the colour changes across it by less than this many grey
levels, or this share of what it does around the rest of the piece."""

_GUESSED, _MANY = 0.06, 0.3
"""A piece is spoilt by this share of guessed edge, and a picture by that share of such pieces."""

_HEAP = 1.4
_CLOSE = 0.03
"""In piece sizes."""


def faults_of(image: Image, seen: Detections) -> list[str]:
    """Return a line for each thing that will cost pieces."""
    lines = []
    if seen.cut_by_frame:
        lines.append(f"left out {_pieces(seen.cut_by_frame)} {CUT_BY_FRAME}")
    if not seen.pieces:
        return lines or [NO_PIECES]
    size = typical_size(seen.pieces)
    if size < _LEAST_PX:
        lines.append(
            f"the resolution is too low: pieces are {size:.0f} pixels across; "
            f"move closer, or scan finer, to get {_GOOD_PX} or more"
        )
    # Only in a grid is a large piece, or one without corners, a sign of trouble.
    loose = _loose(seen)[0]
    if look_like_a_grid(loose) and (heaps := sum(piece.size > _HEAP * size for piece in loose)):
        lines.append(
            f"pieces touch or overlap in {heaps} place{'s' * (heaps > 1)}; spread them out"
        )
    return lines if seen.plain else lines + _contrast(image, seen, size)


def crowding(seen: Detections) -> list[str]:
    """Return a line if pieces touch. They were parted, but their edges are unsure there."""
    pieces, outlines = _loose(seen)
    outlines = [outline[::2] for outline in outlines]
    centres = np.array([outline.mean() for outline in outlines])
    radii = np.array([np.abs(outline - outline.mean()).max() for outline in outlines])
    near = np.argwhere(np.triu(np.abs(centres[:, None] - centres) < radii[:, None] + radii, 1))
    close = {
        number
        for one, other in near.tolist()
        if np.abs(outlines[one][:, None] - outlines[other]).min() < _CLOSE * pieces[one].size
        for number in (one, other)
    }
    return [f"{_pieces(len(close))} touch or nearly do; leave a gap between them"] * bool(close)


def _contrast(image: Image, seen: Detections, size: float) -> list[str]:
    pieces, outlines = _loose(seen)
    if not pieces:
        return []
    profiles = np.array([_profiles(image, outline, size) for outline in outlines])
    changes = np.ptp(profiles, axis=1).max(axis=2)
    guessed = changes < np.maximum(_VANISHES, _FADED * np.median(changes, axis=1, keepdims=True))
    if (guessed.mean(axis=1) > _GUESSED).mean() < _MANY:
        return []
    ground = np.median(profiles[:, -1][guessed], axis=0)
    if np.ptp(ground) > COLOURED:
        shade, cure = "some", "a sheet of another colour"
    else:
        shade, other = ("white", "dark") if ground.mean() > 128 else ("dark", "light")
        cure = f"a {other} or a strongly coloured sheet"
    return [
        f"the contrast is too low: {shade} print vanishes into the background, so pieces are lost "
        f"or misshapen; lay them on {cure}"
    ]


def _loose(seen: Detections) -> tuple[list[Observation], list[Points]]:
    """Return the pieces and their outlines, less the built parts, which come first."""
    parts = sum(piece.is_group for piece in seen.pieces)
    return seen.pieces[parts:], seen.outlines_px[parts:]


def _profiles(image: Image, outline: Points, size: float) -> Floats:
    patch = Patch.around(image, outline, _ACROSS.max() * size, 1)
    return patch.colours_at(outline + _ACROSS * size * outward_normals(outline))


def _pieces(count: int) -> str:
    return f"{count} piece{'s' * (count > 1)}"
