"""Owns the catalogue of pieces, and the index of their sides. Names a piece seen again."""

import time
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from puzzle_robot import msg
from puzzle_robot.msg import CatalogueStatus, ScanEnd, Sightings
from puzzle_robot.srv import GetCandidates, GetPieces, Identify

from puzzle_nodes.matching.association.catalogue import Catalogue
from puzzle_nodes.matching.recognition import Recogniser
from puzzle_nodes.matching.sides.descriptors import DESCRIPTOR_SIZE, sides_of
from puzzle_nodes.matching.sides.index import Index
from puzzle_nodes.matching.sides.mahalanobis import Mahalanobis
from puzzle_nodes.model.errors import BadInput, ShotLost
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.conversions.messages import (
    cell_of,
    layout_from,
    outline_from,
    packed,
    piece_from,
    piece_message,
    point_from,
    point_message,
)
from puzzle_nodes.nodes.conversions.outcomes import outcome_of, raise_for
from puzzle_nodes.nodes.conversions.prints import prints_of
from puzzle_nodes.nodes.runtime.qos import LATCHED, SHOTS
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag


@dataclass(frozen=True)
class Parameters(Settings):
    shot_wait_s: float = setting(
        20.0,
        "After a scan's end, how long its next shot may take before it counts as lost",
        (0.5, 3600),
    )


class EdgeIndex(Shell):
    """All its state belongs to the worker."""

    SETTINGS = (Parameters,)
    COUNTS = ("shots", "queries")

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._catalogue, self._status, self._end = Catalogue(), CatalogueStatus(), ScanEnd()
        self._index: Index | None = None
        self._recogniser: Recogniser | None = None
        self._layouts: dict[tuple[int, int], Layout] = {}
        self._status_topic = self.create_publisher(CatalogueStatus, "catalogue", LATCHED)
        self.subscribe(Sightings, "sightings", self._merge, SHOTS)
        self._prints: dict[tuple[int, int], list[msg.Print]] = {}
        self.subscribe(msg.Prints, "prints", self._keep_prints, SHOTS)
        self.subscribe(ScanEnd, "scan_end", self._end_scan, LATCHED)
        self.subscribe(msg.Layout, "layout", self._keep_layout, LATCHED)
        self.serve(Identify, "~/identify", self._identify)
        self.serve(GetPieces, "~/pieces", self._pieces)
        self.serve(GetCandidates, "~/candidates", self._candidates)
        self._shot_wait_s, self._last_news = self.settings(Parameters).shot_wait_s, 0.0
        self.every(0.5, lambda: self.in_background(self._miss_last_shots))
        self._publish()

    def _merge(self, sightings: Sightings) -> None:
        if sightings.scan != self._status.scan:
            self._catalogue, self._status = Catalogue(), CatalogueStatus(scan=sightings.scan)
        self._index = self._recogniser = None
        pieces = [piece_from(piece) for piece in sightings.pieces]
        try:
            self._catalogue.add(sightings.sequence, point_from(sightings.camera), pieces)
        except ShotLost as error:
            self._status.outcome = outcome_of(error)
        self.health.count("shots")
        self._publish()

    def _keep_prints(self, message: msg.Prints) -> None:
        if any(scan != message.scan for scan, _ in self._prints):
            self._prints = {}
        self._prints[message.scan, message.sequence] = message.prints

    def _miss_last_shots(self) -> None:
        """No later shot shows a gap at the very end of a scan."""
        end, waited = self._end, time.monotonic() - self._last_news > self._shot_wait_s
        if waited and end.shots and not self._status.complete and not self._status.outcome.code:
            if end.scan > self._status.scan:
                self._catalogue, self._status = Catalogue(), CatalogueStatus(scan=end.scan)
            if end.scan == self._status.scan:
                lost = ShotLost(f"shot {self._catalogue.shots} of the scan was lost")
                self._status.outcome = outcome_of(lost)
                self._publish()

    def _end_scan(self, end: ScanEnd) -> None:
        self._end = end
        self._publish()

    def _publish(self) -> None:
        status, end = self._status, self._end
        status.revision = self._catalogue.shots
        status.complete = end.scan == status.scan and 0 < end.shots == status.revision
        self._last_news, self.health.fault = time.monotonic(), status.outcome.message
        self._status_topic.publish(status)

    def _pieces(self, request: Any, response: Any) -> None:
        raise_for(self._status.outcome)
        response.scan, response.revision = self._status.scan, self._status.revision
        response.pieces = [
            piece_message(piece.seen) for piece in self._catalogue.pieces()[request.first :]
        ]
        if request.prints:
            shots = (prints for (scan, _), prints in self._prints.items() if scan == response.scan)
            response.prints = prints_of(response.pieces, chain.from_iterable(shots))

    def _candidates(self, request: Any, response: Any) -> None:
        if (request.scan, request.revision) != (self._status.scan, self._status.revision):
            raise BadInput("the catalogue has changed since its pieces were fetched")
        pieces, sides = self._catalogue.pieces(), np.asarray(request.sides, int)
        rows = len(request.weights) % DESCRIPTOR_SIZE == 0 and len(request.weights) > 0
        if len(request.offset) != DESCRIPTOR_SIZE or not rows:
            raise BadInput(f"the offset and the weights must each have {DESCRIPTOR_SIZE} rows")
        if not pieces or (sides >= 4 * len(pieces)).any():
            raise BadInput(f"the catalogue has only {4 * len(pieces)} sides")
        self.health.count("queries")
        self._index = self._index or Index(sides_of(pieces))
        weights = np.asarray(request.weights).reshape(DESCRIPTOR_SIZE, -1)
        cost = Mahalanobis(np.asarray(request.offset), weights)
        found = self._index.candidates(cost, sides, request.count)
        response.mates, response.costs = packed(found.mates, "i"), packed(found.costs, "f")

    def _keep_layout(self, message: msg.Layout) -> None:
        self._layouts = {(message.scan, message.revision): layout_from(message)}

    def _identify(self, request: Any, response: Any) -> None:
        response.id, response.cell[:] = -1, -1
        raise_for(self._status.outcome)
        self._recogniser = self._recogniser or Recogniser(self._catalogue.pieces())
        (found,) = self._recogniser.identify(
            [Observation(outline_from(request.outline), None, "", (0, 0))]
        )
        response.scan, response.revision = self._status.scan, self._status.revision
        response.angle, response.alike = found.angle, packed(found.alike, "I")
        if found.id is None:
            return
        response.id = found.id
        layout = self._layouts.get((response.scan, response.revision))
        if layout and found.id in layout.poses:
            pose = layout.poses[found.id] @ Pose(angle=found.angle)
            point = point_message(pose.position)
            response.placed, response.pose[:] = True, (point.x, point.y, pose.angle)
            response.cell[:] = cell_of(layout, found.id)


NODE = EdgeIndex
