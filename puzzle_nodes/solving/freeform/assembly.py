"""Run the search for any cut, and hand on its clusters with the pieces named by id."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.evidence.pairs import PairEvidence, pair_of
from puzzle_nodes.matching.evidence.source import EvidenceSource
from puzzle_nodes.matching.freeform.calibration import Calibration
from puzzle_nodes.matching.freeform.outlines import rings_of
from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.model.stages import finished
from puzzle_nodes.solving.assembly import Assembly
from puzzle_nodes.solving.freeform.hints import take_hints
from puzzle_nodes.solving.freeform.search import Search
from puzzle_nodes.solving.freeform.twins import settle_twins
from puzzle_nodes.solving.odds import MOST_DOUBT
from puzzle_nodes.solving.verification import Priors

_FEWEST = 6
"""A smaller cluster of four-cornered pieces is no better a start than a seed."""

_UNSHARED = 0.5
"""The share of a grid's evidence for a seam, from its corners and print, that outlines lack."""


def assemble_freeform(
    pieces: Sequence[Piece],
    starts: Sequence[Cluster],
    progress: Progress,
    hints: Sequence[Hint],
    sources: Sequence[EvidenceSource],
) -> Assembly:
    """`starts` are clusters that were found some other way."""
    size, ids = typical_size(pieces), [piece.id for piece in pieces]
    place, groups = {id: n for n, id in enumerate(ids)}, np.array([p.is_group for p in pieces])
    progress("Measuring the cut", 0, 1)
    calibration = Calibration([rings_of(piece, size) for piece in pieces], ~groups)
    progress("Measuring the cut", 1, 1)
    search = Search(calibration, pieces, progress, sources)
    search.sample([])
    finished("By outlines: calibration")
    matches = (match for start in starts for match in start.matches if match.is_seam)
    known = {pair_of(place[m.piece], place[m.other]): _UNSHARED * max(0, m.llr) for m in matches}
    if known:
        search.judge = replace(search.judge, sources=[*sources, PairEvidence(known)])
    starts = [
        Cluster({place[n]: pose for n, pose in start.poses.items() if n not in start.mirrored}, [])
        for start in starts
        if len(start.poses) >= _FEWEST
    ]
    starts += [Cluster({n: Pose()}, []) for n in np.flatnonzero(groups).tolist()]
    clusters = search.run(starts)
    settled = settle_twins(pieces, clusters, replace(search.judge, sources=sources))
    clusters, refused = take_hints(search, settled.clusters, hints, place)
    search, clusters = search.with_face_down(clusters)
    progress("Joining pieces", len(pieces), len(pieces))
    ids += [ids[number] for number in search.judge.turned]
    groups = np.append(groups, np.zeros(len(search.judge.turned), bool))
    unproven = [cluster for cluster in clusters if _unproven(cluster, groups, len(pieces))]
    likely = [
        Joint(m.piece, m.other, MOST_DOUBT, each.poses[m.other].inverse() @ each.poses[m.piece])
        for each in unproven
        for m in each.matches
        if max(m.piece, m.other) < len(pieces)
    ]
    named = [
        Cluster(
            {ids[n]: pose for n, pose in cluster.poses.items()},
            [replace(m, piece=ids[m.piece], other=ids[m.other]) for m in cluster.matches],
            mirrored=frozenset(ids[n] for n in cluster.poses if n >= len(pieces)),
        )
        for cluster in clusters
        if cluster not in unproven
    ]
    likely += search.doubts(clusters)
    doubts = [replace(j, piece=ids[j.piece], other=ids[j.other]) for j in likely]
    places = {ids[n]: count for n, count in settled.places.items()}
    twins = [tuple(ids[n] for n in group) for group in settled.twins]
    return Assembly(named, Priors(search.choices, search.unmated, places), doubts, refused, twins)


def _unproven(cluster: Cluster, groups: Flags, count: int) -> bool:
    """Return whether it is a stray few that close no loop, as strangers may be by chance."""
    stray = len(cluster.poses) < count and not groups[list(cluster.poses)].any()
    tree = len(cluster.matches) < len(cluster.poses)
    return stray and tree and not any(match.confirmed for match in cluster.matches)
