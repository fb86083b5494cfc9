"""How pieces come to the table, when they are not all spread on it."""

from collections.abc import Callable, Iterator, Sequence

from puzzle_nodes.job.planning.room import where
from puzzle_nodes.job.rig.heights import looks_at
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import piece_of, raster_scan
from puzzle_nodes.matching.association.by_position import alike_as_they_lie
from puzzle_nodes.matching.recognition import Recogniser
from puzzle_nodes.model.plane.geometry import signed_area
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import DUST, Observation
from puzzle_nodes.model.robot.camera import Extrinsics
from puzzle_nodes.model.robot.measuring import Ask, Measurement, Query
from puzzle_nodes.model.robot.prompt import Prompt, Task

_EMPTY_FEEDS = 3
"""A feeder may miss once or twice. After this many in a row, it is empty."""

_SUSPECT_AREA, _DOUBLE_AREA = 1.15, 1.7
"""Over the usual area: from which both sides are looked at, and beyond which few pieces go."""

_EDGE_WITHIN = 0.001
"""The share of a blob that the wall of one piece on another darkens, at least."""

_LIFTABLE = 3.0
"""In nozzle radii. A shape of this size is no speck, however large the pieces before it were."""

_ENOUGH, _REMEMBERED = 5, 50

Operator = Callable[[Prompt], bool]
"""Waits until a prompt is carried out. Returns False if there were no more pieces to do it with."""


class Supply:
    """All the pieces come by in each pass, in any order, a load at a time."""

    def __init__(self, rig: Rig, operator: Operator) -> None:
        self._rig, self._operator = rig, operator
        self._areas: list[float] = []
        self._edges = [0.0, 0.0]
        self._seen: list[Measurement] = []
        self._large: list[Observation] = []
        """The shapes that were sent back for their size alone."""

    def begin_pass(self, area: Box, why: str) -> None:
        text = f"{why} Gather all the loose pieces, and start again with them."
        self.ask(Task.BEGIN_PASS, area, text)

    def take_back_unknown(self, area: Box, last_load: Sequence[Observation]) -> None:
        """After an interruption, a load may lie in the area that was never stored."""
        if not all(
            any(alike_as_they_lie(p, q) for q in last_load) for p in raster_scan(self._rig, area)
        ):
            text = "The job was cut off before it had stored the loose pieces on the table."
            self.ask(Task.TAKE_BACK, area, f"{text} Put them back among those still to come.")

    def loads(self, area: Box, count: Callable[[], str]) -> Iterator[None]:
        """Yield whenever a new load lies in the area. `count` says how far the pass has got."""
        if self._rig.settings.supply == "batches":
            text = (
                f"Put away the loose pieces, and lay the next batch {where(area)}, none touching."
            )
            while self.ask(Task.LAY_BATCH, area, f"{text} {count()}"):
                yield
        else:
            while self._next_at_station(area, count()):
                yield

    def pieces(self, area: Box) -> list[Observation]:
        """Return the pieces of the present load."""
        if self._rig.settings.supply == "batches":
            return raster_scan(self._rig, area)
        return list(map(piece_of, self._seen))

    def _next_at_station(self, area: Box, count: str) -> bool:
        rig, empty = self._rig, 0
        while True:
            if rig.settings.supply == "hand":
                text = "Take away any piece at the station, and lay the next one there."
                if not self.ask(Task.LAY_PIECE, area, f"{text} {count}"):
                    return False
            else:
                if empty == _EMPTY_FEEDS:
                    text = f"The feeder is empty or jammed. Refill it. {count}"
                    if not self.ask(Task.REFILL, area, text):
                        return False
                    empty = 0
                rig.lift()
                rig.arm.feed()
            looks = looks_at(rig, area.centre, Query(Ask.WHOLE, area))
            self._seen = self._not_dust(next(looks)[1])
            empty = 0 if self._seen else empty + 1
            if self._doubled(looks):
                text = "This looks like two pieces. Put it all back among those still to come."
                self.ask(Task.TAKE_BACK, area, text)
            elif self._seen:
                return True

    def _not_dust(self, seen: list[Measurement]) -> list[Measurement]:
        liftable = (_LIFTABLE * self._rig.settings.nozzle_radius_mm) ** 2
        least = min(DUST**2 * _usual(self._areas), liftable)
        return [finding for finding in seen if signed_area(finding.points) > least]

    def _doubled(self, other_side: Iterator[tuple[Extrinsics, list[Measurement]]]) -> bool:
        """Compare it with what came before, for pieces may be printed, and of any size."""
        if not self._seen:
            return False
        area, usual = max(signed_area(blob.points) for blob in self._seen), _usual(self._areas)
        blobs = self._seen
        if area > _SUSPECT_AREA * usual:
            blobs = blobs + self._not_dust(next(other_side)[1])
        edges = max(1 - blob.plain for blob in blobs)
        lined = edges > _EDGE_WITHIN + 4 * _usual(self._edges)
        self._areas = [*self._areas[-_REMEMBERED:], area]
        self._edges = [*self._edges[-_REMEMBERED:], edges]
        large = len(self._areas) > _ENOUGH and area > _DOUBLE_AREA * usual
        return lined or (large and not self._came_before())

    def _came_before(self) -> bool:
        """Two pieces never fall together in the same way twice, so such a shape is one piece."""
        shape = piece_of(max(self._seen, key=lambda blob: signed_area(blob.points)))
        if Recogniser(self._large).identify([shape])[0].id is not None:
            return True
        self._large.append(shape)
        return False

    def ask(self, task: Task, area: Box, text: str, shift_mm: complex = 0j) -> bool:
        self._rig.park(area)
        return self._operator(Prompt(task, text, area, shift_mm))


def _usual(values: list[float]) -> float:
    """Return a value below the median, which double feeds cannot raise."""
    return sorted(values)[len(values) // 3] if values else 0.0
