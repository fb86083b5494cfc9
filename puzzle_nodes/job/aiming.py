"""Where to let go of a piece, given where its neighbours really lie."""

import cmath
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.geometry import Points, fit_rigid
from puzzle_nodes.model.pose import Pose

_CONTACT_POINTS = 16
_PULL_MM, _PULL = 0.08, 0.25
"""The aim is drawn from the neighbours towards the plan, by a joint's play or by this share.

Following the neighbours alone would let the play add up into bends that no piece can close.
"""


def aim(outline: Points, planned: Pose, neighbours: Sequence[tuple[Points, Pose, Pose]]) -> Pose:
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
    farthest = float(np.abs(own * rotation + shift - own).max())
    kept = max(0.0, 1 - max(_PULL, _PULL_MM / max(farthest, 1e-9)))
    way = planned.position * rotation + shift - planned.position
    return Pose(planned.position + kept * way, planned.angle + kept * cmath.phase(rotation))
