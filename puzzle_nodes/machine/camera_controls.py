"""Turn off a camera's automatic controls, and keep the picture that they had found.

In automatic mode many webcams report a control's default and not the value in use
(opencv/opencv#5516). So each value is found by measuring pictures.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.vision.tracking.plan_view import grey_of

BUFFERS = 4
"""OpenCV's V4L2 backend has this many, and does not always heed a wish for fewer."""

_SETTLING_FRAMES = 30
"""The automatic controls get this long to find their values."""

_LAG_FRAMES = BUFFERS + 3
"""A new value shows once the buffers are used up and the sensor has taken it over."""

_HALVINGS = 9
_SAME, _NEAR = 0.03, math.log(1.5)
"""Of a measure's logarithm. Some cameras expose only in steps of two, and can get no nearer."""


def _brightness(image: Image) -> float:
    return math.log1p(float(image.mean()))


def _warmth(image: Image) -> float:
    """It rises with the temperature that the camera takes its light to have."""
    return _brightness(image[..., -1]) - _brightness(image[..., 0]) if image.ndim == 3 else 0.0


def _sharpness(image: Image) -> float:
    """The strongest edges count, so that grain does not."""
    grey = cv2.GaussianBlur(grey_of(image), (3, 3), 0)
    return math.log1p(float(np.percentile(np.abs(cv2.Laplacian(grey, cv2.CV_32F)), 99.9)))


@dataclass(frozen=True)
class _Control:
    switch: int
    automatic: int
    manual: int
    value: int
    measure: Callable[[Image], float]
    span: tuple[float, float] | None
    """The values, in V4L2's unit, over which the measure rises. Sharpness has a peak instead."""


_CONTROLS = {
    "exposure": _Control(
        cv2.CAP_PROP_AUTO_EXPOSURE, 3, 1, cv2.CAP_PROP_EXPOSURE, _brightness, (1, 10_000)
    ),
    "focus": _Control(cv2.CAP_PROP_AUTOFOCUS, 1, 0, cv2.CAP_PROP_FOCUS, _sharpness, None),
    "white_balance": _Control(
        cv2.CAP_PROP_AUTO_WB, 1, 0, cv2.CAP_PROP_WB_TEMPERATURE, _warmth, (2000, 10_000)
    ),
}


def lock_controls(
    device: cv2.VideoCapture, exposure: float, focus: float, white_balance: float
) -> list[str]:
    """Set each control, or keep its effect if it is negative. Return those that failed."""
    locked, free = {}, {}
    for (name, control), value in zip(
        _CONTROLS.items(), (exposure, focus, white_balance), strict=True
    ):
        if value < 0:
            # A camera that refuses this may be in an automatic mode of another number.
            device.set(control.switch, control.automatic)
            free[name] = control
        else:
            locked[name] = device.set(control.switch, control.manual) and device.set(
                control.value, value
            )
    if free:
        found = _picture(device, _SETTLING_FRAMES)
        locked |= {name: _hold(device, control, found) for name, control in free.items()}
    return [name for name in _CONTROLS if not locked[name]]


def _hold(device: cv2.VideoCapture, control: _Control, found: Image) -> bool:
    """Go over to manual, and bisect for the value at which the picture is as it was found."""
    if not device.set(control.switch, control.manual):
        return False
    wanted, value = control.measure(found), device.get(control.value)
    misses = {value: control.measure(_picture(device, _LAG_FRAMES)) - wanted}
    low, high = control.span or (0, 0)
    for _ in range(_HALVINGS * bool(control.span)):
        if abs(misses[value]) < _SAME:
            break
        device.set(control.value, value := round(math.sqrt(low * high)))
        misses[value] = control.measure(_picture(device, _LAG_FRAMES)) - wanted
        low, high = (value, high) if misses[value] < 0 else (low, value)
    best = min(misses, key=lambda each: abs(misses[each]))
    if best != value:
        device.set(control.value, best)
    return abs(misses[best]) < _NEAR


def _picture(device: cv2.VideoCapture, frames: int) -> Image:
    """Return the first whole frame after so many."""
    for count in range(frames + _SETTLING_FRAMES):
        if device.grab() and count >= frames and (picture := device.retrieve())[0]:
            return np.asarray(picture[1], np.uint8)
    raise MachineFault("the camera gives only damaged pictures; check its cable")
