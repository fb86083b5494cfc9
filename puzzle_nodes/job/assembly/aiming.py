"""Where to let go of a piece, given where its neighbours really lie."""

import cmath
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Points, fit_rigid
from puzzle_nodes.model.plane.pose import Pose, wrap_angle

_CONTACT_POINTS = 16
_PULL_MM, _PULL = 0.15, 0.0075
"""How far at most the aim is shifted and turned from the neighbours towards the plan."""


def aim(fitting: Pose, planned: Pose, boldness: float) -> Pose:
    """Return where to let go of a piece that would fit its neighbours in this pose.

    Following the neighbours alone would let the play add up into bends that no piece can close.
    A hand that scatters by more than the play needs a `boldness` of 2, which aims past the plan.
    """
    shift, turn = planned.position - fitting.position, wrap_angle(planned.angle - fitting.angle)
    shift *= _PULL_MM / max(abs(shift), _PULL_MM)
    turn *= _PULL / max(abs(turn), _PULL)
    return Pose(fitting.position + boldness * shift, fitting.angle + boldness * turn)


def farthest(outline: Points, one: Pose, other: Pose) -> float:
    """Return how far apart a piece's points are, at most, in two poses."""
    return float(np.abs(one.apply(outline) - other.apply(outline)).max())


def fitting_pose(
    outline: Points, planned: Pose, neighbours: Sequence[tuple[Points, Pose, Pose]]
) -> Pose:
    """Return `table_from_piece`. A neighbour is its outline, its planned pose and its real one."""
    if not neighbours:
        return planned
    own = planned.apply(outline[::4].astype(complex))
    contacts, moved = [], []
    for other, its_plan, its_pose in neighbours:
        gaps = np.abs(own[:, None] - its_plan.apply(other[::4])).min(axis=1)
        contacts.append(own[np.argsort(gaps)[:_CONTACT_POINTS]])
        moved.append((its_pose @ its_plan.inverse()).apply(contacts[-1]))
    rotation, shift = map(complex, fit_rigid(np.concatenate(contacts), np.concatenate(moved)))
    return Pose(shift, cmath.phase(rotation)) @ planned
