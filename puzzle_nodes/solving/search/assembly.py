"""What the search hands on. None of it is verified, and pieces are named by id."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from puzzle_nodes.matching.evidence.pairs import pair_of
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.sides.descriptors import describe, is_tabbed
from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.model.puzzle.match import Match
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.result.confidence import Priors
from puzzle_nodes.solving.search.odds import SURE
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.constraints import BoardConstraints
from puzzle_nodes.solving.sides.odds import log_prior
from puzzle_nodes.solving.sides.runs import shared_llr


@dataclass(frozen=True, eq=False)
class Assembly:
    clusters: list[Cluster]
    priors: Priors
    doubts: list[Joint]
    refused: list[str]
    twins: list[tuple[int, ...]]
    sides: Mapping[int, Points]
    """Each piece's four, as they were last cut, in piece sizes, unless its cluster has seams."""
    unmated: Mapping[int, int]
    """How many of those have a tab or a blank, and no mate."""
    grid: tuple[int, int] | None
    """From a hint."""
    four_sided: bool
    """Whether these are single pieces that join along whole sides."""


def assembly_of(
    reconstruction: Reconstruction,
    pieces: Sequence[Piece],
    places: Sequence[float],
    twins: Sequence[Sequence[int]],
    doubts: Sequence[Joint],
    refused: list[str],
) -> Assembly:
    """`places` says in how many ways each piece would fit."""
    board, evidence, ids = reconstruction.board, reconstruction.evidence, [p.id for p in pieces]
    odds, by_id = reconstruction.seam_odds, dict(zip(ids, places, strict=True))
    unmated = (is_tabbed(describe(evidence.sides)) & (board.mate < 0)).reshape(-1, 4).sum(axis=1)
    sides = evidence.sides.reshape(len(ids), 4, -1)
    priors = (
        Priors(log_prior(board, evidence), shared_llr(board, evidence), by_id)
        if reconstruction.is_grid
        else Priors(odds.choices, 0.0, by_id)
    )
    # More stands against a seam than a joint, so among joints it gives its share of what is asked.
    share = min(1, (priors.choices + SURE) / (odds.choices + SURE))
    return Assembly(
        clusters_of(reconstruction, pieces, share),
        priors,
        [replace(doubt, piece=ids[doubt.piece], other=ids[doubt.other]) for doubt in doubts],
        refused,
        [tuple(ids[n] for n in group) for group in twins],
        dict(compress(zip(ids, sides, strict=True), ~board.pinned)),
        dict(compress(zip(ids, unmated.tolist(), strict=True), ~board.pinned)),
        board.grid,
        not board.pinned.any() and not any(piece.is_group for piece in pieces),
    )


def clusters_of(
    reconstruction: Reconstruction, pieces: Sequence[Piece], share: float = 1.0
) -> list[Cluster]:
    """Return the clusters of two pieces or more. Seams count by this `share` of their LLRs."""
    board, ids, cluster = reconstruction.board, [p.id for p in pieces], reconstruction.cluster
    members, matches = defaultdict(list), defaultdict(list)
    for piece in np.flatnonzero(~reconstruction.loose).tolist():
        members[cluster[piece]].append(piece)
    on_board = BoardConstraints(board, reconstruction.evidence).matches()
    seams = (replace(seam, llr=share * seam.llr) for seam in reconstruction.seams)
    for match in (*on_board, *seams):
        told = reconstruction.told.get(pair_of(match.piece, match.other), 0) > 0
        named = ids[match.piece], ids[match.other], match.stretch, match.other_stretch
        matches[cluster[match.piece]].append(Match(*named, match.llr, told, match.from_corners))
    if len(reconstruction.seams):
        laid, (_, first, owner) = reconstruction.poses, np.unique(cluster, True, True)
        laid = replace(laid, position=laid.position - laid.position[first[owner]])
    else:
        laid = Posed(np.arange(len(ids)), *board.poses(reconstruction.evidence.sides, steps=0))
    poses, cells, mirrored = laid.poses(), board.cell.tolist(), reconstruction.mirrored
    return [
        Cluster(
            {ids[piece]: poses[piece] for piece in own},
            matches[label],
            {} if board.pinned[own[0]] else {ids[piece]: cells[piece] for piece in own},
            frozenset(ids[piece] for piece in own if mirrored[piece]),
        )
        for label, own in members.items()
    ]
