"""The evidence that holds the board's pieces together: their joints, and the corners that meet."""

import numpy as np

from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.puzzle.match import Match
from puzzle_nodes.solving.search.constraints import Constraints
from puzzle_nodes.solving.search.odds import KEPT
from puzzle_nodes.solving.sides.board import Board, closed_corners
from puzzle_nodes.solving.sides.diagonals import diagonals
from puzzle_nodes.solving.sides.odds import caution, joint_llrs, log_prior, unmated_share


class BoardConstraints:
    """It serves for as long as the board only loses joints."""

    def __init__(self, board: Board, evidence: Evidence) -> None:
        self._board, self._evidence, self._tips = board, evidence, diagonals(board, evidence)

    def now(self) -> tuple[Constraints, Constraints]:
        """Return those of the joints, in their order, and those of the corners."""
        board, evidence, (tips, tip_llrs) = self._board, self._evidence, self._tips
        joints, choices = board.joints(), log_prior(board, evidence)
        odds = choices, choices + KEPT, caution(board, evidence)
        corners = closed_corners(board.mate, joints.ravel())
        still = np.diff(board.cluster[tips // 4])[:, 0] == 0
        return Constraints.of(joints // 4, joint_llrs(board, evidence, joints), *odds), (
            Constraints.of(corners // 4, evidence.corners.loop_llr(corners), *odds)
            + Constraints.of(tips[still] // 4, tip_llrs[still], *odds, late=2)
        )

    def matches(self) -> list[Match]:
        """Return the same evidence as matches, each between two pieces."""
        board, evidence = self._board, self._evidence
        joints, sides = board.joints(), evidence.sides
        # A cut through a corner where four pieces meet runs along two of its four joints.
        corners, halves = closed_corners(board.mate, joints.ravel()), np.zeros(len(sides))
        halves[corners] = evidence.corners.loop_llr(corners)[:, None] / 2
        llrs = joint_llrs(board, evidence, joints, unmated_share(board, evidence))
        shares, (tips, tip_llrs) = halves[joints].sum(axis=1), self._tips
        whole = zip(joints.tolist(), (llrs + shares).tolist(), shares.tolist(), strict=True)
        return [
            Match(a // 4, b // 4, sides[a], sides[b, ::-1], llr, from_corners=share)
            for (a, b), llr, share in whole
        ] + [
            Match(a // 4, b // 4, sides[a, :1], sides[b, :1], llr, from_corners=llr)
            for (a, b), llr in zip(tips.tolist(), tip_llrs.tolist(), strict=True)
        ]
