"""Bring a built part, or a picture of pieces that are no grid, to the scale of the other pieces.

Its tabs tell its scale roughly. About that, other pieces are fitted to it by ICP with the scale
left free, and the scale on which the best fits agree is taken. One seam tells it to a few parts in
a hundred, so it is then refined by the long edges of the islands that the loose pieces make.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.windows.calibration import WINDOW
from puzzle_nodes.matching.windows.evidence import NoiseModel
from puzzle_nodes.matching.windows.index import WindowIndex
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.outlines import Outlines, rings_of
from puzzle_nodes.matching.windows.pairs import fit_pairs, fitted
from puzzle_nodes.matching.windows.registration import FREE
from puzzle_nodes.model.plane.geometry import Floats, Points, signed_area
from puzzle_nodes.model.plane.tabs import tab_radii, usual_tabs
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Track, as_pieces, look_like_a_grid, typical_size
from puzzle_nodes.solving.silhouette import Silhouette
from puzzle_nodes.solving.solver import solve
from puzzle_nodes.solving.stages import ALL_STAGES, Stage

_TRIED = 1.06 ** np.arange(-7, 8)
"""ICP closes the steps between these."""

_NEAR = 1.03 ** np.arange(-1, 2)

_LOOSE, _QUERIES, _MATES = 300, 1000, 3

_KEPT = (400, 200, 100, 30, 30)
"""So many of the best fits go on to each further round of ICP, in which their contacts lengthen."""

_NOISE = NoiseModel(0.01, 0.12)
"""It is wide, since neither a built part nor an island has its pieces quite in place."""

_AGREE = 0.012

_FOR_TABS = range(5, 13)
"""A picture's tabs are measured if it has so many pieces, and on no more."""

_OTHER_TABS = 0.08
"""The usual tabs of two sheets of one puzzle differ by less, as a logarithm."""


def with_outlines_to_scale(tracks: Sequence[Track]) -> list[Track]:
    scales = _of_pictures([track[0] for track in tracks if not track[0].is_group])
    tracks = (
        [tuple(s.resized(scales.get(s.plane, 1)) for s in track) for track in tracks]
        if scales
        else tracks
    )
    loose = [track[0] for track in tracks if not track[0].is_group]
    if not 0 < len(loose) < len(tracks):
        return list(tracks)
    # A group that lies among loose pieces has their scale already.
    among, apart = {s.plane for t in tracks for s in t if not s.is_group}, defaultdict(list)
    for best, *_ in tracks:
        if best.plane not in among:
            apart[best.plane].append(best)
    size, scales = typical_size(loose), {}
    islands = _islands(loose) if apart else []
    for plane, groups in apart.items():
        rough = _size_in(groups, typical_size(groups) * _TRIED, _shapes(loose))
        scales[plane] = size / _size_in(groups, rough * _NEAR, islands)
    return [(best.resized(scales.get(best.plane, 1)), *rest) for best, *rest in tracks]


def _of_pictures(loose: Sequence[Observation]) -> dict[str, float]:
    """Return the factor for each picture whose tabs are plainly of another size than most."""
    pictures = defaultdict(list)
    for seen in loose:
        pictures[seen.plane].append(seen)
    full = {name: own for name, own in pictures.items() if len(own) >= _FOR_TABS.start}
    if len(full) < 2 or look_like_a_grid(loose):
        return {}
    logs = {name: log for name, own in full.items() if (log := _tabs_of(own)) is not None}
    usual = median_low([log for name, log in logs.items() for _ in full[name]] or [0])
    odd = {name: log - usual for name, log in logs.items() if abs(log - usual) > _OTHER_TABS}
    rest = [seen for seen in loose if seen.plane not in odd]
    size, near = typical_size(rest), _TRIED[len(_TRIED) // 2 - 2 :][:5]
    return {
        name: size / _size_in(full[name], size * np.exp(log) * near, _shapes(rest))
        for name, log in odd.items()
    }


def _tabs_of(pieces: Sequence[Observation]) -> float | None:
    """Return the logarithm of the usual radius of their tabs."""
    size, some = typical_size(pieces), pieces[: _FOR_TABS.stop]
    radii = usual_tabs([tab_radii(piece.outline, size / 20, size / 3) for piece in some])
    return float(np.log(radii).mean()) if len(radii) else None


def _shapes(loose: Sequence[Observation], size: float | None = None) -> list[list[Points]]:
    """Return a sample of them, in their typical size."""
    size = size or typical_size(loose)
    return [rings_of(seen, size) for seen in loose[:: 1 + len(loose) // _LOOSE]]


def _islands(loose: Sequence[Observation]) -> list[list[Points]]:
    """Return the rims of the islands that whole sides make, and the pieces that are left."""
    size, rims = typical_size(loose), []
    layout = solve(as_pieces(loose), stages=ALL_STAGES & ~Stage.WINDOWS & ~Stage.RECTANGLE)
    for members in layout.members():
        laid = [[layout.poses[n].apply(loose[n].outline[::3]) / size] for n in members]
        rim = max(Silhouette(laid).rings(1), key=signed_area)
        rims.append([rim - rim.mean()])
    return rims + _shapes([seen for n, seen in enumerate(loose) if n not in layout.poses], size)


def _size_in(walls: Sequence[Observation], tried: Floats, shapes: list[list[Points]]) -> float:
    """Return the length in one picture that is the unit of these shapes."""
    fits = []
    for pitch in tried:
        outlines = Outlines([*shapes, *(rings_of(wall, pitch) for wall in walls)], 0)
        keypoints = find_keypoints(outlines, WINDOW)
        movable = keypoints.piece < len(shapes)
        index = WindowIndex(outlines, keypoints, np.flatnonzero(movable))
        queries = np.flatnonzero(~movable)[:: 1 + (~movable).sum() // _QUERIES]
        pairs = fit_pairs(outlines, keypoints, index, queries, _MATES, (FREE,) * 5)
        for kept in _KEPT if outlines.large[: len(shapes)].any() else ():
            pairs = pairs[np.argsort(-pairs.contacts(outlines, _NOISE).score)[:kept]]
            pairs = fitted(outlines, keypoints, pairs.laid, pairs.query, (FREE,) * 5)
        scores = pairs.contacts(outlines, _NOISE).score
        fits.append([pairs.laid.piece, pitch * np.abs(pairs.laid.rotation), scores])
    pieces, pitches, scores = np.hstack(fits)
    best = best_of_each(pieces, scores)
    logs, weights = np.log(pitches[best]), np.maximum(scores[best], 0) ** 3
    if not weights.any():
        return float(np.median(tried))
    votes = weights * np.exp(-(((logs[:, None] - logs) / _AGREE) ** 2) / 2)
    return float(np.exp(np.average(logs, weights=votes[votes.sum(axis=1).argmax()])))
