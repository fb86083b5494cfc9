"""Tell a person's photos from the pictures that earlier runs wrote among them."""

import os
from collections.abc import Iterable
from pathlib import Path

from puzzle_nodes.report.annotation import CHECKED, IDENTIFIED, LOCATED
from puzzle_nodes.report.solution import PICTURE, SOLUTION
from puzzle_nodes.vision.io.files import list_images


def photos_in(sources: Iterable[str | Path], besides: Path | None = None) -> list[Path]:
    """Return the images that these files, folders and wildcards name, less any results.

    The box's picture may lie among them too, and is named as `besides`.
    """
    picture = besides and os.path.realpath(besides)
    paths = (path for path in list_images(sources) if not is_result(path))
    return [path for path in paths if not picture or os.path.realpath(path) != picture]


def is_result(path: Path) -> bool:
    beside_solution = path.name == PICTURE and (path.parent / SOLUTION).exists()
    return beside_solution or path.name == LOCATED or path.name.endswith((CHECKED, IDENTIFIED))
