"""Propose joints between whole sides, from the index of sides."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from puzzle_nodes.matching.sides.twins import Twins
from puzzle_nodes.model.plane.geometry import fit_rigid
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.solving.search.proposer import Candidate, Proposer
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.beliefs import Beliefs
from puzzle_nodes.solving.sides.board import Merge
from puzzle_nodes.solving.sides.holes.filling import plain_fillings
from puzzle_nodes.solving.sides.merging import (
    beliefs_on,
    loop_merges,
    seam_llr,
    seam_merges,
    single_merges,
)
from puzzle_nodes.solving.sides.odds import log_choices, open_sides
from puzzle_nodes.solving.sides.shifts import cut_shifts
from puzzle_nodes.solving.sides.shortlists import Shortlists
from puzzle_nodes.solving.stages import Stage

_SINGLE = 2.0
"""The least odds for a joint that no other bears out."""

_TRIED = 6
"""Candidates that are weighed in full, for each loose piece or cluster that is left over."""


@dataclass(eq=False)
class SideProposer(Proposer):
    reconstruction: Reconstruction
    shortlists: Shortlists
    twins: Twins
    stages: Stage

    def beliefs(self) -> Beliefs:
        """Return the likeliest joints among the sides that are still open."""
        board, evidence = self.reconstruction.board, self.reconstruction.evidence
        candidates = self.shortlists.among(open_sides(board, evidence), evidence)
        beliefs = beliefs_on(board, evidence, *candidates)
        board.unfound = 2 * float(beliefs.chances.sum())
        return beliefs

    def moves(self, odds: float) -> Iterator[Merge]:
        board, evidence = self.reconstruction.board, self.reconstruction.evidence
        beliefs, before = self.beliefs(), len(board.clusters)
        if Stage.LOOPS_AND_SEAMS in self.stages:
            yield from seam_merges(board, evidence, beliefs, odds)
            yield from loop_merges(board, evidence, beliefs, odds)
        if len(board.clusters) == before and Stage.HOLE_FILLING in self.stages:
            yield from plain_fillings(self.reconstruction, self.twins, odds)
        if len(board.clusters) == before and Stage.SINGLE_JOINTS in self.stages:
            yield from single_merges(board, evidence, beliefs, max(odds, _SINGLE))

    def retract(self) -> bool:
        return cut_shifts(self.reconstruction)

    def leftovers(self) -> Iterator[Candidate]:
        board, evidence = self.reconstruction.board, self.reconstruction.evidence
        joints = self.beliefs().joints
        joints = joints[np.diff(board.cluster[joints // 4])[:, 0] != 0]
        llrs, tried = evidence.llr(*joints.T), defaultdict(list)
        for joint in joints[np.argsort(-llrs, kind="stable")[: (llrs > 0).sum()]].tolist():
            side, mate = sorted(joint, key=lambda end: len(board.clusters[board.cluster[end // 4]]))
            tried[board.cluster[side // 4]].append((side, mate))
        for own in tried.values():
            yield from self._candidates(own[:_TRIED])

    def between(self, one: int, other: int) -> list[Candidate]:
        straight = self.reconstruction.evidence.straight
        ways = product(range(4 * one, 4 * one + 4), range(4 * other, 4 * other + 4))
        return self._candidates([way for way in ways if not straight[list(way)].all()])

    def _candidates(self, joints: list[tuple[int, int]]) -> list[Candidate]:
        """Return one for each distinct merge that these joints would make."""
        board, evidence = self.reconstruction.board, self.reconstruction.evidence
        ways, choices = {}, log_choices(board, evidence)
        for side, mate in joints:
            merge = board.plan(mate, side)
            if merge and (way := (merge.cluster, merge.places[0])) not in ways:
                llr = seam_llr(board, merge, evidence)
                turn, shift = fit_rigid(evidence.sides[side], evidence.sides[mate, ::-1])
                pose = Pose(complex(shift), float(np.angle(turn)))
                ways[way] = Candidate(side // 4, mate // 4, llr, llr - choices, pose, [merge])
        return list(ways.values())
