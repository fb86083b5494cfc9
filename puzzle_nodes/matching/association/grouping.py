"""Each cue only links observations. A piece is a connected component of those links."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Track

SAME_PLACE = 0.25
"""In piece sizes. The centres of two pieces that lie side by side are much farther apart."""


def tracks_of(
    observations: Sequence[Observation], links: Ints, ranks: Floats | Ints | None = None
) -> list[Track]:
    """Return the tracks that (n, 2) links make, in the order that they were first seen.

    The observation with the lowest rank is the best, and by default that is the first.
    """
    return merged([(seen,) for seen in observations], links, ranks)


def merged(tracks: Sequence[Track], links: Ints, ranks: Floats | Ints | None) -> list[Track]:
    """As `tracks_of`, for links between whole tracks."""
    groups = defaultdict(list)
    for number, label in enumerate(components(len(tracks), links).tolist()):
        groups[label].append(number)
    ranks = np.arange(len(tracks)) if ranks is None else ranks
    found = [sum((tracks[n] for n in sorted(g, key=ranks.item)), ()) for g in groups.values()]
    # Only the best are stored, so those of such an image cannot stand in for tracing it again.
    thinned = {seen.image for track in found for seen in track[1:]}
    return [
        (replace(best, digest="") if best.digest and best.image in thinned else best, *rest)
        for best, *rest in found
    ]
