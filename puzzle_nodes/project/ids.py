"""Give pieces ids that outlast the adding, removing and retaking of photos."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from puzzle_nodes.matching.recognition import Recogniser
from puzzle_nodes.model.puzzle.colours import are_printed
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece, Track
from puzzle_nodes.vision.io.listing import short_names

_SAMPLE = 30


def numbered(
    tracks: Sequence[Track], earlier: Sequence[Track], order: Mapping[str, int]
) -> list[Piece]:
    """Return a piece for each track. `earlier` has a track for every id that was ever given.

    A piece keeps its id if one of its observations is the same, or else if its shape is
    recognised. The others get new ids, in the `order` of their images.
    """
    known = {key: number for number, track in enumerate(earlier) for key in _keys(track)}
    ids: dict[int, int] = {}
    free = set(range(len(earlier)))

    def claim(place: int, number: int | None) -> None:
        if place not in ids and number in free:
            ids[place] = number
            free.remove(number)

    for place, track in enumerate(tracks):
        for number in sorted(known.get(key, -1) for key in _keys(track)):
            claim(place, number)
    new = [place for place in range(len(tracks)) if place not in ids]
    loose = [place for place in new if not tracks[place][0].is_group]
    numbers = [number for number, track in enumerate(earlier) if not track[0].is_group]
    if loose and free.intersection(numbers):
        shapes = [earlier[number][0] for number in numbers]
        found = Recogniser(shapes).identify([tracks[place][0] for place in loose])
        # Plain twins can stand in for each other. Printed ones cannot.
        printed = are_printed(shapes)
        for place, each in zip(loose, found, strict=True):
            if each.id is not None and not (printed and each.alike):
                for number in (each.id, *each.alike):
                    claim(place, numbers[number])
    # A built part changes its shape as it grows, so a new picture of one takes a free part's id.
    parts = [place for place in new if tracks[place][0].is_group]
    for place, number in zip(parts, sorted(free.difference(numbers)), strict=False):
        claim(place, number)
    new = [place for place in new if place not in ids]
    new.sort(key=lambda place: min(image_rank(seen, order) for seen in tracks[place]))
    ids |= {place: len(earlier) + number for number, place in enumerate(new)}
    return [Piece(ids[place], track) for place, track in enumerate(tracks)]


def with_pieces(earlier: Sequence[Track], pieces: Sequence[Piece]) -> list[Track]:
    """Return a track for every id. A piece that is gone keeps its shape, but no picture."""
    now = {piece.id: piece.observations for piece in pieces}
    return [
        now.get(number)
        or tuple(replace(seen, digest="", spot=None, cutout=None) for seen in earlier[number])
        for number in range(max(len(earlier), max(now, default=-1) + 1))
    ]


def same_puzzle(tracks: Sequence[Track], earlier: Sequence[Track]) -> bool:
    """Return whether the two share an observation, or most of the fewer pieces are recognised."""
    known = {key for track in earlier for key in _keys(track)}
    if any(key in known for track in tracks for key in _keys(track)):
        return True
    loose = ([track[0] for track in each if not track[0].is_group] for each in (tracks, earlier))
    few, many = sorted(loose, key=len)
    found = Recogniser(many).identify(few[:: 1 + len(few) // _SAMPLE]) if few else []
    return 2 * sum(each.id is not None for each in found) > len(found)


def order_of(files: Sequence[Path]) -> dict[str, int]:
    """Return the place of each photo's name among these."""
    return {name: number for number, name in enumerate(short_names(list(files)))}


def image_rank(seen: Observation, order: Mapping[str, int]) -> int:
    """Return the place of an observation's file in `order`, whichever page it is on."""
    return order.get(re.sub(r"#\d+$", "", seen.image), 0)


def _keys(track: Track) -> list[tuple[str, tuple[float, float]]]:
    """Return what names each observation: its place in a file of that name, or of that content."""
    # A name holds as many folders as it takes to tell it from the others, and that may change.
    return [
        (source, seen.centre_px)
        for seen in track
        for source in (seen.image.rpartition("/")[2], seen.digest or None)
        if source is not None
    ]
