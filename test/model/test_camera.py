from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from puzzle_nodes.model.plane.geometry import from_xy
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.robot.camera import Extrinsics
from puzzle_nodes.model.robot.lens import Intrinsics


def pose_of(position, quaternion):
    return SimpleNamespace(
        position=SimpleNamespace(**dict(zip("xyz", position, strict=True))),
        orientation=SimpleNamespace(**dict(zip("xyzw", quaternion, strict=True))),
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_view_projects_as_opencv_does_with_its_pose_and_camera_info(seed):
    rng = np.random.default_rng(seed)
    lens = Intrinsics(
        640, 480, 900.0, 330 - 235j, tuple(rng.normal(0, [0.1, 0.05, 0.003, 0.003, 0.01]))
    )
    x, y, yaw, *tilt = rng.normal(0, [50, 50, 1.5, 0.03, 0.03])
    view = Extrinsics(Pose(complex(x, y), yaw), 200.0 * (-1) ** seed, complex(*tilt))
    points = np.c_[rng.uniform(-50, 50, (20, 2)) + np.array([x, y]), np.zeros(20)]
    turn, matrices = Rotation.from_quat(view.quaternion()).inv(), lens.matrices()
    shift, k = -turn.apply([x, y, view.height_mm]), np.reshape(matrices["k"], (3, 3))
    expected = cv2.projectPoints(points, turn.as_rotvec(), shift, k, np.array(matrices["d"]))[0]
    pixels = view.pixels_from_table(lens, from_xy(points))
    assert pixels == pytest.approx(from_xy(expected[:, 0]).conj(), abs=1e-6)
    again = Extrinsics.from_pose(
        pose_of(np.array([x, y, view.height_mm]) / 1000, view.quaternion())
    )
    assert again.table_from_pixels(lens, pixels) == pytest.approx(from_xy(points), abs=1e-4)


def test_a_pose_with_no_orientation_looks_straight_down():
    assert Extrinsics.from_pose(pose_of((0, 0, 0.3), (0, 0, 0, 1))) == Extrinsics(Pose(), 300)
