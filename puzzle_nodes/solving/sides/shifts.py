"""Find the grid lines along which a cluster could slide.

Some cuts repeat every few pieces, above all the seam between two copies of a die. Each joint
along such a line fits, and still the two parts may lie shifted.
"""

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.search.odds import SURE
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.board import STEP_ARRAY, Board, place_keys

_PROBES = 10
"""Joints of a line that are tried at every shift."""

_RIVAL = 0.5
"""A shift is a rival if its joints have this share of the evidence of those that were made."""

_BORDER_RUN = 3
"""This many straight sides in a row are the border, and no accident."""


def cut_shifts(reconstruction: Reconstruction) -> bool:
    """Part the clusters along each line that fits when shifted too. Return whether any did."""
    board, evidence = reconstruction.board, reconstruction.evidence
    sides = np.flatnonzero(np.repeat(~board.free() & ~board.pinned, 4))
    direction, beyond = board.facing(sides)
    # Twice the middle of each side, turned so that its line is upright.
    middle = (beyond + board.cell[sides // 4]) * STEP_ARRAY[direction % 2].conj()
    lines = place_keys(board.cluster[sides // 4], middle.real + 1j * (direction % 2))
    # A shift leaves sides open at the ends. A border that runs across the line rules it out.
    shaped, mates = ~evidence.straight[sides], board.mate[sides]
    pinned = (mates >= 0) & evidence.straight[next_side(sides)]
    pinned &= evidence.straight[next_side(mates, -1)]
    suspect = np.isin(lines, np.setdiff1d(lines[shaped & (mates < 0)], lines[pinned])) & shaped
    order = np.flatnonzero(suspect)[np.argsort(lines[suspect], kind="stable")]
    cut = np.zeros(len(board.mate), bool)
    for line in np.split(order, np.flatnonzero(np.diff(lines[order])) + 1):
        cut[sides[line]] = _fits_shifted(
            board, evidence, sides[line], middle.imag[line], direction[line] < 2
        )
    if not cut.any():
        return False
    parts, seams = reconstruction.parts, np.ones(len(reconstruction.seams), bool)
    reconstruction.split(np.append(~cut[board.joints()].any(axis=1), seams))
    return reconstruction.parts > parts


def _fits_shifted(
    board: Board, evidence: Evidence, sides: Ints, along: Floats, ahead: Flags
) -> bool:
    """`along` is where each side lies on the line, and `ahead` which way it faces."""
    if ahead.sum() > (~ahead).sum():
        ahead = ~ahead
    probes = np.flatnonzero(ahead & (board.mate[sides] >= 0))
    if len(probes) < 2:
        return False
    probes = probes[:: -(-len(probes) // _PROBES)]
    one, other = (each.ravel() for each in np.meshgrid(probes, np.flatnonzero(~ahead)))
    shifts, shift = np.unique(along[one] - along[other], return_inverse=True)
    total = np.bincount(shift, evidence.llr(sides[one], sides[other]))
    mean = total / np.bincount(shift)
    rivals = (total > evidence.shape.log_choices + SURE) & (mean > _RIVAL * mean[shifts == 0])
    return bool(rivals[shifts != 0].any())


def oversteps(board: Board, straight: Flags, seam: Ints) -> bool:
    """Return whether (n, 2) new joints would put pieces beyond the line of a border."""
    sides, mates = seam.ravel(), seam[:, ::-1].ravel()
    for turn in (1, -1):
        run = sides[straight[next_side(sides, turn)] & (board.mate[next_side(mates, -turn)] >= 0)]
        for _ in range(_BORDER_RUN - 1):
            run = board.mate[next_side(run, 2)]
            run = run[(run >= 0) & straight[next_side(run, turn)]]
        if len(run):
            return True
    return False
