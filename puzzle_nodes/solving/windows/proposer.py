"""Propose pieces for any stretch of outline, from the index of windows.

It serves what the index of sides cannot: cuts whose corners do not meet, figures and joined groups.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from puzzle_nodes.matching.evidence.source import EvidenceSource, Suggestions
from puzzle_nodes.matching.graphs import components, thinness
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.calibration import SNUG, WINDOW
from puzzle_nodes.matching.windows.corners import corners_of
from puzzle_nodes.matching.windows.index import WindowIndex
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.pairs import fit_pairs
from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.model.puzzle.colours import any_printed
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.search.odds import NECK
from puzzle_nodes.solving.search.proposer import Candidate, Proposer
from puzzle_nodes.solving.search.reconstruction import Laying, Reconstruction
from puzzle_nodes.solving.windows.exchanges import OutlineExchanges, congruent_pieces, pairs_of
from puzzle_nodes.solving.windows.frontier import Frontier
from puzzle_nodes.solving.windows.placements import Placement, poses_of, try_placements
from puzzle_nodes.solving.windows.plane import Change, Plane
from puzzle_nodes.solving.windows.pool import LONG_SHOT, Pool
from puzzle_nodes.solving.windows.seeds import seeds
from puzzle_nodes.solving.windows.training import Training, measured

_EFFORTS = ((3, 3, 4.0), (0, 3, 2.0), (0, 12, LONG_SHOT))
"""A wall that no pocket has covered after so many rounds is tried by itself, with so many mates,
down to these odds. Each effort is made only if the one before placed nothing."""

_MOVING = 5
"""The pieces of this many rounds still move, which keeps drift from closing the holes."""

_WHILE_GROWING, _BETWEEN_PASSES = 3.0, 1.1
"""The noise and the print are learnt again from so many times as many matches as before."""

_PROGRESS = 0.85
"""A pass is repeated while it leaves less than this share of the clusters."""


class WindowProposer(Proposer):
    """It turns to one cluster after another, the largest first, and then to new seeds."""

    guesses = True

    def __init__(
        self,
        reconstruction: Reconstruction,
        pieces: Sequence[Piece],
        sources: Sequence[EvidenceSource],
        trial: int = 0,
    ) -> None:
        """A `trial` is quick and rough. It makes one pass, with seeds from the first so many."""
        self._reconstruction, self._pieces = reconstruction, pieces
        self._built = np.flatnonzero([piece.is_group for piece in pieces])
        self._training = Training(reconstruction, pieces, sources, quick=bool(trial))
        self._training.turn_over(np.flatnonzero(reconstruction.board.mirrored))
        self._plane = Plane(reconstruction, self._training.judge)
        self._twins = congruent_pieces(pieces)
        alike = pairs_of([] if self._training.judge.colour else self._twins)
        self._pool = Pool(self._plane, corners_of(pieces), components(len(pieces), alike))
        self._former = Suggestions.none()
        """Pieces beside the neighbours that they once had."""
        self._round, self._laid_in, self._unpruned = 0, np.full(len(pieces), -_MOVING), False
        self._reopen_chains()
        self._begin(WINDOW)
        self._turns = self._each_turn(trial)

    def moves(self, odds: float) -> Iterator[Laying]:
        """Each effort has odds of its own, since a guess is borne out only by the next moves."""
        self._catch_up()
        self._round += 1
        # One guess must not rest on another, so pruning comes first.
        for wait, mates, least in _EFFORTS[: -1 if self._unpruned else None]:
            walls = self._active & (self._laid_in <= self._round - wait)
            keypoints = self._frontier.open_keypoints(walls, self._asked < mates)
            self._asked[keypoints] = mates
            self._pool.add(self._frontier.against_one(keypoints, mates))
            if chosen := self._pool.chosen(least):
                self._unpruned = True
                yield from self._laying(chosen)
                return
        self._unpruned = False
        self._reconstruction.seam_odds = self._frontier.odds(self._built)

    def widen(self) -> bool:
        self._catch_up()
        return next(self._turns, False)

    def leftovers(self) -> Iterator[Candidate]:
        self._catch_up()
        count = self._reconstruction.count
        for placement, odds in self._pool.leftovers():
            laid, walls = placement.beside
            wall = self._plane.judge.outlines.piece[placement.middle]
            if max(placement.piece, wall) < count:
                (pose,) = laid[walls == wall].poses()
                yield Candidate(placement.piece, int(wall), placement.llr, odds, pose, ())

    def between(self, one: int, other: int) -> list[Candidate]:
        self._catch_up()
        plane, outlines, laid = self._plane, self._plane.judge.outlines, []
        piece, wall = plane.poses.piece[sorted((one, other), key=lambda n: plane.sizes[n])]
        for keypoints in (find_keypoints(outlines, share * WINDOW) for share in (1, 0.5)):
            keys, queries = (np.flatnonzero(keypoints.piece == n) for n in (piece, wall))
            index = WindowIndex(outlines, keypoints, keys)
            fits = fit_pairs(outlines, keypoints, index, queries, _EFFORTS[-1][1], SNUG)
            laid.append(fits.laid.carried_by(plane.pose_of(fits.walls)))
        found = sorted(try_placements(plane, Posed.joined(laid), 0), key=lambda each: -each.llr)
        return [
            Candidate(one, other, each.llr, each.llr, None, self._laying([each]))
            for each, first in zip(found, poses_of(found).distinct(), strict=True)
            if first and wall in each.beside[1]
        ]

    def exchanges(self) -> OutlineExchanges:
        self._catch_up()
        return OutlineExchanges(self._plane, self._twins)

    def _reopen_chains(self) -> None:
        """Part the joints in no loop, wherever those are most of a cluster's.

        Here a side may have several mates, which the evidence for such a joint did not allow for.
        """
        links, cluster = self._reconstruction.links(), self._plane.cluster
        in_loop, owner = thinness(len(cluster), links) < 2, cluster[links[:, 0]]
        self._reconstruction.split(in_loop | (np.bincount(owner, 2 * in_loop - 1) > 0)[owner])
        self._remember(self._plane.update())

    def _each_turn(self, trial: int) -> Iterator[bool]:
        spent = np.arange(len(self._pieces)) >= (trial or np.inf)
        yield from self._passes(WINDOW, spent)
        if not trial:
            if self._lift_misfits():
                yield from self._passes(WINDOW)
            # Small pieces have short seams, but short windows have many look-alikes.
            yield from self._passes(WINDOW / 2)
            if self._turn_over():
                yield from self._passes(WINDOW)

    def _passes(self, length: float, spent: Flags | None = None) -> Iterator[bool]:
        """Seeds are sown too, if those that are `spent` are given."""
        reconstruction, before = self._reconstruction, math.inf
        while 1 < (parts := reconstruction.parts) < _PROGRESS * before:
            before = parts
            self._begin(length)
            while (waiting := ~self._plane.single & ~self._active).any():
                self._take_up(int((self._plane.sizes * waiting).argmax()))
                yield True
            # Seeds can wait for as long as the clusters take most of what is left.
            if spent is not None and 2 * reconstruction.parts > before:
                for seed in seeds(self._plane, self._frontier, spent):
                    self._take_up(seed)
                    yield True
                    self._active &= ~self._plane.single

    def _lift_misfits(self) -> bool:
        """Take out the pieces that many seams hold weakly, to compete for their places again."""
        reconstruction, plane = self._reconstruction, self._plane
        held = np.add.reduceat(plane.hold, plane.judge.outlines.starts)[plane.poses.piece]
        seams = np.bincount(reconstruction.seam_ends.ravel(), minlength=len(held))
        weak = (seams > 2) & (held < NECK * reconstruction.seam_odds.needed)
        weak[self._built] = False
        reconstruction.loosen(np.flatnonzero(weak))
        self._catch_up()
        return bool(weak.any())

    def _turn_over(self) -> bool:
        """A piece that shows a print lies face up."""
        loose = np.flatnonzero(self._plane.single).tolist()
        plain = [piece for piece in loose if not any_printed([self._pieces[piece]])]
        self._training.turn_over(np.array(plain, int))
        return bool(plain) and not self._plane.single.all()

    def _begin(self, length: float) -> None:
        """Begin a pass, in which every open stretch is asked about afresh."""
        if self._plane.judge is not self._training.judge:
            self._plane = self._pool.plane = Plane(self._reconstruction, self._training.judge)
        self._frontier = Frontier(self._plane, length)
        self._asked = np.zeros(len(self._frontier.keypoints.point), np.int8)
        """How many mates each keypoint has had proposed."""
        self._active: Flags = np.zeros(len(self._pieces), bool)
        """The pieces of the clusters that it has turned to."""
        self._reconstruction.seam_odds = self._frontier.odds(self._built)
        self._reconstruction.optimise(self._reconstruction.board.pinned, 3)
        self._plane.update()
        self._pool.forget()
        self._pool.add(self._pool.stale(None))
        self._learn(_BETWEEN_PASSES)

    def _take_up(self, piece: int) -> None:
        cluster, frontier = self._plane.cluster == self._plane.cluster[piece], self._frontier
        self._active |= cluster
        found = frontier.against_gaps(cluster), frontier.suggested(cluster, self._former)
        self._pool.add(Posed.joined([*found, frontier.against_two(cluster)]))

    def _laying(self, placements: Sequence[Placement]) -> Iterator[Laying]:
        """Yield one move, and then look at what it has changed."""
        laid = poses_of(placements)
        pieces = self._plane.judge.original[laid.piece]
        seams = [seam for placement in placements for seam in placement.seams()]
        yield Laying(Posed(pieces, laid.rotation, laid.position), laid.piece != pieces, seams)
        self._laid_in[pieces], self._active[pieces] = self._round, True
        if self._round % 2:
            self._reconstruction.optimise(self._laid_in > self._round - _MOVING, 2)
        change = self._plane.update()
        self._learn(_WHILE_GROWING)
        self._follow(change)

    def _catch_up(self) -> None:
        """Take note of what pruning, the other proposers and the hints have done."""
        plane, reconstruction = self._plane, self._reconstruction
        if not np.isin(np.flatnonzero(reconstruction.mirrored), plane.judge.turned).all():
            self._training.turn_over(np.flatnonzero(reconstruction.mirrored))
            self._begin(WINDOW)
            return
        change = plane.update()
        if change.moved.any() or len(change.parted):
            pruned, parted = change.moved & self._active, change.parted
            self._pool.note_pruned(pruned, parted[~plane.single[parted].any(axis=1)])
            walls = self._active & ~plane.single
            self._follow(change, self._frontier.anywhere(pruned & plane.single, walls))

    def _follow(self, change: Change, *more: Posed) -> None:
        """Try the placements near a change again, and new ones against its open stretches."""
        plane, frontier, changed = self._plane, self._frontier, change.moved.copy()
        self._remember(change)
        self._active &= ~(change.moved & plane.single)
        self._active = np.isin(plane.cluster, plane.cluster[self._active])
        self._asked[frontier.keypoints_of(change.moved)], changed[change.parted] = 0, True
        if not self._unpruned or self._reconstruction.parts == 1:
            self._reconstruction.seam_odds = frontier.odds(self._built)
        places = Posed.joined([change.before[change.moved], plane.poses[change.moved]])
        stale, walls = self._pool.stale(places), self._active & changed
        found = frontier.suggested(walls, self._former), frontier.against_two(walls)
        self._pool.add(Posed.joined([*more, stale, *found]))

    def _remember(self, change: Change) -> None:
        """Keep how parted pieces lay, so that a cluster follows the first piece taken from it."""
        pieces, walls = (
            change.before[change.parted.ravel()],
            change.before[change.parted[:, ::-1].ravel()],
        )
        laid = Posed.joined([pieces.seen_from(walls), self._former.laid])
        beside = np.append(walls.piece, self._former.beside)
        latest = np.unique(laid.piece << 32 | beside, return_index=True)[1]
        self._former = Suggestions(laid[latest], beside[latest])

    def _learn(self, growth: float) -> None:
        """Measure the seams and the placements again if more has been learnt."""
        plane, reconstruction = self._plane, self._reconstruction
        if self._training.learn(plane, growth):
            plane.judge, every = self._training.judge, np.ones(len(reconstruction.seams), bool)
            reconstruction.replace_seams(every, measured(plane, reconstruction.seam_ends))
            plane.update()
            self._pool.add(self._pool.stale(None))
