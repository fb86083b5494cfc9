"""Measure this puzzle's look-alikes, by trying other pieces in the places of some that are joined.

A look-alike that is joined elsewhere is no rival, but it stands for those that are absent.
"""

import math
from typing import NamedTuple

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.windows.calibration import SNUG, WINDOW
from puzzle_nodes.matching.windows.index import WindowIndex
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.pairs import Pairs, fit_pairs
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.solving.search.odds import LEAD
from puzzle_nodes.solving.windows.placements import fit_to_walls
from puzzle_nodes.solving.windows.plane import Plane
from puzzle_nodes.solving.windows.seams import IN_PLACE

_SAMPLE, _MATES = 80, 12
"""So many tabs and blanks that lie in seams are tried, each with so many pieces."""


class LookAlikes(NamedTuple):
    lost: float = 0.0
    """The log odds that a seam loses to its rivals, on average."""
    shared: float = 0.0
    """What it loses besides, since a rival that fits one seam of a place often fits the next."""


def look_alikes(plane: Plane, kinds: Ints) -> LookAlikes:
    """Twins, which are of one of the `kinds`, are allowed for elsewhere."""
    judge = plane.judge
    keypoints = find_keypoints(judge.outlines, WINDOW)
    keys = np.flatnonzero(keypoints.piece < judge.count)
    tabs = keys[keypoints.strong[keys]]
    joined = plane.hold[keypoints.point[tabs]] > 0
    if plane.reconstruction.parts == 1 or not len(plane.reconstruction.seams) or not joined.any():
        return LookAlikes()
    queries = np.random.default_rng(0).permutation(tabs[joined])[:_SAMPLE]
    index = WindowIndex(judge.outlines, keypoints, keys)
    pairs = fit_pairs(judge.outlines, keypoints, index, queries, _MATES, SNUG)
    laid, replaced = pairs.laid, _replaced(plane, pairs)
    ways = Posed(pairs.query * judge.count + laid.piece, laid.rotation, laid.position)
    rival = ways.distinct() & (replaced >= 0) & (kinds[replaced] != kinds[laid.piece])
    pairs, replaced = pairs[rival], replaced[rival]
    contacts = pairs.contacts(judge.outlines, judge.noise)
    llrs = judge.weighed(pairs.laid, pairs.walls, contacts, IN_PLACE)
    taken = np.bincount(contacts.pair, 2 * (plane.hold[contacts.point] > 0) - 1, len(llrs)) > 0
    weights = np.where(taken, min(1, 1 / joined.mean() - 1), 1)
    odds = weights * np.exp(llrs - math.log(keypoints.seams(keys)) - IN_PLACE)
    lost = 2 * float(np.log1p(np.bincount(pairs.query, odds)).sum()) / len(queries)
    near = llrs > LEAD
    return LookAlikes(lost, _shared(plane, pairs[near], replaced[near], llrs[near], weights[near]))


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


def _shared(plane: Plane, rivals: Pairs, replaced: Ints, llrs: Floats, weights: Floats) -> float:
    """Return the logarithm of the rivals' mean likelihood ratio along their places' other seams.

    That would be zero if look-alikes were independent. The better a rival, the more it counts.
    """
    laid = rivals.laid.carried_by(plane.poses[rivals.walls])
    owner, walls = plane.walls_near(laid)
    pieces = plane.judge.original[walls.piece]
    keys, links = [plane.judge.count, 1], plane.reconstruction.links()
    around = np.isin(np.sort([pieces, replaced[owner]], axis=0).T @ keys, np.sort(links) @ keys)
    owner, walls, further = owner[around], walls[around], (pieces != rivals.walls[owner])[around]
    if not further.any():
        return 0.0
    _, fitted, seams = fit_to_walls(plane.judge, laid, owner, walls)
    usual = np.median(plane.reconstruction.seam_llrs)
    counts = np.exp(llrs.clip(max=usual))[owner] * further
    ratios = weights[owner[fitted]] * np.exp(seams.llr.clip(max=usual))
    return math.log(max(1, ratios @ counts[fitted] / counts.sum()))
