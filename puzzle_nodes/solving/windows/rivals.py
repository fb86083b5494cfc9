"""Measure this puzzle's look-alikes, by trying other pieces in the places of some that are joined.

A look-alike that is joined elsewhere is no rival, but it stands for those that are absent.
"""

import math
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.windows.calibration import SNUG, WINDOW
from puzzle_nodes.matching.windows.evidence import Contacts
from puzzle_nodes.matching.windows.index import WindowIndex
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.pairs import Pairs, fit_pairs
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.solving.search.odds import LEAD
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.windows.placements import fit_to_walls
from puzzle_nodes.solving.windows.plane import Plane

_SAMPLE, _MATES = 80, 12
"""So many tabs and blanks that lie in seams are tried, each with so many pieces."""


@dataclass(frozen=True, eq=False)
class LookAlikes:
    """Each rival is another piece at one of the sampled tabs and blanks."""

    tabs: Ints
    """A point of every tab and blank of the puzzle."""
    asked: int
    query: Ints
    contacts: Contacts
    odds: Floats
    further: Floats
    """Each one's part in the rivals' mean likelihood ratio along their places' other seams."""
    double: Ints
    """Labels the two pieces: the rival, and the one that it would replace."""

    def lost(self, plane: Plane) -> float:
        """Return the log odds that a seam loses to its rivals, on average."""
        losses = np.log1p(np.bincount(self.query, self._weights(plane) * self.odds))
        return 2 * float(losses.sum()) / self.asked

    def shared(self, plane: Plane) -> float:
        """Return what it loses besides, since a rival that fits one seam often fits the next.

        One near double says nothing of the other seams, so the mean is winsorised.
        """
        parts = np.sort(np.bincount(self.double, self._weights(plane) * self.further))[:-1]
        return math.log(max(1, float(parts.sum() + parts[-1:].sum())))

    def _weights(self, plane: Plane) -> Floats:
        held, joined = plane.hold > 0, (plane.hold[self.tabs] > 0).mean()
        votes = np.bincount(self.contacts.pair, 2 * held[self.contacts.point] - 1, len(self.odds))
        return np.where(votes > 0, 1 / max(joined, 0.5) - 1, 1)


def look_alikes(plane: Plane, kinds: Ints) -> LookAlikes | None:
    """Twins, which are of one of the `kinds`, are allowed for elsewhere."""
    judge = plane.judge
    keypoints = find_keypoints(judge.outlines, WINDOW)
    keys = np.flatnonzero(keypoints.piece < judge.count)
    tabs = keys[keypoints.strong[keys]]
    joined = plane.hold[keypoints.point[tabs]] > 0
    if plane.reconstruction.parts == 1 or not len(plane.reconstruction.seams) or not joined.any():
        return None
    queries = np.random.default_rng(0).permutation(tabs[joined])[:_SAMPLE]
    index = WindowIndex(judge.outlines, keypoints, keys)
    pairs = fit_pairs(judge.outlines, keypoints, index, queries, _MATES, SNUG)
    laid, replaced = pairs.laid, _replaced(plane, pairs)
    ways = Posed(pairs.query * judge.count + laid.piece, laid.rotation, laid.position)
    rival = ways.distinct() & (replaced >= 0) & (kinds[replaced] != kinds[laid.piece])
    pairs, replaced = pairs[rival], replaced[rival]
    contacts = pairs.contacts(judge.outlines, judge.noise)
    llrs = judge.weighed(pairs.laid, pairs.walls, contacts, judge.aligned)
    odds = np.exp(llrs - math.log(keypoints.seams(keys)) - judge.aligned)
    near, further = llrs > LEAD, np.zeros(len(llrs))
    further[near] = _further(plane, pairs[near], replaced[near], llrs[near])
    two = np.sort([pairs.laid.piece, replaced], axis=0).T @ [judge.count, 1]
    points, double = keypoints.point[tabs], np.unique(two, return_inverse=True)[1]
    return LookAlikes(points, len(queries), pairs.query, contacts, odds, further, double)


def unconfirmed(reconstruction: Reconstruction) -> Ints:
    """Return the loose pieces that only just stay, on no more than the two seams that they sought.

    A near double in the same die fits a corner as well, and is too rare for a sample to show.
    """
    ends, count = reconstruction.seam_ends.ravel(), reconstruction.count
    seams, links = (np.bincount(e, minlength=count) for e in (ends, reconstruction.links().ravel()))
    held = np.bincount(ends, reconstruction.seam_llrs.repeat(2), count)
    odds = reconstruction.seam_odds
    weak = (seams == links) & (seams > 0) & (seams <= 2) & (held < odds.needed + LEAD)
    return np.setdiff1d(np.flatnonzero(weak), odds.built)


def _replaced(plane: Plane, pairs: Pairs) -> Ints:
    """Return the piece that lies nearest to where each of these would, or -1."""
    laid = pairs.laid.carried_by(plane.poses[pairs.walls])
    owner, walls = plane.walls_near(laid)
    pieces, replaced = plane.judge.original[walls.piece], np.full(len(laid), -1)
    other = pieces != pairs.walls[owner]
    owner, walls, pieces = owner[other], walls[other], pieces[other]
    nearest = best_of_each(owner, -np.abs(walls.position - laid.position[owner]))
    replaced[owner[nearest]] = pieces[nearest]
    return replaced


def _further(plane: Plane, rivals: Pairs, replaced: Ints, llrs: Floats) -> Floats:
    """They would sum to one if look-alikes were independent. A better rival counts for more."""
    laid = rivals.laid.carried_by(plane.poses[rivals.walls])
    owner, walls = plane.walls_near(laid)
    pieces = plane.judge.original[walls.piece]
    keys, links = [plane.judge.count, 1], plane.reconstruction.links()
    around = np.isin(np.sort([pieces, replaced[owner]], axis=0).T @ keys, np.sort(links) @ keys)
    owner, walls, further = owner[around], walls[around], (pieces != rivals.walls[owner])[around]
    if not further.any():
        return np.zeros(len(llrs))
    _, fitted, seams = fit_to_walls(plane.judge, laid, owner, walls)
    usual = np.median(plane.reconstruction.seam_llrs)
    counts = np.exp(llrs.clip(max=usual))[owner] * further
    ratios = np.exp(seams.llr.clip(max=usual)) * counts[fitted] / counts.sum()
    return np.asarray(np.bincount(owner[fitted], ratios, len(llrs)), float)
