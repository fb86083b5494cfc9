"""Name a camera or an axis that is mounted or wired the wrong way round.

A fit would take such a machine for a slightly crooked one, and fail later for no clear reason.
"""

import cmath
import math

import numpy as np
import shapely

from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import wrap_angle
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.model.robot.camera import Mount

WORST_RESIDUAL_MM = 0.1
"""The whole play of a joint."""

_MOST_YAW, _MOST_TILT = math.radians(5), math.radians(8)
_MOST_OFF_CENTRE = 0.15
"""Of the picture's width."""

_MOST_SCALE_ERROR = 0.15
"""A wrong pulley or microstep setting is off by a fifth or more."""

_SAME_OUTLINE = 0.12
"""The Hausdorff distance, in radii of the piece. Slips stay below it, and a wrong turn does not."""


def check_picture(
    x_step: complex, y_step: complex, upward: bool, most_yaw: float = _MOST_YAW
) -> None:
    """Judge the way that a camera saw the head go for a millimetre of X, and for one of Y."""
    camera = f"the {'upward' if upward else 'head'} camera"
    if (x_step.conjugate() * y_step).imag < 0:
        axes = "X runs to the right and Y away from you, and " * (not upward)
        raise MachineFault(
            f"{camera} sees the axes mirrored; check that {axes}its driver flips no picture"
        )
    # From below the table is seen mirrored, so a picture turns the other way.
    yaw = cmath.phase(x_step - 1j * y_step) * (-1 if upward else 1)
    if abs(yaw) > most_yaw:
        quarters = round(-yaw / (math.pi / 2))
        cures = [f"add {quarters % 4} to its quarter_turns (modulo 4)"] * bool(quarters)
        cures += ["mount it square to the axes"] * (abs(yaw + quarters * math.pi / 2) > _MOST_YAW)
        raise MachineFault(
            f"{camera}'s picture is turned by {abs(math.degrees(yaw)):.0f} degrees; "
            + ", and ".join(cures)
        )


def check_residual(residual_mm: float, what: str, cure: str) -> None:
    if not residual_mm < WORST_RESIDUAL_MM:
        raise MachineFault(f"{what} {residual_mm:.2f} mm from where it is expected; {cure}")


def check_geometry(camera: str, configured: Mount, fitted: Mount) -> None:
    """Refuse a fit that is far from how the camera is said to be built."""
    off_px = abs(fitted.lens.centre_px - configured.lens.centre_px)
    if abs(fitted.view.tilt) > _MOST_TILT or off_px > _MOST_OFF_CENTRE * fitted.lens.width:
        raise MachineFault(
            f"the {camera} seems to lean by {math.degrees(abs(fitted.view.tilt)):.0f} degrees, "
            f"with its lens {off_px:.0f} pixels off centre; mount it square to the table"
        )


def check_steps(x_step: complex, y_step: complex) -> None:
    """Judge how far the head went, by the printed target, for a millimetre of X and of Y."""
    for axis, step in (("X", x_step), ("Y", y_step)):
        if abs(abs(step) - 1) > _MOST_SCALE_ERROR:
            raise MachineFault(
                f"{axis} moves {abs(step):.1f} mm of the target for each millimetre; check its "
                "steps a millimetre, and that the target was printed at its true size"
            )


def wrong_turn(outline: Points, wanted: float, seen: float) -> MachineFault | None:
    """Judge a piece that the nozzle was to turn. A symmetric one has several angles that fit."""
    found = shape_of(outline * cmath.rect(1, seen))
    turned, reversed_ = (
        shapely.hausdorff_distance(found, shape_of(outline * cmath.rect(1, angle)))
        < _SAME_OUTLINE * np.abs(outline).max()
        for angle in (wanted, -wanted)
    )
    if turned:
        return None
    if reversed_:
        return reversed_axis()
    return MachineFault(
        f"the nozzle turned a piece by {math.degrees(wrap_angle(seen)):.0f} degrees and not by "
        f"{math.degrees(wanted):.0f}; check that the rotary axis is wired, and counts in degrees"
    )


def reversed_axis() -> MachineFault:
    return MachineFault(
        "the nozzle's rotary axis is reversed; invert it in the firmware, so that a positive turn "
        "is counter-clockwise from above"
    )
