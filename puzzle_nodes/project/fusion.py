"""Lay the views of one piece on each other, so that their outlines can be averaged."""

import numpy as np

from puzzle_nodes.matching.silhouettes import Silhouettes
from puzzle_nodes.matching.superposition import superpose
from puzzle_nodes.model.plane.geometry import (
    Floats,
    Points,
)
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Track
from puzzle_nodes.vision.contours.averaging import averaged

_TURNS = 1j ** np.arange(4)


def fused(track: Track) -> Track:
    """Return a track whose first outline is the mean of all that have sigmas."""
    best, views = track[0], [seen for seen in track[1:] if seen.sigmas is not None]
    if best.sigmas is None or not views:
        return track
    laid = (_registered(view, best.outline / best.size) for view in views)
    return averaged(best, [(outline * best.size, sigmas) for outline, sigmas in laid]), *track[1:]


def _registered(view: Observation, onto: Points) -> tuple[Points, Floats]:
    """Return a view's outline as it best lies on another of unit size, and its sigmas."""
    outline = view.outline / view.size
    turn = Silhouettes([onto]).most_alike(Silhouettes([outline]), 1)[1][0, 0]
    fit = superpose(outline[::2], np.tile(onto, (len(_TURNS), 1)), turn * _TURNS)
    way = fit.misfit.argmin()
    return outline * fit.rotation[way] + fit.shift[way], np.asarray(view.sigmas)
