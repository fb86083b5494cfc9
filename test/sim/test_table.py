import itertools
import math

import numpy as np
import pytest
import shapely

from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.puzzles.die import cut_puzzle, grid_for
from puzzle_nodes.sim.puzzles.scans import deal_puzzle
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.sim.table.seating import Leeway, drop_in

from support import simulated_robot, square

CUT = cut_puzzle(3, 3, np.random.default_rng(0))
LAID = [piece.outline_mm + piece.centre_mm for piece in CUT]


def polygon(outline):
    return shapely.Polygon(to_xy(outline))


@pytest.fixture
def robot():
    return simulated_robot(30, faults=0.0)


@pytest.mark.parametrize(
    ("count", "grid"), [(4, (2, 2)), (101, (10, 10)), (1000, (25, 40)), (5000, (50, 100))]
)
def test_the_grid_is_the_nearest_likely_one(count, grid):
    assert grid_for(count) == grid


def test_neighbours_lie_one_cut_width_apart():
    for other in (1, 3, 5, 7):
        assert polygon(LAID[4]).distance(polygon(LAID[other])) == pytest.approx(0.1, abs=0.02)


def test_no_piece_has_a_neck_that_would_tear():
    for piece in cut_puzzle(30, 30, np.random.default_rng(0)):
        assert polygon(piece.outline_mm).buffer(-0.6).geom_type == "Polygon"


def test_scattered_pieces_lie_apart_at_all_angles(robot):
    shapes = [polygon(robot.table.outline(n)) for n in range(30)]
    assert min(a.distance(b) for a, b in itertools.combinations(shapes, 2)) > 1
    assert abs(np.mean([np.exp(4j * pose.angle) for pose in robot.table.poses])) < 0.5


@pytest.mark.parametrize(
    ("shift", "turn_deg", "seats"),
    [(0, 0, True), (0.25j, 0, True), (0, 0.9, True), (0.8, 0, False), (0, 4, False)],
)
def test_a_piece_drops_in_only_from_close_by(shift, turn_deg, seats):
    piece = Pose(CUT[4].centre_mm + shift, math.radians(turn_deg)).apply(CUT[4].outline_mm)
    neighbours = [LAID[n] for n in (1, 3, 5, 7)]
    moves = drop_in(
        piece, neighbours, [LAID[n] for n in (0, 2, 6, 8)], Leeway(0.3, math.radians(1))
    )
    assert (moves is not None) == seats
    if seats:
        shapes = [polygon(m.apply(o)) for m, o in zip(moves, [piece, *neighbours], strict=True)]
        assert not shapely.intersects(shapes[0], shapes[1:]).any()
        assert abs(moves[0].apply(CUT[4].centre_mm) - CUT[4].centre_mm) < 0.31


@pytest.mark.parametrize("limit_mm", [0.3, 0.8])
def test_any_shift_and_turn_within_the_limits_drops_in_and_none_far_beyond(limit_mm):
    rng = np.random.default_rng(0)
    for share in (0.95, 0.95, 0.95, 0.95, 2.6):
        cut = cut_puzzle(3, 3, rng)
        laid = [piece.outline_mm + piece.centre_mm for piece in cut]
        off = Pose(cut[4].centre_mm + share * limit_mm * 1j ** rng.uniform(0, 4), 0.016)
        moves = drop_in(
            off.apply(cut[4].outline_mm),
            [*laid[:2], laid[3]],
            laid[2:7:4],
            Leeway(limit_mm, 0.0175),
        )
        assert (moves is not None) == (share < 1)


@pytest.mark.parametrize(
    ("overlap", "pressed", "wiggled"), [(0.25, 1, 1), (0.4, 0, 1), (0.7, 0, 0)]
)
def test_a_piece_that_lands_beyond_the_bevel_stays_on_top(overlap, pressed, wiggled):
    neighbour, leeways = square(10, 10 - overlap), [Leeway.of(SimSettings(), w) for w in (0, 1)]
    seats = [drop_in(square(10), [neighbour], [], leeway) is not None for leeway in leeways]
    assert seats == [pressed, wiggled]


def test_tipped_pieces_touch_overlap_and_lie_face_down_in_the_stated_shares():
    stock = load_stock("100", 0, no_progress)
    table = SimulatedRobot(stock, SimSettings(scatter="tipped"), Faults(), 0).table
    shapes = [polygon(table.outline(n)) for n in range(100)]
    crowded = sum(shapely.dwithin(shape, shapes, 0.05).sum() > 1 for shape in shapes)
    assert (table.face_down.sum(), table.raised.sum()) == (50, 5)
    assert 20 <= crowded <= 25


def test_a_wiggle_works_in_what_lay_on_top_and_takes_its_time(robot):
    table, gantry = robot.table, robot.gantry
    at = {(piece.cut.row, piece.cut.col): n for n, piece in enumerate(deal_puzzle(30, 0))}
    centres = {n: piece.cut.centre_mm - 150 - 120j for n, piece in enumerate(deal_puzzle(30, 0))}
    for cell, off in (((0, 0), 0), ((0, 1), 0), ((1, 0), 0), ((1, 1), 0.55j)):
        table.lay(number := at[cell], Pose(centres[number] + off))
    assert (table.seated.sum(), table.raised[number]) == (3, True)
    for step, z in ((0, -10), (0, -20), (0.4 + 0.4j, -20), (-0.4 - 0.4j, -20), (0, -20), (0, -10)):
        gantry.move(HeadPose(centres[number] + step, z))
    assert (table.seated.sum(), gantry.crashes, gantry.spent_s["wiggling"]) == (4, 0, 0.6)
    gantry.move(HeadPose(centres[number], -19))
    gantry.move(HeadPose(centres[number] + 30, -19))
    assert gantry.crashes == 0


def test_passing_low_over_a_raised_piece_is_a_crash(robot):
    centre = robot.table.poses[0].position
    robot.table.drop(1, Pose(centre + 3))
    for pose in (HeadPose(centre - 30, -10), HeadPose(centre - 30, -19), HeadPose(centre, -19)):
        robot.gantry.move(pose)
    assert robot.gantry.crashes == 1
    assert robot.table.lift(robot.table.poses[0].position - 4) != 0


def test_the_default_faults_are_as_large_as_stated():
    robot, slips = simulated_robot(4), []
    gantry, mechanics, nozzle = robot.gantry, robot.gantry.mechanics, robot.gantry.nozzles[0]
    assert abs(abs(mechanics.x_step) - 1) == pytest.approx(0.001)
    assert abs(np.degrees(np.angle(mechanics.y_step)) - 90) == pytest.approx(0.1)
    ends = [mechanics.follow(HeadPose(x, 0)).position for x in (-20, -10, 0, -10)]
    assert abs(ends[3] - ends[1]) == pytest.approx(0.15, abs=0.004)
    start = Pose(-100 - 200j)
    for _ in range(2000):
        robot.table.drop(0, start)
        gantry.move(HeadPose(start.position, -20.7))
        gantry.set_vacuum(True)
        slips += [nozzle.table_from_axis @ nozzle.held[1]] if nozzle.held else []
        gantry.set_vacuum(False)
    assert len(slips) == pytest.approx(1980, abs=12)
    assert np.std([slip.position.real for slip in slips]) == pytest.approx(0.25, rel=0.1)
    assert np.std([slip.angle for slip in slips]) == pytest.approx(math.radians(0.7), rel=0.1)


def test_a_neighbour_gives_way_only_within_its_own_play():
    piece, neighbour = square(10), square(10, 9.55)
    assert drop_in(piece, [neighbour], [square(10, 20)], Leeway(0.3, 0.01)) is not None
    assert drop_in(piece, [neighbour], [square(10, 19.6)], Leeway(0.3, 0.01)) is None


def test_the_nozzle_lifts_nothing_if_it_overhangs(robot):
    assert robot.table.lift(complex(robot.table.outline(0)[0])) is None


def test_sweeping_low_through_a_piece_is_a_crash(robot):
    centre = robot.table.poses[0].position
    for pose in (HeadPose(centre, -10), HeadPose(centre, -20)):
        robot.gantry.move(pose)
    assert robot.gantry.crashes == 0
    robot.gantry.move(HeadPose(centre + 30, -20))
    assert robot.gantry.crashes == 1


def test_moves_take_the_time_of_their_slowest_axis(robot):
    robot.controller.planner.home(0, 0j)
    start = robot.gantry.time_s
    robot.gantry.move(HeadPose(-250, 0))  # 0.5 s at speed, and 0.25 s lost to acceleration
    robot.gantry.move(HeadPose(-250, -10, math.pi))
    assert robot.gantry.time_s - start == pytest.approx(0.75 + 0.5)


@pytest.mark.parametrize(
    ("sent", "replies"),
    [
        (b"G0 X-1\n", ["error:9"]),
        (b"$H\nG0 X-9.0e-7\nG0 X-1\n\nG0 X-1\n", ["ok", "error:20", "error:20", "ok", "ok"]),
        (b"$H\nG0 X-1,5\n", ["ok", "error:2"]),
        (b"$H\nG0 X-1" + b" " * 250 + b"\n", ["ok", "error:11"]),
        (b"$H\nG0 X1\nG0 X-1\n", ["ok", "ALARM:2", "[MSG:Reset to continue]", "error:9"]),
    ],
)
def test_the_controller_has_the_firmware_s_quirks(robot, sent, replies):
    robot.controller.exchange(b"")
    assert robot.controller.exchange(sent).decode().splitlines() == replies


def test_line_noise_gets_only_protocol_replies(robot):
    rng = np.random.default_rng(0)
    noise = bytes(rng.choice(list(b"GMXP$H0489.- \n\n?\x18\xff"), 5000).tolist())
    for line in robot.controller.exchange(noise).decode().splitlines():
        assert not line or line.startswith(("ok", "error:", "ALARM:", "<", "[", "$", "Grbl"))
