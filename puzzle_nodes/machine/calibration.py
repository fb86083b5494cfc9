"""What the robot knows of its own geometry."""

from dataclasses import dataclass, field, replace

from puzzle_nodes.model.camera import Mount


@dataclass(frozen=True)
class Axes:
    """The table's frame is square and true to scale. The machine's coordinates are not quite."""

    x_step: complex = 1 + 0j
    """Where a millimetre of X takes the nozzle."""
    y_step: complex = 1j
    origin_mm: complex = 0j

    def table_from_machine(self, at: complex) -> complex:
        return self.origin_mm + at.real * self.x_step + at.imag * self.y_step

    def machine_from_table(self, point: complex) -> complex:
        x, y, way = self.x_step.conjugate(), self.y_step.conjugate(), point - self.origin_mm
        return complex(-(way * y).imag, (way * x).imag) / (x * self.y_step).imag


@dataclass(frozen=True)
class Calibration:
    head: Mount
    up: Mount | None = None
    axes: Axes = field(default_factory=Axes)
    backlash_mm: float = 0.0
    runout_mm: complex = 0j
    """From the nozzle's axis to the middle of its tip, at angle zero."""
    thickness_mm: float = 0.0
    """Of the pieces, on whose faces the head camera measures."""
    target_mm: complex = 0j
    """The middle of the printed target, which ties the table's frame down after homing."""
    residuals_mm: dict[str, float] = field(default_factory=dict)
    """The RMS that each fit left."""

    def with_thickness(self, thickness_mm: float) -> "Calibration":
        view = self.head.view.onto(thickness_mm - self.thickness_mm)
        return replace(self, head=replace(self.head, view=view), thickness_mm=thickness_mm)

    def with_nozzle_moved(self, shift_mm: complex) -> "Calibration":
        """Return this for a nozzle that is this far from where the head camera believed it."""
        return replace(
            self,
            axes=replace(self.axes, origin_mm=self.axes.origin_mm + shift_mm),
            head=replace(self.head, view=self.head.view.shifted(-shift_mm)),
            up=self.up and replace(self.up, view=self.up.view.shifted(shift_mm)),
        )

    def noting(self, name: str, residual_mm: float) -> "Calibration":
        return replace(self, residuals_mm=self.residuals_mm | {name: float(residual_mm)})

    def summary(self) -> str:
        parts = ", ".join(f"{name} {mm:.3f}" for name, mm in self.residuals_mm.items())
        return f"Calibrated, with residuals in mm of: {parts}."
