"""Run a method, and hand its board on as clusters and matches, in which no side has a number."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from puzzle_nodes.matching.evidence.source import EvidenceSource
from puzzle_nodes.matching.grid.descriptors import describe, is_tabbed
from puzzle_nodes.matching.grid.evidence.total import Evidence
from puzzle_nodes.matching.grid.index import SideIndex
from puzzle_nodes.model.plane.geometry import Ints
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.model.puzzle.match import Match
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.assembly import Assembly
from puzzle_nodes.solving.grid.board import Board, closed_corners
from puzzle_nodes.solving.grid.diagonals import diagonals
from puzzle_nodes.solving.grid.doubts import find_doubts
from puzzle_nodes.solving.grid.growth import Stage
from puzzle_nodes.solving.grid.hints import take_hints
from puzzle_nodes.solving.grid.methods import BY_NAME, Problem
from puzzle_nodes.solving.grid.odds import joint_llrs, log_absence, log_choices, unmated_share
from puzzle_nodes.solving.grid.self_training import Trainer
from puzzle_nodes.solving.grid.turning import settle_turns
from puzzle_nodes.solving.grid.twins.choice import choose_twins, places_of
from puzzle_nodes.solving.verification import Priors


def assemble(
    pieces: Sequence[Piece],
    progress: Progress,
    hints: Sequence[Hint],
    method: str,
    index: SideIndex | None,
    stages: Stage,
    give_up: Callable[[set[int]], bool] | None = None,
    sources: Sequence[EvidenceSource] = (),
) -> Assembly:
    """`give_up` is told the pieces that loops join, if they are few. It may end the search."""
    trainer = Trainer.of(pieces, index, sources)
    growth = BY_NAME[method](Problem(pieces, trainer, progress, stages, give_up))
    told_apart, refused = choose_twins(growth), take_hints(growth, hints)
    turned = settle_turns(growth)
    growth.show("rectangle, twins, hints and turns")
    progress("Joining pieces", len(pieces), len(pieces))
    board, evidence, ids = growth.board, growth.evidence, np.array([piece.id for piece in pieces])
    places = np.where(told_apart, 1, places_of(board, growth.twins))
    twins = defaultdict(list)
    for piece, group in zip(ids[places > 1].tolist(), growth.twins.group[places > 1], strict=True):
        twins[group].append(piece)
    absence = log_absence(board, evidence)
    unmated = is_tabbed(describe(evidence.sides)) & (board.mate < 0)
    shared = dict(zip(ids.tolist(), (places * (1 + turned)).tolist(), strict=True))
    return Assembly(
        _clusters(board, evidence, ids),
        Priors(log_choices(board, evidence) + absence, unmated_share(board, evidence), shared),
        find_doubts(growth) if growth.stages else [],
        refused,
        list(map(tuple, twins.values())),
        dict(zip(ids.tolist(), evidence.sides.reshape(len(ids), 4, -1), strict=True)),
        dict(zip(ids.tolist(), unmated.reshape(-1, 4).sum(axis=1).tolist(), strict=True)),
        board.grid,
    )


def _clusters(board: Board, evidence: Evidence, ids: Ints) -> list[Cluster]:
    joints, sides, named = board.joints(), evidence.sides, ids.tolist()
    # A cut through a corner where four pieces meet runs along two of its four joints.
    corners, halves = closed_corners(board.mate, joints.ravel()), np.zeros(len(sides))
    halves[corners] = evidence.corners.loop_llr(corners)[:, None] / 2
    llrs = joint_llrs(board, evidence, joints, unmated_share(board, evidence))
    llrs += halves[joints].sum(axis=1)
    matches = defaultdict(list)
    for (a, b), llr in zip(joints.tolist(), llrs.tolist(), strict=True):
        ends, confirmed = (named[a // 4], named[b // 4]), bool(evidence.confirmed[a] == b)
        matches[board.cluster[a // 4]].append(
            Match(*ends, sides[a], sides[b, ::-1], llr, confirmed)
        )
    for (a, b), llr in zip(*diagonals(board, evidence), strict=True):
        tips = Match(named[a // 4], named[b // 4], sides[a, :1], sides[b, :1], float(llr))
        matches[board.cluster[a // 4]].append(tips)
    rotation, position = board.poses(sides, steps=0)
    poses = list(map(Pose, position.tolist(), np.angle(rotation).tolist()))
    return [
        Cluster(
            {named[piece]: poses[piece] for piece in sorted(cells.values())},
            matches[label],
            {named[piece]: cell for cell, piece in cells.items()},
            frozenset(named[piece] for piece in cells.values() if board.mirrored[piece]),
        )
        for label, cells in board.clusters.items()
        if len(cells) > 1
    ]
