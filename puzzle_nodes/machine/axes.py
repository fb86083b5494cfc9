"""The map from the machine's coordinates to the table, which is square and true to scale."""

import cmath
import math
from dataclasses import dataclass, field

_ROUNDS = 5


@dataclass(frozen=True)
class AxisError:
    """What one axis adds to a straight and even motion."""

    period_mm: float = 40.0
    wave_mm: complex = 0j
    """The phasor of its periodic error, which a pulley or a screw that runs out makes."""
    middle_mm: float = 0.0
    half_mm: float = 1.0
    bow_mm: tuple[float, ...] = ()
    """Its straightness error: the factors of u², u³ and so on, with u from -1 to 1 along it."""

    def along(self, at: float) -> float:
        return (self.wave_mm * cmath.rect(1, math.tau * at / self.period_mm)).real

    def across(self, at: float) -> float:
        u = (at - self.middle_mm) / self.half_mm
        return sum(factor * u**power for power, factor in enumerate(self.bow_mm, 2))


@dataclass(frozen=True)
class Axes:
    x_step: complex = 1 + 0j
    """Where a millimetre of X takes the head."""
    y_step: complex = 1j
    origin_mm: complex = 0j
    x_error: AxisError = field(default_factory=AxisError)
    y_error: AxisError = field(default_factory=AxisError)

    def table_from_machine(self, at: complex) -> complex:
        return self.origin_mm + at.real * self.x_step + at.imag * self.y_step + self._error(at)

    def machine_from_table(self, point: complex) -> complex:
        """The errors are undone by fixed-point iteration."""
        x, y, error = self.x_step.conjugate(), self.y_step.conjugate(), 0j
        for _ in range(_ROUNDS):
            way = point - self.origin_mm - error
            at = complex(-(way * y).imag, (way * x).imag) / (x * self.y_step).imag
            error = self._error(at)
        return at

    def _error(self, at: complex) -> complex:
        x, y = self.x_error, self.y_error
        return complex(x.along(at.real) + y.across(at.imag), y.along(at.imag) + x.across(at.real))
