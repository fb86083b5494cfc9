"""Simulated jobs in each way of supply, and on a table that is too small."""

from benchmarks.robot import simulate
from puzzle_nodes.model.robot.prompt import SUPPLIES


def run() -> None:
    print(f"500 pieces, spread: {simulate(500)}", flush=True)
    for count, supply in [*((500, supply) for supply in SUPPLIES[1:]), (1000, "batches")]:
        job = simulate(count, supply=supply, travel_x_mm=600.0, travel_y_mm=600.0)
        print(f"{count:,} pieces on 600 x 600 mm, {supply}: {job}\n  {job.told[0]}", flush=True)
