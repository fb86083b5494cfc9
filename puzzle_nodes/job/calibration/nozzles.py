"""Find where each nozzle comes down from the head camera, by moving a piece and watching it."""

import cmath
import math
from collections.abc import Callable

import numpy as np

from puzzle_nodes.job.calibration.mounting import wrong_turn
from puzzle_nodes.job.calibration.survey import Survey, nodes_in
from puzzle_nodes.job.handling.finder import Finder
from puzzle_nodes.job.handling.hand import Hand
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.machine.calibration import nozzle_name
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.progress import Progress

_GUESSES = [
    cmath.rect(2.0 * ring, math.tau * step / count)
    for ring in (0, 0, 1, 2, 3, 4, 0, 0.5, 1.5, 2.5, 3.5)
    for count in [max(1, round(6 * ring))]
    for step in range(count)
]
"""Where the first nozzle may be, in millimetres from where it is believed, likeliest first.

A pick can fail by chance, so the second half goes over the same ground, between the first's rings.
"""

_CORRECTIONS, _FOUND_MM = 5, 0.6
"""The first nozzle is found once a turn shows it to be this near, which any pick allows for."""

_ASIDE_MM = 3.0
"""A piece is set down at least this far from where it lay, which shows that it was lifted."""

_MEASURED_ROUNDS, _TURNED_ROUNDS = 4, 100
"""With no upward camera, the slip of each pick has to be averaged out."""

_TURN = 2.6
"""Short of a half turn, after which a piece might be taken for itself unturned."""

_TRIAL_TURN, _TRIALS = 0.5, 4
"""No common shape looks the same after this turn either way. A piece may fall in one trial."""

_AGREES_MM, _OUTLIER = 0.1, 3.0
"""A round is sound if it is this near to the median, or within this many of the usual distance."""

_REACH_MM, _SLIP, _SEEN = 12.0, 0.2, 0.7

_CARRIED = 10**9
"""The survey's number for the piece that is carried, which no loose one has."""


class _Lost(Exception):
    pass


def uncalibrated(rig: Rig) -> list[int]:
    return [n for n in range(rig.nozzles) if nozzle_name(n) not in rig.calibration.residuals_mm]


class Trial:
    """What is done with one piece on bare table, before the first is laid."""

    def __init__(self, rig: Rig, table: TableMap, hand: Hand, finder: Finder, number: int) -> None:
        self._rig, self._table, self._number = rig, table, number
        self._hand, self._finder = hand, finder

    def run(
        self, site: Box, survey: Survey | None, progress: Progress, keep: Callable[[], None]
    ) -> bool:
        """Return False if the piece was lost in the attempt. It is left on the site.

        `keep` is called after the survey and after each nozzle, which need not be done again.
        """
        rig = self._rig
        inset = min(
            self._table.pieces[self._number].radius + 5, site.size.real / 2, site.size.imag / 2
        )
        inner = site.grown(-inset)
        spot = inner.nearest(rig.up.aim_mm) if rig.calibration.up else inner.centre
        if 0 in uncalibrated(rig) and not self.find_first_nozzle(spot):
            return False
        try:
            if survey:
                self._survey(inner, survey)
                keep()
            for nozzle in uncalibrated(rig):
                self._calibrate(nozzle, spot, progress)
                keep()
        except _Lost:
            return False
        return True

    def find_first_nozzle(self, spot: complex) -> bool:
        """Find it well enough for a pick. Return as `run` does.

        That it lifts the piece proves little, for the cup may be at the very edge. A piece that is
        taken at the wrong point and turned comes down aside, and that tells by how much.
        """
        rig, before = self._rig, self._rig.calibration
        try:
            for count in range(_CORRECTIONS):
                error = self._turn(0, spot, _TURN * (-1) ** count if count else _TRIAL_TURN)
                rig.adopt(rig.calibration.with_nozzle_moved(error))
                if count and abs(error) < _FOUND_MM:
                    break
        except _Lost:
            rig.adopt(before)
            return False
        return True

    @property
    def _pose(self) -> Pose:
        return self._table.poses[self._number]

    def _carry(self, to: Pose, nozzle: int) -> complex | None:
        """Move it unmeasured, and see where it is. Return its miss, if it was felt to arrive."""
        held = self._hand.pick(self._number, to.angle, nozzle)
        felt, expected = held and self._hand.put(self._number, held, to), self._pose
        if not self._finder.recover(self._number):
            raise _Lost
        return self._pose.position - expected.position if felt else None

    def _turn(self, nozzle: int, spot: complex, turn: float) -> complex:
        """Try until the piece is lifted and turned. Return how far that shows the axis to be out.

        Raises `MachineFault` if the nozzle lifts nothing, or turns wrongly.
        """
        rig, believed, outline = (
            self._rig,
            self._rig.calibration,
            self._table.pieces[self._number].outline,
        )
        # The upward camera has shown where a further nozzle is.
        guesses, faults = [0j] * _TRIALS if nozzle else list(_GUESSES), list[MachineFault]()
        while guesses and len(faults) < _TRIALS:
            rig.adopt(believed.with_nozzle_moved(guesses[0], nozzle))
            start = self._pose
            aside = math.copysign(_ASIDE_MM, (spot - start.position).imag) * 1j
            miss = self._carry(Pose(spot + aside, start.angle + turn), nozzle)
            if miss is None or abs(self._pose.position - start.position) < _ASIDE_MM / 2:
                guesses.pop(0)
            elif fault := wrong_turn(outline, turn, self._pose.angle - start.angle):
                faults.append(fault)
            else:
                return miss / (1 - cmath.rect(1, turn))
        raise faults[-1] if guesses else self._lifts_nothing(nozzle)

    def _lifts_nothing(self, nozzle: int) -> MachineFault:
        rig = self._rig
        z_mm = rig.contact_z_mm(self._pose.position, nozzle)
        parts = "its vacuum" + ", its sensor" * rig.settings.use_vacuum_sensor
        if nozzle:
            return MachineFault(
                f"{nozzle_name(nozzle)} lifts no piece at Z{z_mm:.1f}; check {parts}, and that the "
                f"controller has the output of valve_on_{nozzle + 1}"
            )
        return MachineFault(
            f"the nozzle lifts no piece at Z{z_mm:.1f}, within 8 mm of where the camera sees one; "
            f"check {parts}, valve_on, pick_z_mm, camera_x_mm and camera_y_mm"
        )

    def _survey(self, area: Box, survey: Survey) -> None:
        rig, table, number, old = self._rig, self._table, self._number, self._rig.calibration
        for node in nodes_in(area)[::-1]:
            self._carry(Pose(node, self._pose.angle), 0)
            survey.add_piece(table.outline(number), table.face(number), _CARRIED)
        survey.fit()
        # The pieces are where they were, but the map has other names for those places.
        for each, pose in list(table.poses.items()):
            stop = old.axes.machine_from_table(pose.position - rig.aim_mm)
            place = rig.calibration.axes.table_from_machine(stop) + rig.aim_mm
            table.put(each, Pose(place, pose.angle))

    def _calibrate(self, nozzle: int, spot: complex, progress: Progress) -> None:
        rig = self._rig
        # The nozzle has to get at the piece's grip, however that is turned.
        reach = rig.reach_of(nozzle).grown(-abs(self._hand.grip_point(self._number)) - _ASIDE_MM)
        spot = reach.nearest(spot)
        if not reach.contains(self._pose.position):
            self._carry(Pose(spot, self._pose.angle), 0)
        if nozzle:
            self._turn(nozzle, spot, _TRIAL_TURN)
        rounds, first = _MEASURED_ROUNDS if rig.calibration.up else _TURNED_ROUNDS, rig.calibration
        offsets, mean = list[complex](), 0j
        for attempt in range(3 * rounds):
            progress("Calibrating the nozzle", min(len(offsets), rounds), rounds)
            if (offset := self._round(nozzle, spot, _TURN * (-1) ** attempt)) is None:
                if not self._finder.recover(self._number):
                    raise _Lost
                continue
            offsets.append(mean + offset)
            sound = _agreeing(np.array(offsets))
            rig.adopt(first.with_nozzle_moved(mean := complex(sound.mean()), nozzle))
            if len(sound) >= rounds:
                error_mm = sound.std() / math.sqrt(rounds - 1)
                rig.adopt(rig.calibration.noting(nozzle_name(nozzle), error_mm))
                return
        raise MachineFault(
            f"the {nozzle_name(nozzle)} laid its piece where it was expected in only "
            f"{len(offsets)} of {3 * rounds} tries; check its vacuum, its height and the light"
        )

    def _round(self, nozzle: int, spot: complex, turn: float) -> complex | None:
        """Turn the piece, and return how far that shows the axis to be out."""
        rig, hand, number, angle = self._rig, self._hand, self._number, self._pose.angle + turn
        held = hand.pick(number, angle, nozzle)
        if held and rig.calibration.up:
            held = hand.measure(number, held, angle)
        if held is None:
            return None
        hand.put(number, held, Pose(spot, angle))
        (seen,) = rig.look_down(self._table.tracking([number], _REACH_MM, _SLIP), rig.aim(spot))
        if seen.support < _SEEN:
            return None
        expected = self._pose
        hand.seen(number)
        self._table.put(number, seen.move @ expected)
        miss = self._pose.position - expected.position
        # Unmeasured, the piece was also taken at the wrong point, and that error has turned too.
        return miss if rig.calibration.up else miss / (1 - cmath.rect(1, turn))


def _agreeing(offsets: Points) -> Points:
    """Leave out the rounds in which the piece fell, rather than was put down."""
    gaps = np.abs(offsets - complex(np.median(offsets.real), np.median(offsets.imag)))
    return offsets[gaps <= max(_AGREES_MM, _OUTLIER * float(np.median(gaps)))]
