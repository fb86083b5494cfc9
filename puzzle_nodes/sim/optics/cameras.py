"""The simulated cameras: one on the head, and one that looks up through the table."""

import cmath
import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from puzzle_nodes.model.plane.canvas import Colour
from puzzle_nodes.model.plane.geometry import Floats, Image, Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.camera import Extrinsics, Mount
from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.sim.optics.imaging import Ground, Paint, Sensor
from puzzle_nodes.sim.optics.rendering import AXES, TABLE_GREY, Laid
from puzzle_nodes.sim.optics.scenery import Layer, Scenery
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.sim.table.gantry import Gantry
from puzzle_nodes.sim.table.state import Table

_SETTLE_S, _SHAKE_MM = 0.1, 0.3
"""After a move the head shakes for this long, at first by this much."""

_UP_FOCUS_MM = 8.0
"""The upward camera's plane of focus is this far above the faces."""

_RIPPLES, _PRISM, _SIXTH = 25.0, 16.0, 250.0
"""The ripple's radians for each focal length off the axis, and the prism and k3 over its size."""


class BufferedCamera(ABC):
    """A device that hands over old frames first, as a real one with buffers does."""

    def __init__(self, lens: Intrinsics, gantry: Gantry, settings: SimSettings) -> None:
        self.lens, self._gantry, self._exposure_s = lens, gantry, settings.exposure_s
        self._frame = -math.inf, self._freeze()
        self._buffers = deque([self._frame] * settings.stale_frames)

    @abstractmethod
    def _freeze(self) -> Callable[[], Image]:
        """Return what renders the scene as it now is. Most frames are never looked at."""

    def now_s(self) -> float:
        return self._gantry.time_s

    def advance(self) -> float:
        """Go on to the next frame, and return when its exposure began."""
        self._buffers.append((self.now_s(), self._freeze()))
        self._gantry.wait(self._exposure_s, "exposing")
        self._frame = self._buffers.popleft()
        return self._frame[0]

    def retrieve(self) -> Image:
        return self._frame[1]()


class SimulatedCamera(BufferedCamera):
    """One that looks at the table."""

    def __init__(
        self,
        configured: Mount,
        scene: Callable[[Mount], tuple[Extrinsics, Callable[[], list[Layer]]]],
        ground: Ground,
        gantry: Gantry,
        settings: SimSettings,
        faults: Faults,
        rng: np.random.Generator,
    ) -> None:
        self.configured, self._scene, lens = configured, scene, configured.lens
        self.true = _off(configured, faults, rng)
        self._sensor = Sensor(lens.width, lens.height, ground, rng)
        self._drift, self._period_s = faults.light_drift, 3600 * settings.light_period_h
        super().__init__(lens, gantry, settings)

    def _freeze(self) -> Callable[[], Image]:
        light = 1 - self._drift * math.sin(math.pi * self.now_s() / self._period_s) ** 2
        return partial(self._render, *self._scene(self.true), light)

    def _render(self, view: Extrinsics, layers: Callable[[], list[Layer]], light: float) -> Image:
        nadir = view.table_from_camera.position
        seen: list[tuple[list[Points], Paint | Laid]] = []

        def pixels(points: Points, heights: Floats | float) -> Points:
            flat = nadir + (points - nadir) * view.height_mm / (view.height_mm - heights)
            return view.pixels_from_table(self.true.lens, flat)

        for rings, paint in layers():
            if rings:
                points, heights = zip(*rings, strict=True)
                heights = tuple(map(np.broadcast_to, heights, (each.shape for each in points)))
                joined = pixels(np.concatenate(points), np.concatenate(heights))
                outlines = np.split(joined, np.cumsum(list(map(len, points)))[:-1])
                if isinstance(paint, tuple):
                    laid = Laid(paint[0], pixels(paint[1].apply(AXES), heights[0].mean()))
                    seen.append((outlines, laid))
                else:
                    seen.append((outlines, paint))
        shift_px = nadir.conjugate() * self.lens.focal_px / abs(view.height_mm)
        return self._sensor.expose(seen, shift_px, light)


def head_camera(
    table: Table,
    gantry: Gantry,
    settings: SimSettings,
    faults: Faults,
    rng: np.random.Generator,
    cloth: Colour | None,
) -> SimulatedCamera:
    scenery = Scenery(table, gantry, settings, faults, 1j ** rng.spawn(1)[0].uniform(0, 4))

    def scene(mount: Mount) -> tuple[Extrinsics, Callable[[], list[Layer]]]:
        shake = _SHAKE_MM * max(0.0, 1 - (gantry.time_s - gantry.stopped_at_s) / _SETTLE_S)
        shift = gantry.head_mm + shake * faults.faults
        aim, half = mount.view.table_from_camera.position + shift, mount.field_mm * 0.6
        return mount.view.shifted(shift), scenery.from_above(Box(aim - half, aim + half))

    lens = Intrinsics.centred(
        settings.camera_width, settings.camera_height, settings.camera_focal_px
    )
    view = Extrinsics(
        Pose(complex(settings.camera_x_mm, settings.camera_y_mm)), settings.camera_height_mm
    )
    ground = Ground(cloth or settings.table_grey, faults.texture, faults.gloss)
    return SimulatedCamera(Mount(lens, view), scene, ground, gantry, settings, faults, rng)


def up_camera(
    table: Table, gantry: Gantry, settings: SimSettings, faults: Faults, rng: np.random.Generator
) -> SimulatedCamera:
    scenery = Scenery(table, gantry, settings, faults)

    def scene(mount: Mount) -> tuple[Extrinsics, Callable[[], list[Layer]]]:
        return mount.view, scenery.from_below(abs(mount.field_mm), _UP_FOCUS_MM)

    lens = Intrinsics.centred(
        settings.up_camera_width, settings.up_camera_height, settings.up_camera_focal_px
    )
    configured = Mount(lens, Extrinsics(Pose(table.window_mm), -settings.up_camera_distance_mm))
    return SimulatedCamera(configured, scene, Ground(TABLE_GREY), gantry, settings, faults, rng)


@dataclass(frozen=True)
class _MouldedLens(Intrinsics):
    """It has a thin prism, and the ripple of an aspheric surface. No calibration holds those."""

    prism: complex = 0j
    ripple: float = 0.0

    def _distortion_at(self, rays: Points) -> tuple[Floats, Points]:
        (radial, tangential), radius = super()._distortion_at(rays), np.abs(rays)
        ripple = self.ripple * _RIPPLES * np.sinc(radius * _RIPPLES / math.pi)
        return radial + ripple, tangential + self.prism * radius**2


def _off(configured: Mount, faults: Faults, rng: np.random.Generator) -> Mount:
    """Return a camera as it really is."""

    def stray(most: float) -> tuple[complex, float]:
        way = rng.normal(size=3)
        x, y, z = (way / np.linalg.norm(way) * most * rng.uniform(0.5, 1)).tolist()
        return complex(x, y), z

    lens, view = configured.lens, configured.view
    (aside, up), (tilt, yaw) = (
        stray(faults.mount_error_mm),
        stray(math.radians(faults.mount_error_deg)),
    )
    centre, focal = stray(faults.lens_error)
    decentring = cmath.rect(faults.distortion / 100, rng.uniform(0, math.tau))
    barrel, ripple = faults.distortion, faults.lens_ripple_px / lens.focal_px
    lens = _MouldedLens(
        lens.width,
        lens.height,
        lens.focal_px * (1 + focal),
        lens.centre_px + centre * lens.width,
        (-barrel, barrel / 3, decentring.real, decentring.imag, -_SIXTH * ripple),
        prism=cmath.rect(_PRISM * ripple, rng.uniform(0, math.tau)),
        ripple=ripple,
    )
    return Mount(
        lens, Extrinsics(view.table_from_camera @ Pose(aside, yaw), view.height_mm + up, tilt)
    )
