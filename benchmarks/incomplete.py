"""Real puzzles with pieces missing, with no border, and mixed."""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.puzzles import Puzzle, real, with_fronts
from benchmarks.real import SETS
from benchmarks.scoring import score
from benchmarks.solving import solve
from benchmarks.tally import Tally, tally
from puzzle_nodes.model.puzzle.piece import typical_size

_SEEDS = 5
_LOST = {10: 5, 30: 20, 50: 20}
"""The seeds for each percentage that is removed."""

_FAR = 1_000
"""Columns between two puzzles' cells, so that no joint between them can be right."""


def without_border(puzzle: Puzzle) -> Puzzle:
    cells = np.array([places[0][0] for places in puzzle.places])
    inner = [(part > part.min()) & (part < part.max()) for part in (cells.real, cells.imag)]
    return puzzle.only(np.flatnonzero(inner[0] & inner[1]).tolist())


def mixed(first: Puzzle, second: Puzzle) -> Puzzle:
    """Return both puzzles, the second brought to the piece size of the first."""
    scale = typical_size(first.pieces) / typical_size(second.pieces)
    pieces = [
        replace(p, outline=p.outline * scale, sides=None if p.sides is None else p.sides * scale)
        for p in second.pieces
    ]
    places = [[(cell + _FAR, turn) for cell, turn in each] for each in second.places]
    return Puzzle(first.pieces + pieces, first.places + places, first.flaws + second.flaws)


@cache
def tallies() -> dict[str, Tally]:
    wholes = {name: real(name) for name in dict.fromkeys([*SETS, "same-die-1026/pieces"])}
    wholes["scans-1008 with fronts"] = with_fronts("scans-1008")
    return {
        f"{name} less {lost}%": tally(
            whole.some(len(whole.pieces) * (100 - lost) // 100, seed) for seed in range(seeds)
        )
        for name, whole in wholes.items()
        for lost, seeds in _LOST.items()
    }


def run() -> None:
    for name, result in tallies().items():
        print(f"{name}: {result}", flush=True)
    scans, white = real("scans-1008/backs"), real("white-1000/pieces")
    inner = without_border(scans)
    print(f"scans-1008 with no border: {score(solve(inner.pieces), inner.places)}")

    whole = real("outlines-1026/pieces")
    left = [n for n, places in enumerate(white.places) if places[0][0].real < 20]
    for name, half in (("the left", white.only(left)), ("a random", white.some(500, 0))):
        both = mixed(whole, half)
        layout, count = solve(both.pieces), len(whole.pieces)
        between = sum((joint.piece < count) != (joint.other < count) for joint in layout.joints)
        print(f"outlines-1026 and {name} half of white-1000: {between} joints between the two")
        for label, own in (("whole", range(count)), ("half", range(count, len(both.pieces)))):
            cells = {n: cell for n, cell in layout.cells.items() if n in own}
            places = [each if n in own else [] for n, each in enumerate(both.places)]
            print(f"  the {label}: {score(replace(layout, cells=cells), places)}", flush=True)
    for seed in range(_SEEDS):
        few = white.some(40, seed)
        layout = solve(few.pieces)
        print(f"40 of white-1000, seed {seed}: {score(layout, few.places)}. {layout.summary()}")
