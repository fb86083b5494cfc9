"""5,000 white pieces on the simulated machine with four nozzles, and where the time goes."""

from pathlib import Path

from benchmarks.robot import simulate
from puzzle_nodes.model.files.saving import make_folder

_OUT = Path("out/day")


def run() -> None:
    job = simulate(5000, nozzles=4)
    gantry = job.robot.gantry
    print(f"{job}\n{gantry.time_s / 3600:.2f} machine hours, in {job.wall_s / 60:.0f} minutes here")
    print(f"The motion alone takes at least {job.least_s() / 3600:.2f} hours")
    for title, spent_s in (("stage", job.stages_s), ("what the machine does", gantry.spent_s)):
        print(f"By {title}, in minutes:")
        for what, seconds in sorted(spent_s.items(), key=lambda entry: -entry[1]):
            print(f"  {what}: {seconds / 60:.1f}")
    print(", ".join(f"{count} {what}" for what, count in gantry.events.items()))
    make_folder(_OUT)
    print(*job.robot.write_results(_OUT), sep="\n")
