"""Rendered tables in overlapping photos and in a video: what is placed, and at what cost."""

import json
import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.command import solved_files
from puzzle_nodes.model.plane.geometry import Floats, Image, centroid, signed_area, to_xy
from puzzle_nodes.sim.photos.joined import Tiling
from puzzle_nodes.sim.photos.paint import Rng, Shape, flat, noise, thrice
from puzzle_nodes.sim.photos.prints import any_print
from puzzle_nodes.sim.photos.views import LaidTable, Viewpoint
from puzzle_nodes.sim.puzzles.die import PITCH_MM, cut_puzzle

PIECE_PX = 72
PHOTO: Shape = (720, 960)

_CLOTH = np.array([70, 120, 40])
_RATE, _PIECES_A_SECOND = 15, 5


@dataclass(frozen=True)
class Score:
    """It counts loose pieces and groups alike."""

    things: int
    found: int
    extra: int
    """Counted twice, false, or of the wrong kind."""
    right: int
    wrong: int


@dataclass(frozen=True, eq=False)
class Scene:
    table: LaidTable
    homes: list[complex]
    """Where each thing's centroid lies in the puzzle, in piece sizes."""

    @staticmethod
    def of(
        rows: int, columns: int, groups: Sequence[int] = (), seed: int = 0, blank: bool = False
    ) -> "Scene":
        """`groups` are the sizes of the joined ones. `blank` pieces lie on a plain cloth."""
        rng, count = np.random.default_rng([3, seed]), rows * columns
        cut = cut_puzzle(rows, columns, rng)
        tiling = Tiling([(piece.outline_mm + piece.centre_mm) / PITCH_MM for piece in cut])
        free, things = set(range(count)), []
        for size in groups:
            free -= set(patch := tiling.patch(rng, size, free))
            things.append(tiling.joined(patch))
        things += [tiling.joined([number]) for number in sorted(free)]
        homes = [centroid(thing.outline) for thing in things]
        shape = (round(PIECE_PX * (2 * math.sqrt(count) + 2)),) * 2
        ground = flat(_CLOTH, shape) * thrice(1 + 0.04 * noise(rng, shape, 3) * (not blank))
        face = flat(np.full(3, 225), (8, 8)) if blank else 60 + 0.75 * any_print(rng)
        return Scene(LaidTable.of(rng, ground, PIECE_PX, things, face), homes)

    def photograph(self, folder: Path, viewpoints: Sequence[Viewpoint]) -> dict[str, Viewpoint]:
        """Return the viewpoint of each photo, by its name."""
        rng, named = np.random.default_rng(0), {f"{n:03}.jpg": v for n, v in enumerate(viewpoints)}
        folder.mkdir(exist_ok=True)
        for name, viewpoint in named.items():
            gain = rng.uniform(0.85, 1.05) * rng.uniform(0.96, 1.04, 3)
            cv2.imwrite(str(folder / name), self.picture(viewpoint, rng, gain))
        return named

    def picture(self, viewpoint: Viewpoint, rng: Rng, gain: Floats | float = 1) -> Image:
        scene = cv2.GaussianBlur(self.table.seen_from(viewpoint)[0], (0, 0), 0.6) * gain
        return np.clip(scene + 2 * thrice(noise(rng, viewpoint.shape, 1)), 0, 255).astype(np.uint8)

    def sweep(self) -> Iterator[Viewpoint]:
        """Yield the viewpoint of each frame of a video that passes over the table row by row."""
        stops = np.array([v.aim for v in self.table.by_hand(PHOTO, np.random.default_rng(0), 0.7)])
        times = np.append(0, np.cumsum(np.abs(np.diff(stops)))) / (_PIECES_A_SECOND * PIECE_PX)
        for time in np.arange(0, times[-1], 1 / _RATE):
            sway = 0.08 * np.sin(time * np.array([0.5, 0.9, 0.7, 0.4]) + np.arange(4))
            level = Viewpoint(PHOTO, complex(np.interp(time, times, stops)), 0.9 + sway[0])
            yield replace(level, tilt=complex(*sway[1:3]), roll=sway[3])

    def film(self, path: Path, times: int = 1) -> dict[str, Viewpoint]:
        """Write a video that sweeps to and fro so many times. Return each frame's viewpoint."""
        rng, sweep = np.random.default_rng(0), list(self.sweep())
        frames = [self.picture(viewpoint, rng) for viewpoint in sweep]
        order = [n for again in range(times) for n in range(len(sweep))[:: (-1) ** again]]
        video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), _RATE, PHOTO[::-1])
        for number in order:
            video.write(frames[number])
        video.release()
        return {f"{path.name}#{count}": sweep[n] for count, n in enumerate(order, 1)}

    def score(self, solution: Path, viewpoints: Mapping[str, Viewpoint]) -> Score:
        """A thing is right if it lies truly in the first island."""
        entries, things = json.loads(solution.read_text())["pieces"], self.table.things
        places, seen = np.array([centroid(thing.outline) for thing in things]), Counter[int]()
        laid = []
        for entry in entries:
            at = viewpoints[entry["image"]].on_table(np.array(complex(*entry["centre_px"])).conj())
            number = int(np.abs(places - at).argmin())
            # A slant moves the centroid of a large thing.
            near = abs(places[number] - at) < math.sqrt(signed_area(things[number].outline)) / 3
            if near and entry.get("group", False) == bool(things[number].members):
                seen[number] += 1
                if entry["island"] == 0:
                    laid.append((complex(*entry["position_px"]).conjugate(), self.homes[number]))
        right = len(laid)
        if len(laid) > 2:
            found, true = to_xy(np.array(laid).T).astype(np.float32, "C")
            right = int(cv2.estimateAffinePartial2D(found, true, None, cv2.RANSAC, 0.4)[1].sum())
        return Score(len(things), len(seen), len(entries) - len(seen), right, len(laid) - right)


def run() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows, columns, groups in ((10, 15, ()), (10, 15, (60, 8, 4, 2)), (35, 50, ())):
            scene, photos = Scene.of(rows, columns, groups), folder / f"{rows}-{len(groups)}"
            views = scene.photograph(photos, scene.table.by_hand(PHOTO, np.random.default_rng(0)))
            with solved_files(photos) as (solution, cost):
                each = f"{cost.cpu_s / len(views):.2f} s of CPU each"
                print(f"{len(views)} photos, {each}: {scene.score(solution, views)}")
        for times in (1, 10):
            views = (scene := Scene.of(10, 15)).film(video := folder / "sweep.mp4", times)
            with solved_files(video) as (solution, cost):
                seconds = len(views) / _RATE
                costs = f"{cost.wall_s / seconds:.2f} times that, {cost.peak_gib:.2f} GiB"
                print(f"A video of {seconds:.0f} s takes {costs}: {scene.score(solution, views)}")
