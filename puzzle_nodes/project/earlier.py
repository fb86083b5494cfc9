"""The result of `puzzle solve` that a served folder held, which is kept in a folder within it."""

from collections import defaultdict
from pathlib import Path

from puzzle_nodes.model.files.saving import make_folder, remove, save
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.report.piece_file import saved_observations, write_pieces
from puzzle_nodes.report.solution import GUIDE, SOLUTION, read_entries
from puzzle_nodes.vision.io.files import read_file


class EarlierResult:
    def __init__(self, project: Path) -> None:
        self._project, self.folder = project, project / "earlier"

    def set_aside(self) -> None:
        """Copy the project's result here, before the project writes over it."""
        saved = saved_observations(self._project)
        pieces = [saved[entry["id"]] for entry in read_entries(self._project, saved)]
        make_folder(self.folder)
        for name in (SOLUTION, GUIDE):
            if (self._project / name).exists():
                save(self.folder / f"old-{name}", read_file(self._project / name))
        write_pieces(pieces, self.folder)

    def by_image(self) -> dict[str, list[Observation]]:
        pieces = defaultdict(list)
        for seen in saved_observations(self.folder):
            pieces[seen.image].append(seen)
        return pieces

    def erase(self, image: str) -> None:
        """Delete the pieces of one image, and the guide, which has a copy of it."""
        remove(self.folder / f"old-{GUIDE}")
        rest = [seen for seen in saved_observations(self.folder) if seen.image != image]
        write_pieces(rest, self.folder)
