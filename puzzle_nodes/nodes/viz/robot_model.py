"""The gantry as robot_state_publisher knows it: its frames, its joints and its URDF."""

from pathlib import Path
from xml.etree import ElementTree

from sensor_msgs.msg import JointState

from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.machine.capture import UpCameraSettings
from puzzle_nodes.model.robot.head import HeadPose

TABLE, NOZZLE = "table", "nozzle"
_UP_LINK = "link[@name='up_camera_optical']"


def joint_state(pose: HeadPose) -> JointState:
    metres = [float(mm) / 1000 for mm in (pose.position_mm.real, pose.position_mm.imag, pose.z_mm)]
    return JointState(name=["x", "y", "z", "turn"], position=[*metres, float(pose.angle)])


def head_pose(state: JointState) -> HeadPose:
    x, y, z, turn = state.position
    return HeadPose(1000 * complex(x, y), 1000 * z, turn)


def robot_description(urdf: Path, settings: JobSettings, up: UpCameraSettings) -> str:
    """Return the URDF, with the nozzle and the cameras where these settings have them."""
    robot = ElementTree.parse(urdf).getroot()
    origins = {
        "z": (0, 0, -settings.pick_z_mm),
        "head_camera": (settings.camera_x_mm, settings.camera_y_mm, settings.camera_height_mm),
        "up_camera": (up.x_mm, up.y_mm, settings.lift_mm - settings.thickness_mm - up.distance_mm),
    }
    for joint, place_mm in origins.items():
        _origin(robot, joint).set("xyz", " ".join(f"{mm / 1000:g}" for mm in place_mm))
    if not settings.use_up_camera:
        for part in robot.findall("*[@name='up_camera']") + robot.findall(_UP_LINK):
            robot.remove(part)
    return ElementTree.tostring(robot, "unicode")


def with_up_camera_at(description: str, x: float, y: float) -> str:
    """Return a robot's description with the upward camera moved across the table, in metres."""
    robot = ElementTree.fromstring(description)
    if robot.find(_UP_LINK) is None:
        return description
    origin = _origin(robot, "up_camera")
    origin.set("xyz", f"{x:g} {y:g} {origin.attrib['xyz'].split()[2]}")
    return ElementTree.tostring(robot, "unicode")


def _origin(robot: ElementTree.Element, joint: str) -> ElementTree.Element:
    (origin,) = robot.findall(f"joint[@name='{joint}']/origin")
    return origin
