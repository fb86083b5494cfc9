import numpy as np
import pytest
import shapely

from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.optics.imaging import coverage
from puzzle_nodes.sim.puzzles.die import cut_puzzle

from support import simulated_robot


@pytest.mark.parametrize("corner", [20.3 + 19.6j, 3.2 - 1.1j, 37.7 + 41.4j])
def test_a_pixel_is_covered_by_its_true_share(corner):
    outline = cut_puzzle(3, 3, np.random.default_rng(0))[4].outline_mm * 1.2 + corner
    y, x = np.mgrid[:40, :44]
    true = shapely.area(
        shapely.intersection(shapely.box(x, y, x + 1, y + 1), shapely.Polygon(to_xy(outline)))
    )
    assert coverage(outline, np.roll(outline, -1), 40, 44) / 255 == pytest.approx(true, abs=0.06)


def test_three_stale_frames_come_first_and_are_passed_over():
    robot = simulated_robot(30, faults=0.0)
    camera, gantry = robot.camera, robot.gantry
    gantry.move(HeadPose(robot.table.poses[0].position - 35j, 0))
    gantry.wait(0.1)
    assert fresh_frame(camera)[540, 960] > 200
    gantry.move(HeadPose(-30 - 200j, 0))
    levels = [(camera.advance(), camera.retrieve()[540, 960])[1] for _ in range(4)]
    assert [level > 200 for level in levels] == [True, True, True, False]


def test_side_walls_show_only_towards_the_middle():
    robot = simulated_robot(4, faults=0.0)
    robot.gantry.move(HeadPose(robot.table.poses[0].position - 35j + 100, 0))
    robot.gantry.wait(0.1)
    row = fresh_frame(robot.camera)[540, 40:280].astype(int)
    face, wall = np.flatnonzero(row > 200), np.flatnonzero(abs(row - 115) < 12)
    start = face[np.flatnonzero(np.diff(face[face <= 120], prepend=-9) > 1)[-1]]
    end = face[face >= 120][np.flatnonzero(np.diff(face[face >= 120], append=999) > 1)[0]]
    assert (abs(wall - start) < 8).sum() <= 1 < (abs(wall - end) < 8).sum()
