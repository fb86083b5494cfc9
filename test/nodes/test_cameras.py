"""The camera nodes, beside a camera's own driver and robot_state_publisher."""

from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip("puzzle_robot.msg", reason="needs the built ROS package: use make test")
import rclpy
from geometry_msgs.msg import PoseStamped
from puzzle_robot import msg, srv
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from sensor_msgs.srv import SetCameraInfo
from std_msgs.msg import String

from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.nodes.bringup.graph import Graph
from puzzle_nodes.nodes.conversions.messages import BRIDGE, lens_message, shot_from
from puzzle_nodes.nodes.runtime.qos import LATCHED, PICTURE, SHOTS

from ros_support import graph_of, joined
from support import ROOT

LENS = Intrinsics(64, 48, 80.0, 30 - 25j, (0.5, 0.1, 0.001, 0.002, 0.01, 0.6, 0.2, 0.03), 1.25)


@contextmanager
def driven(folder, info, **settings):
    """Yield a peer that is a camera's driver. Its frames come late."""
    camera = {"source": f"topic:{folder}/image_raw", "width": 64, "height": 48}
    graph = Graph({"camera": camera | {"frame_wait_s": 60.0} | settings, "piece_vision": {}})
    with joined(graph) as peer:
        infos = peer.node.create_publisher(CameraInfo, f"{folder}/camera_info", 1)
        frames = peer.node.create_publisher(Image, f"{folder}/image_raw", qos_profile_sensor_data)
        sent = []

        def send():
            frame = BRIDGE.cv2_to_imgmsg(np.full((48, 64), 200, np.uint8), "mono8")
            sent.append(peer.node.get_clock().now())
            frame.header.stamp = sent[max(0, len(sent) - 4)].to_msg()
            frames.publish(frame)
            infos.publish(info)

        peer.node.create_timer(0.03, send)
        yield peer


def shot_of(peer):
    shots = peer.listen(msg.Shot, "shots", SHOTS)
    peer.until(lambda: peer.node.count_publishers("shots"))
    assert peer.call(srv.Capture, "camera/capture", purpose=msg.Shot.CHECK).outcome.code == 0
    peer.until(lambda: shots)
    return shots[0]


def test_a_driver_gives_its_own_lens_a_fresh_shot_and_previews():
    with driven("usb", lens_message(LENS), quarter_turns=1) as peer:
        previews = peer.listen(Image, "camera/image_raw", PICTURE)
        peer.until(lambda: len(previews) > 2)
        asked, shot = peer.node.get_clock().now(), shot_of(peer)
        for info, cause in (
            (CameraInfo(width=48, height=64), "uncalibrated"),
            (lens_message(LENS), "not 64 x 48"),
        ):
            refusal = peer.call(SetCameraInfo, "camera/set_camera_info", camera_info=info)
            assert not refusal.success and cause in refusal.status_message
    assert type(asked).from_msg(shot.header.stamp) >= asked
    assert (previews[0].width, previews[0].header.frame_id) == (48, "head_camera_optical")
    assert shot.info.distortion_model == "rational_polynomial"
    assert Intrinsics.from_info(shot.info) == LENS.turned(1)
    shot.info.k[0] = 0.0
    assert (shot_from(shot).image == 200).all()


def test_an_uncalibrated_driver_that_has_our_topics_keeps_them():
    with driven("camera", CameraInfo(width=64, height=48), focal_px=70.0) as peer:
        assert Intrinsics.from_info(shot_of(peer).info) == Intrinsics.centred(64, 48, 70.0)
        assert peer.node.count_publishers("camera/image_raw") == 1


def test_a_driver_s_fisheye_is_refused_by_name(capfd):
    info = lens_message(LENS)
    info.distortion_model = "equidistant"
    with driven("usb", info) as peer:
        peer.until(lambda: peer.processes["camera"].poll() is not None)
    assert peer.processes["camera"].returncode == 2
    assert "/usb/camera_info: its distortion model is equidistant" in capfd.readouterr().err


def test_the_simulated_upward_camera_s_frame_is_moved_to_where_it_is(tmp_path):
    urdf = (ROOT / "urdf/gantry.urdf").read_text()
    with graph_of(tmp_path, "simulator", "up_camera") as peer:
        model = rclpy.create_node("robot_state_publisher", context=peer.node.context)
        peer.executor.add_node(model)
        model.declare_parameter("robot_description", urdf)
        model.create_publisher(String, "robot_description", LATCHED).publish(String(data=urdf))
        poses = peer.listen(PoseStamped, "up_camera/pose")
        peer.until(lambda: poses and model.get_parameter("robot_description").value != urdf)
        robot = ElementTree.fromstring(model.get_parameter("robot_description").value)
        model.destroy_node()
    origin, place = robot.find("joint[@name='up_camera']/origin"), poses[0].pose.position
    expected = [place.x, place.y, -0.092]
    assert list(map(float, origin.get("xyz").split())) == pytest.approx(expected, abs=1e-5)
