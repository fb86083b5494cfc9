"""Turn what remains to be laid into trips, keep them in the job file, and show them to others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.job.assembly.placer import Placer
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.planning.order import precedence
from puzzle_nodes.job.planning.planner import Errand, Head, plan_trips
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.trips import Act, Load, Trip
from puzzle_nodes.job.watcher import Transfer
from puzzle_nodes.model.plane.pose import Pose, wrap_angle
from puzzle_nodes.model.robot.head import HeadPose


class Routing:
    def __init__(
        self,
        rig: Rig,
        table: TableMap,
        placer: Placer,
        neighbours: Mapping[int, Sequence[int]],
        unseen_mm: complex,
        file: JobFile,
    ) -> None:
        """A piece that is yet to be supplied is taken to lie at `unseen_mm`."""
        self._rig, self._table, self._placer, self._file = rig, table, placer, file
        self._neighbours, self._unseen = neighbours, Pose(unseen_mm)

    def trips(self, numbers: Sequence[int]) -> list[Trip]:
        """Return what is left of the stored trips if that is just these pieces, or new ones."""
        if len(numbers) < 2:
            return list(map(Trip.of_one, numbers))
        wanted = set(numbers)
        stored = [trip.keeping(wanted) for trip in self._file.state.trips]
        loads = [load for trip in stored for load in trip.picks]
        if len(loads) == len(wanted) and all(map(self._reaches, loads)):
            return [trip for trip in stored if trip.picks]
        return self.plan(numbers)

    def plan(self, numbers: Sequence[int]) -> list[Trip]:
        rig, pieces, places = self._rig, self._table.pieces, self._placer.places
        errands = {}
        for number in numbers:
            grip = self._placer.hand.grip_point(number)
            errands[number] = Errand(
                self._table.poses.get(number, self._unseen).apply(grip),
                places[number].apply(grip),
                float(np.abs(pieces[number].outline - grip).max()),
            )
        after = precedence(
            {number: places[number].apply(pieces[number].outline) for number in numbers},
            self._neighbours,
            self._placer.laid,
            np.array([pose.position for pose in places.values()]),
        )
        head = Head(
            [nozzle.offset_mm for nozzle in rig.calibration.nozzles[: rig.nozzles]],
            list(map(rig.reach_of, range(rig.nozzles))),
            rig.up.aim_mm if rig.calibration.up else None,
        )
        trips = plan_trips(errands, after, head)
        self._file.save(replace(self._file.state, trips=tuple(trips)))
        return trips

    def steps(self, trips: Sequence[Trip]) -> list[HeadPose | bool]:
        """Return the moves and the switchings of these trips, if nothing were to go wrong."""
        steps: list[HeadPose | bool] = []
        for trip in trips:
            for act, load in trip.steps(bool(self._rig.calibration.up)):
                steps += self._step(act, load)
        return steps

    def transfer(self, number: int) -> Transfer:
        target, grip = self._placer.places[number], self._placer.hand.grip_point(number)
        z_mm = self._rig.settings.pick_z_mm
        pick = HeadPose(self._table.pieces[number].on_table + grip, z_mm, -target.angle / 2)
        return Transfer(number, pick, HeadPose(target.apply(grip), z_mm, target.angle / 2))

    def _reaches(self, load: Load) -> bool:
        """A piece that fell off its nozzle may lie where only another can go."""
        number, nozzle = load
        lying = self._table.poses.get(number, self._unseen)
        grip = lying.apply(self._placer.hand.grip_point(number))
        return nozzle < self._rig.nozzles and self._rig.reach_of(nozzle).contains(grip)

    def _step(self, act: Act, load: Load) -> list[HeadPose | bool]:
        rig, (number, nozzle), known = self._rig, load, self._rig.calibration
        lying, place = self._table.poses.get(number, self._unseen), self._placer.places[number]
        half = wrap_angle(place.angle - lying.angle) / 2
        tip = (lying if act == Act.PICK else place).apply(self._placer.hand.grip_point(number))
        tip = rig.up.aim_mm if act == Act.MEASURE else tip
        at = known.axes.machine_from_table(tip - known.nozzles[nozzle].offset_mm)
        over, down = (
            HeadPose(at, z_mm, -half if act == Act.PICK else half, nozzle)
            for z_mm in (rig.travel_z_mm(nozzle), rig.contact_z_mm(tip, nozzle))
        )
        return [over] if act == Act.MEASURE else [over, down, act == Act.PICK, over]
