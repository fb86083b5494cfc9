"""Write the picture, the counts and the time of each stage to a folder."""

import csv
import io
import re
import time
from pathlib import Path

from puzzle_nodes.model.files.saving import make_folder, remove, save, save_image
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.model.stages import Joined, Result, Traces
from puzzle_nodes.report.annotation import STAGE, draw_outlined
from puzzle_nodes.report.picture import draw_layout
from puzzle_nodes.solving.result.arrangement import layout_of, side_by_side

TABLE = "stages.csv"

_LONGEST_PX = 1600


class DebugFolder:
    """A `Listener`. A stage's time runs from when the last one's picture was written."""

    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        for old in folder.glob(f"*{STAGE}"):
            remove(old)
        self._folder, self._rows = folder, [["stage", "seconds", "counts", "picture"]]
        self._since = time.perf_counter()

    def __call__(self, stage: str, result: Result | None, counts: dict[str, int]) -> None:
        seconds, name = time.perf_counter() - self._since, ""
        if result:
            image, found = _shown(result())
            words = re.sub(r"[^a-z0-9]+", "-", stage.lower())[:60]
            name, counts = f"{len(self._rows):04}-{words}{STAGE}", found | counts
            save_image(self._folder / name, image)
        told = ", ".join(f"{count} {noun.replace('_', ' ')}" for noun, count in counts.items())
        self._rows.append([stage, f"{seconds:.3f}", told, name])
        # It is written each time, for a failure is when it is wanted most.
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(self._rows)
        save(self._folder / TABLE, text.getvalue().encode(errors="backslashreplace"))
        self._since = time.perf_counter()


def _shown(result: Traces | Joined) -> tuple[Image, dict[str, int]]:
    if isinstance(result, Traces):
        counts = {"outlines": len(result.outlines_px)} if result.outlines_px else {}
        return draw_outlined(result.image, result.outlines_px, _LONGEST_PX, ()), counts
    pieces, size = result.pieces, typical_size(result.pieces)
    islands = side_by_side(result.clusters, {piece.id: piece for piece in pieces}, size, {})
    layout = layout_of(islands, size, {})
    layout.left_out.update({piece.id: "" for piece in pieces if piece.id not in layout.poses})
    counts = {"clusters": len(islands), "joined": len(layout.poses), "loose": len(layout.left_out)}
    return draw_layout(pieces, layout).canvas.image, counts
