"""Where all the simulated machine's axes stand, and how its board shares them among the nozzles."""

import math
from dataclasses import dataclass

from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.settings import LUMENPNP, SimSettings


@dataclass(frozen=True)
class Joints(HeadPose):
    """The first nozzle's pose, and the further axes in millimetres from the top or in degrees."""

    further: tuple[float, ...] = ()

    def at(self, pose: HeadPose) -> "Joints":
        """Return these with the first nozzle at a pose, unless that names them all."""
        if isinstance(pose, Joints):
            return pose
        return Joints(pose.position_mm, pose.z_mm, pose.angle, further=self.further)

    def towards(self, end: "Joints", share: float) -> "Joints":
        return Joints(
            self.position_mm + share * (end.position_mm - self.position_mm),
            self.z_mm + share * (end.z_mm - self.z_mm),
            self.angle + share * (end.angle - self.angle),
            further=tuple(
                a + share * (b - a) for a, b in zip(self.further, end.further, strict=True)
            ),
        )


class Wiring:
    """On a plain board each further nozzle has a lift of its own, and one belt turns them all.

    The LumenPnP's second nozzle has a turn of its own, and shares Z like a see-saw.
    """

    def __init__(self, settings: SimSettings, z_travel_mm: float) -> None:
        self.see_saw, self._z_travel_mm = settings.board == LUMENPNP, z_travel_mm
        self.letters = "B" if self.see_saw else "BCU"[: settings.nozzles - 1]
        """Those of the further axes."""

    def nozzles(self, joints: Joints) -> list[tuple[float, float]]:
        """Return each nozzle's Z and angle."""
        if self.see_saw:
            others = [(-self._z_travel_mm - joints.z_mm, math.radians(joints.further[0]))]
        else:
            others = [(z_mm, joints.angle) for z_mm in joints.further]
        return [(joints.z_mm, joints.angle), *others]
