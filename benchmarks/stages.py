"""What each stage of the default method adds: joints right / wrong with that stage left out."""

from benchmarks.puzzles import generated, real
from benchmarks.scoring import score
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.solving.solver import solve
from puzzle_nodes.solving.stages import ALL_STAGES, Stage


def run() -> None:
    puzzles = {
        "scans-1008 less 30%": real("scans-1008/backs").some(705, 0),
        "twins-3168": real("twins-3168/backs"),
        "noise 1.4": generated(1000, 0, "--noise", 1.4),
        "5% damaged": generated(1000, 0, "--damaged", 0.05),
    }
    print(" | ".join(["left out", *puzzles]))
    # The whole rectangle is for small puzzles, and windows are for other cuts.
    for stage in (Stage(0), *(ALL_STAGES & ~Stage.RECTANGLE & ~Stage.WINDOWS)):
        scores = [
            score(solve(as_pieces(puzzle.pieces), stages=ALL_STAGES & ~stage), puzzle.places)
            for puzzle in puzzles.values()
        ]
        cells = (f"{each.right:,} / {each.wrong:,}" for each in scores)
        print(" | ".join([(stage.name or "nothing").lower(), *cells]), flush=True)
