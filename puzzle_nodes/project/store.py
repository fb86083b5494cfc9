"""A project's photos, and what was traced in each."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.vision.io.batch import trace_files
from puzzle_nodes.vision.reading import Traced


class Photos(NamedTuple):
    """Those that make up the puzzle at one moment."""

    pieces: tuple[Traced, ...] = ()
    fronts: tuple[Traced, ...] = ()
    """They show the printed faces of the others."""


class PhotoStore:
    """It keeps them in memory. `FolderStore` keeps them on the disk too."""

    def __init__(self) -> None:
        self._pieces: dict[str, Traced] = {}
        self._fronts: dict[str, Traced] = {}

    def trace(
        self,
        paths: Sequence[Path],
        progress: Progress,
        workers: int | None = None,
        known: Sequence[Observation] = (),
        fronts: bool = False,
    ) -> None:
        """Read these images, again if need be. Those that show `known` pieces need no tracing."""
        for traced in trace_files(paths, progress, workers, known):
            (self._fronts if fronts else self._pieces)[os.path.abspath(traced.path)] = traced

    def forget(self, path: str | Path) -> None:
        """Take a photo out, or all those of a ZIP or a folder."""
        name, count = os.path.abspath(path), len(self._pieces) + len(self._fronts)
        for photos in (self._pieces, self._fronts):
            for key in [key for key in photos if f"{key}{os.sep}".startswith(name + os.sep)]:
                del photos[key]
        if len(self._pieces) + len(self._fronts) == count:
            raise BadInput(f"{path}: not a photo of this project")

    def in_use(self) -> Photos:
        return Photos(tuple(self._pieces.values()), tuple(self._fronts.values()))
