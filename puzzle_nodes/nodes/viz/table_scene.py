"""What the robot believes of its table, as drawings."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.job.watcher import Transfer
from puzzle_nodes.model.plane.geometry import Ints, Points, resample_closed
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.nodes.viz.markers import Layer, Markers
from puzzle_nodes.nodes.viz.robot_model import NOZZLE

_TABLE = Layer("table", (0.19, 0.21, 0.24), -2.0)
_LOOSE = Layer("loose", (0.65, 0.65, 0.65), 0.0, 0.7)
_PLACES = Layer("places", (0.2, 0.45, 0.8), -1.0, 0.4)
_LAID = Layer("laid", (1.0, 1.0, 1.0), 0.0, 0.7)
_HELD = Layer("held", (1.0, 0.85, 0.1), 0.0, 1.0, NOZZLE)
_PATH = Layer("path", (0.2, 0.85, 0.4), 10.0, 1.0)
_DOUBTS = Layer("doubts", (0.9, 0.2, 0.8), 1.0, 1.5)

_SEGMENTS = 72
_A_MARKER = 16
"""Pieces. A viewer draws few markers quickly, and a small one is quick to send again."""

_TRANSFERS_AHEAD = 2
_DOUBTFUL = 0.95
_TYPICAL_MM = 19.0
"""Pieces from pictures with no scale are shown at this size."""


class TableScene:
    def __init__(self) -> None:
        self.markers = Markers()
        self._lying: Points = np.zeros((0, _SEGMENTS), complex)
        self._own: Points = self._lying
        self._centres: Points = np.zeros(0, complex)
        self._unit, self._laid, self._lifted = 1.0, 0, 0
        self._transfers: Sequence[Transfer] = ()
        self._places: dict[int, Pose] = {}
        self._order: Ints = np.zeros(0, int)
        """The ids that have a place, in the order that they are laid."""
        self._placed: Points = self._lying

    @property
    def count(self) -> int:
        return len(self._own)

    def set_pieces(self, pieces: Sequence[Observation], first: int = 0) -> None:
        """Replace the pieces from this id on. Any solution and plan are forgotten."""
        if pieces and not first:
            on_table = pieces[0].position_mm is not None
            self._unit = 1.0 if on_table else _TYPICAL_MM / typical_size(pieces)
        own = np.array([resample_closed(piece.outline, _SEGMENTS) for piece in pieces]) * self._unit
        # Pieces with no place on a table are laid out in rows.
        centres = [
            2 * _TYPICAL_MM * complex(n % 40, -(n // 40))
            if p.position_mm is None
            else p.position_mm
            for n, p in enumerate(pieces, first)
        ]
        self._own = np.concatenate([self._own[:first], own.reshape(-1, _SEGMENTS)])
        self._centres = np.concatenate([self._centres[:first], centres])
        self._lying = self._own + self._centres[:, None]
        self.set_solution(Layout({}), ())

    def set_reach(self, reach: Box) -> None:
        self.markers.draw(_TABLE, 0, reach.corners()[[0, 1, 2, 0, 2, 3] if reach.size else []])

    def set_solution(self, layout: Layout, transfers: Sequence[Transfer]) -> None:
        """Show where the pieces belong: where the arm will lay them, or else beside them."""
        self._transfers, self._laid, self._lifted = transfers, 0, 0
        self._places = {
            each.piece: each.movement @ Pose(complex(self._centres[each.piece]))
            for each in transfers
        }
        if layout.poses and not transfers:
            solved = Box.around(np.array([p.position for p in layout.poses.values()]) * self._unit)
            loose = Box.around(self._lying)
            shift = complex(
                loose.high.real - solved.low.real + 3 * _TYPICAL_MM,
                loose.centre.imag - solved.centre.imag,
            )
            self._places = {
                number: Pose(pose.position * self._unit + shift, pose.angle)
                for number, pose in layout.poses.items()
            }
        self._order = np.array(list(self._places), int)
        placed = [pose.apply(self._own[number]) for number, pose in self._places.items()]
        self._placed = np.array(placed).reshape(-1, _SEGMENTS)
        for layer, outlines in (
            (_LOOSE, self._lying),
            (_PLACES, self._placed),
            (_LAID, self._placed[:0]),
        ):
            for start in range(0, len(outlines), _A_MARKER):
                self.markers.draw(layer, start // _A_MARKER, _lines(outlines[start:][:_A_MARKER]))
            self.markers.erase_from(layer, -(-len(outlines) // _A_MARKER))
        self._draw_doubts(layout)
        self.set_progress(0, False)

    def set_progress(self, laid: int, holding: bool) -> None:
        laid, lifted = (min(count, len(self._transfers)) for count in (laid, laid + holding))
        gone = np.zeros(self.count, bool)
        gone[self._order[:lifted]] = True
        for marker in set(
            (self._order[slice(*sorted((self._lifted, lifted)))] // _A_MARKER).tolist()
        ):
            some = slice(marker * _A_MARKER, (marker + 1) * _A_MARKER)
            self.markers.draw(_LOOSE, marker, _lines(self._lying[some][~gone[some]]))
        for marker in {place // _A_MARKER for place in range(*sorted((self._laid, laid)))}:
            outlines = self._placed[:laid][marker * _A_MARKER :][:_A_MARKER]
            self.markers.draw(_LAID, marker, _lines(outlines))
        self._laid, self._lifted = laid, lifted
        held = [
            each.pick.table_from_nozzle.inverse().apply(self._lying[each.piece])
            for each in self._transfers[laid:lifted]
        ]
        self.markers.draw(_HELD, 0, _lines(np.array(held).reshape(-1, _SEGMENTS)))
        ahead = self._transfers[laid : laid + _TRANSFERS_AHEAD]
        stops = np.array([pose.position_mm for each in ahead for pose in (each.pick, each.place)])
        self.markers.draw(_PATH, 0, np.stack([stops[:-1], stops[1:]], axis=1))

    def _draw_doubts(self, layout: Layout) -> None:
        ends = [
            self._places[number].position if number in self._places else self._centres[number]
            for joint in layout.doubtful(_DOUBTFUL)
            for number in (joint.piece, joint.other)
        ]
        self.markers.draw(_DOUBTS, 0, np.array(ends, complex))


def _lines(outlines: Points) -> Points:
    return np.stack([outlines, np.roll(outlines, -1, axis=1)], axis=-1)
