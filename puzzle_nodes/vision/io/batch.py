"""Read many images on all the cores."""

import gc
import hashlib
import multiprocessing
import os
import signal
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import cv2
import numpy as np

from puzzle_nodes import __version__
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import are_dust, typical_size
from puzzle_nodes.model.stages import finished, is_listened_to
from puzzle_nodes.vision.advice import NO_PIECES, faults_of
from puzzle_nodes.vision.io.files import decode_pages, page_name, read_file
from puzzle_nodes.vision.io.listing import Sources, paths_of, short_names, unpacked
from puzzle_nodes.vision.io.thumbnails import with_spots
from puzzle_nodes.vision.pieces import Detections, find_pieces

_IMAGES_A_WORKER = 8
"""Starting a worker takes about as long as reading this many sheets."""

_FEWEST_FAR = 3
"""It takes this many small things that look like pieces to show that they are."""


@dataclass(frozen=True, eq=False)
class Traced:
    """What one file shows."""

    path: Path
    pages: list[list[Observation]]
    problems: list[str]


@dataclass(frozen=True)
class Reading:
    """The observations in a set of images."""

    pieces: list[Observation]
    problems: list[str]
    """One line for each file that was no use, or that should be taken again."""

    def checked(self) -> "Reading":
        """Return it, or raise `BadInput` if it has no pieces."""
        if self.pieces:
            return self
        more = len(self.problems) - 1
        others = f" (and no pieces in {more:,} more)" if more > 0 else ""
        raise BadInput(self.problems[0] + others if self.problems else "no images were given")


def read_observations(
    paths: Sources,
    progress: Progress = no_progress,
    workers: int | None = None,
    known: Sequence[Observation] = (),
) -> Reading:
    """Return the pieces in these images, in order. Raises `BadInput` if there are none.

    Workers are spawned, one for each core unless told, so a script that calls this needs the
    `if __name__ == "__main__"` guard. A file that gave some of the `known` pieces, and has not
    changed since, is not traced again.
    """
    images = [image for path in paths_of(paths) for image in unpacked(Path(path))]
    return gather(trace_files(images, progress, workers, known)).checked()


def trace_files(
    paths: Sequence[Path], progress: Progress, workers: int | None, known: Sequence[Observation]
) -> list[Traced]:
    """Return what each file shows, whatever the others do."""
    # A debugger wants to see every stage of every file, which it can only in this process.
    known, workers = ((), 1) if is_listened_to() else (known, workers)
    read = dict(_recalled(paths, known))
    fresh = [number for number in range(len(paths)) if number not in read]
    traced = _read_all([paths[number] for number in fresh], workers or _cores())
    for number, result in zip(fresh, traced, strict=True):
        read[number] = result
        progress("Reading images", len(read), len(paths))
    return [read[number] for number in range(len(paths))]


def gather(files: Sequence[Traced]) -> Reading:
    """Return the files' observations less any dust, under names that tell the files apart."""
    found = [seen for file in files for page in file.pages for seen in page]
    # An image of dust alone has no piece beside which its specks look small.
    dust = set(compress(found, are_dust(found)))
    pieces, problems = [], []
    for file, name in zip(files, short_names([file.path for file in files]), strict=True):
        kept = []
        for number, page in enumerate(file.pages):
            image = page_name(name, number)
            kept += [replace(seen, image=image) for seen in _dusted(page, dust)]
        whole = len(kept) == sum(map(len, file.pages)) and not file.problems
        pieces += kept if whole else [replace(seen, digest="") for seen in kept]
        problems += file.problems or [f"{file.path}: {NO_PIECES}"] * (not kept)
    return Reading(pieces, problems)


def _dusted(page: list[Observation], dust: set[Observation]) -> list[Observation]:
    """Return an image's pieces less its dust, unless it was only taken from farther off."""
    if dust.isdisjoint(page) or any(seen.is_group for seen in page):
        return page
    size = typical_size(page)
    sound = {seen for seen in page if seen.sides is not None or count_tabs(seen.outline, size)}
    far = len(sound) >= _FEWEST_FAR or all(map(_is_proven, page))
    return [seen for seen in page if seen not in dust or (far and seen in sound)]


def _is_proven(seen: Observation) -> bool:
    """Return whether it is a piece by its own looks, whatever its size."""
    tabbed = seen.sides is not None and count_tabs(seen.outline, seen.size) > 1
    return tabbed or seen.sigmas is not None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _recalled(paths: Sequence[Path], known: Sequence[Observation]) -> Iterator[tuple[int, Traced]]:
    """Yield the place of each file whose pieces are known, and those pieces."""
    images = defaultdict(list)
    for seen in known:
        images[seen.digest, seen.image].append(seen)
    # A built part that was resized is not as it was traced, even if the pieces beside it are.
    changed = {seen.image for seen in known if seen.is_group and not seen.digest}
    earlier = {
        digest: page for (digest, image), page in images.items() if digest and image not in changed
    }
    for number, path in enumerate(paths if earlier else ()):
        with suppress(BadInput):
            if page := earlier.get(_digest(read_file(path))):
                yield number, Traced(path, [page], [])


def _digest(data: bytes) -> str:
    return hashlib.sha256(__version__.encode() + data).hexdigest()[:32]


def _read_all(paths: Sequence[Path], workers: int) -> Iterator[Traced]:
    workers = min(workers, len(paths) // _IMAGES_A_WORKER, 61)  # Windows allows no more
    if workers < 2:
        yield from map(trace_file, paths)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield from pool.map(trace_file, paths, chunksize=1 + min(15, len(paths) // (32 * workers)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    cv2.setNumThreads(1)
    gc.freeze()  # the collector need never search the modules
    # Once glibc has freed a block this large, it reuses the memory of smaller ones. Otherwise
    # it returns each image's to the system, and a third of the time goes on page faults.
    np.empty(30_000_000, np.uint8)


def trace_file(path: Path, look: Callable[[Image, Detections], None] | None = None) -> Traced:
    """`look` is shown each page, and what was found in it."""
    pages: list[list[Observation]] = []
    problems, digest = [], ""
    try:
        data = read_file(path)
        for page, image in enumerate(decode_pages(data, path)):
            name = page_name(path.name, page)
            finished(f"Decoding {name}", pixels=image.shape[0] * image.shape[1])
            found = find_pieces(image, name)
            if look:
                look(image, found)
            pages.append(with_spots(image, found.pieces))
            problems += [
                f"{page_name(str(path), page)}: {line}" for line in faults_of(image, found)
            ]
            digest = "" if page else _digest(data)  # pieces are recalled a file at a time
    except BadInput as error:
        problems.append(str(error))
    return Traced(path, [[replace(s, digest=digest) for s in page] for page in pages], problems)
