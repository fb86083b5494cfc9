"""The order in which clusters are taken up: the largest first, then seeds, and then all again.

Each generator yields once for each cluster, which is grown and pruned before it goes on.
"""

import math
from collections.abc import Iterator

import numpy as np

from puzzle_nodes.matching.graphs import thinness
from puzzle_nodes.matching.windows.calibration import WINDOW
from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.model.puzzle.colours import any_printed
from puzzle_nodes.solving.search.necks import hanging
from puzzle_nodes.solving.search.odds import NECK
from puzzle_nodes.solving.windows.seeds import seeds
from puzzle_nodes.solving.windows.workspace import Workspace

_PROGRESS = 0.85
"""A pass is repeated while it leaves less than this share of the clusters."""

_HUNG = 1 / 3
"""A patch hangs if it has less than this share of what a cut needs, for each of its pieces."""


def all_passes(work: Workspace) -> Iterator[bool]:
    if work.plane.served.all():
        _reopen_chains(work)
    yield from passes(work, WINDOW, ~work.plane.served)
    if _lift_misfits(work):
        yield from passes(work, WINDOW)
    # Small pieces have short seams, but short windows have many look-alikes.
    yield from passes(work, WINDOW / 2)
    if _turn_over(work):
        yield from passes(work, WINDOW)


def passes(work: Workspace, length: float, spent: Flags | None = None) -> Iterator[bool]:
    """New clusters are seeded too, if the pieces that are `spent` as seeds are given."""
    reconstruction, before = work.reconstruction, math.inf
    while 1 < (parts := reconstruction.parts) < _PROGRESS * before:
        before = parts
        work.begin(length)
        while (waiting := ~work.plane.single & ~work.active).any():
            if work.plane.hosts[largest := int((work.plane.sizes * waiting).argmax())]:
                work.take_up(largest)
            else:
                # Those that take only served pieces do not compete, and are taken up together.
                work.active |= waiting & ~work.plane.hosts
            yield True
        # Seeds can wait for as long as the clusters take most of what is left.
        if spent is not None and 2 * reconstruction.parts > before:
            for seed in seeds(work.plane, work.frontier, spent):
                work.take_up(seed)
                yield True
                work.active &= ~work.plane.single


def _reopen_chains(work: Workspace) -> None:
    """Part the joints in no loop, wherever those are most of a cluster's.

    Here a side may have several mates, which the evidence for such a joint did not allow for.
    """
    links, cluster = work.reconstruction.links(), work.plane.cluster
    in_loop, owner = thinness(len(cluster), links) < 2, cluster[links[:, 0]]
    work.reconstruction.split(in_loop | (np.bincount(owner, 2 * in_loop - 1) > 0)[owner])
    work.catch_up()


def _lift_misfits(work: Workspace) -> bool:
    """Take out the pieces that are held weakly, to compete for their places again.

    Those with just two links stay, for they may be all that holds others.
    """
    reconstruction, plane = work.reconstruction, work.plane
    held = np.add.reduceat(plane.hold, plane.judge.outlines.starts)[plane.poses.piece]
    seams, links = (
        np.bincount(ends.ravel(), minlength=len(held))
        for ends in (reconstruction.seam_ends, reconstruction.links())
    )
    needed = reconstruction.seam_odds.needed
    weak = held < NECK * needed
    weak[work.built] = False
    # Joints are made before any group can compete, so look-alikes may hang in a group's place.
    joints = reconstruction.evidence.llr(*reconstruction.board.joints().T)
    hung = hanging(
        reconstruction.links(),
        np.append(joints, reconstruction.seam_llrs),
        weak & np.isin(plane.cluster, plane.cluster[work.built]),
        _HUNG * needed,
    )
    weak &= (seams > 2) | (seams == 1) & (links == 1) | hung
    reconstruction.loosen(np.flatnonzero(weak))
    work.catch_up()
    return bool(weak.any())


def _turn_over(work: Workspace) -> bool:
    """Add the mirror images of the loose pieces. One that shows a print lies face up."""
    loose = np.flatnonzero(work.plane.single).tolist()
    plain = [piece for piece in loose if not any_printed([work.pieces[piece]])]
    if work.plane.single.all() or not plain:
        return False
    work.training.turn_over(np.array(plain))
    return True
