"""The whole command, against just decoding the images, and for printed pieces against blank."""

import time
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from benchmarks.command import solve_command
from benchmarks.puzzles import data, generated_files
from puzzle_nodes.api import list_images

_REPEATS = 5


def decoding_s(folder: Path) -> float:
    paths, start = list_images([folder]), time.perf_counter()
    for path in paths:
        cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    return time.perf_counter() - start


def run() -> None:
    _printed_over_blank()
    _over_decoding()


def _over_decoding() -> None:
    images = data("white-1000/pieces")
    pairs = [(decoding_s(images), solve_command(images)) for _ in range(_REPEATS)]
    floor = median(floor for floor, _ in pairs)
    wall, cpu = median(run.wall_s for _, run in pairs), median(run.cpu_s for _, run in pairs)
    print(f"white-1000, medians of {_REPEATS}: floor {floor:.2f} s")
    for name, taken in (("wall", wall), ("CPU", cpu)):
        print(f"{name} {taken:.1f} s, which is {taken / floor:.1f} times the floor")


def _printed_over_blank() -> None:
    """Each seed has its own picture, whose ground decides whether the network is needed."""
    for seed in range(_REPEATS):
        with generated_files(1000, seed) as white, generated_files(1000, seed, "--picture") as art:
            blank, printed = solve_command(white), solve_command(art)
        print(
            f"1,000 generated pieces, seed {seed}: blank {blank.wall_s:.1f} s, "
            f"printed {printed.wall_s:.1f} s, which is {printed.wall_s / blank.wall_s:.1f} times; "
            f"{printed.cpu_s / blank.cpu_s:.1f} times in CPU; {printed.score}",
            flush=True,
        )
