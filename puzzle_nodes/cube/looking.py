"""Read a cube from files, or have a machine show it to a camera."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from puzzle_nodes.cube import SHOWN, STANDARD
from puzzle_nodes.cube.corners import checked_scheme
from puzzle_nodes.cube.finding import face_colours
from puzzle_nodes.cube.reading import CubeReading, read_colours
from puzzle_nodes.machine.devices import Arm
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import wrap_angle
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.vision.io.files import decode_image, read_file
from puzzle_nodes.vision.io.listing import Sources, paths_of


@dataclass(frozen=True)
class CubeSettings(Settings):
    scheme: str = setting(STANDARD, "The solved cube's colours, on the faces U L F R B D")
    cube_x_mm: float = setting(0.0, "X at which the camera sees the cube; 0 for home", (-1e4, 0))
    cube_y_mm: float = setting(0.0, "Y at which the camera sees the cube; 0 for home", (-1e4, 0))
    cube_z_mm: float = setting(0.0, "Z at which it does; 0 for the safe height", (-1000, 0))
    first_face_deg: float = setting(0.0, "The angle at which it sees a face squarely", (-360, 360))
    cube_settle_s: float = setting(0.3, "Wait between a turn and a shot", (0, 4))

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_scheme(self.scheme)


def read_cube(paths: Sources, scheme: str = STANDARD) -> CubeReading:
    """Read upright photos of the faces L F R B, or of L F R B U D."""
    paths = paths_of(paths)
    if len(paths) not in (4, 6):
        raise BadInput(f"a cube takes 4 photos (L F R B) or 6 (L F R B U D), not {len(paths)}")
    faces = [face_colours(decode_image(read_file(Path(p)), p), str(p)) for p in paths]
    return read_colours(np.array(faces), scheme)


def turn_and_read(
    arm: Arm, fresh_picture: Callable[[], Image], settings: CubeSettings, progress: Progress
) -> CubeReading:
    """Read a cube that rides upright on the rotary axis. The first face in view counts as L."""

    def show(quarters: int) -> None:
        # Clockwise from above brings on the face to the right.
        angle = wrap_angle(math.radians(settings.first_face_deg - 90 * quarters))
        arm.move([HeadPose(at, settings.cube_z_mm, angle)], settings.cube_settle_s)

    progress("Homing", 0, 1)
    home = arm.home().high
    at = complex(settings.cube_x_mm or home.real, settings.cube_y_mm or home.imag)
    faces = []
    for quarters, face in enumerate(SHOWN[:4]):
        progress("Looking", quarters, 4)
        show(quarters)
        faces.append(face_colours(fresh_picture(), f"the shot of {face}"))
    # The moves are for someone who faces F.
    show(1)
    return read_colours(np.array(faces), settings.scheme)
