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
from pathlib import Path

import cv2
import numpy as np

from puzzle_nodes import __version__
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.stages import finished, is_listened_to
from puzzle_nodes.vision.detections import Detections
from puzzle_nodes.vision.io.files import pictures_at, read_file
from puzzle_nodes.vision.io.listing import Sources, paths_of, unpacked
from puzzle_nodes.vision.io.video import VIDEO_SUFFIXES
from puzzle_nodes.vision.page import Page, page_of
from puzzle_nodes.vision.reading import Reading, Traced, gather
from puzzle_nodes.vision.table.culling import Culling

_BYTES_A_WORKER, _IMAGES_A_WORKER = 2_500_000, 8
"""Starting a worker takes about as long as reading a photo of this size, or this many sheets."""

_MOST_WORKERS = 61
"""Windows allows no more."""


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
            if page := earlier.get(_digest(path)):
                yield number, Traced(path, [Page(Detections(page))])


def _digest(path: Path) -> str:
    """A video has none, since pieces are recalled only for a file of one picture."""
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return ""
    return hashlib.sha256(__version__.encode() + read_file(path)).hexdigest()[:32]


def _read_all(paths: Sequence[Path], workers: int) -> Iterator[Traced]:
    weight = sum(path.stat().st_size for path in paths[:_MOST_WORKERS] if os.path.isfile(path))
    worth = max(len(paths) // _IMAGES_A_WORKER, min(len(paths), weight // _BYTES_A_WORKER))
    workers = min(workers, worth, _MOST_WORKERS)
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


def trace_file(path: Path, look: Callable[[Image, Page], None] | None = None) -> Traced:
    """`look` is shown each picture, and what was found in it."""
    pages: list[Page] = []
    culling = Culling() if path.suffix.lower() in VIDEO_SUFFIXES else None
    try:
        for suffix, image in pictures_at(path):
            finished(f"Decoding {path.name}{suffix}", pixels=image.shape[0] * image.shape[1])
            page = page_of(image, path.name, suffix)
            if look:
                look(image, page)
            if not culling or culling.keeps(page):
                pages.append(page)
        digest = _digest(path) if len(pages) == 1 else ""
    except BadInput as error:
        return Traced(path, pages, str(error))
    return Traced(path, [page.changed(digest=digest) for page in pages])
