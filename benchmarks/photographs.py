"""500 generated pieces whose tabs are all alike, printed with scikit-image's sample photographs."""

from collections import Counter
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from benchmarks.locating import patterned_pieces
from benchmarks.puzzles import NoData, Puzzle, generated
from benchmarks.solving import solve
from benchmarks.tally import Tally, tally_of
from puzzle_nodes.api import Layout

_PIECES, _SEEDS = 500, 10


def _photograph(name: str) -> str:
    if not (package := find_spec("skimage")) or not package.origin:
        raise NoData("scikit-image is not installed")
    return str(Path(package.origin).parent / "data" / name)


@cache
def _puzzle(name: str, seed: int) -> Puzzle:
    return generated(_PIECES, seed, "--picture", _photograph(name), "--identical-tabs")


@cache
def _solved(name: str, seeds: int, kept: int) -> list[tuple[Puzzle, Layout]]:
    whole = [_puzzle(name, seed) for seed in range(seeds)]
    puzzles = [each.some(kept, seed) if kept < _PIECES else each for seed, each in enumerate(whole)]
    return [(puzzle, solve(puzzle.pieces)) for puzzle in puzzles]


def tallies() -> dict[str, Tally]:
    return {
        "coffee": tally_of(_solved("coffee.png", _SEEDS, _PIECES)),
        "coffee less 10%": tally_of(_solved("coffee.png", _SEEDS, _PIECES * 9 // 10)),
        "rocket": tally_of(_solved("rocket.jpg", 3, _PIECES)),
    }


def run() -> None:
    for name, result in tallies().items():
        print(f"{name}: {result}", flush=True)
    fates: Counter[tuple[bool, bool]] = Counter()
    for seed, (puzzle, layout) in enumerate(_solved("rocket.jpg", 3, _PIECES)):
        patterned = patterned_pieces(puzzle, _photograph("rocket.jpg"), seed)
        fates.update((bool(each), n in layout.poses) for n, each in enumerate(patterned))
    for name, kind in (("patterned", True), ("plain", False)):
        print(f"  {name} pieces: {fates[kind, True]} placed, and {fates[kind, False]} left out")
