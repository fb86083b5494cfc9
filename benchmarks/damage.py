"""1,000 generated pieces with 2% damaged and 1% face down, and hints about those left out."""

from collections import Counter

from benchmarks.puzzles import Puzzle, generated
from benchmarks.scoring import score
from benchmarks.solving import solve
from puzzle_nodes.api import Hint, Layout

_SEEDS = 10


def run() -> None:
    fates: Counter[str] = Counter()
    for seed in range(_SEEDS):
        puzzle = generated(1000, seed, "--damaged", 0.02, "--face-down", 0.01)
        layout = solve(puzzle.pieces)
        fates["wrong joints"] += score(layout, puzzle.places).wrong
        for number, flaw in enumerate(puzzle.flaws):
            kind = flaw if flaw == "face down" else "damaged" if flaw else "sound"
            fate = "listed" if number in layout.left_out else "placed"
            if "face down" in layout.left_out.get(number, ""):
                fate = "called face down"
            fates[f"{kind}, {fate}"] += 1
        _hint(puzzle, layout, fates)
    for fate, count in sorted(fates.items()):
        print(f"{fate}: {count:,}")


def _hint(puzzle: Puzzle, layout: Layout, fates: Counter[str]) -> None:
    """Tell the truth about each loose piece, and then put it beside another hole."""
    at = {(cell.row, cell.col): number for number, cell in layout.cells.items()}
    steps = ((0, 1), (1, 0), (0, -1), (-1, 0))
    holes = [hole.cell for hole in layout.holes if hole.cell]
    beside = [(cell.row + r, cell.col + c) for cell in holes for r, c in steps]
    walls = [at[cell] for cell in beside if cell in at]
    for piece in layout.left_out.keys() - {hole.piece for hole in layout.holes}:
        for true in (True, False):
            for wall in [n for n in walls if puzzle.neighbours(piece, n) == true][:1]:
                hinted = solve(puzzle.pieces, hints=[Hint("join", piece, wall)])
                fate = "refused" if hinted.refused else "taken"
                fates[f"{'true' if true else 'false'} hints {fate}"] += 1
                fates["wrong joints"] += score(hinted, puzzle.places).wrong
