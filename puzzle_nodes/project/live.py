"""A project that is kept in a folder, and is solved again in the background after each change."""

import logging
import math
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from puzzle_nodes.model.errors import BadInput, Cancelled, PuzzleError
from puzzle_nodes.model.files.saving import make_folder
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.project.folder_store import TRACING, FolderStore
from puzzle_nodes.project.project import Project
from puzzle_nodes.project.project_file import GRID, PICTURE, ProjectFile, StoredPhoto
from puzzle_nodes.report.guide.content import Guide
from puzzle_nodes.report.solution import read_entries
from puzzle_nodes.vision.reading import Traced


@dataclass(frozen=True, eq=False)
class Result:
    revision: int
    pieces: list[Piece]
    layout: Layout
    guide: Guide
    problems: Mapping[Traced, list[str]]
    """Of each photo, less those that another makes good."""


class LiveProject:
    """Only its own thread touches the `Project`."""

    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self.file = ProjectFile(folder)
        self.store = FolderStore(folder, self.file)
        self.result: Result | None = None
        """It is on the disk before it is here, so an id that was shown outlasts a kill."""
        self.working: tuple[str, int, int] | None = ("Starting", 0, 1)
        self.failure = ""
        self._folder, self._project = folder, Project(folder, store=self.store)
        self._known = self._project.keep_ids()
        self._project.turns = _saved_turns(folder, self._known)
        self._picture: StoredPhoto | None = None
        self._changed, self._wanted, self._closed = threading.Condition(), 1, False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self.solve_again()
        self._thread.join()
        with TRACING:  # Python aborts if it exits while a thread is in OpenCV
            self.file.close()

    def solve_again(self) -> None:
        """Call this after a change. It gives up any solving that is under way."""
        with self._changed:
            self._wanted, self.working = self._wanted + 1, ("Starting", 0, 1)
            self._changed.notify()

    def picture(self) -> StoredPhoto | None:
        """Return the box, unless its owner has deleted its file."""
        boxes = (photo for photo in self.file.photos() if photo.kind == PICTURE)
        return next((box for box in boxes if self.store.path_of(box).exists()), None)

    def _work(self) -> None:
        while not self._closed:
            revision, failure = self._wanted, ""
            try:
                self.result = self._solved(revision)
            except Cancelled:
                continue
            except PuzzleError as error:
                failure = str(error)
            except Exception:  # the page must not wait for ever on a bug
                logging.exception("solving failed")
                failure = "Solving failed. The terminal shows why."
            with self._changed:
                self.failure = failure
                while self._wanted == revision:
                    self.working = None
                    self._changed.wait()

    def _solved(self, revision: int) -> Result | None:
        def progress(stage: str, done: int, total: int) -> None:
            if self._wanted != revision:
                raise Cancelled("the project has changed")
            self.working = stage, done, total

        project, store = self._project, self.store
        store.trace_rest(self._known, progress)
        project.refresh()
        if (picture := self.picture()) != self._picture:
            project.use_picture(store.path_of(picture) if picture else None)
            self._picture = picture
        progress("Comparing photos", 0, 1)
        if not (pieces := project.pieces):
            project.unsave(self._folder)
            return None
        project.hints = [
            Hint("join" if fits else "apart", one, other, "your answer")
            for one, other, fits in self.file.answers()
            if one in pieces and other in pieces
        ]
        if grid := self.file.fact(GRID):
            project.hints.append(Hint("grid", grid[0], grid[1], "your answer"))
        layout = project.solve(progress)
        progress("Drawing", 0, 1)
        project.save(self._folder)
        assert project.guide
        project.turns = {number: pose.angle for number, pose in layout.poses.items()}
        return Result(
            revision, list(project.pieces.values()), layout, project.guide, project.photo_problems
        )


def _saved_turns(folder: Path, pieces: Sequence[Observation]) -> dict[int, float]:
    # A kill may have come between the writing of the two files, which costs only the turns.
    with suppress(BadInput):
        placed = (each for each in read_entries(folder, pieces) if each["island"] is not None)
        return {each["id"]: math.radians(each["turn_deg"]) for each in placed}
    return {}
