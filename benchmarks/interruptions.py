"""Jobs in one process that are killed, unplugged and reset at moments that a seed decides."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from unittest import mock

import numpy as np

from benchmarks.robot import Job
from puzzle_nodes.cli.robot.simulated_job import devices_of
from puzzle_nodes.job.job import run_job
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.head import DIALECTS
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.solving.solver import solve

_FELL = "pieces that fell as a valve closed"
_JOBS, _PIECES = 40, 60
_KINDS = ("kill", "unplug", "reset")
"""A killed job's last command arrives, and that of an unplugged one does not."""

_WITHIN_S = {"Homing": 150.0, "Solving": 20.0, "Assembling": 25.0}
"""An upset comes within so much machine time of such a stage's start. A job's first is timed from
homing. Its fourth is timed from solving, and so comes while it looks for what fell in the third."""

_STAGES = ("Homing", "Assembling", "Assembling", "Solving", "Assembling")


class _Upset:
    def __init__(self, robot: SimulatedRobot, stage: str, rng: np.random.Generator) -> None:
        self._robot, self._kind, self._stage = robot, _KINDS[rng.integers(len(_KINDS))], stage
        self._after_s, self._due_s, self.came = (
            rng.uniform(0, _WITHIN_S.get(stage, 0)),
            np.inf,
            False,
        )

    def progress(self, stage: str, done: int, total: int) -> None:
        if stage == self._stage:
            self._due_s = min(self._due_s, self._robot.gantry.time_s + self._after_s)

    def solve(self, pieces: Sequence[Piece], progress: Progress) -> Layout:
        self.progress("Solving", 0, 1)
        return solve(pieces, progress)

    @contextmanager
    def lurking(self) -> Iterator[None]:
        controller = self._robot.controller
        exchange = controller.exchange

        def upset(data: bytes) -> bytes:
            if self.came or not data or self._robot.gantry.time_s < self._due_s:
                return exchange(data)
            self.came = True
            if self._kind == "reset":
                controller.firmware.reset()
                return exchange(data)
            if self._kind == "kill":
                exchange(data)
            raise MachineFault("the link was lost")

        with mock.patch.object(controller, "exchange", upset):
            yield


def interrupted(seed: int, pieces: int = _PIECES) -> tuple[Job, int]:
    """Return the job, and how often it was upset. A fault that no upset caused is raised."""
    rng, start = np.random.default_rng(seed), time.perf_counter()
    machine = SimSettings(dialect=DIALECTS[seed % len(DIALECTS)], nozzles=(4, 4, 2, 4, 1)[seed % 5])
    stock, file, count = load_stock(str(pieces), seed, no_progress), JobFile(), 0
    robot = SimulatedRobot(stock, machine, Faults(), seed)
    while True:
        upset = _Upset(robot, _STAGES[count] if count < len(_STAGES) else "", rng)
        try:
            with upset.lurking():
                devices = devices_of(robot)
                outcome = run_job(
                    devices, upset.solve, JobSettings(), upset.progress, Watcher(), file
                )
        except MachineFault:
            if not upset.came:
                raise
            count += 1
        else:
            return Job(robot, stock, outcome, None, [], {}, time.perf_counter() - start), count


def run() -> None:
    whole = upsets = fallen = 0
    for seed in range(_JOBS):
        job, count = interrupted(seed)
        made, joints = job.joints()
        whole += (good := job.outcome.complete and made == joints and not job.robot.gantry.crashes)
        upsets, fallen = upsets + count, fallen + job.robot.gantry.events[_FELL]
        if not good:
            print(f"Seed {seed}: {job.seated} seated. {job.outcome.summary}", flush=True)
    print(
        f"{whole} of {_JOBS} jobs are whole after {upsets} upsets, in which {fallen} pieces fell."
    )
