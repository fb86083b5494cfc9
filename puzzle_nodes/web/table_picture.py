"""Draw what a robot believes of its table."""

from collections.abc import Iterable, Mapping, Sequence

from puzzle_nodes.job.status import Status
from puzzle_nodes.job.watcher import Belief
from puzzle_nodes.model.plane.canvas import Canvas, Colour
from puzzle_nodes.model.plane.geometry import Image, Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.observation import Observation

_LONGEST_PX, _MARGIN_MM = 900, 25.0
_LINE_PX, _NUMBER_PX = 3, 16
_RIM: Colour = (110, 100, 90)
_LOOSE: Colour = (150, 150, 150)
_PLACE: Colour = (205, 115, 50)
_CUT: Colour = (24, 24, 24)
LAID: Colour = (250, 250, 250)
NEXT: Colour = (30, 215, 255)
LEFT: Colour = (60, 60, 235)
ASKED: Colour = (90, 220, 60)


def draw_table(reach: Box, pieces: Sequence[Observation], status: Status) -> Image:
    """`pieces` are by id."""
    box = reach.grown(_MARGIN_MM)
    canvas = Canvas(box, _LONGEST_PX / max(box.size.real, box.size.imag))
    pixel = 1 / canvas.px_per_unit
    belief = status.belief or Belief({n: Pose(each.on_table) for n, each in enumerate(pieces)})

    def outlines(poses: Mapping[int, Pose], numbers: Iterable[int]) -> list[Points]:
        known = (number for number in numbers if number in poses and number < len(pieces))
        return [poses[number].apply(pieces[number].outline) for number in known]

    marked = dict.fromkeys(status.left, LEFT)
    marked |= {} if status.next_piece is None else {status.next_piece: NEXT}
    canvas.stroke([reach.corners()], _RIM, 1.0)
    canvas.stroke(outlines(belief.places, belief.places.keys() - belief.laid), _PLACE, 0.4)
    for number in belief.poses:
        for outline in outlines(belief.poses, [number]):
            canvas.fill(outline, LAID if number in belief.laid else marked.get(number, _LOOSE))
    canvas.stroke(outlines(belief.poses, belief.laid), _CUT, 0.3)
    for number, colour in marked.items():
        canvas.stroke(outlines(belief.places, [number]), colour, _LINE_PX * pixel)
    for poses in (belief.poses, belief.places):
        for number in status.left.keys() & poses.keys():
            canvas.label(str(number), poses[number].position, _NUMBER_PX * pixel)
    if status.prompt:
        canvas.stroke([status.prompt.asked.area.corners()], ASKED, 2 * _LINE_PX * pixel)
    return canvas.image
