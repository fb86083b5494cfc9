"""Several nozzles: their time beside a lower bound, tipped pieces, and many seeds."""

from statistics import mean

from benchmarks.robot import simulate
from puzzle_nodes.sim.settings import TIPPED

_SEEDS = 30
_COUNTS = (1, 2, 4)


def run() -> None:
    large_jobs()
    for nozzles in _COUNTS:
        many_seeds(nozzles)


def large_jobs() -> None:
    for count, scatter in ((1000, "apart"), (500, TIPPED)):
        job = simulate(count, nozzles=4, scatter=scatter)
        print(f"{count:,} {scatter}: {job}, at least {job.least_s() / 60:.0f}", flush=True)


def many_seeds(nozzles: int) -> None:
    whole, minutes, bounds = 0, [], []
    for seed in range(_SEEDS):
        job = simulate(200, seed, nozzles=nozzles)
        made, joints = job.joints()
        if job.outcome.complete and made == joints and not job.robot.gantry.crashes:
            whole += 1
        else:
            print(f"Seed {seed}: {job}. {job.outcome.summary}", flush=True)
        minutes.append(job.robot.gantry.time_s / 60)
        bounds.append(job.least_s() / 60)
    print(
        f"200 pieces, {nozzles} nozzles: {whole} of {_SEEDS} whole with no crash, in "
        f"{mean(minutes):.1f} machine minutes on average, at least {mean(bounds):.1f}",
        flush=True,
    )
