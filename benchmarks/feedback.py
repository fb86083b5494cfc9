"""The same simulated machine with feedback and without, as its faults grow."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.robot import Job, simulate
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.files.saving import make_folder, save_image
from puzzle_nodes.model.plane.geometry import Image

_SEEDS = 1
_PICTURE = Path("out/feedback.png")


def run() -> None:
    for faults in (0.5, 1.0, 2.0, 4.0):
        pair = []
        for feedback in (True, False):
            try:
                jobs = [simulate(200, n, faults=faults, feedback=feedback) for n in range(_SEEDS)]
            except MachineFault as fault:
                print(f"Faults x{faults:g}, feedback {'on' if feedback else 'off'}: {fault}")
                continue
            share = sum(job.seated for job in jobs) / (200 * _SEEDS)
            print(
                f"Faults x{faults:g}, feedback {'on' if feedback else 'off'}: {share:.1%} seated",
                flush=True,
            )
            pair.append(jobs[0])
        if faults == 1:
            make_folder(_PICTURE.parent)
            save_image(
                _PICTURE, np.hstack(list(map(_titled, pair, ("Feedback on", "Feedback off"))))
            )
    print(f"The two tables at the default faults: {_PICTURE}")
    for seed in range(_SEEDS):
        job = simulate(500, seed, use_up_camera=False, use_vacuum_sensor=False)
        print(f"Head camera alone, seed {seed}: {job}", flush=True)


def _titled(job: Job, title: str) -> Image:
    picture = job.robot.picture()
    scale = 640 / picture.shape[1]
    picture = np.asarray(
        cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8
    )
    text = f"{title}: {job.seated} of 200 seated (simulated)"
    cv2.putText(picture, text, (16, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255,) * 3, 1, cv2.LINE_AA)
    return np.asarray(np.pad(picture, ((0, 0), (2, 2), (0, 0))))
