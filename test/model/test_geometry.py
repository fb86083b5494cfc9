import numpy as np
import pytest
import shapely

from puzzle_nodes.model.plane import geometry
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.observation import cut_sides
from puzzle_nodes.model.robot.camera import Extrinsics
from puzzle_nodes.model.robot.lens import Intrinsics

from support import square

seeds = pytest.mark.parametrize("seed", range(10))


def star(rng):
    return rng.uniform(1, 5, 30) * np.exp(2j * np.pi * np.arange(30) / 30) + rng.normal() * 1e4


def any_pose(rng):
    return Pose(complex(*rng.normal(0, 100, 2)), rng.uniform(-3, 3))


@seeds
def test_area_and_centroid_agree_with_shapely(seed):
    outline = star(np.random.default_rng(seed))
    shape = shapely.Polygon(geometry.to_xy(outline))
    assert geometry.signed_area(outline) == pytest.approx(shape.area)
    assert geometry.signed_area(outline[::-1]) == pytest.approx(-shape.area)
    assert abs(geometry.centroid(outline) - complex(shape.centroid.x, shape.centroid.y)) < 1e-6


@seeds
def test_poses_compose_and_invert(seed):
    rng = np.random.default_rng(seed)
    outer, inner, points = any_pose(rng), any_pose(rng), star(rng)
    assert np.allclose((outer @ inner).apply(points), outer.apply(inner.apply(points)))
    assert np.allclose(outer.inverse().apply(outer.apply(points)), points)


@seeds
def test_a_rigid_fit_recovers_the_pose(seed):
    rng = np.random.default_rng(seed)
    pose, points = any_pose(rng), star(rng)
    rotation, shift = geometry.fit_rigid(points, pose.apply(points))
    assert np.angle(rotation) == pytest.approx(pose.angle)
    assert abs(shift - pose.position) < 1e-6


def test_resampling_is_even_along_the_arc():
    points = geometry.resample_open(np.array([0, 0.1, 3, 3 + 1j]), 5)
    assert np.allclose(points, [0, 1, 2, 3, 3 + 1j])


def test_normals_point_outwards():
    circle = np.exp(2j * np.pi * np.arange(50) / 50)
    assert np.allclose(geometry.outward_normals(circle), circle)


def test_sides_run_from_corner_to_corner_and_need_the_corners_in_order():
    corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    sides = cut_sides(square(2), corners)
    assert np.allclose(sides, np.linspace(corners, np.roll(corners, -1), 64).T)
    assert cut_sides(square(2), corners[::-1]) is None


def test_the_top_right_of_a_picture_is_up_and_right_on_the_table():
    lens, view = Intrinsics.centred(201, 101, 600), Extrinsics(Pose(10 + 20j), 300)
    top_right = np.array([200 + 0j])
    assert view.table_from_pixels(lens, top_right) == pytest.approx(60 + 45j)
    assert view.pixels_from_table(lens, np.array([60 + 45j])) == pytest.approx(top_right)
