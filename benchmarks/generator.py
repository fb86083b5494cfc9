"""How often a side's true mate ranks first, in generated and in real scans."""

import numpy as np

from benchmarks.puzzles import Puzzle, generated, real
from puzzle_nodes.matching.sides.descriptors import describe, is_straight, sides_of
from puzzle_nodes.matching.sides.mahalanobis import euclidean
from puzzle_nodes.model.plane.geometry import Ints
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.solving.sides.self_training import Trainer


def true_joints(puzzle: Puzzle) -> Ints:
    """Return the (n, 2) sides that truly join, from the answer's cells and turns."""
    facing = {}
    for number, (piece, places) in enumerate(zip(puzzle.pieces, puzzle.places, strict=True)):
        if piece.sides is not None and places:
            cell, turn = places[0]
            outward = (piece.sides[:, -1] - piece.sides[:, 0]) * -1j * np.exp(1j * (turn or 0))
            for side, quarter in enumerate(np.rint(np.angle(outward) / (np.pi / 2))):
                facing[cell, 1j ** int(quarter % 4)] = 4 * number + side
    return np.array(
        [
            (side, facing[cell + step, -step])
            for (cell, step), side in facing.items()
            if step in (1, 1j) and (cell + step, -step) in facing
        ]
    )


def first_rank(puzzle: Puzzle) -> tuple[float, float]:
    """Return the share under the plain distance, and under the metric fitted to the true joints."""
    joints, descriptors = true_joints(puzzle), describe(sides_of(puzzle.pieces))
    mate = np.full(len(descriptors), -1)
    mate[joints] = joints[:, ::-1]
    sides, trainer = np.flatnonzero(~is_straight(descriptors)), Trainer.of(as_pieces(puzzle.pieces))
    found = trainer.index.candidates(euclidean(), sides, 1), trainer.trained_on(joints).nearest
    plain, fitted = (
        float((each.mates[:, 0] == mate[each.sides])[mate[each.sides] >= 0].mean())
        for each in found
    )
    return plain, fitted


def run() -> None:
    for seed in range(3):
        plain, fitted = first_rank(generated(1008, seed))
        print(f"1,008 generated, seed {seed}: plain {plain:.1%}, fitted {fitted:.1%}", flush=True)
    plain, fitted = first_rank(real("scans-1008/backs"))
    print(f"scans-1008: plain {plain:.1%}, fitted {fitted:.1%}")
