"""Keep the traced pieces beside a solution, for a second run and for recognising them again."""

import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import replacing
from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.puzzle.group_arrays import group_arrays, stored_outline, with_groups
from puzzle_nodes.model.puzzle.observation import (
    OUTLINE_POINTS,
    SIDE_POINTS,
    Observation,
    Photo,
    Spot,
)
from puzzle_nodes.model.puzzle.piece import Piece, as_pieces
from puzzle_nodes.model.puzzle.print_arrays import jpegs_of, print_index, with_prints
from puzzle_nodes.report.inputs import Inputs

FORMAT_VERSION = 1
PIECES = "pieces.npz"

_Part = TypeVar("_Part")

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ValueError,
    LookupError,
    EOFError,
    TypeError,
    NotImplementedError,
)


_write_header: Callable[[IO[bytes], dict[str, Any]], None] = np.lib.format.write_array_header_1_0


@dataclass(frozen=True)
class _Streamed:
    """An array that is written part by part. Held whole, it would be a second copy of a puzzle."""

    parts: Iterable[bytes]
    shape: tuple[int, ...]
    dtype: DTypeLike

    @staticmethod
    def joining(files: Sequence[bytes]) -> "_Streamed":
        return _Streamed(files, (sum(map(len, files)),), np.uint8)

    @staticmethod
    def stacking(curves: Iterable[Points], *shape: int) -> "_Streamed":
        parts = (np.asarray(curve, np.complex64).tobytes() for curve in curves)
        return _Streamed(parts, shape, np.complex64)


def write_pieces(pieces: Sequence[Observation], folder: Path, inputs: Inputs | None = None) -> None:
    outlines = map(stored_outline, pieces)
    no_sides = np.zeros((4, SIDE_POINTS), np.complex64)
    sides = (no_sides if piece.sides is None else piece.sides for piece in pieces)
    with replacing(folder / PIECES) as file:
        _write_arrays(
            file,
            format_version=FORMAT_VERSION,
            outlines=_Streamed.stacking(outlines, len(pieces), OUTLINE_POINTS),
            sides=_Streamed.stacking(sides, len(pieces), *no_sides.shape),
            images=[piece.image for piece in pieces],
            digests=[piece.digest for piece in pieces],
            centres_px=[piece.centre_px for piece in pieces],
            scales=[piece.scale for piece in pieces],
            unsure=np.flatnonzero([piece.sigmas is not None for piece in pieces]),
            sigmas=np.array([p.sigmas for p in pieces if p.sigmas is not None], np.float32),
            jpegs=_Streamed.joining(jpegs_of(pieces)),
            **print_index(pieces),
            **_spot_arrays(pieces),
            **group_arrays(pieces),
            **(inputs.arrays() if inputs else {}),
        )


def _write_arrays(file: BinaryIO, **arrays: Any) -> None:
    """Write what `np.savez` does."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if not isinstance(array, _Streamed):
                    np.save(member, array, allow_pickle=False)
                    continue
                header = {"descr": np.dtype(array.dtype).str, "shape": array.shape}
                _write_header(member, header | {"fortran_order": False})
                member.writelines(array.parts)


def _spot_arrays(pieces: Sequence[Observation]) -> dict[str, Any]:
    spots = [piece.spot for piece in pieces if piece.spot]
    photos = {photo: n for n, photo in enumerate(dict.fromkeys(spot.photo for spot in spots))}
    return {
        "spotted": np.flatnonzero([bool(piece.spot) for piece in pieces]),
        "spots": np.array([(photos[s.photo], *s.centre, s.radius, s.angle) for s in spots]),
        "spot_images": np.array([spot.image for spot in spots], str),
        "spot_backs": np.array([spot.back for spot in spots], bool),
        "photos": _Streamed.joining([photo.jpeg for photo in photos]),
        "photo_sizes": np.array([(len(p.jpeg), p.width, p.height) for p in photos], int),
    }


def read_saved_pieces(folder: str | Path) -> list[Piece]:
    """Return the pieces of the solution in this folder, each at the place of its id."""
    return as_pieces(saved_observations(Path(folder)))


def saved_observations(folder: Path) -> list[Observation]:
    """Return the best observation of each of those pieces."""
    return _read(folder, _pieces)


def read_inputs(folder: Path) -> Inputs:
    return _read(folder, Inputs.of_arrays)


def _read(folder: Path, part: Callable[[Any], _Part]) -> _Part:
    path = folder / PIECES
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if arrays["format_version"] != FORMAT_VERSION:
                raise BadInput(f"{path}: written by a later release, which is needed to read it")
            return part(arrays)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; `puzzle solve` writes this file") from error
    except _DAMAGE as error:
        raise BadInput(f"{path}: the file is damaged; run `puzzle solve` again") from error


def _pieces(arrays: Any) -> list[Observation]:
    curves = (
        arrays["outlines"].reshape(-1, OUTLINE_POINTS),
        arrays["sides"].reshape(-1, 4, SIDE_POINTS),
    )
    sources = (arrays[name].tolist() for name in ("images", "centres_px", "digests"))
    spots = _spots(arrays) if "spots" in arrays else {}  # release 0.1 wrote none
    pieces = [
        Observation(
            outline, sides if sides.any() else None, image, (x, y), digest=digest, spot=spots.get(n)
        )
        for n, (outline, sides, image, (x, y), digest) in enumerate(
            zip(*curves, *sources, strict=True)
        )
    ]
    pieces = with_groups(pieces, arrays)
    if "unsure" in arrays:
        rows = arrays["sigmas"].reshape(-1, OUTLINE_POINTS)
        for number, sigmas in zip(arrays["unsure"].tolist(), rows, strict=True):
            pieces[number] = replace(pieces[number], sigmas=sigmas)
    scales = arrays["scales"].tolist() if "scales" in arrays else [1.0] * len(pieces)
    return with_prints([replace(p, scale=s) for p, s in zip(pieces, scales, strict=True)], arrays)


def _spots(arrays: Any) -> dict[int, Spot]:
    sizes = arrays["photo_sizes"].reshape(-1, 3)
    jpegs = np.split(arrays["photos"], np.cumsum(sizes[:, 0]))
    photos = [Photo(j.tobytes(), *size[1:]) for j, size in zip(jpegs, sizes.tolist(), strict=False)]
    columns = (arrays[name].tolist() for name in ("spotted", "spot_images", "spots"))
    backs = arrays["spot_backs"] if "spot_backs" in arrays else np.zeros(len(arrays["spotted"]))
    return {
        number: Spot(photos[int(photo)], image, (x, y), radius, angle, bool(back))
        for number, image, (photo, x, y, radius, angle), back in zip(*columns, backs, strict=True)
    }
