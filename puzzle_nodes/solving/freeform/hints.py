"""Weigh a person's hints against the islands that shape alone has given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.evidence.pairs import PairEvidence, pair_of
from puzzle_nodes.matching.evidence.source import Suggestions
from puzzle_nodes.matching.freeform.calibration import SNUG, WINDOW
from puzzle_nodes.matching.freeform.index import WindowIndex
from puzzle_nodes.matching.freeform.keypoints import find_keypoints
from puzzle_nodes.matching.freeform.pairs import fit_pairs
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.model.puzzle.match import Match
from puzzle_nodes.solving.freeform.search import Search
from puzzle_nodes.solving.odds import BEYOND_DOUBT

_MATES = 12

_WORD = {"join": 3 * BEYOND_DOUBT, "apart": -10 * BEYOND_DOUBT}
"""The LLR of a hint. One joint that a person has tried holds a whole group."""


def take_hints(
    search: Search, clusters: list[Cluster], hints: Sequence[Hint], place: Mapping[int, int]
) -> tuple[list[Cluster], list[str]]:
    """Return the clusters that grow with the hints, and a line for each that cannot hold."""
    known: dict[tuple[int, int], float] = {}
    joins: dict[int, tuple[int, int]] = {}
    refused, matches = {}, _by_pair(clusters)
    for number, hint in enumerate(hints):
        if hint.kind == "grid":
            refused[number] = "these pieces do not form a grid"
        elif unknown := {hint.first, hint.second} - place.keys():
            refused[number] = f"there is no piece {max(unknown)} in these images"
        elif hint.first == hint.second:
            refused[number] = "it must name two different pieces"
        else:
            pair, word = pair_of(place[hint.first], place[hint.second]), _WORD[hint.kind]
            if known.get(pair, word) != word:
                refused[number] = "an earlier hint says otherwise"
            elif word < 0 and pair in matches and _support(pair, matches) > BEYOND_DOUBT:
                refused[number] = "they surely join, as their other neighbours bear out"
            elif word > 0 and pair not in matches and _settled(pair, clusters, matches):
                refused[number] = "both surely belong elsewhere in one cluster"
            else:
                known[pair] = word
                joins |= {number: pair} if word > 0 else {}
    if known:
        tried = _fitted(search, [pair for pair in joins.values() if pair not in matches])
        search.judge = replace(
            search.judge, sources=[*search.judge.sources, PairEvidence(known, tried)]
        )
        loose = {piece for pair in joins.values() for piece in pair}
        loose -= {piece for cluster in clusters for piece in cluster.poses}
        clusters = search.run(
            [*clusters, *(Cluster({n: Pose()}, []) for n in sorted(loose))], again=True
        )
        matches = _by_pair(clusters)
    for number, pair in joins.items():
        if pair not in matches:
            refused[number] = "their shapes do not fit, or other pieces are in the way"
    clusters = [_confirmed(cluster, set(joins.values())) for cluster in clusters]
    return clusters, [f"{hints[n]} cannot hold: {why}" for n, why in sorted(refused.items())]


def _confirmed(cluster: Cluster, pairs: set[tuple[int, int]]) -> Cluster:
    """Return it with the seams that a person has tried marked as such."""
    matches = [
        replace(match, confirmed=True) if pair_of(match.piece, match.other) in pairs else match
        for match in cluster.matches
    ]
    return replace(cluster, matches=matches)


def _by_pair(clusters: Sequence[Cluster]) -> dict[tuple[int, int], Match]:
    matches = [match for cluster in clusters for match in cluster.matches]
    return {pair_of(m.piece, m.other): m for m in matches}


def _settled(
    pair: tuple[int, int], clusters: Sequence[Cluster], matches: Mapping[tuple[int, int], Match]
) -> bool:
    together = any(cluster.poses.keys() >= set(pair) for cluster in clusters)
    return together and _support(pair, matches) > BEYOND_DOUBT


def _support(pair: tuple[int, int], matches: Mapping[tuple[int, int], Match]) -> float:
    """Return the evidence that holds the less sure of two pieces, besides their own seam."""
    return min(
        sum(match.llr for ends, match in matches.items() if piece in ends and ends != pair)
        for piece in pair
    )


def _fitted(search: Search, pairs: Sequence[tuple[int, int]]) -> Suggestions:
    """Return the ways in which each pair fits."""
    outlines, found = search.judge.outlines, []
    for keypoints in (find_keypoints(outlines, share * WINDOW) for share in (1, 0.5) if pairs):
        for pair in pairs:
            piece, wall = sorted(pair, key=lambda n: outlines.counts[n])
            keys, queries = (np.flatnonzero(keypoints.piece == n) for n in (piece, wall))
            index = WindowIndex(outlines, keypoints, keys)
            fits = fit_pairs(outlines, keypoints, index, queries, _MATES, SNUG)
            laid = fits.laid[fits.llr(outlines, search.judge.noise) > 0]
            for pose in laid[laid.distinct()].poses():
                found += [(piece, wall, pose), (wall, piece, pose.inverse())]
    laid = Posed.of((piece for piece, _, _ in found), [pose for _, _, pose in found])
    return Suggestions(laid, np.array([wall for _, wall, _ in found], int))
