"""Link the observations of one piece in two pictures, where nothing is known of the camera.

Having the same shape is not enough, for twins do. They must also have the same print, or lie
among the same neighbours.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.association.by_outline import outlines_alike
from puzzle_nodes.matching.association.grouping import SAME_PLACE, merged
from puzzle_nodes.matching.sides.look_alikes import LookAlikes, look_alikes
from puzzle_nodes.matching.sides.scales import to_one_scale
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points
from puzzle_nodes.model.puzzle.colours import are_printed
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Track, look_like_a_grid

_DRIFT, _SAME_TURN = 0.06, 0.1
"""Where two pictures overlap, a piece is where another puts it to within this share of their
distance, and is turned alike to within this many radians."""

_MOSTLY = 0.6
"""The share of the pieces in an overlap that must be found in both pictures."""

_FEWEST_REPEATS = 5


def by_appearance(tracks: Sequence[Track], moved: Sequence[Observation] = ()) -> list[Track]:
    """Return the tracks of several pictures at one scale, with those of one piece merged.

    On one table, two places are two pieces, unless one of the two has `moved`.
    """
    observations = [track[0] for track in tracks]
    scaled = to_one_scale(observations)
    tracks = [
        (best, *(seen.resized(best.scale / track[0].scale) for seen in track[1:]))
        for best, track in zip(scaled, tracks, strict=True)
    ]
    loosened = set(moved)
    planes = [seen.image + "/" if seen in loosened else seen.plane for seen in observations]
    names, picture = np.unique(planes, return_inverse=True)
    if len(names) < 2 or (len(names) == len(observations) and not are_printed(observations)):
        return tracks
    pairs, turns, same_shape, same_print = _alike(scaled, picture)
    centres = np.array([seen.seen_at for seen in observations])
    sizes, links = np.array([seen.size for seen in observations]), [pairs[same_print]]
    loose, between = np.array([not seen.is_group for seen in scaled]), defaultdict(list)
    for pair in np.flatnonzero(same_shape).tolist():
        between[tuple(picture[pairs[pair]])].append(pair)
    for pictures, some in between.items():
        if len(some) > 1:
            members = [np.flatnonzero((picture == each) & loose) for each in pictures]
            moves = turns[some] * sizes[pairs[some, 1]] / sizes[pairs[some, 0]]
            links.append(_repeated(pairs[some], same_print[some], pairs[same_print]))
            if not any(observations[each[0]].table for each in members):
                links.append(_overlap(pairs[some], moves, members, centres, sizes))
    return merged(tracks, np.concatenate(links), None)


def _alike(pieces: Sequence[Observation], picture: Ints) -> LookAlikes:
    """Sides find a grid's repeats quickly. Outlines find the rest, whose corners are in doubt."""
    by_sides, loose = look_alikes(pieces, picture), any(not seen.is_group for seen in pieces)
    if not loose or (look_like_a_grid(pieces) and not by_sides.same_print.any()):
        return by_sides
    columns = zip(by_sides, outlines_alike(pieces, picture), strict=True)
    both = LookAlikes._make(np.concatenate(each) for each in columns)
    surest_first = np.lexsort((both.same_shape, both.same_print))[::-1]
    once = surest_first[np.unique(both.pairs[surest_first], axis=0, return_index=True)[1]]
    return LookAlikes._make(column[once] for column in both)


def _repeated(pairs: Ints, same_print: Flags, known: Ints) -> Ints:
    """Return the plain pairs among two pictures' look-alikes, if most of them have one print.

    Twins have other prints, so these two pictures show the same pieces. `known` are linked already.
    """
    if same_print.sum() < max(_FEWEST_REPEATS, _MOSTLY * len(pairs)):
        return pairs[:0]
    rest = pairs[~np.isin(pairs, known).any(axis=1)]
    return np.asarray(rest[(np.bincount(rest.ravel())[rest] == 1).all(axis=1)])


def _overlap(
    pairs: Ints, moves: Points, members: Sequence[Ints], centres: Points, sizes: Floats
) -> Ints:
    """Return the links between two pictures' `members`, if one similarity aligns them.

    `moves` turn and scale the first of each pair of look-alikes onto the second. As in RANSAC,
    each proposes a similarity, and the one with the most inliers is refitted.
    """
    (start, end), size = centres[pairs.T], float(np.median(sizes[pairs[:, 1]]))
    spans = (start - start[:, None]) * moves[:, None]
    agree = np.abs(end[:, None] + spans - end) < SAME_PLACE * size + _DRIFT * np.abs(spans)
    agree &= np.abs(np.angle(moves / moves[:, None])) < _SAME_TURN
    best = agree[agree.sum(axis=1).argmax()]
    if len(set(pairs[best, 0].tolist())) < 2:
        return pairs[:0]
    move, shift = np.polyfit(start[best], end[best], 1)
    laid, there = centres[members[0]] * move + shift, centres[members[1]]
    within = (laid.real > there.real.min() - size / 2) & (laid.real < there.real.max() + size / 2)
    within &= (laid.imag > there.imag.min() - size / 2) & (laid.imag < there.imag.max() + size / 2)
    if best.sum() < _MOSTLY * within.sum():
        return pairs[:0]
    # A piece that was traced badly in one picture is known by its place.
    later, earlier = np.nonzero(np.abs(laid[:, None] - there) < SAME_PLACE * size)
    return np.concatenate([pairs[best], np.stack([members[0][later], members[1][earlier]], axis=1)])
