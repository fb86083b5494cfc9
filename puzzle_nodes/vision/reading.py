"""What several files show together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from pathlib import Path

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Track, are_dust, typical_size
from puzzle_nodes.vision.advice import NO_PIECES, Fault
from puzzle_nodes.vision.io.listing import short_names
from puzzle_nodes.vision.io.video import VIDEO_SUFFIXES
from puzzle_nodes.vision.page import Page

_FEWEST_FAR = 3
"""It takes this many small things that look like pieces to show that they are."""


@dataclass(frozen=True, eq=False)
class Traced:
    """What one file shows."""

    path: Path
    pages: list[Page]
    error: str = ""
    """Why it could not be read to its end."""


@dataclass(frozen=True)
class Reading:
    """The things in a set of images. One that overlapping views show counts once."""

    tracks: list[Track]
    problems: list[str]
    """One line for each file that was no use, or that should be taken again."""
    faults: Mapping[str, Sequence[Fault]] = field(default_factory=dict)
    """By the name of each image."""
    moved: Sequence[Observation] = ()
    """The pieces that may have been moved between two views of one table."""

    @property
    def pieces(self) -> list[Observation]:
        """The best observation of each."""
        return [track[0] for track in self.tracks]

    def checked(self) -> "Reading":
        """Return it, or raise `BadInput` if it has no pieces."""
        if self.tracks:
            return self
        more = len(self.problems) - 1
        others = f" (and no pieces in {more:,} more)" if more > 0 else ""
        raise BadInput(self.problems[0] + others if self.problems else "no images were given")


def gather(files: Sequence[Traced], register: bool = True) -> Reading:
    """Return the files' things less any dust, under names that tell the files apart."""
    names = short_names([file.path for file in files])
    pages = {
        name + page.suffix: page.changed(image=name + page.suffix)
        for file, name in zip(files, names, strict=True)
        for page in file.pages
    }
    faults: dict[str, Sequence[Fault]] = {}
    tracks: dict[str, list[Track]] = {name: [] for name in pages}
    moved: list[Observation] = []
    if register and sum(bool(page.view) for page in pages.values()) > 1:
        from puzzle_nodes.vision.table.table import find_tables  # it takes a while to load

        for table in find_tables(pages):
            faults, moved = faults | table.faults, moved + table.moved
            for track in table.tracks:
                tracks[track[0].image].append(track)
    in_tables = set(faults)
    for name in (name for name in pages if name not in in_tables):
        faults[name], tracks[name] = pages[name].faults, [(s,) for s in pages[name].found.pieces]
    # An image of dust alone has no piece beside which its specks look small.
    best = [track[0] for track in chain(*tracks.values())]
    dust, found, problems = set(compress(best, are_dust(best))), [], []
    for file, name in zip(files, names, strict=True):
        own = [name + page.suffix for page in file.pages]
        kept = [track for image in own for track in _dusted(tracks[image], dust)]
        lines = _lines(file, [faults[image] for image in own])
        whole = len(kept) == sum(len(tracks[image]) for image in own) and not lines
        found += kept if whole else [_traced_again(track) for track in kept]
        problems += lines or [f"{file.path}: {NO_PIECES}"] * (
            not kept and in_tables.isdisjoint(own)
        )
    return Reading(found, problems, faults, moved)


def _lines(file: Traced, faults: Sequence[Sequence[Fault]]) -> list[str]:
    """A video may pass over bare table, and what is wrong with all its frames is said once."""
    lines: dict[object, str] = {}
    video = file.path.suffix.lower() in VIDEO_SUFFIXES
    for page, own in zip(file.pages, faults, strict=True):
        for fault in own:
            kind = fault.words.partition(":")[0] if video and not fault.places else fault
            if not (video and fault.words == NO_PIECES):
                lines.setdefault(kind, f"{file.path}{page.suffix}: {fault}")
    return [*lines.values(), *filter(None, [file.error])]


def _traced_again(track: Track) -> Track:
    """Return a track that cannot stand in for its file, which has more to tell."""
    return (replace(track[0], digest=""), *track[1:]) if track[0].digest else track


def _dusted(tracks: list[Track], dust: set[Observation]) -> list[Track]:
    """Return an image's pieces less its dust, unless it was only taken from farther off."""
    page = [track[0] for track in tracks]
    if dust.isdisjoint(page) or any(seen.is_group for seen in page):
        return tracks
    size = typical_size(page)
    sound = {seen for seen in page if seen.sides is not None or count_tabs(seen.outline, size)}
    far = len(sound) >= _FEWEST_FAR or all(map(_is_proven, page))
    return [track for track in tracks if track[0] not in dust or (far and track[0] in sound)]


def _is_proven(seen: Observation) -> bool:
    """Return whether it is a piece by its own looks, whatever its size."""
    tabbed = seen.sides is not None and count_tabs(seen.outline, seen.size) > 1
    return tabbed or seen.sigmas is not None
