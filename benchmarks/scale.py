"""Large generated puzzles: the whole command, and the hashing index beside the exact one."""

import math
import time

import numpy as np

from benchmarks.command import solve_command
from benchmarks.generator import true_joints
from benchmarks.puzzles import Puzzle, generated_files, read_puzzle
from puzzle_nodes.matching.sides.descriptors import describe, shaped_sides, sides_of
from puzzle_nodes.matching.sides.index import Index
from puzzle_nodes.matching.sides.noise_model import NoiseModel
from puzzle_nodes.solving.sides.self_training import CANDIDATES


def run() -> None:
    for count, seeds in ((5_000, 5), (50_000, 1)):
        for seed in range(seeds):
            with generated_files(count, seed) as images:
                result = solve_command(images)
                cost = f"{result.wall_s:.0f} s, {result.peak_gib:.2f} GiB"
                print(f"{count:,} pieces, seed {seed}: {result.score}, {cost}", flush=True)
                if not seed:
                    _compare_indexes(read_puzzle(images))


def _compare_indexes(puzzle: Puzzle) -> None:
    shapes, joints = sides_of(puzzle.pieces), true_joints(puzzle)
    descriptors, mate = describe(shapes), np.full(len(shapes), -2)
    mate[joints] = joints[:, ::-1]
    cost = NoiseModel.of(shapes).search_metric(joints)
    sides, best = shaped_sides(descriptors), None
    for name, hash_above in (("exact", math.inf), ("hashing", 0)):
        start = time.perf_counter()
        found = Index(shapes, hash_above).candidates(cost, sides, CANDIDATES).mates
        taken = time.perf_counter() - start
        best = found[:, :1] if best is None else best
        recall = (found == best).any(axis=1).mean()
        listed = (found == mate[sides, None]).any(axis=1)[mate[sides] >= 0].mean()
        shares = f"lists the cheapest mate for {recall:.2%} of sides, the true one for {listed:.2%}"
        print(f"  {name} index: {taken:.1f} s; {shares}", flush=True)
