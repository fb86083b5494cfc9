"""Where the gantry's head is, in the controller's machine coordinates. Those are the table's."""

from dataclasses import dataclass

from puzzle_nodes.model.pose import Pose

DIALECTS = ("grblhal", "fluidnc", "marlin")


@dataclass(frozen=True)
class HeadPose:
    position_mm: complex
    """Of the nozzle."""
    z_mm: float
    angle: float = 0.0
    """Of the nozzle, counter-clockwise from above."""

    @property
    def table_from_nozzle(self) -> Pose:
        return Pose(self.position_mm, self.angle)
