"""What is kept of one picture, once its pixels are gone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.vision.advice import Fault, faults_of
from puzzle_nodes.vision.detections import Detections
from puzzle_nodes.vision.io.thumbnails import with_spots
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.table.view import View, view_of


@dataclass(frozen=True, eq=False)
class Page:
    """A photo, a page of a document, or a frame of a video."""

    found: Detections
    suffix: str = ""
    """What follows its file's name in its own, such as `#12`."""
    faults: Sequence[Fault] = ()
    view: View | None = None

    def changed(self, **fields: Any) -> "Page":
        """Return it with these fields of each observation replaced."""
        seen, fragments = (
            [replace(each, **fields) for each in own]
            for own in (self.found.seen, self.found.fragments)
        )
        return replace(self, found=replace(self.found, seen=seen, fragments=fragments))


def page_of(image: Image, name: str, suffix: str) -> Page:
    found = find_pieces(image, name + suffix)
    spotted, whole = with_spots(image, found.seen + found.fragments), len(found.seen)
    found = replace(found, seen=spotted[:whole], fragments=spotted[whole:])
    return Page(found, suffix, faults_of(image, found), view_of(image, found))
