"""Tell a person's photos from the pictures that earlier runs wrote among them."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from puzzle_nodes.report.annotation import CHECKED, IDENTIFIED, LOCATED, STAGE
from puzzle_nodes.report.solution import PICTURE, SOLUTION
from puzzle_nodes.vision.io.listing import exists, list_images, skipped_folders, unpacked


def photos_in(sources: Iterable[str | Path], besides: Path | None = None) -> list[Path]:
    """Return the images that these files, folders and wildcards name, less any results.

    The box's picture may lie among them too, and is named as `besides`.
    """
    picture = set(map(os.path.realpath, unpacked(besides) if besides else ()))
    paths = (path for path in list_images(sources) if not is_result(path))
    return [path for path in paths if not picture or os.path.realpath(path) not in picture]


def skipped_in(sources: Iterable[str | Path], read: Iterable[str | Path]) -> list[str]:
    """Return a line for each folder within these that holds a photo which is not `read`."""
    known = cache(lambda: set(map(os.path.realpath, read)))  # few folders have any within them
    return skipped_folders(sources, lambda p: is_result(p) or os.path.realpath(p) in known())


def is_result(path: Path) -> bool:
    beside_solution = path.name == PICTURE and exists(path.parent / SOLUTION)
    return (
        beside_solution or path.name == LOCATED or path.name.endswith((CHECKED, IDENTIFIED, STAGE))
    )
