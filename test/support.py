"""Made-up puzzles with known answers, and a plain check of a result against them."""

import csv
import math
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import shapely

from benchmarks.puzzles import generated
from puzzle_nodes.cli.main import main
from puzzle_nodes.model.plane.geometry import resample_closed, to_xy
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS
from puzzle_nodes.sim.optics.rendering import AXES, Laid, photograph
from puzzle_nodes.sim.puzzles.artwork import load_artwork
from puzzle_nodes.sim.puzzles.scans import NOISE_MM, deal_puzzle, scan_sheets
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.vision.pieces import find_pieces

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("PUZZLE_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real scans are not in PUZZLE_DATA")


@cache
def scanned(count, seed=0, noise_mm=NOISE_MM):
    """Return a generated puzzle's pieces as vision finds them, and the truth of each."""
    dealt = deal_puzzle(count, seed)
    pieces = [
        piece
        for name, image in scan_sheets(dealt, seed, noise_mm)
        for piece in find_pieces(image, name).pieces
    ]
    return pieces, [nearest(dealt, piece.image, piece.centre_px) for piece in pieces]


@cache
def scanned_sheets(count):
    return [image for _, image in scan_sheets(deal_puzzle(count, 0), 0)]


@cache
def troubled(count, *options, seed=0):
    """Return the puzzle that `puzzle generate` makes with these options, and its answer."""
    return generated(count, seed, *options)


def laid_out(cut, seed=0, px_per_mm=4, ground=(60, 170, 20), across=4, pitch_mm=34, grid=(4, 6)):
    """Return a photo of pieces with a made-up print, on a plain ground, and their outlines."""
    rng = np.random.default_rng(seed)
    artwork = made_up_picture(*grid)
    outlines, faces = [], []
    for number, piece in enumerate(cut):
        row, col = divmod(number, across)
        pose = Pose(complex(col + 1, -row - 1) * pitch_mm * px_per_mm, rng.uniform(-3, 3))
        outlines.append(pose.apply(piece.outline_mm * px_per_mm))
        faces.append(Laid(artwork.face_of(piece), pose.apply(AXES * px_per_mm)))
    size = (round((n + 1) * pitch_mm * px_per_mm) for n in (across, -(-len(cut) // across)))
    return photograph(outlines, *size, rng, (faces, ground)), outlines


@cache
def made_up_picture(rows, cols):
    return load_artwork("made-up", rows, cols, 0)


def simulated_robot(count, seed=0, **faults):
    stock = load_stock(str(count), seed, no_progress)
    return SimulatedRobot(stock, SimSettings(), Faults(**faults), seed)


def puzzle(*words):
    return main([str(word) for word in words])


def nearest(dealt, image, centre_px):
    on_sheet = (piece for piece in dealt if piece.image == image)
    return min(on_sheet, key=lambda piece: math.dist(piece.centre_px, centre_px))


def count_joints(layout, truth):
    """Return how many of a layout's joints are right, and how many wrong."""
    at = {(cell.island, cell.col, cell.row): number for number, cell in layout.cells.items()}
    right = wrong = 0
    for (island, col, row), one in at.items():
        for step in (1, -1j):
            other = at.get((island, col + int(step.real), row - int(step.imag)))
            if other is None:
                continue
            a, b = truth[one], truth[other]
            true_step = complex(b.cut.col - a.cut.col, a.cut.row - b.cut.row)
            turns = [np.exp(1j * (layout.poses[n].angle + truth[n].angle)) for n in (one, other)]
            good = all(abs(true_step * turn - step) < 0.4 for turn in turns)
            right, wrong = right + good, wrong + (not good)
    return right, wrong


def joints_in(rows, cols):
    return 2 * rows * cols - rows - cols


def made_on_table(table, truth_csv):
    """Return how many true neighbours in a table.json lie seated and side by side."""
    with truth_csv.open(newline="") as file:
        truth = list(csv.DictReader(file))
    lying = {}
    for piece in table["pieces"]:
        lines = (line for line in truth if line["image"] == piece["image"])
        line = min(lines, key=lambda t: math.dist(piece["centre_px"], (int(t["x"]), int(t["y"]))))
        if piece["seated"]:
            lying[int(line["row"]), int(line["col"])] = shapely.Polygon(piece["outline_mm"])
    return sum(
        shape.exterior.intersection(lying[other].buffer(0.6)).length > 15
        for (row, col), shape in lying.items()
        for other in ((row + 1, col), (row, col + 1))
        if other in lying
    )


def square(size, centre=0j):
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) * size / 2 + centre
    return resample_closed(corners, OUTLINE_POINTS)


def distances(points, outline):
    return shapely.distance(shapely.points(to_xy(points)), shapely.LinearRing(to_xy(outline)))


def image_bag(folder, topics, storage="MCAP"):
    """Write a bag as another program would. `topics` gives each one's pictures, which are the
    bytes of a file or (encoding, array)."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    header = store.types["std_msgs/msg/Header"](
        store.types["builtin_interfaces/msg/Time"](0, 0), ""
    )
    with Writer(folder, version=8, storage_plugin=StoragePlugin[storage]) as bag:
        for topic, pictures in topics.items():
            kind = f"sensor_msgs/msg/{'Compressed' * isinstance(pictures[0], bytes)}Image"
            connection = bag.add_connection(topic, kind, typestore=store)
            for time_ns, picture in enumerate(pictures):
                if isinstance(picture, bytes):
                    values = "jpeg", np.frombuffer(picture, np.uint8)
                else:
                    encoding, pixels = picture
                    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, 6)))
                    big = int(pixels.dtype.byteorder == ">")
                    values = *pixels.shape[:2], encoding, big, rows.shape[1], rows.ravel()
                message = store.types[kind](header, *values)
                bag.write(connection, time_ns, store.serialize_cdr(message, kind))
    return folder
