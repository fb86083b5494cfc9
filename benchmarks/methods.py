"""The border-first method beside the default, from pieces to layout."""

import time

from benchmarks.puzzles import real
from benchmarks.real import SETS
from benchmarks.scoring import score
from benchmarks.solving import solve


def run() -> None:
    for images in SETS[:-1]:
        for method in ("loops", "border-first"):
            puzzle, start = real(images), time.perf_counter()
            layout = solve(puzzle.pieces, method=method)
            taken = time.perf_counter() - start
            print(f"{images}, {method}: {score(layout, puzzle.places)}, {taken:.1f} s", flush=True)
