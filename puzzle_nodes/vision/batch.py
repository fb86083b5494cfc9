"""Read many images on all the cores."""

import hashlib
import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from puzzle_nodes import __version__
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.piece import DUST, Piece, typical_size
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.vision.files import decode_image, read_file, short_names
from puzzle_nodes.vision.pieces import Sightings, find_pieces

CUT_BY_FRAME = "cut by the edge of the image"

_IMAGES_A_WORKER = 8
"""Starting a worker takes about as long as reading this many sheets."""


@dataclass(frozen=True)
class Reading:
    """The pieces in a set of images."""

    pieces: list[Piece]
    problems: list[str]
    """One line for each file that was no use, or that shows only part of a piece."""


def read_pieces(
    paths: Sequence[Path],
    progress: Progress = no_progress,
    workers: int | None = None,
    known: Sequence[Piece] = (),
) -> Reading:
    """Return the pieces in these images, in order. Raises `BadInput` if there are none.

    Workers are spawned, one for each core unless told, so a script that calls this needs the
    `if __name__ == "__main__"` guard. A file that gave some of the `known` pieces, and has not
    changed since, is not traced again.
    """
    names = short_names(list(paths))
    read: dict[int, Sightings | str] = dict(_recalled(paths, names, known))
    fresh = [number for number in range(len(paths)) if number not in read]
    traced = _read_all([paths[n] for n in fresh], [names[n] for n in fresh], workers or _cores())
    for number, result in zip(fresh, traced, strict=True):
        read[number] = result
        progress("Reading images", len(read), len(paths))
    results = [read[number] for number in range(len(paths))]
    found = [
        piece for result in results if isinstance(result, Sightings) for piece in result.pieces
    ]
    # An image of dust alone has no piece beside which its specks look small.
    least = DUST * typical_size(found) if found else 0
    pieces, problems = [], []
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, str):
            problems.append(result)
            continue
        kept = [piece for piece in result.pieces if piece.size >= least]
        whole = len(kept) == len(result.pieces) and not result.cut_by_frame
        pieces += kept if whole else [replace(piece, digest="") for piece in kept]
        if result.cut_by_frame:
            count = f"{result.cut_by_frame} piece{'s' * (result.cut_by_frame > 1)}"
            problems.append(f"{path}: left out {count} {CUT_BY_FRAME}")
        elif not kept:
            problems.append(f"{path}: no pieces found; they must lie apart on a plain background")
    if not pieces:
        others = f" (and no pieces in {len(problems) - 1:,} more)" if len(problems) > 1 else ""
        raise BadInput(problems[0] + others if problems else "no images were given")
    return Reading(pieces, problems)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _recalled(
    paths: Sequence[Path], names: list[str], known: Sequence[Piece]
) -> Iterator[tuple[int, Sightings]]:
    """Yield the place of each file whose pieces are known, and those pieces."""
    files = groupby((p for p in known if p.digest), lambda piece: (piece.digest, piece.image))
    earlier = {digest: list(pieces) for (digest, _), pieces in files}
    for number, path in enumerate(paths if earlier else ()):
        with suppress(BadInput):
            if pieces := earlier.get(_digest(read_file(path))):
                yield number, Sightings([replace(p, image=names[number]) for p in pieces], 0)


def _digest(data: bytes) -> str:
    return hashlib.sha256(__version__.encode() + data).hexdigest()[:32]


def _read_all(paths: Sequence[Path], names: list[str], workers: int) -> Iterator[Sightings | str]:
    workers = min(workers, len(paths) // _IMAGES_A_WORKER, 61)  # Windows allows no more
    if workers < 2:
        yield from map(_read_one, paths, names)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield from pool.map(
            _read_one, paths, names, chunksize=1 + min(15, len(paths) // (32 * workers))
        )
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    cv2.setNumThreads(1)
    # Once glibc has freed a block this large, it reuses the memory of smaller ones. Otherwise
    # it returns each image's to the system, and a third of the time goes on page faults.
    np.empty(30_000_000, np.uint8)


def _read_one(path: Path, name: str) -> Sightings | str:
    try:
        data = read_file(path)
        found, digest = find_pieces(decode_image(data, path), name), _digest(data)
    except BadInput as error:
        return str(error)
    return replace(found, pieces=[replace(piece, digest=digest) for piece in found.pieces])
