"""Identical tabs by each method that uses colour, and real backs with their fronts."""

import numpy as np

from benchmarks.puzzles import generated, with_fronts
from benchmarks.scoring import score
from benchmarks.solving import solve
from puzzle_nodes.api import Layout, Observation
from puzzle_nodes.matching.sides.descriptors import next_side, sides_of
from puzzle_nodes.matching.sides.twins import find_twins
from puzzle_nodes.model.plane.geometry import Ints


def touching_sides(pieces: list[Observation], layout: Layout) -> Ints:
    """Return the (n, 2) sides that face each other in a layout."""
    facing: dict[tuple[int, complex], list[int]] = {}
    for number, cell in layout.cells.items():
        if (sides := pieces[number].sides) is not None:
            ways = np.diff(layout.poses[number].apply(sides[:, [0, -1]]))[:, 0] * -1j
            for side, quarter in enumerate(np.rint(np.angle(ways) / (np.pi / 2)).tolist()):
                middle = complex(cell.col, -cell.row) * 2 + np.round(1j**quarter)
                facing.setdefault((cell.island, middle), []).append(4 * number + side)
    return np.array([pair for pair in facing.values() if len(pair) == 2])


def colour_difference(pieces: list[Observation], joints: Ints) -> float:
    """Return the mean difference in grey levels, just inside the cut, across these joints."""
    rows = [
        [
            c[side % 4, :, 0].astype(float)
            for side in pair
            if (c := pieces[side // 4].colours) is not None
        ]
        for pair in joints.tolist()
    ]
    return float(np.mean([np.abs(row[0] - row[1][::-1]).mean() for row in rows if len(row) == 2]))


def with_twins_swapped(pieces: list[Observation], joints: Ints) -> Ints:
    """Return the joints after each pair of twins has changed places, or not, at random."""
    twins, renamed = find_twins(sides_of(pieces)), np.arange(4 * len(pieces))
    swapped = (twins.copies == 2) & (twins.group != np.arange(len(pieces)))
    swapped &= np.random.default_rng(0).random(len(pieces)) < 0.5
    sides = next_side(4 * np.flatnonzero(swapped)[:, None], np.arange(4)).ravel()
    renamed[sides], renamed[twins.original[sides]] = twins.original[sides], sides
    return renamed[joints]


def _report_fronts(name: str) -> None:
    puzzle = with_fronts(name)
    pieces, layout = puzzle.pieces, solve(puzzle.pieces)
    bare = sum(piece.colours is None for piece in pieces)
    print(f"{name}: {score(layout, puzzle.places)}, {bare} with no front. {layout.summary()}")
    joints = touching_sides(pieces, layout)
    solved, swapped = (
        colour_difference(pieces, j) for j in (joints, with_twins_swapped(pieces, joints))
    )
    print(f"  across the joints {solved:.1f} grey levels, and with twins at random {swapped:.1f}")


def run() -> None:
    for count, noise in ((100, 0), (500, 1)):
        puzzle = generated(count, 0, "--picture", "--identical-tabs", "--noise", noise)
        for method in ("loops", "colour-bins"):
            result = score(solve(puzzle.pieces, method=method), puzzle.places)
            print(f"{count} with identical tabs, noise {noise}, {method}: {result}", flush=True)
    for name in ("scans-208", "scans-1008", "twins-3168"):
        _report_fronts(name)
