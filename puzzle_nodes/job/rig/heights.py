"""Tell how high a piece lies, by looking at it from both sides.

A face that is higher than the camera takes it to be seems to lie farther from the camera's axis.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.model.plane.geometry import Points, centroid
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.robot.camera import Extrinsics
from puzzle_nodes.model.robot.measuring import Ask, Face, Measurement, Query

PLAIN = 0.985
"""Where a piece really lies, this much of its inside shows neither table nor another's wall."""

_ASIDE = 0.24
"""How far off its axis the camera sees the piece, as a share of the picture's width."""

_REACH_MM, _TURN = 1.0, 0.03


@dataclass(frozen=True)
class StereoFix:
    move: Pose
    """What takes the outline that was expected to where the piece really lies."""
    rise_mm: float
    """Above the faces of the pieces that lie on the table."""
    support: float
    plain: float
    """Both are the lesser of the two looks'."""

    def raised(self, rig: Rig) -> bool:
        return self.rise_mm > rig.calibration.thickness_mm / 2


def stereo_triangulate(
    rig: Rig,
    outline: Points,
    reach_mm: float = _REACH_MM,
    turn: float = _TURN,
    aside: float = _ASIDE,
    face: Face | None = None,
) -> StereoFix:
    centre = centroid(outline)
    query = Query(
        Ask.TRACK, outlines=[outline], sought=1, reach_mm=reach_mm, turn=turn, faces=[face]
    )
    one, other = ((view, seen) for view, (seen,) in looks_at(rig, centre, query, aside))
    return triangulate(centre, one, other)


def looks_at(
    rig: Rig, point: complex, query: Query, aside: float = _ASIDE
) -> Iterator[tuple[Extrinsics, list[Measurement]]]:
    """Ask the same from the left of a point and from its right."""
    aside *= rig.field_mm.real
    for view in map(rig.aim, (point - aside, point + aside)):
        yield view, rig.look_down(query, view)


def triangulate(
    centre: complex, one: tuple[Extrinsics, Measurement], other: tuple[Extrinsics, Measurement]
) -> StereoFix:
    """Join two looks at a piece that was expected to have its centroid here."""
    (first, a), (second, b) = one, other
    cameras = first.table_from_camera.position, second.table_from_camera.position
    seen = a.move.apply(centre), b.move.apply(centre)
    # Each look puts the piece at `true + (true - camera) * growth`.
    growth = ((seen[0] - seen[1]) / (cameras[1] - cameras[0])).real
    true = (sum(seen) + growth * sum(cameras)) / (2 + 2 * growth)
    move = Pose(true, a.move.angle + (a.move.inverse() @ b.move).angle / 2) @ Pose(-centre)
    rise_mm = first.height_mm * growth / (1 + growth)
    return StereoFix(move, rise_mm, min(a.support, b.support), min(a.plain, b.plain))
