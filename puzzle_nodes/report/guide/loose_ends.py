"""What a layout leaves to a person: doubts to try, pieces left out, and pieces that are missing."""

import base64
import math
import re
from collections.abc import Mapping
from typing import Any

from puzzle_nodes.model.files.saving import jpeg_of
from puzzle_nodes.model.plane.pose import Pose, wrap_angle
from puzzle_nodes.model.puzzle.layout import Joint, Layout
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.report.picture import draw_together
from puzzle_nodes.report.steps import turn_in_words

_SURE = 0.9
"""A joint with a lower chance is a doubt too."""

_MOST_PICTURED = 30

_REMEDIES = {
    "face down": "Turn it over.",
    "touching": "Part the pieces, and take that photo again.",
    "seen twice": "If it is in two photos, remove one of them.",
    "damaged": "Photograph it again on a plain ground, or lay it last by hand.",
    "frayed": "Lay it last by hand.",
    "try it beside": "Try that, and answer the doubt.",
}
"""By the words of a reason."""

_USUAL_REMEDY = "Photograph any pieces that are not in yet, or try it in the holes by hand."


def what_to_do(reason: str) -> str:
    return next((text for words, text in _REMEDIES.items() if words in reason), _USUAL_REMEDY)


def without_folders(problem: str) -> str:
    """Return a line that starts with a file's path as one that starts with its name."""
    return re.sub(r"^.*[/\\](?=[^/\\]+: )", "", problem)


def missing_of(layout: Layout) -> int:
    """Return how many pieces, at the least, are in none of the photos."""
    if grids := layout.grids():
        found = len(layout.poses) + len(layout.left_out)
        return max(0, max(rows * cols for rows, cols in grids) - found)
    return max(0, len(layout.holes) - len(layout.left_out)) * (len(layout.members()) == 1)


def doubts_of(pieces: Mapping[int, Piece], layout: Layout) -> list[dict[str, Any]]:
    """Return each doubt's two pieces, a sentence, and for the first few a picture of the two."""
    size, doubts = typical_size(list(pieces.values())), []
    several = len(layout.members()) > 1
    for count, joint in enumerate(layout.doubtful(_SURE)):
        pose = joint.pose and Pose(joint.pose.position * size, joint.pose.angle)
        if not pose and {joint.piece, joint.other} <= layout.poses.keys():
            pose = layout.poses[joint.other].inverse() @ layout.poses[joint.piece]
        other = layout.poses.get(joint.other, Pose())
        piece = pose and other @ pose
        doubt = {
            "pieces": [joint.piece, joint.other],
            "words": _in_words(joint, pieces[joint.piece], piece, layout, size, several),
        }
        if piece and count < _MOST_PICTURED:
            pair = {pieces[joint.piece]: piece, pieces[joint.other]: other}
            doubt["picture"] = data_uri(jpeg_of(draw_together(pair, size)))
        doubts.append(doubt)
    return doubts


def data_uri(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def _in_words(
    joint: Joint, piece: Piece, pose: Pose | None, layout: Layout, size: float, several: bool
) -> str:
    words = f"Piece {joint.piece} is {joint.confidence:.0%} likely to join piece {joint.other}"
    if not pose or joint.other not in layout.poses:
        return f"{words}."
    if cell := layout.cells.get(joint.other):
        step = (pose.position - layout.poses[joint.other].position) / size
        row, col = cell.row + 1 - round(step.imag), cell.col + 1 + round(step.real)
        island = f" of island {cell.island + 1}" * several
        inside = min(row, col) > 0
        words += f", at row {row}, column {col}{island}" if inside else f", beyond the edge{island}"
    turn = wrap_angle(pose.angle - (piece.seen.spot.angle if piece.seen.spot else 0))
    return f"{words}, {turn_in_words(round(math.degrees(turn)))}."
