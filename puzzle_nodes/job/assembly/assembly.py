"""Bring all the solved pieces to their places, section by section and load by load."""

from collections.abc import Sequence, Set
from dataclasses import replace

from puzzle_nodes.job.assembly.checking import suspects
from puzzle_nodes.job.assembly.ledger import Ledger
from puzzle_nodes.job.assembly.placer import Placer
from puzzle_nodes.job.assembly.recovery import AT_THE_END, Remedy
from puzzle_nodes.job.assembly.routing import Routing
from puzzle_nodes.job.calibration.nozzles import Trial, uncalibrated
from puzzle_nodes.job.calibration.survey import Survey
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.planning.order import neighbours_of
from puzzle_nodes.job.planning.room import fixtures, station
from puzzle_nodes.job.planning.site import bare_centre
from puzzle_nodes.job.rig.rig import Purpose, Rig
from puzzle_nodes.job.scanning.supply import Supply
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.plan import Plan, Section
from puzzle_nodes.job.state.trips import Trip
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.job.watcher import Belief, Transfer, Watcher
from puzzle_nodes.matching.recognition import Recogniser
from puzzle_nodes.model.errors import OutOfReach
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.prompt import Task

_PASSES = 3
"""The most for a section. A further one is asked for only if the last laid something."""

_UNMEASURED_ROUNDS = 6
"""With no upward camera each try is a matter of luck, so jammed pieces get so many more turns."""


class Assembly:
    def __init__(
        self,
        rig: Rig,
        pieces: Sequence[Piece],
        plan: Plan,
        supply: Supply,
        skips: Set[int],
        survey: Survey,
        file: JobFile,
        progress: Progress,
        watcher: Watcher,
    ) -> None:
        self._rig, self._plan, self._supply, self._file = rig, plan, supply, file
        self._progress, self._watcher, self._table = progress, watcher, TableMap(pieces)
        self._spread, self._area = (
            rig.settings.supply == "spread",
            plan.room.tray or station(rig.settings),
        )
        self._neighbours = neighbours_of(
            {n: pose.apply(pieces[n].outline) for n, pose in plan.poses.items()}
        )
        for number, piece in enumerate(pieces if self._spread else ()):
            self._table.put(number, Pose(piece.on_table))
        self._recogniser = Recogniser(() if self._spread else pieces)
        self._skips, self._ahead = skips, list[Trip]()
        self._placer = Placer(rig, self._table, self._neighbours, self._bare_spot, skips)
        self._placer.hand.on_grip = lambda: watcher.moved(len(self._done), self._calibrated)
        self._ledger = Ledger(file, self._table, self._placer, skips)
        self._done: list[Transfer] = []
        self._routing = Routing(
            rig, self._table, self._placer, self._neighbours, self._area.centre, file
        )
        begun = self._placer.laid or file.state.site_surveyed or file.state.sections_built
        self._survey = survey if survey.begun and not begun else None
        """Until the site has been added to it."""

    def rehearse(self) -> tuple[str, dict[int, Trouble]]:
        """Return the G-code of all that remains to be laid, and why any piece is not in it.

        Raises `OutOfReach`. A piece that is yet to be supplied comes from the middle of the tray.
        """
        placer, steps = self._placer, []
        left: dict[int, Trouble] = {}
        for section in self._plan.room.sections:
            placer.places = self._plan.places(section)
            wanted = [number for number in section.pieces if number not in placer.laid]
            left |= {number: why for number in wanted if (why := placer.obstacle(number))}
            steps += self._routing.steps(self._routing.trips([n for n in wanted if n not in left]))
        return self._rig.arm.rehearse(steps), left

    def run(self) -> dict[int, Trouble]:
        """Return why each solved piece that is not in its place is not."""
        sections, placer = self._plan.room.sections, self._placer
        try:
            for count in range(self._file.state.sections_taken, len(sections)):
                if self._file.state.sections_built == count:
                    self._build(sections[count])
                    self._ledger.save(state=replace(self._file.state, sections_built=count + 1))
                if len(sections) > 1:
                    self._hand_over(count)
                    self._ledger.save(state=replace(self._file.state, sections_taken=count + 1))
            self._rig.lift()
            left = (number for number in self._plan.poses if number not in placer.laid)
            placer.troubles = {n: placer.troubles.get(n, Trouble.UNSEEN) for n in left}
            return placer.troubles
        finally:
            self._show()

    @property
    def _calibrated(self) -> bool:
        return not (uncalibrated(self._rig) or self._survey)

    def _build(self, section: Section) -> None:
        placer = self._placer
        placer.places = self._plan.places(section)
        self._take_up(section)
        self._lay(self._wanted())
        for _ in range(_PASSES):
            before = len(placer.laid)
            if not self._spread and self._to_come():
                self._lay_a_pass()
            if len(placer.laid) == before:
                break
        if self._rig.settings.feedback:
            self._try_again()
            self._check(section)
        self._lay([])

    def _take_up(self, section: Section) -> None:
        """Find the pieces that an interruption left anywhere, and lay those that are in the way."""
        placer, table, site = self._placer, self._table, self._plan.room.site
        first, self._ledger.interrupted = self._ledger.interrupted, []
        for number in first:
            placer.take_up(number)
        self._ledger.save(*first)
        self._done = [self._routing.transfer(n) for n in section.pieces if n in placer.laid]
        stray = [n for n in self._wanted() if n in first or site.contains(table.poses[n].position)]
        # One that is at its place may be seated, and hidden by another that fell on it.
        hidden = list(filter(placer.is_at_its_place, stray))
        self._lay([number for number in stray if number not in hidden])
        for number in hidden:
            placer.confirm(number)
        self._ledger.save(*hidden)
        self._done += [self._routing.transfer(n) for n in hidden if n in placer.laid]
        self._lay([number for number in self._wanted() if number in hidden])

    def _try_again(self) -> None:
        placer, table = self._placer, self._table

        def needing(remedy: Remedy) -> list[int]:
            troubles = ((n, placer.troubles[n]) for n in placer.places if n in placer.troubles)
            return [number for number, why in troubles if AT_THE_END.get(why) == remedy]

        for number in (n for n in needing(Remedy.SEARCH_TABLE) if n not in table.poses):
            if placer.finder.find_anywhere(number, self._plan.room.site.centre):
                del placer.troubles[number]
                self._lay([number])
        for _ in range(1 if self._rig.settings.use_up_camera else _UNMEASURED_ROUNDS):
            self._lay([number for number in needing(Remedy.LAY_AGAIN) if number in table.poses])

    def _check(self, section: Section) -> None:
        placer = self._placer
        if laid := [number for number in section.pieces if number in placer.laid]:
            rises_mm: dict[int, float] = {}
            for patch in suspects(self._rig, self._table, laid):
                self._report("Checking")
                rises_mm |= patch
            # The highest come first, since a piece on top hides part of its neighbours.
            for number in sorted(rises_mm, key=lambda n: -rises_mm[n]):
                if number in placer.laid:
                    # If most pieces look well, neither the nozzle nor the light has lost this one.
                    placer.finder.losses *= 2 * len(rises_mm) >= len(laid)
                    placer.mend(number)
                    self._ledger.save(number)
                    self._show()

    def _lay_a_pass(self) -> None:
        supply, area = self._supply, self._area
        self._clear(area)
        supply.begin_pass(area, f"The puzzle is solved. {self._to_lay()}")
        for _ in supply.loads(area, self._to_lay):
            self._report()
            self._lay([n for n in self._recognise(supply.pieces(area)) if n in self._placer.places])
            self._clear(area)
            if not self._to_come():
                return

    def _clear(self, area: Box) -> None:
        """Forget what lies where the operator is about to reach."""
        self._table.clear(area)
        self._ledger.save()
        self._show()

    def _to_lay(self) -> str:
        count = len(self._placer.places.keys() - self._placer.laid - self._skips)
        return f"{count:,} {'piece is' if count == 1 else 'pieces are'} still to be laid."

    def _show(self) -> None:
        placer, poses = self._placer, dict(self._table.poses)
        queue = [number for trip in self._ahead for number in trip.pieces]
        laid, troubles = frozenset(placer.laid), dict(placer.troubles)
        self._watcher.believed(Belief(poses, placer.places, laid, queue, troubles))

    def _report(self, stage: str = "Assembling") -> None:
        self._show()
        self._progress(stage, len(self._placer.laid), len(self._plan.poses))

    def _wanted(self) -> list[int]:
        """Return the pieces of this section that lie loose on the table."""
        return [
            n for n in self._placer.places if n in self._table.poses and n not in self._placer.laid
        ]

    def _to_come(self) -> bool:
        placer = self._placer
        return any(
            n not in self._table.poses and placer.troubles.get(n) != Trouble.LOST
            for n in placer.places.keys() - self._skips
        )

    def _recognise(self, seen: Sequence[Observation]) -> list[int]:
        """Put a load on the map, and return the ids in it."""
        table, numbers = self._table, []
        for piece, known in zip(seen, self._recogniser.identify(seen), strict=True):
            number, angle = known.id, known.angle
            if number is not None:
                # Twins are told apart badly, but each fits the place of the other.
                free = (
                    n
                    for n in (number, *known.alike)
                    if n not in table.poses and n not in self._placer.laid
                )
                number = next(free, None)
            if number is not None and number != known.id:
                (twin,) = Recogniser([table.pieces[number]]).identify([piece])
                number, angle = None if twin.id is None else number, twin.angle
            if number is None:
                table.strangers.append(piece.outline + piece.on_table)
            else:
                table.put(number, Pose(piece.on_table, -angle))
                numbers.append(number)
        return numbers

    def _lay(self, numbers: Sequence[int]) -> None:
        """Lay these, and any piece on the table that the operator no longer skips."""
        table, placer, watcher = self._table, self._placer, self._watcher
        numbers = list(dict.fromkeys([*numbers, *self._unskipped()]))
        obstacles = {number: why for number in numbers if (why := placer.obstacle(number))}
        placer.troubles |= obstacles
        for number in obstacles if self._calibrated else ():
            placer.clear_from(self._plan.room.site, number)
        self._ledger.save(*obstacles)
        self._announce(self._routing.trips([n for n in numbers if n not in obstacles]))
        while self._ahead:
            if not self._calibrated:
                self._calibrate_with(self._ahead[0].pieces[0])
            self._report()
            pieces = (trip := self._ahead[0]).pieces
            placer.lay(trip.keeping(table.poses.keys() & pieces))
            for number in pieces:
                placer.clear_from(self._plan.room.site, number)
            self._ledger.save(*pieces)
            del self._ahead[0]
            self._done += [self._routing.transfer(n) for n in pieces if n in placer.laid]
            for number in (failed := [number for number in pieces if number not in placer.laid]):
                watcher.told(f"Piece {number} is left for now: {placer.troubles[number].value}.")
            if (again := self._unskipped()) or failed:
                rest = [number for trip in self._ahead for number in trip.pieces]
                self._announce(self._routing.plan(rest + again))
            self._show()
            watcher.moved(len(self._done), False)

    def _unskipped(self) -> list[int]:
        """Forget the skips that were taken back. Return those pieces, if they are on the table."""
        placer = self._placer
        skipped = (n for n, why in placer.troubles.items() if why == Trouble.SKIPPED)
        again = [n for n in skipped if n in placer.places and n not in self._skips]
        for number in again:
            del placer.troubles[number]
        return [number for number in again if number in self._table.poses]

    def _announce(self, ahead: list[Trip]) -> None:
        self._ahead = ahead
        self._show()
        if transfers := [self._routing.transfer(n) for trip in ahead for n in trip.pieces]:
            self._watcher.planned(self._rig.reach, self._done + transfers)

    def _calibrate_with(self, number: int) -> None:
        rig, site = self._rig, self._plan.room.site
        rig.purpose = Purpose.CALIBRATE

        def keep() -> None:
            state = replace(self._file.state, calibration=rig.calibration, site_surveyed=True)
            self._survey = None
            self._ledger.save(number, state=state)

        trial = Trial(rig, self._table, self._placer.hand, self._placer.finder, number)
        anew = bool(uncalibrated(rig))
        if trial.run(site, self._survey, self._progress, keep):
            self._watcher.calibrated(rig.calibration)
            self._watcher.told(rig.calibration.summary() if anew else "Surveyed the table.")
        else:
            self._placer.troubles[number] = Trouble.LOST
        rig.purpose = Purpose.CHECK

    def _bare_spot(self, number: int) -> complex:
        """Return a spot near a piece on which it could turn, off the site once that is in use."""
        rig, table = self._rig, self._table
        taken = [*map(Box.around, table.others(rig.reach, number)), *fixtures(rig)]
        size = (table.pieces[number].radius + rig.settings.clearance_mm) * (2 + 2j)
        reach = rig.reach_of(self._placer.hand.nozzle_of[number])
        reach = Box(*map(rig.workspace.nearest, (reach.low, reach.high)))
        if not self._calibrated:
            return reach.nearest(self._plan.room.site.centre)
        for site in ([self._plan.room.site], []):
            spot = bare_centre(size, taken + site, reach, table.poses[number].position)
            if spot is not None:
                return spot
        raise OutOfReach(f"there is no bare spot within reach on which to set piece {number} down")

    def _hand_over(self, count: int) -> None:
        room = self._plan.room
        first, this = (room.sections[n].table_from_layout.position for n in (0, count))
        text = f"Section {count + 1} of {len(room.sections)} is done. Slide it off the table"
        if count:
            x, y = (first - this).real, (first - this).imag
            text += f", and join it on {x:+.0f} mm in X and {y:+.0f} in Y from the first"
        self._supply.ask(Task.TAKE_SECTION, room.site, f"{text}.", first - this)
        self._table.clear(room.site)
        self._placer.places = {}
        self._show()
