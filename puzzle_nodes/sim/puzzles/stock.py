"""The pieces that the simulator lays on its table: generated, or traced from real scans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.canvas import Colour
from puzzle_nodes.model.plane.geometry import Points, centroid
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.shapes import outline_of, shape_of
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.sim.puzzles import GRID
from puzzle_nodes.sim.puzzles.artwork import BACK, load_artwork
from puzzle_nodes.sim.puzzles.box import Troubles
from puzzle_nodes.sim.puzzles.cuts import extent_of
from puzzle_nodes.sim.puzzles.die import PITCH_MM, as_cut
from puzzle_nodes.sim.puzzles.scans import ScannedPiece, deal_puzzle
from puzzle_nodes.vision.io.batch import read_observations
from puzzle_nodes.vision.io.listing import list_images, skipped_folders

SCAN_INSET_MM = 0.4
"""A traced outline carries the scanner's error, so for seating alone it is this much smaller."""

_FRAME_PIECES_MM = (8.0, 100.0)


@dataclass(frozen=True, eq=False)
class StockPiece:
    outline_mm: Points
    """What the camera sees, about its centroid."""
    solid_mm: Points
    """What gets in the way of other pieces."""
    image: str
    centre_px: tuple[float, float]
    face: Patch | None = None
    """Its print, in its own frame."""

    def face_down(self) -> "StockPiece":
        outline, solid = (each[::-1].conj() for each in (self.outline_mm, self.solid_mm))
        return replace(self, outline_mm=outline, solid_mm=solid, face=self.face and BACK)


@dataclass(frozen=True)
class Stock:
    pieces: list[StockPiece]
    answer: list[ScannedPiece] = field(default_factory=list)
    """Where the pieces belong, if they were generated."""
    problems: list[str] = field(default_factory=list)
    cloth: Colour | None = None
    """The table's colour, if the pieces are printed."""
    cut: str = GRID
    """The style in which they were generated."""

    @property
    def longest_mm(self) -> float:
        """What a builder would measure of the longest piece, with a little to spare."""
        outlines = (piece.outline_mm[::2] for piece in self.pieces)
        return float(np.ceil(1.05 * max(np.abs(each[:, None] - each).max() for each in outlines)))


def load_stock(
    count_or_folder: str,
    seed: int,
    progress: Progress,
    picture: str = "",
    identical_tabs: bool = False,
    cut: str = GRID,
) -> Stock:
    """Return this many generated pieces, or those in this folder's images at the usual pitch."""
    if count_or_folder.lstrip("-").isdecimal():
        return _generated(int(count_or_folder), seed, picture, identical_tabs, cut)
    if picture or identical_tabs or cut != GRID:
        raise BadInput(
            "a cut, a picture and identical tabs are for generated pieces, not for a folder"
        )
    reading = read_observations(list_images([count_or_folder]), progress)
    if built := [piece.image for piece in reading.pieces if piece.is_group]:
        raise BadInput(f"{built[0]}: shows a built part, and the arm lays only loose pieces")
    mm_per_px = PITCH_MM / math.sqrt(np.mean([piece.size**2 for piece in reading.pieces]))
    pieces = []
    for piece in reading.pieces:
        outline = piece.outline * mm_per_px
        solid = outline_of(shape_of(outline).buffer(0).buffer(-SCAN_INSET_MM))
        pieces.append(StockPiece(outline, solid, piece.image, piece.centre_px))
    return Stock(pieces, problems=skipped_folders([count_or_folder]) + reading.problems)


def cut_stock(polygons_mm: Sequence[Points], traced: bool) -> Stock:
    """Return the pieces of a frame puzzle. Their `image` is their number in it."""
    pieces = []
    for number, polygon in enumerate(polygons_mm):
        shape = as_cut(shape_of(polygon - centroid(polygon)))
        if not _FRAME_PIECES_MM[0] < math.sqrt(shape.area) < _FRAME_PIECES_MM[1]:
            raise BadInput(
                "the simulator takes lengths for millimetres, and pieces of {:g} to {:g} across; "
                "piece {} is not".format(*_FRAME_PIECES_MM, number)
            )
        solid = outline_of(shape.buffer(-SCAN_INSET_MM * traced))
        pieces.append(StockPiece(outline_of(shape), solid, str(number), (0, 0)))
    return Stock(pieces)


def _generated(count: int, seed: int, picture: str, identical_tabs: bool, cut: str) -> Stock:
    artwork = load_artwork(picture, *extent_of(count, cut), seed)
    dealt, pieces = deal_puzzle(count, seed, Troubles(identical_tabs=identical_tabs, cut=cut)), []
    for piece in dealt:
        outline, face = piece.cut.outline_mm, artwork.face_of(piece.cut) if artwork else None
        pieces.append(StockPiece(outline, outline, piece.image, piece.centre_px, face))
    return Stock(pieces, dealt, cloth=artwork.ground if artwork else None, cut=cut)
