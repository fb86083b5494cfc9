"""Map the axes' errors and the table's height, by watching marks while the head moves about.

The marks are the target's dots, loose pieces, and one piece that is carried round the site.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.job.calibration.target import TargetShot, name_dots
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import METALLIC, scattered, stops_over
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.machine.survey_fit import TARGET, Sighting, fit_survey
from puzzle_nodes.model.plane.geometry import Points, centroid, signed_area
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.measuring import Ask, Face, Query

_EVERY_DOT = 5
_STOPS, _SEEN = 13, 0.6
_REACH_MM, _TURN = 2.0, 0.02
_SPACING_MM, _MOST_NODES = 350.0, 3


class Survey:
    def __init__(self, rig: Rig, file: JobFile) -> None:
        self._rig, self._file = rig, file
        self._sightings = list(file.state.survey)

    @property
    def begun(self) -> bool:
        return bool(self._sightings)

    def add_target(self, shots: Sequence[TargetShot], target: Pose) -> None:
        """Start afresh with these."""
        self._sightings = []
        for shot in shots:
            view, seen = shot.view(self._rig), shot.on_table(self._rig)
            named, near = name_dots(seen, target)
            rays = (seen - view.table_from_camera.position) / view.height_mm
            self._sightings += [
                Sighting(int(named[n]), TARGET, shot.stop, complex(rays[n]))
                for n in np.flatnonzero(near & (named % _EVERY_DOT == 0))
            ]
        self.fit()

    def add_loose(self, area: Box) -> None:
        """Watch a few pieces that lie far apart in an area."""
        rig, watched = self._rig, list[complex]()
        spots = nodes_in(area.grown(-min(area.size.real, area.size.imag) / 8), 2)
        for count, spot in enumerate(spots + stops_over(rig, area)):
            if count >= len(spots) and watched:
                break
            if not (seen := rig.look_down(Query(Ask.WHOLE, area), rig.aim(spot))):
                continue
            # One of middling size is neither a speck nor a heap.
            piece = sorted(seen, key=lambda each: signed_area(each.points))[len(seen) // 2]
            if all(abs(piece.centre - at) > _SPACING_MM / 4 for at in watched):
                watched.append(piece.centre)
                face = Face(piece.picture, Pose(piece.centre)) if piece.picture else None
                self.add_piece(piece.points, face, len(self._sightings))
        self.fit()

    def add_piece(self, outline: Points, face: Face | None, piece: int) -> None:
        rig, centre = self._rig, centroid(outline)
        mark = 1 + max(each.mark for each in self._sightings)
        query = Query(
            Ask.TRACK, outlines=[outline], sought=1, reach_mm=_REACH_MM, turn=_TURN, faces=[face]
        )
        room = rig.field_mm * 0.45 - Box.around(outline).size / 2
        half = complex(0.75 * room.real, max(room.imag, 0))
        # Clusters of stops would have a period of their own, and alias that of a belt.
        for way in scattered(_STOPS, mark, half, METALLIC):
            (seen,) = rig.look_down(query, view := rig.aim(centre + way))
            if seen.support > _SEEN:
                ray = (seen.move.apply(centre) - view.table_from_camera.position) / view.height_mm
                self._sightings.append(Sighting(mark, piece, rig.stop, ray))

    def fit(self) -> None:
        self._rig.adopt(fit_survey(self._rig.calibration, self._sightings, self._rig.travel))
        self._file.save(replace(self._file.state, survey=tuple(self._sightings)))


def nodes_in(area: Box, fewest: int = 1) -> list[complex]:
    """Return a coarse grid over an area, back and forth."""
    xs, ys = (
        np.linspace(low, high, count) if count > 1 else np.array([(low + high) / 2])
        for low, high in ((area.high.real, area.low.real), (area.high.imag, area.low.imag))
        for count in [int(np.clip(1.7 + abs(high - low) / _SPACING_MM, fewest, _MOST_NODES))]
    )
    return [complex(x, y) for n, x in enumerate(xs) for y in (ys[::-1] if n % 2 else ys)]
