"""What the robot knows of its own geometry."""

from dataclasses import dataclass, field, replace
from typing import Any

from puzzle_nodes.machine.axes import Axes
from puzzle_nodes.model.robot.camera import Mount
from puzzle_nodes.model.robot.lens import Window


@dataclass(frozen=True)
class Nozzle:
    offset_mm: complex = 0j
    """Of its axis from the first nozzle's, at the height of travel."""
    runout_mm: complex = 0j
    """From its axis to the middle of its tip, at angle zero."""
    lean_mm: complex = 0j
    """How much farther than the first nozzle it shifts on its way down."""
    length_mm: float = 0.0
    """How much lower than the first nozzle's its tip is, at the same Z."""


@dataclass(frozen=True)
class Calibration:
    head: Mount
    up: Mount | None = None
    axes: Axes = field(default_factory=Axes)
    backlash_mm: float = 0.0
    nozzles: tuple[Nozzle, ...] = (Nozzle(),)
    thickness_mm: float = 0.0
    """Of the pieces, on whose faces the head camera measures."""
    target_mm: complex = 0j
    """The middle of the printed target, which ties the table's frame down after homing."""
    residuals_mm: dict[str, float] = field(default_factory=dict)
    """The RMS error of each fit. That of a camera or the axes is on points that were held out."""
    window: Window | None = None
    """The part of the head camera's picture that nothing on the head hides, once it is known."""
    level: tuple[float, ...] = (0.0,) * 5
    """The factors of `level_terms` in the table's height."""

    @property
    def clear(self) -> Mount:
        """The head camera as far as it is used."""
        return replace(self.head, lens=self.head.lens.cropped(self.window))

    def level_mm(self, point: complex) -> float:
        """Return how far the table at a point is above the target."""
        terms = level_terms(point - self.target_mm)
        return float(sum(factor * term for factor, term in zip(self.level, terms, strict=True)))

    def with_thickness(self, thickness_mm: float) -> "Calibration":
        view = self.head.view.onto(thickness_mm - self.thickness_mm)
        return replace(self, head=replace(self.head, view=view), thickness_mm=thickness_mm)

    def with_axes(self, axes: Axes) -> "Calibration":
        """Return this with another map, in which each nozzle still meets the upward camera."""
        if not self.up:
            return replace(self, axes=axes)
        heads = [self.up.aim_mm - nozzle.offset_mm for nozzle in self.nozzles]
        moves = [axes.table_from_machine(self.axes.machine_from_table(at)) - at for at in heads]
        nozzles = (
            replace(
                old, offset_mm=old.offset_mm + moves[0] - own, lean_mm=old.lean_mm - moves[0] + own
            )
            for old, own in zip(self.nozzles, moves, strict=True)
        )
        up = replace(self.up, view=self.up.view.shifted(moves[0]))
        return replace(self, axes=axes, up=up, nozzles=tuple(nozzles))

    def with_nozzle(self, number: int, nozzle: Nozzle) -> "Calibration":
        return replace(self, nozzles=(*self.nozzles[:number], nozzle, *self.nozzles[number + 1 :]))

    def with_nozzle_moved(self, shift_mm: complex, number: int = 0) -> "Calibration":
        """Return this for a nozzle that comes down this far from where it was believed to."""
        if number:
            nozzle = self.nozzles[number]
            return self.with_nozzle(number, replace(nozzle, lean_mm=nozzle.lean_mm + shift_mm))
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


def level_terms(way_mm: Any) -> list[Any]:
    """Return x, y, x², xy and y² in metres, for one way or an array of them."""
    x, y = way_mm.real / 1000, way_mm.imag / 1000
    return [x, y, x * x, x * y, y * y]


def nozzle_name(number: int) -> str:
    return f"nozzle {number + 1}" if number else "nozzle"
