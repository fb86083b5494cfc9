"""Each cut against each clue and each trouble, from pictures, as `Project` solves them."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import shapely

from benchmarks.pose_scoring import score_poses
from benchmarks.tilings import TruePose, true_poses
from puzzle_nodes.api import Hint, Layout, Project
from puzzle_nodes.model.files.saving import save_image
from puzzle_nodes.model.plane.geometry import centroid, resample_closed
from puzzle_nodes.model.plane.shapes import outline_of, shape_of
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.puzzles import CUTS
from puzzle_nodes.sim.puzzles.adjacency import neighbours_of
from puzzle_nodes.sim.puzzles.artwork import load_artwork
from puzzle_nodes.sim.puzzles.box import FACE_DOWN, Troubles
from puzzle_nodes.sim.puzzles.cuts import extent_of
from puzzle_nodes.sim.puzzles.die import CutPiece
from puzzle_nodes.sim.puzzles.scans import (
    ScannedPiece,
    deal_puzzle,
    on_shelves,
    scan_sheets,
    write_poses,
)

PIECES = 48
SEEDS = range(5)

_FIRM_POINTS = 40
"""Pairs of close points that two pieces have if they share a whole seam."""

_SEAM_MM = 0.3
_FARTHER = 0.7
_MOST_OF_THE_REST = 0.9
"""Where pieces are missing, a few of the others may hang by too little to be sure."""


@dataclass(frozen=True)
class Case:
    troubles: Troubles = field(default_factory=Troubles)
    printed: bool = True
    box: bool = False
    hints: bool = False
    twins: bool = False
    """A second puzzle from the same die, with another picture, is mixed in."""
    repeat: bool = False
    """The pieces of the first sheet are laid out afresh, and scanned again."""
    scale: bool = False
    """The first sheet is seen from farther off."""
    scraps: tuple[int, ...] = ()
    """The sizes of the groups that lie joined among the loose pieces."""


CASES = {
    "blank": Case(printed=False),
    "colour": Case(),
    "identical tabs": Case(Troubles(identical_tabs=True)),
    "the box": Case(Troubles(identical_tabs=True), box=True),
    "hints": Case(printed=False, hints=True),
    "face down": Case(Troubles(face_down=0.1), printed=False),
    "missing": Case(Troubles(missing=0.1)),
    "damaged": Case(Troubles(damaged=0.1)),
    "twins": Case(twins=True),
    "a repeated photo": Case(repeat=True),
    "another scale": Case(scale=True),
    "a built part": Case(Troubles(built=0.5)),
    "built, identical tabs": Case(Troubles(built=0.3, identical_tabs=True)),
    "scraps": Case(printed=False, scraps=(2, 2, 3)),
}


def shortcomings(cut: str, name: str, seed: int) -> list[str]:
    """Return what is amiss in the solution of one case."""
    case = CASES[name]
    with files_of(cut, case, seed) as (folder, expected):
        project = Project()
        project.add(folder / "pieces", workers=1)
        project.use_picture(folder / "box.png" if case.box else None)
        if case.hints:
            project.hints = _hints(project, _truth(project, folder))
        layout = project.solve()
        truth = _truth(project, folder)
    return _judged(layout, truth, expected, case)


@contextmanager
def files_of(cut: str, case: Case, seed: int) -> Iterator[tuple[Path, int]]:
    """Yield a folder with `pieces/`, `poses.csv` and `box.png`, and how many things are in it."""
    rng = np.random.default_rng([seed, 7])
    dealt = deal_puzzle(PIECES, seed, replace(case.troubles, cut=cut))
    if case.scraps:
        dealt = on_shelves(_with_scraps([piece.cut for piece in dealt], case.scraps, rng), rng)
    first = [piece for piece in dealt if piece.image == dealt[0].image]
    if case.scale:
        dealt = [_farther(piece) if piece in first else piece for piece in dealt]
    scans = [(dealt, seed)]
    if case.twins:
        second = on_shelves([replace(piece.cut, puzzle=1) for piece in dealt], rng)
        scans.append((_renamed(second), seed + 100))
    if case.repeat:
        scans.append((_renamed(on_shelves([piece.cut for piece in first], rng)), seed))
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("pieces").mkdir()
        for number, (pieces, print_seed) in enumerate(scans):
            artwork = load_artwork(MADE_UP * case.printed, *extent_of(PIECES, cut, 1), print_seed)
            for image, sheet in scan_sheets(pieces, seed + 50 * number, artwork=artwork):
                save_image(folder / "pieces" / image, sheet)
            if artwork and not number:
                save_image(folder / "box.png", artwork.image)
        write_poses([piece for pieces, _ in scans for piece in pieces], folder / "poses.csv")
        loose = sum(not piece.cut.built for piece in dealt)
        yield folder, (loose + (loose < len(dealt))) * (1 + case.twins)


def _farther(piece: ScannedPiece) -> ScannedPiece:
    x, y = (_FARTHER * each for each in piece.centre_px)
    return replace(piece, centre_px=(x, y), px_per_mm=_FARTHER * piece.px_per_mm)


def _renamed(pieces: Sequence[ScannedPiece]) -> list[ScannedPiece]:
    return [replace(piece, image=f"more-{piece.image}") for piece in pieces]


def _with_scraps(
    pieces: Sequence[CutPiece], sizes: Sequence[int], rng: np.random.Generator
) -> list[CutPiece]:
    """Return the pieces with some joined, each group as one piece whose seams do not show."""
    neighbours, free = neighbours_of(pieces, _FIRM_POINTS), set(range(len(pieces)))
    scraps = []
    for size in sizes:
        first = next(n for n in rng.permutation(sorted(free)) if len(free & {*neighbours[n]}) > 2)
        members = [first, *sorted(free & {*neighbours[first]})[: size - 1]]
        free -= set(members)
        shapes = [shape_of(pieces[n].outline_mm + pieces[n].centre_mm) for n in members]
        whole = shapely.union_all(shapely.buffer(shapes, _SEAM_MM)).buffer(-_SEAM_MM)
        outline = resample_closed(outline_of(whole), size * OUTLINE_POINTS)
        centre = centroid(outline)
        scraps.append(replace(pieces[first], outline_mm=outline - centre, centre_mm=centre))
    return scraps + [pieces[n] for n in sorted(free)]


def _truth(project: Project, folder: Path) -> list[TruePose]:
    pieces = project.pieces
    assert list(pieces) == list(range(len(pieces)))
    return true_poses(folder / "poses.csv", [piece.seen for piece in pieces.values()])


def _hints(project: Project, truth: Sequence[TruePose]) -> list[Hint]:
    """Return that the two nearest pieces join, and that the two farthest do not."""
    places = np.array([true.pose_mm.position for true in truth])
    apart = np.abs(places[:, None] - places)
    near, far = (apart + np.diag(np.full(len(places), np.inf))).argmin(), apart.argmax()
    return [
        Hint("join", *divmod(int(near), len(places))),
        Hint("apart", *divmod(int(far), len(places))),
    ]


def _judged(layout: Layout, truth: Sequence[TruePose], expected: int, case: Case) -> list[str]:
    sound = {n for n, true in enumerate(truth) if not true.flaw}
    down = {n for n, true in enumerate(truth) if true.flaw == FACE_DOWN}
    joined = {n for members in layout.members()[: 1 + case.twins] for n in members}
    lacking = len(sound - joined)
    whole = not (down or case.troubles.missing or case.troubles.damaged or case.twins)
    unnamed = down - {hole.piece for hole in layout.holes}
    allowed = (1 - _MOST_OF_THE_REST) * len(sound) * bool(case.troubles.missing)
    found = {
        f"counted {len(truth)} for {expected}": len(truth) != expected,
        f"{(wrong := score_poses(layout, truth).wrong)} wrong": wrong,
        f"{lacking} not joined": lacking > allowed,
        f"{len(unnamed)} not named as face down": unnamed,
        "not called whole": whole and not lacking and layout.shortfall,
        "called whole": case.troubles.missing and not layout.shortfall,
        "a hint was refused": layout.refused,
        "few located": case.box and 2 * len(layout.picture_px) < len(truth),
    }
    return [words for words, holds in found.items() if holds]


def run() -> None:
    print(f"Seeds of {len(SEEDS)} on which all is as it should be, with about {PIECES} pieces.\n")
    print(f"| | {' | '.join(CUTS)} |\n|---|{'---|' * len(CUTS)}")
    for name in CASES:
        cells = []
        for cut in CUTS:
            results = [shortcomings(cut, name, seed) for seed in SEEDS]
            wrong = sum(any(words.endswith("wrong") for words in each) for each in results)
            cells.append(f"{sum(not each for each in results)}" + f" ({wrong} wrong)" * bool(wrong))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
