"""Lay pieces in their places: look, correct, and recover."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence

from puzzle_nodes.job.assembly.aiming import aim, farthest, fitting_pose
from puzzle_nodes.job.assembly.checking import Lie, examine, suspects
from puzzle_nodes.job.assembly.executor import carry, execute
from puzzle_nodes.job.assembly.recovery import AT_ONCE, Remedy
from puzzle_nodes.job.handling.finder import Finder
from puzzle_nodes.job.handling.hand import Hand
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.state.trips import Trip
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.model.errors import PieceTooSmall
from puzzle_nodes.model.plane.pose import Box, Pose

_CROOKED_MM = 0.3
"""A piece that drops in farther than this from the plan would jam later ones, and is laid again."""

_IN_PLACE_MM = 1.0


class Placer:
    def __init__(
        self,
        rig: Rig,
        table: TableMap,
        neighbours: Mapping[int, Sequence[int]],
        bare_spot: Callable[[int], complex],
        skips: Container[int],
    ) -> None:
        self._skips = skips
        self._rig, self._table, self._neighbours, self.bare_spot = rig, table, neighbours, bare_spot
        self.hand = Hand(rig, table)
        self.finder = Finder(rig, table, self.hand, bare_spot, self._covered)
        self.places: dict[int, Pose] = {}
        """`table_from_piece` as planned, for the section that is on the table."""
        self.laid: set[int] = set()
        self.troubles: dict[int, Trouble] = {}
        """Why each piece that was tried is not laid."""

    def lay(self, trip: Trip, make_room: bool = True) -> None:
        """Afterwards each piece is among the `laid` or the `troubles`, with every nozzle empty."""
        for number in trip.pieces:
            self.laid.discard(number)
            self.troubles.pop(number, None)
            if obstacle := self.obstacle(number):
                self.troubles[number] = obstacle
        trip = trip.keeping(set(trip.pieces) - set(self.troubles))
        if not self._rig.settings.feedback:
            carry(self._rig, self.hand, trip, self.places)
            self.laid.update(trip.pieces)
            return
        firsts = self._attempt(trip, wiggle=not self._rig.settings.use_up_camera)
        # Those that are in come first, so that the others find them down.
        for number in sorted(firsts, key=lambda n: firsts[n] != Lie.SEATED):
            if trouble := self._see_in(number, firsts[number], make_room):
                self.troubles[number] = trouble
            else:
                self.laid.add(number)
                self.finder.losses = 0

    def take_up(self, number: int) -> None:
        """Find a piece that was on its way when the job was cut off. It may be in its place."""
        if self._dropped_in(number):
            self.laid.add(number)
        elif not self.finder.recover(number):
            self.troubles[number] = Trouble.LOST
        elif self.is_at_its_place(number):
            self.confirm(number)

    def is_at_its_place(self, number: int) -> bool:
        place, lying = self.places.get(number), self._table.poses.get(number)
        outline = self._table.pieces[number].outline
        return bool(place and lying and farthest(outline, lying, place) < _IN_PLACE_MM)

    def confirm(self, number: int) -> None:
        """Count a piece as laid if a look shows it seated."""
        if examine(self._rig, self._table, number) == Lie.SEATED:
            self.laid.add(number)
            self.troubles.pop(number, None)

    def _dropped_in(self, number: int) -> bool:
        """Look at the place that it was bound for. Among neighbours, no search would find it."""
        table, trail, place = self._table, self.hand.trails.get(number), self.places.get(number)
        if not (trail and place and abs(trail[-1] - place.position) < _IN_PLACE_MM):
            return False
        before = table.poses[number]
        table.put(number, place)
        if not (seated := examine(self._rig, table, number) == Lie.SEATED):
            table.put(number, before)
        return seated

    def mend(self, number: int) -> None:
        """Make sure of a piece that was laid before."""
        lie = examine(self._rig, self._table, number)
        if lie == Lie.SEATED:
            return
        # What hides it may be a piece that was lost.
        for lost in [n for n in self.places if self.troubles.get(n) == Trouble.LOST]:
            if self.finder.find_near(lost, self._table.poses[number].position):
                self.lay(Trip.of_one(lost))
                lie = examine(self._rig, self._table, number)
        if lie == Lie.MISSING:
            self.laid.discard(number)
            self.troubles[number] = Trouble.LOST
            if not self.finder.recover(number):
                return
        if lie != Lie.SEATED:
            self.lay(Trip.of_one(number))

    def clear_from(self, site: Box, number: int) -> None:
        """Take a skipped piece out of the others' way, if it is in it."""
        lying = self._table.poses.get(number)
        in_the_way = lying and site.contains(lying.position)
        if (
            in_the_way
            and self.troubles.get(number) == Trouble.SKIPPED
            and not self._set_aside(number)
        ):
            self.troubles[number] = Trouble.LOST

    def obstacle(self, number: int) -> Trouble | None:
        """Return why the arm cannot even try this piece, if so."""
        if number in self._skips:
            return Trouble.SKIPPED
        if self._table.pieces[number].is_group:
            return Trouble.JOINED
        try:
            grip, lying = self.hand.grip_point(number), self._table.poses.get(number)
        except PieceTooSmall:
            return Trouble.NARROW
        return Trouble.FAR if lying and not self._rig.reach.contains(lying.apply(grip)) else None

    def _see_in(self, number: int, lie: Lie, make_room: bool) -> Trouble | None:
        """Go on from a first try until the piece is in. Return why it is not, if so."""
        settings, failures = self._rig.settings, Counter[Lie]()
        wiggle = not settings.use_up_camera
        for left in reversed(range(settings.tries)):
            recovery = AT_ONCE[lie]
            if lie != Lie.MISSING and (obstacle := self.obstacle(number)):
                return obstacle
            if not recovery.remedies or left < recovery.spare_tries:
                return recovery.trouble
            failures[lie] += 1
            remedy = recovery.remedy(failures[lie])
            if remedy == Remedy.MAKE_ROOM and make_room:
                if not self._set_aside(number):
                    return Trouble.LOST
                for other in self._down_beside(number):
                    self.lay(Trip.of_one(other), make_room=False)
            wiggle |= remedy != Remedy.LAY_AGAIN
            if left:
                lie = self._attempt(Trip.of_one(number), wiggle)[number]
        worst = max(failures, key=list(AT_ONCE).index)
        return AT_ONCE[worst].trouble if self._set_aside(number) else Trouble.LOST

    def _attempt(self, trip: Trip, wiggle: bool) -> dict[int, Lie]:
        """Return how each piece lies. One that went missing, and was found, is astray."""
        rig, table, places = self._rig, self._table, self.places
        down, fitting = {number: self._down_beside(number) for number in trip.pieces}, {}
        for number in trip.pieces:
            around = [(table.pieces[n].outline, places[n], table.poses[n]) for n in down[number]]
            fitting[number] = fitting_pose(table.pieces[number].outline, places[number], around)
        boldness = 1 if rig.settings.use_up_camera else 2
        targets = {number: aim(pose, places[number], boldness) for number, pose in fitting.items()}
        lies = execute(rig, table, self.hand, trip, targets, down, wiggle, self._skips)
        for number, lie in lies.items():
            untouched = number not in self.hand.trails
            if lie == Lie.MISSING and (untouched or self.finder.recover(number)):
                lies[number] = Lie.ASTRAY
            elif lie == Lie.SEATED:
                outline, planned = table.pieces[number].outline, places[number]
                allowed_mm = max(_CROOKED_MM, farthest(outline, fitting[number], planned))
                if farthest(outline, table.poses[number], planned) > allowed_mm:
                    lies[number] = Lie.CROOKED
        return lies

    def _set_aside(self, number: int) -> bool:
        """Take a piece off the puzzle, where it would be in the way. Return False if it is lost."""
        spot = Pose(self.bare_spot(number), self._table.poses[number].angle)
        for _ in range(self._rig.settings.tries):
            if held := self.hand.pick(number, spot.angle):
                self.hand.put(number, held, spot)
            if not self.finder.recover(number):
                return False
            if (
                abs(self._table.poses[number].position - spot.position)
                < self._table.pieces[number].size
            ):
                break
        return True

    def _covered(self) -> Iterator[int]:
        if laid := [n for n in self.places if n in self.laid and n in self._table.poses]:
            for patch in suspects(self._rig, self._table, laid):
                yield from patch

    def _down_beside(self, number: int) -> list[int]:
        return [n for n in self._neighbours[number] if n in self.laid and n in self.places]
