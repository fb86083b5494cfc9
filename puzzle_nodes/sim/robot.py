"""The whole simulated machine, and the record that it leaves of its own state."""

import cmath
import itertools
import json
import math
from pathlib import Path

import numpy as np

from puzzle_nodes.model.files.saving import save, save_image
from puzzle_nodes.model.plane.canvas import Canvas
from puzzle_nodes.model.plane.geometry import Image, to_xy
from puzzle_nodes.sim.firmware.controller import Controller
from puzzle_nodes.sim.optics.cameras import head_camera, up_camera
from puzzle_nodes.sim.optics.timelapse import CUT, LOOSE, RAISED, SEATED, timelapse
from puzzle_nodes.sim.puzzles import GRID
from puzzle_nodes.sim.puzzles.scans import write_poses, write_truth
from puzzle_nodes.sim.puzzles.stock import Stock
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.sim.table.attendant import Attendant
from puzzle_nodes.sim.table.gantry import Gantry
from puzzle_nodes.sim.table.state import Table

FORMAT_VERSION = 1

_PICTURE_PIXELS = 6_000_000


class SimulatedRobot:
    """The robot's side may use `controller`, the cameras' frames and `attendant`.

    The rest is the truth.
    """

    def __init__(self, stock: Stock, settings: SimSettings, faults: Faults, seed: int) -> None:
        rngs = (np.random.default_rng([seed, 2, part]) for part in itertools.count())
        self._stock, self.dialect, faults = stock, settings.dialect, faults.scaled()
        self.table = Table(stock.pieces, settings, faults, next(rngs))
        self.gantry = Gantry(self.table, settings, faults, next(rngs))
        self.attendant = Attendant(self.table, self.gantry.wait, settings, faults, next(rngs))
        self.camera = head_camera(
            self.table, self.gantry, settings, faults, next(rngs), stock.cloth
        )
        self.up_camera = up_camera(self.table, self.gantry, settings, faults, next(rngs))
        self.controller = Controller(self.gantry, self.attendant.feed, settings, faults, next(rngs))

    def write_results(self, folder: Path) -> list[str]:
        """Write the table, its pictures and any answer. Return lines that tell of them."""
        table = self.table
        record = {
            "format_version": FORMAT_VERSION,
            "simulated_s": round(self.gantry.time_s, 3),
            "crashes": self.gantry.crashes,
            "spent_s": {what: round(s, 3) for what, s in sorted(self.gantry.spent_s.items())},
            "events": dict(sorted((+self.gantry.events).items())),
            "prompts": self.attendant.prompts,
            "pieces": [
                {
                    "image": piece.image,
                    "centre_px": [round(value, 2) for value in piece.centre_px],
                    "seated": bool(table.seated[number]),
                    "outline_mm": to_xy(table.outline(number)).round(3).tolist(),
                }
                for number, piece in enumerate(table.pieces)
            ],
        }
        save(folder / "table.json", json.dumps(record, separators=(",", ":")).encode())
        if self._stock.cut != GRID:
            write_poses(self._stock.answer, folder / "poses.csv")
        elif self._stock.answer:
            write_truth(self._stock.answer, folder / "truth.csv")
        save(folder / "sent.gcode", self.controller.sent_lines())
        save_image(folder / "table.png", self.picture())
        save(folder / "timelapse.gif", timelapse(table))
        return [
            f"Simulated: {table.seated.sum():,} of {len(table.pieces):,} pieces seated in "
            f"{self.gantry.time_s / 60:.1f} machine minutes, with {self.gantry.crashes} crashes.",
            f"Picture of the table: {folder / 'table.png'}",
            f"Time-lapse: {folder / 'timelapse.gif'}",
        ]

    def picture(self) -> Image:
        table, size = self.table, self.table.extent.size
        canvas = Canvas(table.extent, min(6, math.sqrt(_PICTURE_PIXELS / size.real / size.imag)))
        for number in np.argsort(table.raised, kind="stable").tolist():
            colour = RAISED if table.raised[number] else SEATED if table.seated[number] else LOOSE
            if (face := table.pieces[number].face) and colour != RAISED:
                pose = table.poses[number]
                step = face.step * cmath.rect(1, pose.angle)
                canvas.paste(face.image, pose.apply(face.first_pixel), step, table.outline(number))
            else:
                canvas.fill(table.outline(number), colour)
        canvas.stroke(map(table.outline, range(len(table.pieces))), CUT, 0.15)
        return canvas.image
