"""Find where the outlines in a picture are not those of single pieces that lie apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Flags, Floats, Points, edges_of
from puzzle_nodes.model.plane.tabs import PITCH_IN_RADII, tab_radii, usual_tabs
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import look_like_a_grid, typical_size
from puzzle_nodes.vision.segmentation.blob import Blob

_BESIDE, _SEAM = 0.04, 1.0
"""In piece sizes. Pieces that only touch stay this close to others for less than one side."""

_PAIR, _NEIGHBOURS = 1.3, 8
"""A piece of a grid is never this much larger than the usual one among so many neighbours."""

_PAIR_AMONG_FEW = 1.4
"""A few pieces of another cut may pass for a grid's, so it then takes twice the usual area."""

_MANY_NOTCHES, _MANY_TABS, _OVERGROWN = 5, 5, 1.7
"""A heap has so many notches and tabs, and is this many times as large as its tabs imply."""

_MOST_NOTCHES = 8
"""A grid's piece has at most two at the neck of each tab, so more suggest a heap by themselves."""

_SMALLEST_TAB, _LARGEST_TAB = 1 / 40, 1 / 3
"""The radii that are tried, in sizes of the heap."""


def find_heaps(pieces: Sequence[Observation], outlines: Sequence[Points]) -> list[list[int]]:
    """Return the places in `outlines` of each group that overlaps, is joined or lies edge to edge.

    Whatever touches such a group is part of it. The first outlines are those of the loose `pieces`.
    Any others are of things that were not used.
    """
    if not pieces:
        return []
    size, seams, groups = typical_size(pieces), np.zeros(len(outlines)), {}
    touching = {(one, other): length for one, other, length in contacts(outlines, _BESIDE * size)}
    for (one, other), length in touching.items():
        # What was not used may be the rest of the piece beside it.
        if max(one, other) < len(pieces):
            # An outline that doubles back makes its side of a contact too long.
            seams[one] += min(length, touching.get((other, one), 0))
    for number in {*np.flatnonzero(seams > _SEAM * size).tolist(), *_too_large(pieces)}:
        groups[number] = {number}
    cores = set(groups)
    for one, other in touching:
        if one in cores:
            merged = groups[one] | groups.get(other, {other})
            groups |= dict.fromkeys(merged, merged)
    return [sorted(group) for first, group in sorted(groups.items()) if first == min(group)]


def contacts(outlines: Sequence[Points], reach: float) -> Iterator[tuple[int, int, float]]:
    """Yield each outline, each other within `reach`, and along what length of the first it is."""
    if len(outlines) < 2:
        return
    x = np.array([(each.real.min(), each.real.max()) for each in outlines])
    y = np.array([(each.imag.min(), each.imag.max()) for each in outlines])
    near = (x[:, :1] < x[:, 1] + reach) & (y[:, :1] < y[:, 1] + reach)
    for one, other in np.argwhere(near & near.T & ~np.eye(len(x), dtype=bool)).tolist():
        own = np.flatnonzero(_within(outlines[one], x[other], y[other], reach))
        facing = outlines[other][_within(outlines[other], x[one], y[one], reach)]
        close = own[(np.abs(outlines[one][own, None] - facing) < reach).any(axis=1)]
        if len(close):
            yield one, other, float(np.abs(edges_of(outlines[one])[close]).sum())


def _within(points: Points, x: Floats, y: Floats, reach: float) -> Flags:
    across = (x[0] - reach < points.real) & (points.real < x[1] + reach)
    return across & (y[0] - reach < points.imag) & (points.imag < y[1] + reach)


def _too_large(pieces: Sequence[Observation]) -> list[int]:
    """Return which are several pieces that were traced as one."""
    if len(pieces) < 3 or not look_like_a_grid(pieces):
        return []
    sizes = np.array([piece.size for piece in pieces])
    centres = np.array([piece.seen_at for piece in pieces])
    # A slant makes the near pieces larger, so each is compared with those around it.
    large = np.flatnonzero(sizes > _PAIR * sizes.min())
    nearest = np.argsort(np.abs(centres - centres[large, None]))[:, 1 : 1 + _NEIGHBOURS]
    most = _PAIR if len(pieces) > _NEIGHBOURS else _PAIR_AMONG_FEW
    return large[sizes[large] > most * np.median(sizes[nearest], axis=1)].tolist()


def may_be_a_heap(piece: Observation) -> bool:
    """Return whether its outline alone suggests so. That of a large figure may do so too."""
    notches = Blob(piece.outline[::2]).notches
    if not _MANY_NOTCHES <= notches <= _MOST_NOTCHES:
        return notches > _MOST_NOTCHES
    radii = tab_radii(piece.outline, _SMALLEST_TAB * piece.size, _LARGEST_TAB * piece.size)
    tabs = usual_tabs([radii])
    return len(tabs) >= _MANY_TABS and bool(piece.size > _OVERGROWN * PITCH_IN_RADII * tabs.mean())
