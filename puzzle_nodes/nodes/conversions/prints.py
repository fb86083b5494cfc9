"""The faces of pieces as messages. They travel beside the pieces, and name them by their shot."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from puzzle_robot import msg

from puzzle_nodes.model.puzzle.colours import COLOURS_SHAPE
from puzzle_nodes.model.puzzle.observation import Cutout, Observation
from puzzle_nodes.nodes.conversions.messages import MM, packed, piece_from
from puzzle_nodes.nodes.runtime.qos import LAST_WORD
from puzzle_nodes.nodes.runtime.shell import Shell


def print_messages(pieces: Iterable[Observation]) -> list[msg.Print]:
    """Return one for each piece that was seen in colour."""
    messages = []
    for piece in pieces:
        if piece.colours is not None or piece.cutout:
            message = cutout_message(piece.cutout)
            message.image, message.centre_px = piece.image, np.array(piece.centre_px, np.float32)
            message.colours = packed([] if piece.colours is None else piece.colours, "B")
            messages.append(message)
    return messages


def send_prints(
    node: Shell, topic: Any, pieces: Sequence[Observation], shot: msg.Sightings
) -> None:
    """Publish any prints of a shot, and wait until the catalogue has them ahead of its pieces."""
    if prints := print_messages(pieces):
        node.wait_for_reader(topic, "edge_index")
        topic.publish(msg.Prints(scan=shot.scan, sequence=shot.sequence, prints=prints))
        topic.wait_for_all_acked(LAST_WORD)


def cutout_message(cutout: Cutout | None) -> msg.Print:
    if cutout is None:
        return msg.Print()
    return msg.Print(
        jpeg=packed(np.frombuffer(cutout.jpeg, np.uint8), "B"),
        first_pixel=np.array([cutout.first_pixel.real, cutout.first_pixel.imag]) / MM,
        step=cutout.step / MM,
    )


def cutout_from(message: msg.Print) -> Cutout | None:
    first = complex(*message.first_pixel) * MM
    return Cutout(message.jpeg.tobytes(), first, message.step * MM) if message.jpeg else None


def printed_pieces(pieces: Sequence[msg.Piece], prints: Iterable[msg.Print]) -> list[Observation]:
    """Return the pieces, each with its print if that is among these."""
    named = {(each.image, *each.centre_px): each for each in prints}
    return [_printed(piece_from(p), named.get((p.image, *p.centre_px))) for p in pieces]


def prints_of(pieces: Sequence[msg.Piece], prints: Iterable[msg.Print]) -> list[msg.Print]:
    names = {(piece.image, *piece.centre_px) for piece in pieces}
    return [each for each in prints if (each.image, *each.centre_px) in names]


def _printed(piece: Observation, message: msg.Print | None) -> Observation:
    if message is None:
        return piece
    whole = len(message.colours) == np.prod(COLOURS_SHAPE)
    colours = np.array(message.colours, np.uint8).reshape(COLOURS_SHAPE) if whole else None
    return replace(piece, colours=colours, cutout=cutout_from(message))
