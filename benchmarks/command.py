"""Run `puzzle solve` as a user does, and measure all of its processes."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.puzzles import read_truth
from benchmarks.scoring import Score, score
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.layout import Cell, Layout


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_gib: float
    """The largest sum over the command and its workers. Zero where there is no /proc."""


@dataclass(frozen=True)
class Run(Cost):
    score: Score
    summary: str


def run_quietly(*words: object) -> None:
    command = [sys.executable, "-m", "puzzle_nodes", *map(str, words)]
    subprocess.run(command, capture_output=True, check=False)


@contextmanager
def solved_files(images: Path, *options: str) -> Iterator[tuple[Path, Cost]]:
    """Yield the `solution.json` that the command writes, and what it cost."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "puzzle_nodes", "solve", str(images), "--out", out]
        before, start, peak = os.times(), time.perf_counter(), 0
        quiet = subprocess.DEVNULL
        with subprocess.Popen([*command, *options], stdout=quiet, stderr=quiet) as process:
            while process.returncode is None:
                peak = max(peak, _resident_kib(process.pid))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
        wall_s, cpu_s = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
        yield Path(out) / "solution.json", Cost(wall_s, cpu_s, peak / 2**20)


def solve_command(images: Path, *options: str) -> Run:
    with solved_files(images, *options) as (path, cost):
        solution = json.loads(path.read_text())
    pieces = solution["pieces"]
    seen = [(piece["image"], piece["centre_px"]) for piece in pieces]
    result = score(layout_of(pieces), read_truth(images.parent / "truth.csv", seen)[0])
    return Run(cost.wall_s, cost.cpu_s, cost.peak_gib, result, solution["summary"])


def layout_of(entries: list[dict[str, Any]]) -> Layout:
    """Return as much of a layout as a solution's pieces tell."""
    placed = [entry for entry in entries if entry["island"] is not None]
    return Layout(
        {p["id"]: Pose(0j, math.radians(p["turn_deg"])) for p in placed},
        {p["id"]: Cell(p["island"], p["row"], p["col"]) for p in placed},
    )


def _resident_kib(pid: int) -> int:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    children = (_resident_kib(int(child)) for text in lists for child in text.split())
    return pages * os.sysconf("SC_PAGE_SIZE") // 1024 + sum(children)
