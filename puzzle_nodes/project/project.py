"""One puzzle, to which photos are added one at a time or all at once.

What imports SciPy is imported late. It is slow to load, and `puzzle solve` loads it while its
workers read the images.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.positions import read_positions
from puzzle_nodes.model.files.saving import jpeg_of
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.location import Bearings, Location
from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece, Track
from puzzle_nodes.model.stages import finished
from puzzle_nodes.project.ids import image_rank, numbered, order_of, same_puzzle, with_pieces
from puzzle_nodes.project.photos import photos_in, skipped_in
from puzzle_nodes.project.store import Photos, PhotoStore
from puzzle_nodes.report.guide.content import Guide
from puzzle_nodes.report.inputs import Inputs
from puzzle_nodes.report.piece_file import PIECES, saved_observations
from puzzle_nodes.report.solution import (
    new_numbering,
    remove_solution,
    saved_numbering,
    write_solution,
)
from puzzle_nodes.vision.io.files import decode_image, read_file
from puzzle_nodes.vision.io.listing import folders_among
from puzzle_nodes.vision.reading import Reading, Traced

if TYPE_CHECKING:
    from puzzle_nodes.matching.picture.locating import Locator
    from puzzle_nodes.matching.sides.index import SideIndex

_BOX_QUALITY = 95
"""A result keeps the box's picture as a JPEG of its own, which has none of a photo's metadata."""


@dataclass(frozen=True)
class _Box:
    path: Path
    locator: "Locator"
    jpeg: bytes


class Project:
    def __init__(
        self,
        folder: str | Path | None = None,
        positions: str | Path | None = None,
        *,
        store: PhotoStore | None = None,
    ):
        """Start with no photos.

        If `folder` holds an earlier result, its photos need no tracing when they are added, and
        its pieces keep their ids. `positions` is a file of where a moving camera took each photo.
        """
        self.hints: list[Hint] = []
        self.layout: Layout | None = None
        """The result of `solve`, until a photo is added or removed."""
        self.turns: dict[int, float] = {}
        """Each piece's turn in an earlier layout, as which the next one stands if it can."""
        self.guide: Guide | None = None
        """The one that `save` last wrote."""
        self._store, self._photos = store or PhotoStore(), Photos()
        self._positions = (Path(positions), read_positions(Path(positions))) if positions else None
        self._saved: list[Track] = []
        self._saved_numbering = self._numbering = ""
        self._unread: list[str] = []
        self._folders: list[Path] = []
        self._skipped: list[str] = []
        if folder and (path := Path(folder, PIECES)).exists():
            try:
                self._saved = [(seen,) for seen in saved_observations(path.parent)]
                self._saved_numbering = saved_numbering(path.parent)
            except BadInput:
                self._unread = [f"{path}: cannot be read, so the pieces are numbered afresh"]
        self._given: list[Track] = []
        """A track for each id that has been shown to anyone."""
        self._associated: tuple[list[Track], list[str]] | None = None
        self._index: SideIndex | None = None
        self._picture: _Box | None = None
        self._unheeded: list[str] = []

    @staticmethod
    def of_scan(
        pieces: Sequence[Piece], problems: Sequence[str] = (), index: "SideIndex | None" = None
    ) -> "Project":
        """Return the project of a catalogue's pieces. `index` is one that holds them already."""
        project, tracks = _Scan(), [piece.observations for piece in pieces]
        project._associated, project._given, project._index = (tracks, [*problems]), tracks, index
        return project

    def add(
        self,
        *sources: str | Path,
        fronts: bool = False,
        progress: Progress = no_progress,
        workers: int | None = None,
    ) -> None:
        """Trace the images that these files, folders and wildcards name.

        One that was added before is read again. `fronts` show the printed faces of the others.
        """
        known = [] if fronts else [track[0] for track in self._saved]
        picture = self._picture.path if self._picture else None
        self._store.trace(photos_in(sources, picture), progress, workers, known, fronts)
        self.refresh()
        self._folders = [each for each in self._folders if each.is_dir()] + folders_among(sources)
        read = [*(os.path.abspath(each.path) for each in chain(*self._photos)), picture or ""]
        self._skipped = skipped_in(self._folders, read) if self._folders else []

    def remove(self, path: str | Path) -> None:
        """Take a photo out, or all those of a ZIP or a folder. The other pieces keep their ids."""
        self._store.forget(path)
        self.refresh()

    def refresh(self) -> None:
        """Take the photos that the store has now. Until then, another thread may change it."""
        if (photos := self._store.in_use()) != self._photos:
            self._photos, self._associated, self.layout = photos, None, None

    def keep_ids(self) -> list[Observation]:
        """Give no id of the folder's result to another piece, and return that result's pieces."""
        self._given, self._numbering = self._saved, self._saved_numbering
        return [track[0] for track in self._saved]

    def use_picture(self, path: str | Path | None) -> None:
        """Take the box's picture, or a photo of its lid, as evidence. None takes it away."""
        from puzzle_nodes.matching.picture.locating import Locator

        if path:
            image = decode_image(read_file(Path(path)), path)
            self._picture = _Box(Path(path), Locator(image), jpeg_of(image, _BOX_QUALITY))
        else:
            self._picture = None
        self.layout, self._unheeded = None, []

    @property
    def pieces(self) -> dict[int, Piece]:
        """The pieces by id."""
        pieces = self._numbered(self._associate(no_progress)[0])
        self._given = with_pieces(self._earlier(), pieces)
        return {piece.id: piece for piece in sorted(pieces, key=lambda piece: piece.id)}

    @property
    def problems(self) -> list[str]:
        """A line for each file that was no use, or that should be taken again."""
        return self._unread + self._skipped + self._associate(no_progress)[1] + self._unheeded

    @property
    def photo_problems(self) -> dict[Traced, list[str]]:
        """Those of the `problems` that each photo has."""
        lines = self._associate(no_progress)[1]
        return {
            photo: [line for line in lines if line.startswith((f"{photo.path}:", f"{photo.path}#"))]
            for photo in self._photos.pieces
        }

    def checked(self, progress: Progress) -> list[str]:
        """Return `problems`, or raise `BadInput` if the photos show no pieces."""
        tracks, problems = self._associate(progress)
        if self._photos.pieces or problems:
            Reading(tracks, problems).checked()
        return self.problems

    def solve(self, progress: Progress = no_progress, method: str = METHODS[0]) -> Layout:
        """Return where each piece belongs. Raises `BadInput` if there are no pieces."""
        from puzzle_nodes.matching.association.by_layout import by_layout
        from puzzle_nodes.solving.solver import solve

        self.checked(progress)
        tracks, problems = self._associate(progress)
        pieces = self._numbered(tracks)

        def solved(pieces: Sequence[Piece]) -> Layout:
            bearings = Bearings(self._located(pieces, progress), self.turns)
            return solve(
                pieces,
                progress,
                hints=self.hints,
                method=method,
                index=self._index,
                bearings=bearings,
            )

        layout = solved(pieces)
        if len(tracks := by_layout(pieces, layout)) < len(pieces):
            self._associated, self._index = (tracks, problems), None
            layout = solved(pieces := self._numbered(tracks))
        self._given, self.layout = with_pieces(self._earlier(), pieces), layout
        return layout

    def save(self, folder: str | Path) -> None:
        """Write the result files. It solves first if there is no layout."""
        layout, pieces = self.layout or self.solve(), list(self.pieces.values())
        by_id = [track[0] for track in self._given]
        order = self._order()
        first = min((s for p in pieces for s in p.observations), key=lambda s: image_rank(s, order))
        self._numbering = self._numbering or new_numbering(by_id)
        held = [h for h in self.hints if not any(r.startswith(str(h)) for r in layout.refused)]
        inputs = Inputs(self._numbering, held)
        if box := self._picture:
            inputs = replace(inputs, picture_name=box.path.name, picture=box.jpeg)
        self.guide = write_solution(
            pieces, layout, Path(folder), self.problems, by_id, first, inputs
        )

    def unsave(self, folder: Path) -> None:
        """Take the result files of a project that has no pieces left away. Their ids are kept."""
        if self._given:
            remove_solution([track[0] for track in self._given], folder, self._numbering)

    def _located(self, pieces: Sequence[Piece], progress: Progress) -> dict[int, Location]:
        if not self._picture:
            return {}
        path, locator = self._picture.path, self._picture.locator
        places = zip(pieces, locator.locate(pieces, progress), strict=True)
        located = {piece.id: place for piece, place in places if place}
        ignored = f"{path}: these pieces were not found in this picture, so it is ignored"
        self._unheeded = [] if located else [ignored]
        finished("The box's picture", located=len(located))
        return located

    def _associate(self, progress: Progress) -> tuple[list[Track], list[str]]:
        from puzzle_nodes.project.association import associate

        if self._associated is None:
            self._associated = associate(*self._photos, self._positions, progress)
            seen = sum(map(len, self._associated[0]))
            finished("Association", observations=seen, pieces=len(self._associated[0]))
        return self._associated

    def _earlier(self) -> list[Track]:
        """Return a track for each id so far. A folder that held another puzzle gives none."""
        if self._given or not self._saved:
            return self._given
        if not same_puzzle(self._associate(no_progress)[0], self._saved):
            return []
        self._numbering = self._saved_numbering
        return self._saved

    def _numbered(self, tracks: list[Track]) -> list[Piece]:
        return numbered(tracks, self._earlier(), self._order())

    def _order(self) -> dict[str, int]:
        return order_of([traced.path for traced in self._photos.pieces])


class _Scan(Project):
    """Others hold a catalogue's outlines by id, so a merged piece takes its best observation's."""

    def _numbered(self, tracks: list[Track]) -> list[Piece]:
        best = super()._numbered([track[:1] for track in tracks])
        return [Piece(piece.id, track) for piece, track in zip(best, tracks, strict=True)]
