"""Write result files whole or not at all."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import cv2

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image

_BUFFER_BYTES = 2**20

_WAITS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 1, 1, 1)
"""On Windows, a virus scanner or an indexer holds a new file for a moment, and up to seconds."""


def make_folder(folder: Path) -> None:
    """Make sure that results can be written here, before the work that leads to them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise BadInput(f"{folder}: this is a file, and a folder is needed") from error
    except OSError as error:
        raise BadInput(f"{folder}: cannot make this folder: {error.strerror}") from error
    if not os.access(folder, os.W_OK):
        raise BadInput(f"{folder}: no permission to write in this folder")


def save(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace a file in one step, so that a failure leaves the old one as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb", _BUFFER_BYTES) as file:
            yield file
        when_free(lambda: draft.replace(path))
    except OSError as error:
        raise BadInput(f"{path}: cannot write this file: {error.strerror}") from error
    finally:
        with suppress(BadInput):  # it would hide why the file was not written
            remove(draft)


def remove(path: Path) -> None:
    """Take away the result of an earlier run, which would be taken for this one's."""
    try:
        when_free(lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise BadInput(f"{path}: cannot remove this file: {error.strerror}") from error


def when_free(change: Callable[[], object]) -> None:
    """Rename or remove a file, and try again for as long as another program may be holding it."""
    for wait_s in _WAITS_S:
        with suppress(PermissionError):
            change()
            return
        time.sleep(wait_s)
    change()


def save_image(path: Path, image: Image) -> None:
    """Save a picture in the format that the file's suffix names."""
    save(path, cv2.imencode(path.suffix, image)[1].tobytes())


def jpeg_of(image: Image, quality: int = 80) -> bytes:
    """Return a picture that, by default, is only fit to be looked at."""
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
