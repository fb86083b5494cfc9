"""Try each placed piece the other ways round in its own place, and turned over.

A piece that is nearly symmetrical fits in more ways than one, and growth takes the first it finds.
"""

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.solving.search.growth import Growth
from puzzle_nodes.solving.search.odds import KEPT
from puzzle_nodes.solving.search.pruning import prune
from puzzle_nodes.solving.sides.board import Board
from puzzle_nodes.solving.sides.holes.filling import HoleProposer
from puzzle_nodes.solving.sides.holes.placements import hole_llr, with_mirror_images

_UNSURE = np.exp(-KEPT)

_RARELY_DOWN = 0.005
"""The share of pieces that is taken to lie face down, even if none is known to."""

_MOST_TRIED = 2_000
"""In a larger puzzle, only so many pieces are tried: those that fit worst."""


def settle_turns(growth: Growth) -> Floats:
    """Lay each piece the way that is sure, or take it out. Return `other_ways` for the rest."""
    reconstruction = growth.reconstruction
    holes = [each for each in growth.proposers if isinstance(each, HoleProposer)]
    while True:
        odds = other_ways(reconstruction.board, reconstruction.evidence)
        if not (odds > _UNSURE).any():
            return odds
        reconstruction.loosen(np.flatnonzero(odds > _UNSURE))
        if holes:
            growth.grow(holes.pop(), 0.0)  # it weighs all the ways at once
        prune(reconstruction)


def other_ways(board: Board, evidence: Evidence) -> Floats:
    """Return the odds that each piece lies in its place some other way than it does."""
    count, placed = len(board.cluster), np.flatnonzero(~board.free() & ~board.pinned)
    told = evidence.confirmed.reshape(-1, 4).max(axis=1) >= 0
    placed, odds = placed[~told[placed]], np.zeros(count)
    walls, down = board.mate.reshape(-1, 4)[placed], board.mirrored.mean() + _RARELY_DOWN
    now = hole_llr(board, evidence, walls, 4 * placed)
    doubted = np.argsort(now / (walls >= 0).sum(axis=1), kind="stable")[:_MOST_TRIED]
    placed, walls, now = placed[doubted], walls[doubted], now[doubted]
    # The mirror images are added as more pieces, for their neighbours stay as they are.
    images = count + np.arange(len(placed))
    trial = with_mirror_images(evidence, placed, images)
    mirror = np.where(board.mirrored[placed], -1, 1) * np.log(down)
    for pieces, turns, prior in ((placed, range(1, 4), 0 * mirror), (images, range(4), mirror)):
        for turn in turns:
            first = 4 * pieces + turn
            rows = _interlocking(trial, walls, first)
            llrs = hole_llr(board, trial, walls[rows], first[rows]) + prior[rows]
            odds[placed[rows]] += np.exp(llrs - now[rows])
    return odds


def _interlocking(evidence: Evidence, walls: Ints, first: Ints) -> Ints:
    """Return the pieces that put no tab against a tab, and no blank against a blank."""
    bulge = evidence.shape.embedding.bulge
    alike = bulge[walls] * bulge[next_side(first[:, None], np.arange(4))] > 1e-3
    return np.flatnonzero(~(alike & (walls >= 0)).any(axis=1))
