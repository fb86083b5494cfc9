"""A reliability diagram: how often the joints and doubts of each confidence are right."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from scipy.special import logit
from scipy.stats import binomtest

from benchmarks import incomplete, noise, photographs, small
from benchmarks.pose_scoring import judged_poses
from benchmarks.puzzles import real
from benchmarks.real import SETS
from benchmarks.solving import solve
from benchmarks.tally import tally
from benchmarks.tilings import outlined_tiling

_EDGES = (0, 0.4, 0.6, 0.8, 0.93, 0.97, 0.99, 0.997, 0.9995, 1)
_TICKS = (0.2, 0.5, 0.9, 0.99, 0.999, 0.9999)
_TOP = 0.99999
"""Where a share of 1 is drawn."""

_TROUBLES = ("--missing", 0.15), ("--missing", 0.3, "--strangers", 5), ("--noise", 2)
_OTHER_SEEDS = range(20, 25)

_PLOT = Path(__file__).parents[1] / "docs" / "confidence.png"

Bin = tuple[float, int, int]
"""The mean confidence of some claims, how many of them are right, and how many there are."""


def reliability(claims: Iterable[tuple[float, bool]]) -> list[Bin]:
    claimed, right = np.array(list(claims)).T
    bins = [(low < claimed) & (claimed <= high) for low, high in pairwise(_EDGES)]
    return [(claimed[n].mean(), int(right[n].sum()), int(n.sum())) for n in bins if n.any()]


def other_cuts() -> Iterator[tuple[float, bool]]:
    """Yield the joints of generated puzzles that are no grid, and are incomplete or noisy."""
    for cut, options, seed in product(("offset", "random", "round"), _TROUBLES, _OTHER_SEEDS):
        tiling = outlined_tiling(100, seed, cut, *options)
        yield from judged_poses(solve(tiling.pieces), tiling.truth)


def run() -> None:
    made = [each for kind in (noise, photographs, small) for each in kind.tallies().values()]
    scanned = [tally(map(real, SETS)), *incomplete.tallies().values()]
    curves = {
        "real": reliability(claim for each in scanned for claim in each.claims),
        "generated grids": reliability(claim for each in made for claim in each.claims),
        "generated, other cuts": reliability(other_cuts()),
    }
    for name, bins in curves.items():
        for claimed, right, count in bins:
            print(f"{name}, given {claimed:.4f}: {right:,} of {count:,} right, {right / count:.4f}")
    _plot(curves)
    print(f"Plot: {_PLOT}")


def _plot(curves: dict[str, list[Bin]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.6, 4.4), layout="constrained")
    axes, ticks, labels = figure.subplots(), logit(_TICKS), list(map(str, _TICKS))
    axes.plot(ticks, ticks, "--", color="grey", label="as often as claimed")
    for name, bins in curves.items():
        claimed = logit([each[0] for each in bins])
        rows = [(k / n, *binomtest(k, n).proportion_ci()) for _, k, n in bins]
        share, low, high = logit(np.clip(rows, 0.05, _TOP)).T
        axes.errorbar(claimed, share, (share - low, high - share), fmt="o", capsize=3, label=name)
    axes.set_xticks(ticks, labels)
    axes.set_yticks([*ticks, logit(_TOP)], [*labels, "all"])
    axes.set(xlabel="confidence", ylabel="share that is right, with its 95% interval")
    axes.legend(loc="lower right")
    figure.savefig(_PLOT, dpi=110)
