"""Simulated photos of 1,000 cubes under varied light, and cubes that cannot be."""

import math
import time
from collections import Counter
from collections.abc import Iterable

import cv2
import numpy as np

from puzzle_nodes.cube.finding import face_colours
from puzzle_nodes.cube.reading import read_colours
from puzzle_nodes.cube.solving import solve_cube
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.sim.optics.cube_photos import CubeStudio
from puzzle_nodes.sim.puzzles.cube import Cube


def run() -> None:
    start, lengths = time.perf_counter(), Counter[int]()
    fates = Counter(fate_of(Cube.scrambled(seed), seed, lengths) for seed in range(1000))
    print(f"{dict(fates)}, in {time.perf_counter() - start:.0f} s with the rendering")
    print(f"Solutions by their length: {dict(sorted(lengths.items()))}", flush=True)
    spoilt = Counter(fate_of(restickered(seed), seed, lengths) for seed in range(200))
    print(f"With one sticker of the ring changed: {dict(spoilt)}")


def ring_photos(cube: Cube, seed: int) -> Iterable[Image]:
    """Yield L, F, R and B, as a JPEG would keep them."""
    studio = CubeStudio(cube, seed)
    for quarters in range(4):
        jpeg = cv2.imencode(".jpg", studio.photograph(-quarters * math.pi / 2))[1]
        yield np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


def restickered(seed: int) -> Cube:
    faces, rng = Cube.scrambled(seed).faces, np.random.default_rng(seed)
    face, at = rng.choice(list("LFRB")), rng.integers(4)
    other = rng.choice([colour for colour in "WOGRBY" if colour != faces[face][at]])
    return Cube.showing(faces | {face: faces[face][:at] + other + faces[face][at + 1 :]})


def fate_of(cube: Cube, seed: int, lengths: Counter[int]) -> str:
    try:
        reading = read_colours([face_colours(photo, "") for photo in ring_photos(cube, seed)])
    except BadInput:
        return "no face found"
    if reading.refusal:
        return "refused"
    moves = solve_cube(reading.stickers)
    lengths[len(moves)] += 1
    return "right" if reading.faces == cube.faces and cube.turned(moves).solved else "wrong"
