"""The evidence of the box's picture for a match: do the two pieces lie so in it?"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.evidence.source import MatchTable, Suggestions
from puzzle_nodes.matching.neighbourhood import within_reach
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Floats, fit_rigid, to_xy
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.location import Location
from puzzle_nodes.model.puzzle.piece import Piece, typical_size

_NEAR = 0.35
"""The two sides of a true seam are located this near each other, in piece sizes."""

_AGREES, _DISAGREES = 10.0, -4.0
"""About one piece in 200 is located wrongly, and then all its seams are."""


class PictureEvidence:
    def __init__(self, pieces: Sequence[Piece], located: Mapping[int, Location]) -> None:
        self._known = np.array([piece.id in located for piece in pieces])
        poses = [located[piece.id].pose if piece.id in located else Pose() for piece in pieces]
        self._places = Posed.of(range(len(pieces)), poses)
        self._radii = np.array([piece.radius for piece in pieces]) / typical_size(pieces)
        self._centres = KDTree(to_xy(self._places.position[self._known]))

    def llr(self, matches: MatchTable) -> Floats:
        one, other = self._places[matches.piece], self._places[matches.other]
        known, other_known = self._known[matches.piece], self._known[matches.other]
        here = matches.stretch * one.rotation[:, None] + one.position[:, None]
        there = matches.other_stretch * other.rotation[:, None] + other.position[:, None]
        llrs = np.where(np.abs(here - there).max(axis=1) < _NEAR, _AGREES, _DISAGREES)
        llrs *= known & other_known
        # A piece that was not found in the picture cannot lie where another was.
        half = np.flatnonzero(known ^ other_known)
        own = np.where(known[half, None], matches.other_stretch[half], matches.stretch[half])
        _, centres = fit_rigid(own, np.where(known[half, None], here[half], there[half]))
        llrs[half] = _DISAGREES * (self._centres.query(to_xy(centres))[0] < _NEAR)
        return llrs

    def suggestions(self) -> Suggestions:
        places, radii = self._places[self._known], self._radii[self._known]
        one, other = within_reach(places.position, radii, places.position, radii)
        beside = places[other[one != other]]
        return Suggestions(places[one[one != other]].seen_from(beside), beside.piece)
