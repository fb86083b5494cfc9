"""Cut a puzzle, white or from a picture, and write scans of its pieces with the answer."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.cli.arguments import add_picture, add_seed, between
from puzzle_nodes.cli.terminal import say, showing_progress
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.exit_status import SOLVED
from puzzle_nodes.sim.puzzles import CUTS, GRID

if TYPE_CHECKING:
    from puzzle_nodes.sim.puzzles.box import Troubles

_SHARES = {
    "--missing": "that are lost",
    "--damaged": "that are damaged",
    "--face-down": "that lie face down",
    "--built": "that are joined already, in one picture",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pieces", type=int, required=True, metavar="N", help="about how many")
    add_seed(parser)
    parser.add_argument(
        "--cut", choices=CUTS, default=GRID, help="the style of the cut (default %(default)s)"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where pieces/ and the answer go"
    )
    add_picture(parser)
    add = parser.add_argument_group("troubles").add_argument
    add(
        "--noise",
        type=between(0.0, 5.0),
        default=1.0,
        metavar="X",
        help="outline error, as a multiple of a flatbed scan's (default 1)",
    )
    add("--copies", type=between(1, 8), default=1, metavar="N", help="cut with one die N times")
    add("--no-border", action="store_true", help="leave out every border piece")
    count = between(0, 50_000)
    add("--strangers", type=count, default=0, metavar="N", help="add pieces from other boxes")
    add("--mixed", type=count, default=0, metavar="N", help="add a second puzzle of N pieces")
    for flag, which in _SHARES.items():
        about = f"the share of pieces, from 0 to 1, {which}"
        add(flag, type=between(0.0, 1.0), default=0.0, metavar="SHARE", help=about)
    add("--damage", nargs="+", metavar="KIND", help="any of fuzz, worn, paint, torn and crossed")


def troubles_of(options: argparse.Namespace) -> "Troubles":
    from puzzle_nodes.sim.puzzles.box import Troubles
    from puzzle_nodes.sim.puzzles.damage import DAMAGE

    damage = tuple(options.damage or DAMAGE)
    if unknown := set(damage) - set(DAMAGE):
        raise BadInput(f"--damage takes {', '.join(DAMAGE)}, not {min(unknown)}")
    if options.damage and not options.damaged:
        raise BadInput("--damage needs --damaged, to say how many pieces")
    return Troubles(
        copies=options.copies,
        border=not options.no_border,
        missing=options.missing,
        strangers=options.strangers,
        mixed=options.mixed,
        damaged=options.damaged,
        damage=damage,
        face_down=options.face_down,
        identical_tabs=options.identical_tabs,
        cut=options.cut,
        built=options.built,
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.model.files.saving import make_folder, remove, save_image
    from puzzle_nodes.sim.puzzles import scans
    from puzzle_nodes.sim.puzzles.artwork import load_artwork
    from puzzle_nodes.sim.puzzles.cuts import extent_of

    troubles, folder = troubles_of(options), options.out / "pieces"
    truth, poses = options.out / "truth.csv", options.out / "poses.csv"
    grid = options.cut == GRID
    rows, cols = extent_of(options.pieces, options.cut, options.copies)
    artwork = load_artwork(options.picture, rows, cols, options.seed)
    with showing_progress() as progress:
        progress("Cutting", 0, 1)
        pieces = scans.deal_puzzle(options.pieces, options.seed, troubles)
        progress("Cutting", 1, 1)
        names = {piece.image for piece in pieces}
        make_folder(folder)
        # Files of the same names may be replaced only beside the answer of an earlier run.
        ours = names if truth.exists() or poses.exists() else set()
        if any(
            not path.name.startswith(".") and path.name not in ours for path in folder.iterdir()
        ):
            raise BadInput(f"{folder}: holds other files; empty it or choose another --out")
        # An earlier run's answer would pass for this one's.
        for answer in (truth, poses):
            remove(answer)
        loose = [piece for piece in pieces if not piece.cut.built]
        if grid:
            scans.write_truth(loose, truth)
        if options.built or not grid:
            scans.write_poses(pieces, poses)
        sheets = scans.scan_sheets(pieces, options.seed, options.noise * scans.NOISE_MM, artwork)
        for done, (name, image) in enumerate(sheets, 1):
            save_image(folder / name, image)
            progress("Scanning", done, len(names))
    made = f"Cut {rows} rows of {cols}" if grid else f"Made the {options.cut} cut"
    built = f", built {len(pieces) - len(loose):,}" if options.built else ""
    say(f"{made}{built}, and scanned {len(loose):,} pieces: {folder}")
    return SOLVED
