"""Run simulated jobs, and judge them by the simulator's truth."""

import time
from collections import defaultdict
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from puzzle_nodes.cli.robot.simulated_job import devices_of
from puzzle_nodes.job.job import Outcome, run_job
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.robot.lens import Window
from puzzle_nodes.sim.puzzles.stock import Stock, load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.solving.solver import solve

_JOINED_MM = 0.5
"""Two neighbours are joined if they lie within this of how they did before the cut."""


@dataclass(frozen=True)
class Job:
    robot: SimulatedRobot
    stock: Stock
    outcome: Outcome
    calibration: Calibration | None
    told: list[str]
    stages_s: dict[str, float]
    """Machine time."""
    wall_s: float

    @property
    def seated(self) -> int:
        return int(self.robot.table.seated.sum())

    def joints(self) -> tuple[int, int]:
        """Return how many of a generated puzzle's joints are made, and how many it has."""
        table, cut = self.robot.table, [piece.cut for piece in self.stock.answer]
        at = {(piece.row, piece.col): number for number, piece in enumerate(cut)}
        pairs = [
            (a, at[cell])
            for (row, col), a in at.items()
            for cell in ((row + 1, col), (row, col + 1))
            if cell in at
        ]

        def joined(a: int, b: int) -> bool:
            half = (cut[b].centre_mm - cut[a].centre_mm) / 2
            apart = abs(table.poses[a].apply(half) - table.poses[b].apply(-half))
            return bool(table.seated[a] and table.seated[b] and apart < _JOINED_MM)

        return sum(joined(*pair) for pair in pairs), len(pairs)

    def least_s(self) -> float:
        """Return a lower bound on the job's time, from the machine's motion alone.

        Each trip goes from its farthest pick to the upward camera, on to its farthest place, and
        back along X, all at full speed. No grouping beats that of the pieces sorted by each of
        those ways. The nozzle also goes down and up twice for each piece.
        """
        table, count, machine = self.robot.table, len(self.robot.gantry.nozzles), SimSettings()
        picks, puts = (
            np.array([p.position for p in ps]) for ps in (table.first_poses, table.poses)
        )
        row_mm = (count - 1) * machine.nozzle_pitch_mm
        ways = (
            np.abs(picks - table.window_mm) - row_mm / 2,
            np.abs(puts - table.window_mm) - row_mm / 2,
            table.window_mm.real - picks.real - row_mm / 2,
            puts.real - table.window_mm.real - row_mm / 2,
        )
        travel_mm = sum(np.sort(way)[::-count].sum() for way in ways)
        lifts_mm = 4 * JobSettings().lift_mm * len(picks)
        return float(travel_mm / machine.xy_speed_mm_s + lifts_mm / machine.z_speed_mm_s)

    def __str__(self) -> str:
        gantry, (made, joints) = self.robot.gantry, self.joints()
        return (
            f"{self.seated:,} of {len(self.stock.pieces):,} seated, "
            f"{len(self.outcome.left)} listed, "
            + f"{made:,} of {joints:,} joints, "
            * bool(joints)
            + f"{gantry.crashes} crashes, {self.robot.attendant.prompts} prompts, "
            f"{gantry.time_s / 60:.0f} machine minutes"
        )


def simulate(
    pieces: int | str | Stock, seed: int = 0, saved: Calibration | None = None, **settings: Any
) -> Job:
    """Each setting goes to the machine, its faults and the job, as far as they have it."""
    known = {field.name for kind in (SimSettings, Faults, JobSettings) for field in fields(kind)}
    if unknown := set(settings) - known:
        raise TypeError(f"there is no setting {unknown.pop()}")
    start = time.perf_counter()
    stock = pieces if isinstance(pieces, Stock) else load_stock(str(pieces), seed, no_progress)
    robot = SimulatedRobot(stock, SimSettings.among(settings), Faults.among(settings), seed)
    stages_s: dict[str, float] = defaultdict(float)
    calibrations: list[Calibration | None] = [None]
    told: list[str] = []
    current = ""

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal current
        stages_s[current] += robot.gantry.time_s - sum(stages_s.values())
        current = stage

    watcher = Watcher(calibrated=calibrations.append, told=told.append)
    job = JobSettings.among(settings)
    outcome = run_job(devices_of(robot, saved), solve, job, progress, watcher)
    progress("", 0, 0)
    spent = {stage: seconds for stage, seconds in stages_s.items() if seconds > 0.01}
    return Job(robot, stock, outcome, calibrations[-1], told, spent, time.perf_counter() - start)


def calibration_errors_mm(robot: SimulatedRobot, known: Calibration) -> dict[str, float]:
    """Return the worst that a calibration gets wrong within a square of 300 mm, or the travel.

    The table's frame may be shifted, turned and scaled as a whole, and that is all.
    """
    mechanics, side, travel = robot.gantry.mechanics, np.linspace(0, 1, 17), robot.table.travel_mm
    grid = (side + 1j * side[:, None]).ravel()
    stops = (-min(300, travel.real) * grid.real - 1j * min(300, travel.imag) * grid.imag).tolist()
    true = np.array(list(map(mechanics.reached, stops)))
    believed = np.array(list(map(known.axes.table_from_machine, stops)))
    scale = np.polyfit(believed, true, 1)[0]

    def worst(believed: Points, true: Points) -> float:
        return float(np.abs(believed * scale - true).max())

    axes = believed * scale - true
    axes -= axes.mean()
    head, lens, window = robot.camera.true, known.head.lens, known.window or Window(0, 0, 0, 0)
    pixels = (window.left + grid.real * window.width) - 1j * (
        window.top + grid.imag * window.height
    )
    over_target = head.view.onto(robot.table.level_mm(known.target_mm))
    seen = (
        known.head.view.table_from_pixels(lens, pixels),
        over_target.table_from_pixels(head.lens, pixels),
    )
    errors = {"axes": float(np.abs(axes).max()), "head camera, from the nozzle": worst(*seen)}
    errors["both together"] = float(np.abs(axes[:, None] + seen[0] * scale - seen[1]).max())
    errors["backlash"] = abs(known.backlash_mm - mechanics.backlash_mm)
    if known.up:
        up, lens = robot.up_camera.true, known.up.lens
        pixels = grid.real * (lens.width - 1) - 1j * grid.imag * (lens.height - 1)
        # With the nozzle over the camera: where each point of the picture is from its axis.
        stop = known.axes.machine_from_table(known.up.aim_mm)
        errors["upward camera, from the nozzle"] = worst(
            known.up.view.table_from_pixels(lens, pixels) - known.up.aim_mm,
            up.view.table_from_pixels(up.lens, pixels) - mechanics.reached(stop),
        )
        errors["runout"] = abs(known.nozzles[0].runout_mm - robot.gantry.nozzles[0].runout_mm)
    return errors
