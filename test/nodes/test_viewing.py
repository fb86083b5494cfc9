"""What a viewer gets from a whole job: markers, joints, the overlay and diagnostics."""

import json
import math
import re
from types import SimpleNamespace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

pytest.importorskip("puzzle_robot.msg", reason="needs the built ROS package: use make test")
import rclpy.action
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from puzzle_robot import msg
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image, JointState
from visualization_msgs.msg import Marker, MarkerArray

from benchmarks.solving import solve
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.watcher import Transfer
from puzzle_nodes.machine.capture import UpCameraSettings
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.layout import Joint, Layout
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.nodes import NODES
from puzzle_nodes.nodes.runtime.qos import SHOTS, STREAM
from puzzle_nodes.nodes.viz.robot_model import joint_state, robot_description
from puzzle_nodes.nodes.viz.table_scene import TableScene
from puzzle_nodes.vision.io.preview import FOUND

from ros_support import graph_of
from support import ROOT, scanned, square

URDF = ROOT / "urdf/gantry.urdf"
UP = UpCameraSettings(x_mm=-200.0, y_mm=-300.0, distance_mm=58.0)


def shown(arrays):
    """Return what rviz would show after these arrays, each of which must keep its rules."""
    markers = {}
    for array in arrays:
        assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
        for marker in array.markers:
            if marker.action == Marker.DELETEALL:
                markers = {}
            elif marker.action == Marker.DELETE:
                markers.pop((marker.ns, marker.id), None)
            else:
                points = np.array([complex(point.x, point.y) for point in marker.points])
                each = {Marker.LINE_LIST: 2, Marker.TRIANGLE_LIST: 3}[marker.type]
                assert len(points) >= each and len(points) % each == 0
                assert np.isfinite(points).all()
                assert marker.color.a > 0 and marker.scale.x > 0 and marker.pose.orientation.w == 1
                assert (marker.scale.y > 0) == (marker.scale.z > 0) == (each == 3)
                assert f'<link name="{marker.header.frame_id}"' in URDF.read_text()
                markers[marker.ns, marker.id] = tuple(points * 1000)
    return markers


def layer(markers, name):
    return np.array([p for (ns, _), points in markers.items() if ns == name for p in points])


pytestmark = [pytest.mark.xdist_group("viewing"), pytest.mark.slow]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    out = tmp_path_factory.mktemp("job")
    with graph_of(out, faults="0") as peer:
        node = peer.node
        seen = SimpleNamespace(
            markers=peer.listen(MarkerArray, "scene/markers", STREAM),
            overlays=peer.listen(Image, "piece_vision/overlay", STREAM),
            raw=peer.listen(Image, "up_camera/image_raw", STREAM),
            joints=peer.listen(JointState, "joint_states", SHOTS),
            shots=peer.listen(msg.Shot, "shots", SHOTS),
            reports=peer.listen(DiagnosticArray, "/diagnostics", STREAM),
        )
        peer.until(lambda: seen.markers and seen.joints)
        peer.run_job()
        peer.until(
            lambda: (
                not len(layer(shown(seen.markers), "loose"))
                + len(layer(shown(seen.markers), "path"))
            )
        )
        seen.late = peer.listen(MarkerArray, "scene/markers", STREAM)
        peer.until(
            lambda: (
                len(layer(shown(seen.late), "laid"))
                == len(layer(shown(seen.markers), "places"))
                > 0
            )
        )
        del seen.reports[:]
        seen.nodes = set(peer.processes) & set(NODES)
        peer.until(lambda: len(seen.reports) > 3 * len(seen.nodes))
        seen.topics = {
            topic: publishers[0]
            for topic, _ in node.get_topic_names_and_types()
            if (
                publishers := [
                    p for p in node.get_publishers_info_by_topic(topic) if p.node_name in NODES
                ]
            )
        }
        seen.services = [
            *node.get_service_names_and_types(),
            *rclpy.action.get_action_names_and_types(node),
        ]
    seen.table = json.loads((out / "table.json").read_text())
    return seen


def test_the_markers_look_like_the_table(seen):
    markers = shown(seen.markers)
    table = layer(markers, "table")
    size = math.ceil(-4 * table.imag.min()), math.ceil(-4 * table.real.min())
    drawn, true = np.zeros((2, *size), np.uint8)

    def pixels(points):
        return np.rint(-4 * np.stack([points.real, points.imag], axis=-1)).astype(np.int32)

    cv2.polylines(drawn, list(pixels(layer(markers, "laid").reshape(-1, 2))), False, 1)
    outlines = [np.array(piece["outline_mm"]) @ [1, 1j] for piece in seen.table["pieces"]]
    cv2.polylines(true, list(map(pixels, outlines)), True, 1)
    for one, other in ((drawn, true), (true, drawn)):
        assert cv2.dilate(other, np.ones((5, 5), np.uint8))[one > 0].mean() > 0.99


def test_a_late_viewer_gets_the_whole_scene(seen):
    assert shown(seen.late) == shown(seen.markers)


def test_only_changes_are_sent_of_a_large_scene():
    pieces = [
        Observation(square(19), None, "", (0, 0), complex(n % 70, n // 70) * 30)
        for n in range(5000)
    ]
    transfers = [
        Transfer(n, HeadPose(pieces[n].position_mm + 2, 0, -0.5), HeadPose(-30j * n, 0, 0.5))
        for n in np.random.default_rng(0).permutation(4999).tolist()
    ]
    scene = TableScene()
    scene.set_pieces(pieces)
    scene.set_solution(
        Layout(dict.fromkeys(range(4999), Pose()), doubts=[Joint(4999, 3, 0.5)]), transfers
    )
    scene.set_progress(2000, False)
    assert sum(len(array.markers) for array in scene.markers.changes()) < 1000
    scene.set_progress(2000, True)
    lifted = shown(scene.markers.changes())
    assert sorted(ns for ns, _ in lifted) == ["held", "loose"]
    assert layer(lifted, "held").mean() == pytest.approx(-2 * np.exp(0.5j), abs=0.01)
    scene.set_progress(2001, False)
    assert sorted(ns for ns, _ in shown(scene.markers.changes())) == ["laid", "path"]
    assert list(scene.markers.changes()) == []


def test_a_doubt_links_its_two_pieces():
    scene = TableScene()
    scene.set_pieces([Observation(square(19), None, "", (0, 0), place) for place in (0j, 50 + 0j)])
    scene.set_solution(Layout({}, doubts=[Joint(0, 1, 0.5)]), [])
    assert layer(shown(scene.markers.changes()), "doubts") == pytest.approx([0, 50])


def test_pieces_from_plain_pictures_are_shown_beside_their_solution():
    pieces = scanned(24)[0]
    scene = TableScene()
    scene.set_pieces(pieces)
    scene.set_solution(solve(pieces), [])
    markers = shown(scene.markers.changes())
    places = layer(markers, "places")
    assert places.real.min() > layer(markers, "loose").real.max()
    assert (np.ptp(places.real), np.ptp(places.imag)) == pytest.approx((6 * 19, 4 * 19), rel=0.1)


def placed(urdf, state, link):
    """Return a link's place and turn on the table, by the URDF and a joint state."""
    joints = {j.find("child").get("link"): j for j in ElementTree.fromstring(urdf).findall("joint")}
    positions, place, turn = (
        dict(zip(state.name, state.position, strict=True)),
        np.zeros(3),
        Rotation.identity(),
    )
    assert set(positions) == {j.get("name") for j in joints.values() if j.get("type") != "fixed"}

    def numbers(joint, tag, key):
        found = [each.get(key, "0 0 0") for each in joint.findall(tag)] or ["0 0 0"]
        return np.array(found[0].split(), float)

    while link != "table":
        joint = joints[link]
        value = positions.get(joint.get("name"), 0)
        move, own = (
            numbers(joint, "axis", "xyz") * value,
            Rotation.from_euler("xyz", numbers(joint, "origin", "rpy")),
        )
        if joint.get("type") == "prismatic":
            assert (
                float(joint.find("limit").get("lower"))
                <= value
                <= float(joint.find("limit").get("upper"))
            )
            place = place + move
        else:
            own = own * Rotation.from_rotvec(move)
        place, turn = own.apply(place) + numbers(joint, "origin", "xyz"), own * turn
        link = joint.find("parent").get("link")
    return place, turn


def test_the_urdf_follows_the_published_joints(seen):
    urdf = URDF.read_text()
    lowest = min(placed(urdf, state, "nozzle")[0][2] for state in seen.joints)
    assert lowest == pytest.approx(-JobSettings().press_mm / 1000, abs=5e-5)
    cameras = [placed(urdf, state, seen.shots[0].header.frame_id) for state in seen.joints]
    for shot in (shot for shot in seen.shots if shot.purpose == shot.SCAN):
        p, q = shot.pose.position, shot.pose.orientation
        place, turn = min(cameras, key=lambda camera: math.dist(camera[0], (p.x, p.y, p.z)))
        # The URDF has the camera as it was configured, and a shot as it was calibrated.
        assert place == pytest.approx([p.x, p.y, p.z], abs=0.001)
        assert (turn.inv() * Rotation.from_quat([q.x, q.y, q.z, q.w])).magnitude() < 1e-4


def test_the_urdf_takes_the_job_s_settings():
    urdf = robot_description(URDF, JobSettings(pick_z_mm=-45.0, camera_x_mm=12.0), UP)
    state = joint_state(HeadPose(-100 - 200j, -45.0, 0.3))
    place, turn = placed(urdf, state, "nozzle")
    assert [*place, *turn.as_rotvec()] == pytest.approx([-0.1, -0.2, 0, 0, 0, 0.3])
    assert placed(urdf, state, "head_camera_optical")[0] == pytest.approx([-0.088, -0.165, 0.3])


def test_the_upward_camera_has_its_frame_only_if_it_is_used(seen):
    frame = next(shot.header.frame_id for shot in seen.shots if shot.camera == "up")
    place, turn = placed(robot_description(URDF, JobSettings(), UP), seen.joints[0], frame)
    assert [*place, *turn.apply([0, 0, 1])] == pytest.approx([-0.2, -0.3, -0.05, 0, 0, 1])
    assert "up_camera" not in robot_description(URDF, JobSettings(use_up_camera=False), UP)


def test_each_shot_is_on_image_raw_too(seen):
    shots = [shot.header for shot in seen.shots if shot.camera == "up"]
    assert len(seen.raw) > len(shots) / 2
    assert all(image.header in shots and image.width == 640 for image in seen.raw)


def test_the_saved_view_suits_the_graph(seen):
    view = yaml.safe_load((ROOT / "rviz/puzzle.rviz").read_text())["Visualization Manager"]
    assert view["Global Options"]["Fixed Frame"] == "table"
    model, *others = view["Displays"]
    description = model["Description Topic"]
    assert (description["Value"], description["Durability Policy"]) == (
        "robot_description",
        "Transient Local",
    )
    for display in others:
        topic = display["Topic"]
        publisher = seen.topics[f"/{topic['Value']}"]
        assert publisher.topic_type.rpartition("/")[2] == display["Class"].rpartition("/")[2]
        policy = topic["Durability Policy"].upper().replace(" ", "_")
        assert publisher.qos_profile.durability == DurabilityPolicy[policy]
        assert (
            publisher.qos_profile.reliability
            == ReliabilityPolicy[topic["Reliability Policy"].upper()]
        )


def test_the_overlay_shows_what_was_found(seen):
    pictures = [np.frombuffer(image.data, np.uint8).reshape(-1, 3) for image in seen.overlays]
    assert any((picture == FOUND).all(axis=1).sum() > 1000 for picture in pictures)


def test_every_node_reports_its_health(seen):
    last = {status.name: status for report in seen.reports for status in report.status}
    values = {name: {v.key: v.value for v in status.values} for name, status in last.items()}
    assert set(last) == seen.nodes
    assert {status.message for status in last.values()} == {"OK"}
    assert all("retries a second" in each for each in values.values())
    assert (values["motion"]["link"], values["job"]["picks"]) == ("homed", "24")
    assert (values["simulator"]["failed picks"], values["camera"]["shots"]) == (
        "0",
        str(sum(shot.camera == "head" for shot in seen.shots)),
    )


def test_the_manual_lists_the_graph_as_it_runs(seen):
    rows = re.findall(
        r"^\| `([\w/]+)` \| `([\w/]+)`(.*)", (ROOT / "docs/graph.md").read_text(), re.M
    )
    listed = {
        f"/{name.strip('/')}": (kind.rpartition("/")[2], "Latched" in rest)
        for name, kind, rest in rows
    }
    running = {
        topic: (
            p.topic_type.rpartition("/")[2],
            p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        )
        for topic, p in seen.topics.items()
        if topic not in ("/rosout", "/parameter_events") and "/_action/" not in topic
    } | {
        name: (kind.rpartition("/")[2], False)
        for name, (kind,) in seen.services
        if kind.startswith(("puzzle_robot/", "sensor_msgs/", "std_srvs/"))
        and "/_action/" not in name
    }
    assert listed == running
