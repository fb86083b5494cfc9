"""Write a solution's folder, and read `solution.json` back."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import make_folder, remove, replacing, save, save_image
from puzzle_nodes.model.files.text_file import read_text
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.puzzle.layout import Hole, Joint, Layout
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece, box_around, check_ids, typical_size
from puzzle_nodes.report.guide.content import Guide, guide_of
from puzzle_nodes.report.guide.page import guide_html, key_in
from puzzle_nodes.report.inputs import Inputs
from puzzle_nodes.report.picture import draw_layout, with_numbers
from puzzle_nodes.report.piece_file import PIECES, read_inputs, write_pieces

FORMAT_VERSION = 1
SOLUTION = "solution.json"
PICTURE = "solved.png"
GUIDE = "guide.html"

_MOST_BYTES = 500_000_000

_PositionPx = Callable[[int, complex], list[float]]


def write_solution(
    pieces: Sequence[Piece],
    layout: Layout,
    folder: str | Path,
    problems: Sequence[str] = (),
    by_id: Sequence[Observation] = (),
    first: Observation | None = None,
    inputs: Inputs | None = None,
) -> Guide:
    """Write the solution, its picture, guide and pieces. `problems` are those of the input.

    If the ids have gaps, `by_id` has an observation for every id that was ever given.
    `first` is from the first image, if the first piece is not.
    """
    check_ids(pieces)
    make_folder(folder := Path(folder))
    by_id = by_id or _by_id(pieces)
    inputs = inputs or Inputs(new_numbering(by_id))
    size, per_unit = typical_size(pieces), _pixels_per_unit(pieces, first or pieces[0].seen)
    islands = layout.members()
    position_px = _island_frames(pieces, layout, islands, per_unit)
    grids = (layout.grid_of(members) or (None, None) for members in islands)
    head = {
        "format_version": FORMAT_VERSION,
        "complete": not layout.shortfall,
        "summary": layout.summary(),
        "problems": [*problems, *layout.refused],
        "islands": [{"rows": rows, "cols": cols} for rows, cols in grids],
        "holes": [_hole(hole, size, position_px) for hole in layout.holes],
        "doubts": [_joint(doubt) for doubt in layout.doubts],
        "twins": layout.twins,
        "pieces": [_entry(piece, layout, position_px) for piece in pieces],
        "joints": [_joint(joint) for joint in layout.joints],
    }
    drawing = draw_layout(pieces, layout)
    with ThreadPoolExecutor(1) as pool:
        picture = pool.submit(save_image, folder / PICTURE, with_numbers(drawing, layout))
        write_pieces(by_id, folder, inputs)
        save(folder / SOLUTION, _one_item_a_line(head).encode())
        guide = guide_of(pieces, layout, drawing, [*problems, *layout.refused])
        with replacing(folder / GUIDE) as file:
            file.writelines(guide_html(guide, inputs.numbering))
        picture.result()
    return guide


def _by_id(pieces: Sequence[Piece]) -> list[Observation]:
    """Return an observation for each id up to the last. One that no piece has gets a bare shape."""
    seen = {piece.id: piece.seen for piece in pieces}
    bare = Observation(pieces[0].outline, None, "", (0.0, 0.0))
    return [seen.get(number, bare) for number in range(max(seen) + 1)]


def remove_solution(by_id: Sequence[Observation], folder: Path, numbering: str) -> None:
    """Leave nothing in the folder of a puzzle that has no photos but the shapes behind its ids."""
    for name in (SOLUTION, PICTURE, GUIDE):
        remove(folder / name)
    write_pieces(by_id, folder, Inputs(numbering))


def new_numbering(by_id: Sequence[Observation]) -> str:
    """Return a name for these ids, which is the same whenever the same photos give them."""
    places = [(seen.image, seen.centre_px, seen.size) for seen in by_id]
    return hashlib.sha256(ascii(places).encode()).hexdigest()[:16]


def saved_numbering(folder: Path) -> str:
    """Return that of the folder's result. Release 0.4 and earlier kept it only in the guide."""
    if numbering := read_inputs(folder).numbering:
        return numbering
    with suppress(OSError):
        return key_in((folder / GUIDE).read_bytes())
    return ""


def read_entries(folder: Path, pieces: Sequence[Observation]) -> list[dict[str, Any]]:
    """Return what the solution in this folder says of each of its pieces. `pieces` are by id.

    Each entry also has its `neighbours`, from the joints.
    """
    path = folder / SOLUTION
    try:
        solution = json.loads(read_text(path, _MOST_BYTES))
        if solution["format_version"] != FORMAT_VERSION:
            raise BadInput(f"{path}: written by a later release, which is needed to read it")
        entries = sorted(solution["pieces"], key=lambda entry: entry["id"])
        for entry in entries:
            place = [entry[key] for key in ("island", "row", "col", "turn_deg")]
            place[1:3] = [] if place[1:3] == [None, None] else place[1:3]  # it has no grid
            if place[0] is not None and not math.isfinite(sum(place)):
                raise ValueError
        neighbours = {entry["id"]: entry.setdefault("neighbours", []) for entry in entries}
        for one, other in (joint["pieces"] for joint in solution.get("joints", ())):
            neighbours[one].append(other)
            neighbours[other].append(one)
        seen = {entry["id"]: (entry["image"], entry["centre_px"]) for entry in entries}
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise BadInput(f"{path}: the file is damaged; run `puzzle solve` again") from error
    stored = {n: (p.image, sighting(n, p)["centre_px"]) for n, p in enumerate(pieces) if n in seen}
    if not seen or seen != stored:
        raise BadInput(f"{path}: lists other pieces than {PIECES} does; run `puzzle solve` again")
    return entries


def sighting(number: int | None, piece: Observation) -> dict[str, Any]:
    """Return the entry of a piece that has no place."""
    return {
        "id": number,
        "image": piece.image,
        "centre_px": [round(value, 2) for value in piece.centre_px],
        "island": None,
        "row": None,
        "col": None,
        "turn_deg": None,
    }


def _island_frames(
    pieces: Sequence[Piece], layout: Layout, islands: list[list[int]], per_unit: float
) -> _PositionPx:
    """Return what gives a point of the layout in pixels from the top left of an island."""
    by_id, corners = {piece.id: piece for piece in pieces}, {}
    for island, members in enumerate(islands):
        if members:
            box = box_around([(by_id[n], layout.poses[n]) for n in members])
            corners[island] = complex(box.low.real, box.high.imag)

    def position_px(island: int, point: complex) -> list[float]:
        at = (point - corners.get(island, 0)) * per_unit
        return [round(at.real, 2), round(-at.imag, 2)]

    return position_px


def _pixels_per_unit(pieces: Sequence[Piece], first: Observation) -> float:
    if first.position_mm is None:
        return 1 / first.scale
    # On a table, two pieces of one shot show how many pixels there are to a millimetre.
    shots: dict[str, Observation] = {}
    for seen in (piece.seen for piece in pieces):
        if (other := shots.setdefault(seen.image, seen)).on_table != seen.on_table:
            return abs(seen.seen_at - other.seen_at) / abs(seen.on_table - other.on_table)
    return 1.0


def _entry(piece: Piece, layout: Layout, position_px: _PositionPx) -> dict[str, Any]:
    number = piece.id
    entry = sighting(number, piece.seen) | {"position_px": None}
    if piece.is_group:
        entry["group"] = True
    if number in layout.picture_px:
        entry["picture_px"] = [round(value, 2) for value in layout.picture_px[number]]
    if number in layout.cells:
        entry |= vars(layout.cells[number])
    if number in layout.poses:
        entry["island"] = island = layout.island_of(number)
        entry["position_px"] = position_px(island, layout.poses[number].position)
        entry["turn_deg"] = round(math.degrees(layout.poses[number].angle), 2)
        if number in layout.confidence:
            entry["confidence"] = round(layout.confidence[number], 4)
    else:
        entry["reason"] = layout.left_out[number]
    return entry


def _hole(hole: Hole, size: float, position_px: _PositionPx) -> dict[str, Any]:
    outline = to_xy(np.array(hole.outline, complex) - hole.centre) / size
    island = hole.cell.island if hole.cell else hole.island
    return {
        "island": island,
        "row": hole.cell and hole.cell.row,
        "col": hole.cell and hole.cell.col,
        "position_px": position_px(island, hole.centre),
        "piece": hole.piece,
        "outline": outline.round(3).tolist(),
    }


def _joint(joint: Joint) -> dict[str, Any]:
    return {"pieces": [joint.piece, joint.other], "confidence": round(joint.confidence, 4)}


def _one_item_a_line(document: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    return (
        "{\n" + ",\n".join(f' "{key}": {text(value)}' for key, value in document.items()) + "\n}\n"
    )
