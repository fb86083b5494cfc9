"""Frame puzzles and the cube, on the graph."""

import json

import numpy as np
import pytest

pytest.importorskip("puzzle_robot.msg", reason="needs the built ROS package: use make test")
from puzzle_robot import action, msg

from benchmarks.frame_checks import error_of
from benchmarks.frames import EXAMPLES
from puzzle_nodes.api import read_frame_puzzle
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.nodes.bringup.graph import cube_graph
from puzzle_nodes.nodes.conversions.frame_packing import polygons_from, polygons_message
from puzzle_nodes.nodes.conversions.messages import layout_from
from puzzle_nodes.sim.puzzles.cube import Cube

from ros_support import demo, graph_of, joined


def test_the_solver_packs_a_frame(tmp_path):
    puzzle = read_frame_puzzle(EXAMPLES / "tangram.json")
    frame, pieces = to_xy(puzzle.frame) / 1000, [piece / 1000 for piece in puzzle.pieces]
    goal = {"frame": frame.ravel().tolist(), "pieces": polygons_message(pieces), "flip": True}
    with graph_of(tmp_path, "solver") as peer:
        result = peer.act(action.PackFrame, "solver/pack_frame", **goal, all=True)
        for bad, cause in (
            ({"pieces": polygons_message(pieces[1:])}, "do not add up"),
            ({"pieces": msg.Polygons(points=[0.0] * 6, counts=[4])}, "counts"),
            ({"pieces": msg.Polygons()}, "1 to 200"),
            ({"frame": [1.0]}, "an x and a y"),
            ({"frame": []}, "the frame has fewer"),
        ):
            refused = peer.act(action.PackFrame, "solver/pack_frame", **goal | bad).outcome
            assert (refused.code, cause in refused.message) == (msg.Outcome.BAD_INPUT, True)
    solutions = [polygons_from(each) for each in result.solutions]
    assert (len(solutions), result.shortfall) == (8, "")
    for laid in solutions:
        assert error_of(frame, list(map(to_xy, pieces)), list(map(to_xy, laid))) < 1e-6
    for number, pose in layout_from(result.layout).poses.items():
        own = puzzle.pieces[number]
        placed = pose.apply(-own.conj() if result.flipped[number] else own)
        assert np.abs(placed / 1000 - solutions[0][number]).max() < 1e-9


def test_the_action_turns_and_reads_a_simulated_cube(tmp_path):
    with joined(cube_graph({"cube": "wait", "seed": "4", "out": str(tmp_path)})) as peer:
        result = peer.act(action.ReadCube, "cube_reader/read")
    cube = Cube.showing(json.loads((tmp_path / "true_cube.json").read_text())["faces"])
    assert (result.outcome.code, result.stickers) == (0, "".join(cube.faces.values()))
    assert cube.turned(result.moves).solved
    assert json.loads((tmp_path / "cube.json").read_text())["moves"] == result.moves


@pytest.mark.slow
def test_a_refused_cube_ends_the_launch_with_a_partial_status(tmp_path):
    (tmp_path / "p.yaml").write_text("/**/cube_reader:\n  ros__parameters:\n    scheme: WOGRYB\n")
    run = demo("cube:=once", f"out:={tmp_path}", f"params_file:={tmp_path / 'p.yaml'}")
    assert run.returncode == 3
    assert "no legal cube" in run.stderr


@pytest.mark.slow
def test_the_graph_lays_a_tangram(tmp_path):
    assert demo(f"frame:={EXAMPLES / 'tangram.json'}", f"out:={tmp_path}").returncode == 0
    table = json.loads((tmp_path / "table.json").read_text())
    assert [piece["seated"] for piece in table["pieces"]] == [True] * 7
