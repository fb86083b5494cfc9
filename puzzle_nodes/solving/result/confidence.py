"""How sure each piece and each joint is: by the odds of the weakest graph cut that holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from puzzle_nodes.matching.graphs import thinness
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.puzzle.match import Match
from puzzle_nodes.solving.search.cuts import Cuts, cut_weak_groups
from puzzle_nodes.solving.search.odds import KEPT

SUREST = 0.9999
"""The odds assume that errors are independent, which no real puzzle bears out beyond this."""

_TEMPER = 0.5
"""A run may be longer, and closer, than the decoys show. So beyond the odds that keep a piece,
evidence counts by this share. False joints thin out at about that rate on real dies."""

_WEAK = (0.1, 0.25, 0.5)
"""The quantiles that grade the seams when the weakest are crossed last."""


@dataclass(frozen=True)
class Priors:
    """What stood against a match before its evidence was seen."""

    choices: float
    """The negative log prior of one match."""
    shared: float
    """How much less each seam of a cut counts than the first, as look-alikes come in runs."""
    places: Mapping[int, float]
    """In how many ways each piece would fit, weighted by how well. A twin has two places."""


def chances(
    cluster: Ints, edges: Ints, matches: Sequence[Match], cuts: Cuts, priors: Priors
) -> tuple[Floats, Floats]:
    """Return the chance of each piece and each match, given the `cuts` through their LLRs.

    A cut is false if its seams fit by accident, or if they are a run of look-alikes. The corners
    of such a run meet as well as true ones do.
    """
    by_piece, by_edge = cuts.by_piece.copy(), cuts.by_edge.copy()
    if priors.shared:
        seam = np.array([match.is_seam for match in matches])
        llrs = np.array([match.llr - match.from_corners for match in matches])[seam] - priors.shared
        # The search for cuts is not exact, and each order finds some that the other misses.
        weakness = len(_WEAK) - np.digitize(llrs, np.quantile(llrs, _WEAK))
        for late in (thinness(len(cluster), edges[seam]), weakness):
            runs = cut_weak_groups(cluster, edges[seam], llrs, late, -np.inf)
            by_piece = np.minimum(by_piece, _tempered(runs.by_piece, priors))
            by_edge[seam] = np.minimum(by_edge[seam], _tempered(runs.by_edge, priors))
    by_piece, by_edge = (
        expit(each - priors.choices).clip(max=SUREST) for each in (by_piece, by_edge)
    )
    return by_piece, by_edge


def _tempered(runs: Floats, priors: Priors) -> Floats:
    """Return the LLRs of cuts whose seams have each lost what they share. The first has not."""
    llrs, kept = runs + priors.shared, priors.choices + KEPT
    return np.minimum(llrs, kept + _TEMPER * (llrs - kept))
