"""The library's values as messages, and back.

Messages are in metres and the library works in millimetres. All casting is done here, because
rclpy does not check fields: bytes of the wrong width corrupt an array in silence.
"""

import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from cv_bridge import CvBridge
from geometry_msgs import msg as geometry
from numpy.typing import ArrayLike
from puzzle_robot import msg, srv
from sensor_msgs import msg as sensors
from sensor_msgs.msg import CameraInfo

from puzzle_nodes.job.watcher import Transfer
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import (
    Image,
    Points,
    centroid,
    from_xy,
    resample_closed,
    signed_area,
    to_xy,
)
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.layout import Cell, Hole, Joint, Layout
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, SIDE_POINTS, Observation
from puzzle_nodes.model.robot.camera import Extrinsics, Mount, Shot, placement_of
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.nodes.viz.robot_model import TABLE
from puzzle_nodes.vision.io.files import decode_image

BRIDGE = CvBridge()
MM = 1000.0
_NO_GRID = -1
"""The row and column in an island that has none."""

_HEAD_UNITS = np.array([MM, MM, MM, 1])


def packed(values: ArrayLike, code: str) -> Any:
    """Return values for an array field, by its type code: "f", "d", "i", "I" or "B"."""
    return array.array(code, np.asarray(values, np.dtype(code)).tobytes())


def flat_poses(poses: Iterable[Pose]) -> Any:
    return packed([(p.position.real / MM, p.position.imag / MM, p.angle) for p in poses], "d")


def poses_from(flat: Any) -> list[Pose]:
    return [Pose(complex(x, y) * MM, angle) for x, y, angle in _triples(flat)]


def flat_curves(curves: Sequence[Points], unit: float = MM) -> tuple[Any, Any]:
    """Return all their x and y in a row, and how many points each has."""
    points = np.concatenate([np.zeros(0, complex), *curves])
    return packed(to_xy(points) / unit, "d"), packed(list(map(len, curves)), "I")


def curves_from(flat: Any, counts: Any, unit: float = MM) -> list[Points]:
    if 2 * sum(counts) != len(flat):
        raise BadInput("each point needs an x and a y, and the counts must add up to the points")
    return np.split(_points(flat, unit), np.cumsum(counts, dtype=int))[:-1]


def image_message(image: Image) -> sensors.Image:
    """cv_bridge hands over bytes, which rclpy checks one by one. It takes an array as it is."""
    return sensors.Image(
        height=image.shape[0],
        width=image.shape[1],
        encoding="mono8" if image.ndim == 2 else "bgr8",
        step=image[0].size,
        data=packed(image, "B"),
    )


def time_message(seconds: float) -> Time:
    whole, rest = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=rest)


def point_message(point_mm: complex, z_mm: float = 0.0) -> geometry.Point:
    x, y, z = (float(value) / MM for value in (point_mm.real, point_mm.imag, z_mm))
    return geometry.Point(x=x, y=y, z=z)


def point_from(message: Any) -> complex:
    return complex(message.x, message.y) * MM


def head_message(pose: HeadPose) -> msg.HeadPose:
    point = point_message(pose.position_mm, pose.z_mm)
    return msg.HeadPose(x=point.x, y=point.y, z=point.z, angle=float(pose.angle))


def head_from(message: msg.HeadPose) -> HeadPose:
    return HeadPose(point_from(message), message.z * MM, message.angle)


def view_message(view: Extrinsics) -> geometry.Pose:
    """Return the pose of the optical frame."""
    x, y, z, w = view.quaternion()
    return geometry.Pose(
        position=point_message(view.table_from_camera.position, view.height_mm),
        orientation=geometry.Quaternion(x=x, y=y, z=z, w=w),
    )


def mount_message(mount: Mount) -> geometry.PoseStamped:
    message = geometry.PoseStamped(pose=view_message(mount.view))
    message.header.frame_id = TABLE
    return message


def lens_message(lens: Intrinsics) -> CameraInfo:
    return CameraInfo(
        width=lens.width, height=lens.height, distortion_model=lens.model, **lens.matrices()
    )


def shot_from(message: msg.Shot) -> Shot:
    image = decode_image(message.image.data.tobytes(), f"shot {message.sequence}")
    return Shot(image, *placement_of(message), message.sequence)


def plan_message(reach: Box, transfers: Sequence[Transfer]) -> msg.Plan:
    return msg.Plan(
        low=point_message(reach.low),
        high=point_message(reach.high),
        pieces=packed([each.piece for each in transfers], "I"),
        picks=_flat_heads(each.pick for each in transfers),
        places=_flat_heads(each.place for each in transfers),
    )


def plan_from(message: msg.Plan) -> tuple[Box, list[Transfer]]:
    transfers = map(
        Transfer, message.pieces, _heads_from(message.picks), _heads_from(message.places)
    )
    return Box(point_from(message.low), point_from(message.high)), list(transfers)


def steps_request(steps: Sequence[HeadPose | bool]) -> srv.Rehearse.Request:
    kinds = {True: srv.Rehearse.Request.GRIP, False: srv.Rehearse.Request.RELEASE}
    return srv.Rehearse.Request(
        steps=packed([kinds[step] if isinstance(step, bool) else 0 for step in steps], "b"),
        poses=_flat_heads(step for step in steps if isinstance(step, HeadPose)),
        nozzles=[step.nozzle for step in steps if isinstance(step, HeadPose)],
    )


def steps_from(request: srv.Rehearse.Request) -> list[HeadPose | bool]:
    if 4 * list(request.steps).count(request.MOVE) != len(request.poses):
        raise BadInput("there must be four numbers among the poses for each move among the steps")
    poses = iter(with_nozzles(_heads_from(request.poses), request.nozzles))
    return [next(poses) if step == request.MOVE else step == request.GRIP for step in request.steps]


def with_nozzles(poses: list[HeadPose], nozzles: Sequence[int]) -> list[HeadPose]:
    if len(nozzles) not in (0, len(poses)):
        raise BadInput("there must be a nozzle for each pose, or none at all")
    return [replace(p, nozzle=n) for p, n in zip(poses, nozzles, strict=False)] or poses


def _flat_heads(poses: Iterable[HeadPose]) -> Any:
    rows = [(p.position_mm.real, p.position_mm.imag, p.z_mm, p.angle) for p in poses]
    return packed(np.reshape(rows, (-1, 4)) / _HEAD_UNITS, "d")


def _heads_from(flat: Any) -> list[HeadPose]:
    rows = (np.reshape(flat, (-1, 4)) * _HEAD_UNITS).tolist()
    return [HeadPose(complex(x, y), z, angle) for x, y, z, angle in rows]


def piece_message(piece: Observation) -> msg.Piece:
    return msg.Piece(
        position=point_message(piece.position_mm or 0j),
        in_pixels=piece.position_mm is None,
        outline=packed(to_xy(piece.outline) / MM, "f"),
        sides=packed([] if piece.sides is None else to_xy(piece.sides) / MM, "f"),
        image=piece.image,
        centre_px=np.array(piece.centre_px, np.float32),
        pitch=(piece.pitch or 0) / MM,
        holes=packed(to_xy(np.concatenate([np.zeros(0), *piece.holes])) / MM, "f"),
        hole_counts=packed(list(map(len, piece.holes)), "I"),
    )


def piece_from(message: msg.Piece) -> Observation:
    sides = _points(message.sides).reshape(4, SIDE_POINTS) if len(message.sides) else None
    x, y = map(float, message.centre_px)
    position = None if message.in_pixels else point_from(message.position)
    piece = Observation(_points(message.outline), sides, message.image, (x, y), position)
    if not message.pitch:
        return piece
    holes = np.split(_points(message.holes), np.cumsum(message.hole_counts, dtype=int))[:-1]
    return replace(piece, pitch=message.pitch * MM, holes=tuple(holes))


def layout_message(layout: Layout, scan: int, revision: int) -> msg.Layout:
    cells = [cell_of(layout, number) for number in layout.poses if layout.cells or layout.islands]
    return msg.Layout(
        scan=scan,
        revision=revision,
        placed=packed(list(layout.poses), "I"),
        poses=flat_poses(layout.poses.values()),
        cells=packed(cells, "i"),
        confidences=packed([layout.confidence[n] for n in layout.poses if layout.confidence], "d"),
        joints=_joints_message(layout.joints),
        doubts=_joints_message(layout.doubts),
        holes=[_hole_message(hole) for hole in layout.holes],
        twins=packed([number for group in layout.twins for number in group], "I"),
        twin_counts=packed([len(group) for group in layout.twins], "I"),
        left_out=packed(list(layout.left_out), "I"),
        reasons=list(layout.left_out.values()),
        shortfall=layout.shortfall,
    )


def layout_from(message: msg.Layout) -> Layout:
    twins = iter(message.twins)
    cells = dict(zip(message.placed, _triples(message.cells), strict=False))
    return Layout(
        dict(zip(message.placed, poses_from(message.poses), strict=True)),
        {n: Cell(*cell) for n, cell in cells.items() if cell[1] != _NO_GRID},
        [_hole_from(hole) for hole in message.holes],
        dict(zip(message.left_out, message.reasons, strict=True)),
        message.shortfall,
        dict(zip(message.placed, message.confidences, strict=False)),
        _joints_from(message.joints),
        _joints_from(message.doubts),
        [tuple(islice(twins, count)) for count in message.twin_counts],
        islands={n: cell[0] for n, cell in cells.items() if cell[1] == _NO_GRID},
    )


def cell_of(layout: Layout, piece: int) -> tuple[int, int, int]:
    """Return the island, row and column of a placed piece."""
    return _triple(layout.cells.get(piece), layout.island_of(piece))


def _triple(cell: Cell | None, island: int) -> tuple[int, int, int]:
    return (cell.island, cell.row, cell.col) if cell else (island, _NO_GRID, _NO_GRID)


def _joints_message(joints: list[Joint]) -> msg.Joints:
    return msg.Joints(
        pieces=packed([(joint.piece, joint.other) for joint in joints], "I"),
        confidences=packed([joint.confidence for joint in joints], "d"),
    )


def _joints_from(message: msg.Joints) -> list[Joint]:
    return list(map(Joint, message.pieces[::2], message.pieces[1::2], message.confidences))


def _hole_message(hole: Hole) -> msg.Hole:
    return msg.Hole(
        cell=np.array(_triple(hole.cell, hole.island), np.int32),
        centre=to_xy(np.array(hole.centre)) / MM,
        outline=packed(to_xy(np.array(hole.outline, complex)) / MM, "d"),
        piece=-1 if hole.piece is None else hole.piece,
    )


def _hole_from(message: msg.Hole) -> Hole:
    island, row, col = message.cell.tolist()
    return Hole(
        None if row == _NO_GRID else Cell(island, row, col),
        complex(*message.centre) * MM,
        tuple(_points(message.outline).tolist()),
        None if message.piece < 0 else message.piece,
        island if row == _NO_GRID else 0,
    )


def outline_from(flat: Any) -> Points:
    """Return any closed curve as an outline about its centroid. Raises `BadInput` if it is none."""
    usable = len(flat) >= 6 and len(flat) % 2 == 0 and np.isfinite(flat).all()
    if not usable or not (area := signed_area(curve := _points(flat))):
        raise BadInput("the outline must be x, y, x, y, ... of points that enclose an area")
    outline = resample_closed(curve if area > 0 else curve[::-1], OUTLINE_POINTS)
    return outline - centroid(outline)


def _points(flat: Any, unit: float = MM) -> Points:
    return from_xy(np.asarray(flat, float).reshape(-1, 2)) * unit


def _triples(flat: Any) -> Any:
    return np.asarray(flat).reshape(-1, 3).tolist()
