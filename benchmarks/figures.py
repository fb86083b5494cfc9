"""Draw the figures of the README and docs/algorithms.md, from generated pieces."""

from pathlib import Path

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread

from benchmarks.command import solved_files
from benchmarks.generator import true_joints
from benchmarks.puzzles import generated, generated_files, read_puzzle
from puzzle_nodes.matching.sides.descriptors import describe, from_other_side, sides_of
from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.solving.search.odds import SURE
from puzzle_nodes.solving.sides.self_training import Trainer
from puzzle_nodes.solving.solver import solve

_DOCS = Path(__file__).parents[1] / "docs"


def run() -> None:
    figures = {"overview.jpg": _overview(), "vision.png": _vision(), "solving.png": _solving()}
    for name, figure in figures.items():
        for axes in figure.axes:
            axes.set(aspect="equal", xticks=[], yticks=[])
        figure.savefig(_DOCS / name, dpi=90)
        print(f"Figure: {_DOCS / name}")


def _overview() -> Figure:
    figure = Figure(figsize=(9, 3), layout="constrained")
    given, result = figure.subplots(1, 2)
    with generated_files(70, 1, "--picture") as images, solved_files(images) as (solution, _):
        sheets = [imread(path) for path in sorted(images.iterdir())]
        result.imshow(imread(solution.with_name("solved.png")))
    given.imshow(np.hstack(sheets))
    given.set_title("You give it pictures of the loose pieces")
    result.set_title("It finds where each one goes")
    return figure


def _vision() -> Figure:
    figure = Figure(figsize=(9, 3), layout="constrained")
    scan, traced, compared = figure.subplots(1, 3)
    with generated_files(24, 0) as images:
        puzzle = read_puzzle(images)
        joints = true_joints(puzzle)
        side, mate = joints[len(joints) // 2]
        piece = puzzle.pieces[side // 4]
        image = np.asarray(cv2.imread(str(images / piece.image)))
    (x, y), reach = piece.centre_px, 1.15 * piece.radius
    scan.imshow(image[..., ::-1])
    scan.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach), title="The scan")

    assert piece.sides is not None
    _draw(traced, piece.outline, "-", "grey", "outline")
    _draw(traced, piece.sides[side % 4], ".", "tab:blue", "one side")
    _draw(traced, piece.sides[:, 0], "o", "tab:red", "corners")
    traced.set(xlim=(-reach, reach), ylim=(-reach, reach), title="Outline and corners")
    traced.legend(loc="upper left", fontsize=8)

    descriptors = describe(sides_of(puzzle.pieces))
    facing = from_other_side(descriptors)
    stranger = next(
        n for n in np.linalg.norm(facing - descriptors[side], axis=1).argsort() if n != mate
    )
    for values, style, colour, label in (
        (descriptors[side], ".", "tab:blue", "that side"),
        (facing[mate], "-", "tab:green", "its mate"),
        (facing[stranger], "--", "tab:orange", "the nearest stranger"),
    ):
        _draw(compared, values[:64] + 1j * values[64:], style, colour, label)
    compared.set(xlim=(-0.6, 0.6), ylim=(-0.75, 0.45), title="Descriptors")
    compared.legend(loc="lower center", fontsize=8)
    return figure


def _solving() -> Figure:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    pieces = as_pieces(generated(150, 0, "--noise", 1.3).some(132, 0).pieces)
    layout = solve(pieces)
    sure = Trainer.of(pieces).self_trained(no_progress).beliefs.in_loops(SURE) // 4
    verified = [(joint.piece, joint.other) for joint in layout.joints]
    titles = "The joints that loops bear out", "The joints of the verified layout"
    for axes, title, pairs in zip(
        figure.subplots(1, 2), titles, (sure.tolist(), verified), strict=True
    ):
        for number, pose in layout.poses.items():
            outline = pose.apply(pieces[number].outline)
            colour = "0.8" if any(number in pair for pair in pairs) else "white"
            axes.fill(outline.real, outline.imag, facecolor=colour, edgecolor="0.4", linewidth=0.5)
        for pair in pairs:
            _draw(axes, _centres(layout, pair), "-", "tab:blue")
        axes.set_title(title)
    return figure


def _centres(layout: Layout, numbers: tuple[int, int]) -> Points:
    return np.array([layout.poses[n].position for n in numbers if n in layout.poses])


def _draw(axes: Axes, points: Points, style: str, colour: str, label: str = "") -> None:
    axes.plot(points.real, points.imag, style, color=colour, label=label, markersize=4)
