import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.colours import COLOURS_SHAPE
from puzzle_nodes.model.puzzle.layout import Cell, Hole, Joint, Layout
from puzzle_nodes.model.robot.camera import Extrinsics
from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.sim.puzzles.stock import load_stock

from support import ROOT, scanned

pytest.importorskip("puzzle_robot.msg", reason="needs the built ROS package: use make test")
import yaml
from rclpy.serialization import deserialize_message, serialize_message
from scipy.spatial.transform import Rotation

from puzzle_nodes.nodes import NODES
from puzzle_nodes.nodes.bringup import parameter_file
from puzzle_nodes.nodes.bringup.graph import sim_graph
from puzzle_nodes.nodes.conversions import messages as conversion
from puzzle_nodes.nodes.conversions import prints


def wired(message):
    return deserialize_message(serialize_message(message), type(message))


def declared(name):
    return {key: entry.default for key, entry in parameter_file.declared(name).items()}


def test_a_print_crosses_the_wire_beside_its_piece():
    colours = np.random.default_rng(0).integers(256, size=COLOURS_SHAPE, dtype=np.uint8)
    printed, other = replace(scanned(12)[0][0], colours=colours), scanned(12)[0][1]
    pieces = [wired(conversion.piece_message(piece)) for piece in (other, printed)]
    bare, back = prints.printed_pieces(pieces, map(wired, prints.print_messages([printed])))
    assert (bare.colours, bare.cutout) == (None, None)
    assert np.array_equal(back.colours, colours)
    assert back.cutout.jpeg == printed.cutout.jpeg
    assert back.cutout.first_pixel == pytest.approx(printed.cutout.first_pixel)


def test_a_joined_group_crosses_the_wire_with_its_holes():
    outline, *holes = (piece.outline for piece in scanned(12)[0][:3])
    group = replace(
        scanned(12)[0][0], outline=9 * outline, pitch=50, holes=(holes[0], holes[1][::2])
    )
    back = conversion.piece_from(wired(conversion.piece_message(group)))
    assert back.pitch == pytest.approx(50)
    for hole, sent in zip(back.holes, group.holes, strict=True):
        assert np.allclose(hole, sent, atol=1e-3)


def test_a_piece_crosses_the_wire_in_metres():
    piece = replace(scanned(12)[0][0], position_mm=120 - 30j)
    message = wired(conversion.piece_message(piece))
    assert (message.position.x, message.position.y) == (0.12, -0.03)
    back = conversion.piece_from(message)
    assert np.allclose(back.outline, piece.outline, atol=1e-3)
    assert np.allclose(back.sides, piece.sides, atol=1e-3)
    assert (
        conversion.piece_from(wired(conversion.piece_message(replace(piece, sides=None)))).sides
        is None
    )


@pytest.mark.parametrize(
    "layout",
    [
        Layout(
            {4: Pose(500j, 1.0), 5: Pose(), 6: Pose()},
            {5: Cell(1, 0, 0)},
            [Hole(None, 125j, (0j, 250 + 0j, 125j), island=2)],
            islands={4: 0, 6: 2},
        ),
        Layout(
            {4: Pose(500 + 250j, 1.0)},
            {4: Cell(0, 1, 2)},
            [Hole(Cell(0, 0, 0), 125j), Hole(Cell(0, 0, 1), 0j, (0j, 250 + 0j, 125j), 2)],
            {2: "why"},
            "a hole",
            {4: 0.9},
            [Joint(4, 5, 0.99), Joint(4, 6, 0.3)],
            [Joint(2, 4, 0.4)],
            [(4, 7, 8), (9,)],
        ),
        Layout({0: Pose()}),
        Layout({}, left_out={0: "why"}),
    ],
)
def test_a_layout_crosses_the_wire(layout):
    assert conversion.layout_from(wired(conversion.layout_message(layout, 1, 2))) == layout


def test_a_camera_s_pose_is_that_of_its_optical_frame():
    view = Extrinsics(Pose(10 + 20j, np.pi / 2), 300)
    message = wired(conversion.view_message(view))
    q = message.orientation
    right, down, forward = Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix().T
    assert np.allclose([right, down, forward], [[0, 1, 0], [1, 0, 0], [0, 0, -1]])
    assert Extrinsics.from_pose(message).table_from_camera.angle == pytest.approx(np.pi / 2)
    lens = Intrinsics.centred(640, 480, 500)
    assert Intrinsics.from_info(wired(conversion.lens_message(lens))) == lens


@pytest.mark.parametrize("name", ["sim", "robot"])
def test_a_config_file_sets_only_declared_parameters_of_the_right_type(name):
    for pattern, block in yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()).items():
        defaults = declared(pattern.rpartition("/")[2])
        for name, value in block["ros__parameters"].items():
            assert type(value) is type(defaults[name])


def test_the_manual_has_the_declared_parameters_and_every_interface():
    manual = (ROOT / "docs/graph.md").read_text()
    script = [sys.executable, ROOT / "scripts/reference_tables.py"]
    assert manual.endswith(subprocess.check_output(script, text=True))
    names = [name for node in NODES for name in declared(node)]
    names += [path.stem for kind in ("msg", "srv", "action") for path in (ROOT / kind).iterdir()]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_shots_of_a_generated_cut_overlap_by_its_longest_piece():
    nodes = sim_graph({"pieces": "40", "seed": "1", "cut": "random"}).nodes
    longest_mm = load_stock("40", 1, no_progress, cut="random").longest_mm
    assert nodes["simulator"]["cut"] == "random"
    assert nodes["job"]["longest_piece_mm"] >= longest_mm
