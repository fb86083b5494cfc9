"""Pieces of white-1000 that are seen again, with and without their being known."""

import csv
import math
import time
from pathlib import Path

import numpy as np

from benchmarks.puzzles import data, real
from puzzle_nodes.api import Recogniser, list_images
from puzzle_nodes.vision.io.batch import read_observations

_HELD_OUT = 100


def run() -> None:
    known = real("white-1000/pieces").pieces
    seen = read_observations(list_images([data("white-1000/again")])).pieces
    with data("white-1000/again.csv").open(newline="") as file:
        lines = {line["image"]: line for line in csv.DictReader(file)}
    same = [Path(lines[piece.image]["same_as"]).name for piece in seen]
    held = set(np.random.default_rng(0).permutation(sorted(set(same)))[:_HELD_OUT])
    for pieces in (known, [piece for piece in known if piece.image not in held]):
        start = time.perf_counter()
        results = Recogniser(pieces).identify(seen)
        each_ms = (time.perf_counter() - start) / len(seen) * 1e3
        names = [None if found.id is None else pieces[found.id].image for found in results]
        right = sum(name == true for name, true in zip(names, same, strict=True))
        errors = [
            abs(math.remainder(math.degrees(found.angle) + float(line["turned_deg"]), 360))
            for found, line in zip(results, (lines[piece.image] for piece in seen), strict=True)
            if found.id is not None
        ]
        print(
            f"{len(pieces):,} known, {len(seen)} seen: {right} recognised, {names.count(None)} "
            f"strangers, {len(seen) - right - names.count(None)} mistaken; "
            f"turns within {max(errors):.2f} degrees; {each_ms:.1f} ms each"
        )
