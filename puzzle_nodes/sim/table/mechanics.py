"""Where the head really goes, when the controller believes that it is somewhere."""

import cmath
import math

import numpy as np

from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.settings import Faults, SimSettings

_CREEP_MM = 0.5
"""Sigma of how far belts and cables pull a head whose motors are off."""

_IDLER_SHARE, _IDLER_PERIOD = 0.15, 1.37
"""A belt's idler runs out too, by this share of what its pulley does, and it is larger."""


class Mechanics:
    def __init__(
        self, settings: SimSettings, faults: Faults, travel_mm: complex, rng: np.random.Generator
    ) -> None:
        self._faults, self._rng, self._travel_mm = faults, rng, travel_mm
        along_x, along_y, skew = rng.choice([-1.0, 1.0], 3).tolist()
        self.x_step = complex(1 + along_x * faults.axis_scale_error)
        self.y_step = cmath.rect(
            1 + along_y * faults.axis_scale_error, math.radians(90 + skew * faults.skew_deg)
        )
        (own,) = rng.spawn(1)  # so that a seed keeps giving the machine of stored calibrations
        self._phases = own.uniform(0, math.tau, (2, 2)).tolist()
        self._bows = own.choice([-1.0, 1.0], 2).tolist()
        self._period_mm, self.backlash_mm = settings.belt_period_mm, faults.backlash_mm
        self._origin = self._carriage = 0j

    def home(self) -> None:
        self._origin = complex(*self._rng.normal(0, self._faults.homing_scatter_mm, 2))

    def creep(self) -> None:
        self._origin += complex(*self._rng.normal(0, _CREEP_MM, 2))

    def follow(self, command: HeadPose) -> Pose:
        """Take up the slack towards a new position, and return the pose of the head."""
        slack, lag = self.backlash_mm / 2, self._carriage - command.position_mm
        x, y = (max(-slack, min(slack, part)) for part in (lag.real, lag.imag))
        self._carriage = command.position_mm + complex(x, y)
        return Pose(self._on_table(self._carriage), command.angle)

    def reached(self, position_mm: complex) -> complex:
        """Return where the head would be after coming to a position from the lower left."""
        return self._on_table(position_mm - self.backlash_mm / 2 * (1 + 1j))

    def _on_table(self, carriage: complex) -> complex:
        at = carriage + self._origin
        x = at.real + self._belt(at.real, 0) + self._bow(at.imag / self._travel_mm.imag, 1)
        y = at.imag + self._belt(at.imag, 1) + self._bow(at.real / self._travel_mm.real, 0)
        return x * self.x_step + y * self.y_step

    def _belt(self, way_mm: float, axis: int) -> float:
        turn, (pulley, idler) = math.tau * way_mm / self._period_mm, self._phases[axis]
        runout = math.sin(turn + pulley) + _IDLER_SHARE * math.sin(turn / _IDLER_PERIOD + idler)
        return self._faults.belt_error_mm * runout

    def _bow(self, share: float, axis: int) -> float:
        return float(self._bows[axis] * self._faults.bow_mm * math.sin(math.pi * share))
