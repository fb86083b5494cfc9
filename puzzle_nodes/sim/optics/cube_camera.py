"""The simulated camera that faces a cube, which rides on the rotary axis."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from puzzle_nodes.model.files.saving import save
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.robot.lens import Intrinsics
from puzzle_nodes.sim.optics.cameras import BufferedCamera
from puzzle_nodes.sim.optics.cube_photos import FOCAL_PX, HEIGHT, WIDTH, CubeStudio
from puzzle_nodes.sim.puzzles.cube import Cube
from puzzle_nodes.sim.settings import SimSettings
from puzzle_nodes.sim.table.gantry import Gantry

FORMAT_VERSION = 1
TRUTH = "true_cube.json"


class CubeCamera(BufferedCamera):
    def __init__(self, gantry: Gantry, settings: SimSettings, seed: int) -> None:
        self._studio = CubeStudio(Cube.scrambled(seed), seed)
        super().__init__(Intrinsics.centred(WIDTH, HEIGHT, FOCAL_PX), gantry, settings)

    def _freeze(self) -> Callable[[], Image]:
        return partial(self._studio.photograph, self._gantry.pose.angle)

    def write_results(self, folder: Path) -> list[str]:
        record = {"format_version": FORMAT_VERSION, "faces": self._studio.cube.faces}
        save(folder / TRUTH, json.dumps(record).encode())
        return [f"The simulated cube as it really is: {folder / TRUTH}"]
