"""Right and wrong joints of 1,000 generated pieces, as the noise grows."""

from functools import cache
from pathlib import Path
from statistics import mean

from benchmarks.generator import first_rank
from benchmarks.puzzles import generated
from benchmarks.scoring import Score
from benchmarks.tally import Tally, tally

_LEVELS = (1.0, 1.4, 1.7, 1.9, 2.0, 2.1, 2.2, 2.3, 2.5, 3.0)
_SEEDS = 3
_PLOT = Path(__file__).parents[1] / "docs" / "noise.png"


@cache
def _measured(level: float) -> tuple[float, Tally]:
    """Return the share of true mates that rank first, and the joints."""
    puzzles = [generated(1000, seed, "--noise", level) for seed in range(_SEEDS)]
    return mean(first_rank(puzzle)[1] for puzzle in puzzles), tally(puzzles)


def tallies() -> dict[str, Tally]:
    return {f"noise {level}": _measured(level)[1] for level in _LEVELS}


def run() -> None:
    for level in _LEVELS:
        rank, result = _measured(level)
        print(f"noise {level}: {rank:.0%} rank first, {result}", flush=True)
    ranks, results = zip(*map(_measured, _LEVELS), strict=True)
    _plot(list(ranks), [each.total for each in results])
    print(f"Plot: {_PLOT}")


def _plot(ranks: list[float], scores: list[Score]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    right = [100 * each.right / each.joints for each in scores]
    wrong = [100 * each.wrong / max(1, each.right + each.wrong) for each in scores]
    axes.plot(_LEVELS, right, "o-", color="tab:blue", label="joints right")
    axes.plot(_LEVELS, wrong, "x-", color="tab:red", label="claimed joints wrong")
    firsts = [100 * rank for rank in ranks]
    axes.plot(_LEVELS, firsts, "--", color="grey", label="true mates that rank first")
    axes.set(xlabel="noise, as a multiple of a flatbed scan's", ylabel="%")
    axes.set_title(f"1,000 generated pieces, {_SEEDS} seeds")
    axes.legend()
    figure.savefig(_PLOT, dpi=110)
