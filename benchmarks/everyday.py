"""Phone photos and scans as people take them, with default settings."""

import csv
import json
import tempfile
import time
from pathlib import Path

from benchmarks.command import run_quietly
from benchmarks.puzzles import data


def run() -> None:
    with data("everyday/expected.csv").open(newline="") as file:
        sets = [(f"everyday/{line['folder']}", line["pieces"]) for line in csv.DictReader(file)]
    for images, count in (*sets, ("scans-208/fronts", "208")):
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            run_quietly("solve", data(images), "--out", out)
            taken, solution = time.perf_counter() - start, Path(out, "solution.json").read_text()
        result = json.loads(solution)
        found = f"{len(result['pieces'])} of {count or 'an unknown number'}"
        print(f"{images}: {found}, {taken:.0f} s. {result['summary']}", *result["problems"])
