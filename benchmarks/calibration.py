"""What calibration leaves of the simulated machine's hidden errors, and whether it ever fails."""

from typing import Any

from benchmarks.robot import calibration_errors_mm, simulate
from puzzle_nodes.machine.calibration import nozzle_name
from puzzle_nodes.model.errors import PuzzleError

_MACHINES = 200
_TABLE: dict[str, Any] = {
    "travel_x_mm": 400.0,
    "travel_y_mm": 220.0,
    "up_camera_x_mm": -190.0,
    "up_camera_y_mm": -60.0,
}
"""On this one, each of four nozzles can get over the upward camera."""


def failure(seed: int) -> str:
    """Return why a machine with one, two or four nozzles was not calibrated, if so."""
    try:
        job = simulate(4, seed, nozzles=(nozzles := (1, 2, 4)[seed % 3]), **_TABLE)
    except PuzzleError as error:
        return str(error)
    known = job.calibration.residuals_mm if job.calibration else {}
    whole = all(nozzle_name(number) in known for number in range(nozzles))
    return "" if whole and job.outcome.complete and job.seated == 4 else job.outcome.summary


def run() -> None:
    for up_camera in (True, False):
        jobs = [simulate(12, seed, use_up_camera=up_camera) for seed in range(10)]
        errors = [
            calibration_errors_mm(job.robot, job.calibration) for job in jobs if job.calibration
        ]
        worst = ", ".join(f"{name} {max(each[name] for each in errors):.3f}" for name in errors[0])
        print(
            f"{'Both cameras' if up_camera else 'Head camera alone'}, worst in mm: {worst}",
            flush=True,
        )
    failures = {seed: why for seed in range(_MACHINES) if (why := failure(seed))}
    print(f"{len(failures)} of {_MACHINES} machines fail: {failures}")
