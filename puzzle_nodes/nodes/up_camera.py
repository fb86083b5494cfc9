"""The camera that looks up at the held piece. It also says where it was put."""

from dataclasses import dataclass

from geometry_msgs.msg import PoseStamped

from puzzle_nodes.machine.capture import SIMULATOR, UpCameraSettings
from puzzle_nodes.model.settings import setting
from puzzle_nodes.nodes import camera
from puzzle_nodes.nodes.conversion import mount_message
from puzzle_nodes.nodes.qos import LATCHED
from puzzle_nodes.nodes.stop_flag import StopFlag


@dataclass(frozen=True)
class Parameters(camera.Parameters):
    camera: str = setting("up", "The camera's name; its frame is NAME_camera_optical")


class UpCamera(camera.Camera):
    SETTINGS = (Parameters, UpCameraSettings)
    UPWARD = True

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        pose = self.create_publisher(PoseStamped, "~/pose", LATCHED)
        if self.device.source == SIMULATOR:
            self.create_subscription(PoseStamped, "simulator/up_camera_pose", pose.publish, LATCHED)
        elif isinstance(self.device, UpCameraSettings):
            pose.publish(mount_message(self.device.mount))


NODE = UpCamera
