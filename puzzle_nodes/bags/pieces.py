"""A bag becomes pieces, as it does on the graph."""

from pathlib import Path

from puzzle_nodes.bags.files import open_bag
from puzzle_nodes.bags.scan import RecordedScan
from puzzle_nodes.matching.association.catalogue import Catalogue
from puzzle_nodes.model.errors import BadInput, ShotLost
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.vision.shots import pieces_in_shot


def read_bag(
    path: Path, progress: Progress = no_progress, topic: str = ""
) -> tuple[list[Piece], list[str]]:
    """Return the pieces of a bag's scan, and its problems.

    Raises `BadInput` if there are no pieces, or a shot is lost.
    """
    catalogue = Catalogue()
    with open_bag(path) as bag:
        scan = RecordedScan(bag, path, topic)
        try:
            for recorded in scan:
                shot = recorded.decoded(str(path))
                catalogue.add(shot.sequence, shot.camera_mm, pieces_in_shot(shot))
                progress("Reading shots", catalogue.shots, scan.total)
        except ShotLost as error:
            raise BadInput(str(error)) from error
    if not (pieces := catalogue.pieces()):
        raise BadInput(f"{path}: no pieces found; they must lie apart on a plain background")
    return pieces, scan.problems
