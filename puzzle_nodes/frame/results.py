"""Write what a search found."""

import json
from pathlib import Path

from puzzle_nodes.frame.drawing import draw_solutions, draw_tree
from puzzle_nodes.frame.packing import Packing
from puzzle_nodes.frame.puzzle import FramePuzzle
from puzzle_nodes.model.files.saving import make_folder, remove, save, save_image
from puzzle_nodes.model.plane.geometry import to_xy

FORMAT_VERSION = 1
SOLUTIONS, PICTURE, TREE = "packing.json", "packed.png", "tree.png"

_DIGITS = 12


def packing_json(packing: Packing) -> str:
    document = {
        "format_version": FORMAT_VERSION,
        "complete": not packing.shortfall,
        "summary": packing.summary(),
        "solutions": [
            [(to_xy(polygon).round(_DIGITS) + 0.0).tolist() for polygon in solution.polygons]
            for solution in packing.solutions
        ],
        "flipped": [solution.flipped for solution in packing.solutions],
        "misfits": [solution.misfit for solution in packing.solutions],
    }
    return json.dumps(document)


def write_packing(
    puzzle: FramePuzzle, packing: Packing, folder: str | Path, tree: bool = False
) -> None:
    """Write the solutions, their picture if there are any, and on request the search tree."""
    make_folder(folder := Path(folder))
    save(folder / SOLUTIONS, f"{packing_json(packing)}\n".encode())
    if packing.solutions:
        save_image(folder / PICTURE, draw_solutions(puzzle.frame, packing))
    else:
        remove(folder / PICTURE)
    if tree and packing.tree:
        save_image(folder / TREE, draw_tree(puzzle.frame, packing.tree))
