"""Say in plain words what is wrong with a picture of pieces, and what to change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Points, outward_normals
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.vision.detections import Detections
from puzzle_nodes.vision.heaps import contacts, find_heaps, may_be_a_heap
from puzzle_nodes.vision.rectification.distortion import distortion_of
from puzzle_nodes.vision.segmentation.quick.background import COLOURED

CUT_BY_FRAME = "cut by the edge of the image"
NO_PIECES = "no pieces found: nothing in the picture has the outline of a jigsaw piece"

TOO_SLANTED = "the photo is too slanted"

_LEAST_PX, _GOOD_PX = 32, 60
"""Across a piece. Solving begins to fail under the first."""

_ACROSS = np.linspace(-0.025, 0.025, 7)[:, None]
_VANISHES, _FADED = 14.0, 0.25
"""An edge was guessed, and not seen, if the colour changes across it by less than this many grey
levels, or this share of what it does around the rest of the piece."""

_GUESSED, _MANY = 0.06, 0.3
"""A piece is spoilt by this share of guessed edge, and a picture by that share of such pieces."""

_CLOSE = 0.03
"""In piece sizes."""

_TOO_SLANTED = 0.25
"""A slant of 10 degrees makes equal lengths differ by this share, and pieces begin to fail."""

_FEW = 4
"""So few pieces cannot show whether large and jagged ones belong to their cut."""

_MOST_PLACES = 6


@dataclass(frozen=True, eq=False)
class Fault:
    words: str
    """They may have fields for `places`, and for their number as `pieces`."""
    places: Sequence[Sequence[Points]] = ()
    """The outlines at each place, in the picture's pixels."""

    def __str__(self) -> str:
        if not self.places:
            return self.words
        places = _at([np.concatenate(place) for place in self.places])
        return self.words.format(places=places, pieces=_pieces(len(self.places)))


@dataclass(frozen=True)
class _Sorted:
    """The loose things in a picture, by what is wrong with them."""

    pieces: list[Observation]
    """Those that lie in no heap."""
    outlines: list[Points]
    heaps: list[list[Points]]
    suspects: list[Points]
    """The outlines of those `pieces` that may be heaps."""
    unused: list[Points]
    """Those that lie in no heap."""

    @staticmethod
    def of(found: Detections) -> "_Sorted":
        parts = sum(piece.is_group for piece in found.seen)
        pieces, every = found.seen[parts:], found.outlines_px[parts:] + found.unused_px
        heaps = find_heaps(pieces, every)
        apart = sorted(set(range(len(every))).difference(*heaps))
        single = [number for number in apart if number < len(pieces)]
        # One even colour shows no piece's edge on another, so a jagged shape is then a figure.
        unsure = len(pieces) <= _FEW and not found.plain
        return _Sorted(
            [pieces[number] for number in single],
            [every[number] for number in single],
            [[every[number] for number in heap] for heap in heaps],
            [every[n] for n in single if unsure and may_be_a_heap(pieces[n])],
            [every[number] for number in apart[len(single) :]],
        )


def faults_of(image: Image, found: Detections) -> list[Fault]:
    """Return each thing that will cost pieces."""
    loose = _Sorted.of(found)
    placed = [
        Fault(f"left out {{pieces}} {CUT_BY_FRAME}, {{places}}", [[each] for each in found.cut_px]),
        Fault("pieces overlap or touch too closely {places}; lay them flat and apart", loose.heaps),
        Fault(
            "what was taken for one piece {places} has an unusually jagged outline; "
            "if it is several that overlap, lay them apart",
            [[each] for each in loose.suspects],
        ),
        Fault(
            "left out what looks like puzzle {places}; "
            "if it is, lay its pieces apart, or try a sheet of another colour",
            [[each] for each in loose.unused],
        ),
    ]
    faults = [fault for fault in placed if fault.places]
    if not found.seen:
        return faults or [Fault(NO_PIECES)]
    size, lines = typical_size(found.seen), []
    # At a slant, the far ones are the first to fail.
    far = np.percentile([seen.pitch or seen.size for seen in found.seen], 25 if found.slant else 50)
    if (least := min(size, float(far))) < _LEAST_PX:
        lines.append(
            f"the resolution is too low: pieces are {least:.0f} pixels across; "
            f"move closer, or scan finer, to get {_GOOD_PX} or more"
        )
    if not found.slant:
        lines += _slant(loose.pieces)
    # In a heap an edge is hidden by another piece, whatever the colour of the ground.
    if loose.outlines and not found.plain and not loose.suspects:
        lines += _contrast(image, loose.outlines, size)
    return faults + list(map(Fault, lines))


def faulty_outlines(faults: Iterable[Fault]) -> list[Points]:
    return [outline for fault in faults for place in fault.places for outline in place]


def crowding(found: Detections) -> list[str]:
    """Return a line if pieces touch. They were parted, but their edges are unsure there."""
    loose = _Sorted.of(found)
    reach = _CLOSE * typical_size(loose.pieces) if loose.pieces else 0
    close = {one for one, _, _ in contacts(loose.outlines, reach)}
    return [f"{_pieces(len(close))} touch or nearly do; leave a gap between them"] * bool(close)


def _slant(pieces: list[Observation]) -> list[str]:
    corners = [piece.seen_at + piece.sides[:, 0] for piece in pieces if piece.sides is not None]
    if (distortion := distortion_of(np.array(corners, complex))) < _TOO_SLANTED:
        return []
    return [
        f"{TOO_SLANTED}: equal lengths differ by up to {distortion:.0%} in it; "
        "hold the camera more nearly level"
    ]


def _contrast(image: Image, outlines: list[Points], size: float) -> list[str]:
    profiles = np.array([_profiles(image, outline, size) for outline in outlines])
    changes = np.ptp(profiles, axis=1).max(axis=2)
    guessed = changes < np.maximum(_VANISHES, _FADED * np.median(changes, axis=1, keepdims=True))
    if (guessed.mean(axis=1) > _GUESSED).mean() < _MANY:
        return []
    ground = np.median(profiles[:, -1][guessed], axis=0)
    if np.ptp(ground) > COLOURED:
        shade, cure = "some", "a sheet of another colour"
    else:
        shade, other = ("white", "dark") if ground.mean() > 128 else ("dark", "light")
        cure = f"a {other} or a strongly coloured sheet"
    return [
        f"the contrast is too low: {shade} print vanishes into the background, so pieces are lost "
        f"or misshapen; lay them on {cure}"
    ]


def _at(outlines: list[Points]) -> str:
    """Return where they lie, in the picture's pixels from its top left corner."""
    middles = (Box.around(outline).centre for outline in outlines[:_MOST_PLACES])
    places = [f"({middle.real:.0f}, {abs(middle.imag):.0f})" for middle in middles]
    places += [f"{len(outlines) - len(places):,} more"] * (len(outlines) > len(places))
    return "at " + " and ".join(filter(None, [", ".join(places[:-1]), places[-1]]))


def _profiles(image: Image, outline: Points, size: float) -> Floats:
    patch = Patch.around(image, outline, _ACROSS.max() * size, 1)
    return patch.colours_at(outline + _ACROSS * size * outward_normals(outline))


def _pieces(count: int) -> str:
    return f"{count} piece{'s' * (count > 1)}"
