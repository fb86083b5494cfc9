"""Where the gantry's head is, from the upper right corner of its travel with Z at the top."""

import math
import sys
from dataclasses import dataclass

from puzzle_nodes.model.plane.pose import Pose

DIALECTS = ("grblhal", "fluidnc", "marlin", "klipper")
MOST_NOZZLES = 4


def literal_z(z_mm: float) -> float:
    """Return a height that was worked out, such that zero is not taken for the safe height."""
    return z_mm or -sys.float_info.epsilon


@dataclass(frozen=True)
class HeadPose:
    position_mm: complex
    """Of the first nozzle, whichever one is meant."""
    z_mm: float
    """Zero stands for the machine's safe height, which may be below its top."""
    angle: float = 0.0
    """Of the nozzle, counter-clockwise from above."""
    nozzle: int = 0
    """The one that `z_mm` and `angle` are for, counted from zero."""

    def __str__(self) -> str:
        at = self.position_mm
        return f"X{at.real:.2f} Y{at.imag:.2f} Z{self.z_mm:.2f} A{math.degrees(self.angle):.1f}"

    @property
    def table_from_nozzle(self) -> Pose:
        return Pose(self.position_mm, self.angle)
