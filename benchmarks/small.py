"""Small generated puzzles, which give little to train on."""

from collections import Counter
from functools import cache

from benchmarks.puzzles import generated
from benchmarks.solving import solve
from benchmarks.tally import Tally, tally, tally_of

_SEEDS = range(1, 21)
_CASES = ((48, "--missing", 0.27), (24, "--noise", 2), (6, "--identical-tabs"))


@cache
def tallies() -> dict[str, Tally]:
    return {
        " ".join(map(str, (count, *options))): tally(generated(count, s, *options) for s in _SEEDS)
        for count, *options in _CASES
    }


def run() -> None:
    for name, result in tallies().items():
        print(f"{name}: {result}", flush=True)
    for count, share in ((48, 0.1), (12, 0.2)):
        puzzles = [generated(count, seed, "--face-down", share) for seed in _SEEDS]
        solved = [(puzzle, solve(puzzle.pieces)) for puzzle in puzzles]
        fates = Counter(
            (flaw or "face up", _fate(layout.left_out.get(number)))
            for puzzle, layout in solved
            for number, flaw in enumerate(puzzle.flaws)
        )
        print(f"{count} --face-down {share}: {tally_of(solved).total.wrong} joints wrong")
        for (flaw, fate), pieces in sorted(fates.items()):
            print(f"  {flaw}, {fate}: {pieces}")


def _fate(reason: str | None) -> str:
    if reason is None:
        return "placed"
    return "called face down" if "face down" in reason else "listed"
