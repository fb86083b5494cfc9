"""Say where the pieces in one more photo go: by the solved puzzle, or else by the box's picture."""

import math
from dataclasses import dataclass
from functools import lru_cache

from puzzle_nodes.matching.picture.locating import Locator
from puzzle_nodes.matching.recognition import Recogniser
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.project.folder_store import TRACING
from puzzle_nodes.project.live import LiveProject, Result
from puzzle_nodes.vision.advice import NO_PIECES, faults_of
from puzzle_nodes.vision.io.files import decode_image, files_in, pictures_in, read_file
from puzzle_nodes.vision.pieces import find_pieces

MOST_PIECES = 40


@dataclass(frozen=True)
class Lookup:
    seen: Observation
    id: int | None = None
    angle: float | None = None
    """The counter-clockwise turn that it needs, if it has a place."""
    in_picture: tuple[float, float, float] | None = None
    """Its x, y and size in the box's picture, in widths of that, if the layout has no place."""
    alike: tuple[int, ...] = ()
    """Other pieces that it may be."""


def look_up(live: LiveProject, result: Result | None, data: bytes, name: str) -> list[Lookup]:
    with TRACING:
        seen = _loose_pieces(data, name)
    lookups = list(map(Lookup, seen))
    if result:
        for place, each in enumerate(_recogniser(result).identify(seen)):
            if each.id is not None:
                pose = result.layout.poses.get(each.id)
                angle = math.remainder(pose.angle + each.angle, math.tau) if pose else None
                lookups[place] = Lookup(seen[place], each.id, angle, alike=each.alike)
    rest = [place for place, each in enumerate(lookups) if each.angle is None]
    if rest and (photo := live.picture()):
        picture = decode_image(read_file(live.store.path_of(photo)), photo.name)
        located = Locator(picture).locate([seen[place] for place in rest])
        for place, at in zip(rest, located, strict=True):
            if at:
                x, y, size = (px / picture.shape[1] for px in (*at.picture_px, at.size_px))
                lookups[place] = Lookup(seen[place], lookups[place].id, at.angle, (x, y, size))
    return lookups


def _loose_pieces(data: bytes, name: str) -> list[Observation]:
    seen: list[Observation] = []
    faults: list[str] = []
    for own, content in files_in(data, name):
        for suffix, image in pictures_in(content, own):
            found = find_pieces(image, own + suffix)
            seen += [piece for piece in found.pieces if not piece.is_group]
            faults += [] if seen else map(str, faults_of(image, found))
            if len(seen) > MOST_PIECES:
                raise BadInput(
                    f"{name}: shows {len(seen):,} pieces, and the limit is {MOST_PIECES}"
                )
    if not seen:
        raise BadInput(f"{name}: {next(iter(faults), NO_PIECES)}")
    return seen


@lru_cache(maxsize=1)
def _recogniser(result: Result) -> Recogniser:
    return Recogniser([piece for piece in result.pieces if not piece.is_group])
