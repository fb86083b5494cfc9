"""The camera that looks up at the held piece. It also says where it was put."""

from dataclasses import dataclass
from typing import cast

from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import String

from puzzle_nodes.machine.capture import SIMULATOR, UpCameraSettings
from puzzle_nodes.model.robot.settings import setting
from puzzle_nodes.nodes import camera
from puzzle_nodes.nodes.conversions.messages import mount_message
from puzzle_nodes.nodes.runtime.qos import LATCHED
from puzzle_nodes.nodes.runtime.shell import Latest
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.nodes.viz.robot_model import with_up_camera_at

_DESCRIBE = "robot_state_publisher/set_parameters"
_LOOK_S = 1.0


@dataclass(frozen=True)
class Parameters(camera.Parameters):
    camera: str = setting("up", "The camera's name; its frame is NAME_camera_optical")


class UpCamera(camera.Camera):
    SETTINGS = (Parameters, UpCameraSettings)
    UPWARD = True

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        pose = self.create_publisher(PoseStamped, "~/pose", LATCHED)
        device = cast(UpCameraSettings, self.device)
        if device.source == SIMULATOR and not (device.x_mm or device.y_mm):
            topic = "simulator/up_camera_pose"
            self._simulated = Latest(self, PoseStamped, topic, LATCHED, pose.publish)
            self._model = Latest(self, String, "robot_description", LATCHED)
            self._describe = self.create_client(SetParameters, _DESCRIBE)
            self.every(_LOOK_S, self._correct_model)
        else:
            pose.publish(mount_message(device.mount))

    def _correct_model(self) -> None:
        """The simulator puts its camera where the pieces leave room, which no launch can know."""
        model, mount = self._model.message, self._simulated.message
        if model and mount and self._describe.service_is_ready():
            place = mount.pose.position
            if (moved := with_up_camera_at(model.data, place.x, place.y)) != model.data:
                parameter = Parameter("robot_description", value=moved).to_parameter_msg()
                self._describe.call_async(SetParameters.Request(parameters=[parameter]))


NODE = UpCamera
