"""Keep the traced pieces beside a solution, for a second run and for recognising them again."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from puzzle_nodes.model.colours import COLOURS_SHAPE
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.geometry import resample_closed
from puzzle_nodes.model.piece import OUTLINE_POINTS, SIDE_POINTS, Cutout, Photo, Piece, Spot
from puzzle_nodes.model.saving import replacing

FORMAT_VERSION = 1
PIECES = "pieces.npz"

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ValueError,
    LookupError,
    EOFError,
    TypeError,
    NotImplementedError,
)
_NO_CUTOUT = Cutout(b"", 0j, 0.0)


def write_pieces(pieces: Sequence[Piece], folder: Path) -> None:
    outlines = np.empty((len(pieces), OUTLINE_POINTS), np.complex64)
    sides = np.zeros((len(pieces), 4, SIDE_POINTS), np.complex64)
    for number, piece in enumerate(pieces):
        usual = len(piece.outline) == OUTLINE_POINTS
        outlines[number] = (
            piece.outline if usual else resample_closed(piece.outline, OUTLINE_POINTS)
        )
        if piece.sides is not None:
            sides[number] = piece.sides
    cutouts = [piece.cutout or _NO_CUTOUT for piece in pieces]
    with replacing(folder / PIECES) as file:
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            outlines=outlines,
            sides=sides,
            images=[piece.image for piece in pieces],
            digests=[piece.digest for piece in pieces],
            centres_px=[piece.centre_px for piece in pieces],
            jpegs=np.frombuffer(b"".join(cutout.jpeg for cutout in cutouts), np.uint8),
            jpeg_ends=np.cumsum([len(cutout.jpeg) for cutout in cutouts]),
            first_pixels=[cutout.first_pixel for cutout in cutouts],
            steps=[cutout.step for cutout in cutouts],
            **_colour_arrays(pieces),
            **_spot_arrays(pieces),
        )


def _colour_arrays(pieces: Sequence[Piece]) -> dict[str, Any]:
    seen = [piece.colours for piece in pieces if piece.colours is not None]
    return {
        "coloured": np.flatnonzero([piece.colours is not None for piece in pieces]),
        "colours": np.array(seen, np.uint8).reshape(-1, *COLOURS_SHAPE),
    }


def _spot_arrays(pieces: Sequence[Piece]) -> dict[str, Any]:
    spots = [piece.spot for piece in pieces if piece.spot]
    photos = {photo: n for n, photo in enumerate(dict.fromkeys(spot.photo for spot in spots))}
    return {
        "spotted": np.flatnonzero([bool(piece.spot) for piece in pieces]),
        "spots": np.array([(photos[s.photo], *s.centre, s.radius, s.angle) for s in spots]),
        "spot_images": np.array([spot.image for spot in spots], str),
        "photos": np.frombuffer(b"".join(photo.jpeg for photo in photos), np.uint8),
        "photo_sizes": np.array([(len(p.jpeg), p.width, p.height) for p in photos], int),
    }


def read_saved_pieces(folder: Path) -> list[Piece]:
    """Return the pieces of the solution in this folder, in the order of their ids."""
    path = folder / PIECES
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if arrays["format_version"] != FORMAT_VERSION:
                raise BadInput(f"{path}: written by a later release, which is needed to read it")
            return _pieces(arrays)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; `puzzle solve` writes this file") from error
    except _DAMAGE as error:
        raise BadInput(f"{path}: the file is damaged; run `puzzle solve` again") from error


def _pieces(arrays: Any) -> list[Piece]:
    jpegs = np.split(arrays["jpegs"], arrays["jpeg_ends"][:-1])
    frames = zip(jpegs, arrays["first_pixels"].tolist(), arrays["steps"].tolist(), strict=True)
    cutouts = [Cutout(jpeg.tobytes(), *frame) if len(jpeg) else None for jpeg, *frame in frames]
    curves = (
        arrays["outlines"].reshape(-1, OUTLINE_POINTS),
        arrays["sides"].reshape(-1, 4, SIDE_POINTS),
    )
    sources = (arrays[name].tolist() for name in ("images", "centres_px", "digests"))
    colours, spots = {}, {}
    if "colours" in arrays:  # release 0.1 wrote neither
        colours = dict(zip(arrays["coloured"].tolist(), arrays["colours"], strict=True))
        spots = _spots(arrays)
    return [
        Piece(
            outline,
            sides if sides.any() else None,
            image,
            (x, y),
            None,
            cutout,
            digest,
            colours.get(number),
            spots.get(number),
        )
        for number, (outline, sides, cutout, image, (x, y), digest) in enumerate(
            zip(*curves, cutouts, *sources, strict=True)
        )
    ]


def _spots(arrays: Any) -> dict[int, Spot]:
    sizes = arrays["photo_sizes"].reshape(-1, 3)
    jpegs = np.split(arrays["photos"], np.cumsum(sizes[:, 0]))
    photos = [Photo(j.tobytes(), *size[1:]) for j, size in zip(jpegs, sizes.tolist(), strict=False)]
    columns = (arrays[name].tolist() for name in ("spotted", "spot_images", "spots"))
    return {
        number: Spot(photos[int(photo)], image, (x, y), radius, angle)
        for number, image, (photo, x, y, radius, angle) in zip(*columns, strict=True)
    }
