"""Draw what a robot believes of its table."""

from collections.abc import Sequence

from puzzle_nodes.job.watcher import Transfer
from puzzle_nodes.model.plane.canvas import Canvas, Colour
from puzzle_nodes.model.plane.geometry import Image, Points
from puzzle_nodes.model.plane.pose import Box

_LONGEST_PX, _MARGIN_MM = 900, 25.0
_RIM: Colour = (110, 100, 90)
_LOOSE: Colour = (150, 150, 150)
_PLACE: Colour = (205, 115, 50)
_LAID: Colour = (250, 250, 250)
_NEXT: Colour = (30, 215, 255)
_CUT: Colour = (24, 24, 24)


def draw_table(
    reach: Box, outlines: Sequence[Points], transfers: Sequence[Transfer], laid: int
) -> Image:
    """`outlines` are by id, where the pieces were found. The first `laid` transfers are done."""
    box = reach.grown(_MARGIN_MM)
    canvas = Canvas(box, _LONGEST_PX / max(box.size.real, box.size.imag))
    canvas.stroke([reach.corners()], _RIM, 1.0)
    transfers = [each for each in transfers if each.piece < len(outlines)]
    places = [each.movement.apply(outlines[each.piece]) for each in transfers]
    gone, coming = (
        {each.piece for each in transfers[:laid]},
        [e.piece for e in transfers[laid:][:1]],
    )
    for number, outline in enumerate(outlines):
        if number not in gone:
            canvas.fill(outline, _NEXT if number in coming else _LOOSE)
    canvas.stroke(places[laid:], _PLACE, 0.4)
    for outline in places[:laid]:
        canvas.fill(outline, _LAID)
    canvas.stroke(places[:laid], _CUT, 0.3)
    canvas.stroke(places[laid:][:1], _NEXT, 1.0)
    return canvas.image
