"""Frame puzzles: dissections, the pentominoes, photos of a tangram, and the arm."""

import json
import statistics
import tempfile
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.command import run_quietly
from benchmarks.frame_checks import error_of, photo_of
from puzzle_nodes.frame.measured import measured_puzzle
from puzzle_nodes.frame.packing import Packing, pack
from puzzle_nodes.frame.photo import find_polygons
from puzzle_nodes.frame.puzzle import FramePuzzle, rounding_error
from puzzle_nodes.frame.reading import read_frame_puzzle
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.sim.puzzles.dissection import dissect

EXAMPLES = Path(__file__).parent.parent / "examples"
_SEEDS = range(20)
_LIMIT_S = 10


def run() -> None:
    dissections = [FramePuzzle(*dissect(27, seed)) for seed in _SEEDS]
    _report("27 pieces", dissections)
    for digits in (4, 2):
        _report(f"27 pieces, to {digits} decimals", (_rounded(p, digits) for p in dissections))
    for name, step_deg in (("right angles only", 90), ("multiples of 45 degrees", 45)):
        made = (dissect(27, seed, step_deg=step_deg) for seed in _SEEDS)
        _report(f"27 pieces, {name}", (FramePuzzle(*each) for each in made))
    _report("100 pieces", (FramePuzzle(*dissect(100, seed)) for seed in _SEEDS[:5]))

    pentominoes, start = read_frame_puzzle(EXAMPLES / "pentominoes.json"), time.perf_counter()
    packing = pack(pentominoes, every=True)
    seconds, worst = time.perf_counter() - start, _worst(pentominoes, packing)
    print(f"Pentominoes: {packing.summary()} {seconds:.0f} s, worst error {worst:.0e}")

    tangram = read_frame_puzzle(EXAMPLES / "tangram.json")
    for slant_deg, table in ((0, False), (10, False), (20, False), (30, True)):
        puzzles = []
        for seed in _SEEDS[:10]:
            try:
                found = find_polygons(photo_of(tangram.pieces, seed, slant_deg, table))
                puzzles.append(measured_puzzle(tangram.frame, found.polygons, flip=True))
            except BadInput as error:
                print(f"  seed {seed}: {error}")
        _report(f"Tangram photos at {slant_deg} degrees{', sheet in view' * table}", puzzles)

    with tempfile.TemporaryDirectory() as out:
        for seed in _SEEDS[:5]:
            file = EXAMPLES / "tangram.json"
            run_quietly("simulate", "--frame", file, "--seed", seed, "--out", out)
            record = json.loads(Path(out, "table.json").read_text())
            seated = sum(piece["seated"] for piece in record["pieces"])
            print(f"The arm: {seated} of 7 seated in {record['simulated_s']:.0f} machine seconds")


def _rounded(puzzle: FramePuzzle, digits: int) -> FramePuzzle:
    pieces = [np.round(piece, digits) for piece in puzzle.pieces]
    return replace(puzzle, pieces=pieces, tolerance=rounding_error(puzzle.frame, pieces))


def _report(name: str, puzzles: Iterable[FramePuzzle]) -> None:
    seconds, solved, worst = [], 0, 0.0
    for puzzle in puzzles:
        start = time.perf_counter()
        packing = pack(puzzle, time_limit_s=_LIMIT_S)
        seconds.append(time.perf_counter() - start)
        solved, worst = solved + bool(packing.solutions), max(worst, _worst(puzzle, packing))
    print(
        f"{name}: {solved} of {len(seconds)} within {_LIMIT_S} s, worst error {worst:.0e}, "
        f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s",
        flush=True,
    )


def _worst(puzzle: FramePuzzle, packing: Packing) -> float:
    given = to_xy(puzzle.frame), list(map(to_xy, puzzle.pieces))
    laid = (list(map(to_xy, solution.polygons)) for solution in packing.solutions)
    return max((error_of(*given, each, puzzle.flip) for each in laid), default=0.0)
