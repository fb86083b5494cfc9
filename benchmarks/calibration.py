"""What calibration leaves of the simulated machine's hidden errors, over ten machines."""

from benchmarks.robot import calibration_errors_mm, simulate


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
