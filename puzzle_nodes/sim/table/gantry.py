"""The simulated head: its nozzles, and how long its moves take."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.sim.table.joints import Joints, Wiring
from puzzle_nodes.sim.table.mechanics import Mechanics
from puzzle_nodes.sim.table.nozzle import Nozzle
from puzzle_nodes.sim.table.state import Table


class Gantry:
    def __init__(
        self, table: Table, settings: SimSettings, faults: Faults, rng: np.random.Generator
    ) -> None:
        self._settings, self.mechanics = settings, Mechanics(settings, faults, table.travel_mm, rng)
        self.travel_mm = (table.travel_mm.real, table.travel_mm.imag, 5 - settings.contact_z_mm)
        self.wiring = wiring = Wiring(settings, self.travel_mm[2])
        self.pose = Joints(
            -table.travel_mm / 2,
            -self.travel_mm[2] / 2 * wiring.see_saw,
            further=(0.0,) * len(wiring.letters),
        )
        """Where the controller believes that the head is."""
        self.head_mm = self.mechanics.follow(self.pose).position
        """Where it really is."""
        self.time_s = self.stopped_at_s = 0.0
        """The simulator's clock. Only motion, dwells, exposures and the attendant advance it."""
        self.spent_s: dict[str, float] = defaultdict(float)
        self.events: Counter[str] = Counter()
        self.nozzles: list[Nozzle] = []
        for number, stance in enumerate(wiring.nozzles(self.pose)):
            self.nozzles.append(Nozzle(number, table, self.events, settings, faults, rng))
            self.nozzles[-1].place(self.head_mm, *stance)
        self._powered = False
        self.changed: Callable[[], None] = lambda: None
        """Called after anything that may have moved a piece."""

    @property
    def crashes(self) -> int:
        return self.events["crashes"]

    def wait(self, seconds: float, what: str = "waiting") -> None:
        self.time_s += seconds
        self.spent_s[what] += seconds
        self.changed()

    def move(self, target: HeadPose, speed_mm_s: float = math.inf) -> None:
        end = self.pose.at(target)
        stances, way_mm = self.wiring.nozzles(end), abs(end.position_mm - self.pose.position_mm)
        step = max(
            nozzle.rubs(end.position_mm, z_mm)
            for nozzle, (z_mm, _) in zip(self.nozzles, stances, strict=True)
        )
        if not step:
            self.wait(*self.duration(end, speed_mm_s))
        elif step == 1:
            self.wait(self._settings.wiggle_s, "wiggling")
        self.head_mm = self.mechanics.follow(end).position
        for nozzle, stance in zip(self.nozzles, stances, strict=True):
            nozzle.move(end.position_mm, way_mm, self.head_mm, *stance)
        self.events["crashes"] += any(self._foul(*pair) for pair in pairwise(self.nozzles))
        self.pose, self.stopped_at_s, self._powered = end, self.time_s, True
        self.changed()

    def set_vacuum(self, on: bool, nozzle: int = 0) -> None:
        """An output with no nozzle on it does nothing."""
        for each in self.nozzles[nozzle : nozzle + 1]:
            each.set_vacuum(on)
        self.changed()

    def close_valves(self) -> None:
        for nozzle in self.nozzles:
            nozzle.set_vacuum(False)
        self.changed()

    def release_motors(self) -> None:
        """The head creeps while nothing holds it, and the controller does not know."""
        if self._powered:
            self._powered = False
            self.events["released motors"] += 1
            self.mechanics.creep()

    def sealed(self, nozzle: int = 0) -> bool:
        return any(each.sealed() for each in self.nozzles[nozzle : nozzle + 1])

    def duration(self, target: HeadPose, speed_mm_s: float) -> tuple[float, str]:
        """The axes move together, so the slowest one sets the time."""
        settings = self._settings
        stances = np.array([self.wiring.nozzles(at) for at in (self.pose, self.pose.at(target))])
        lift_mm, turn = np.abs(stances[1] - stances[0]).max(axis=0).tolist()
        loaded = any(nozzle.held for nozzle in self.nozzles)
        return max(
            (
                settings.travel_s(abs(target.position_mm - self.pose.position_mm), speed_mm_s),
                "travel with a piece" if loaded else "travel without",
            ),
            (lift_mm / min(speed_mm_s, settings.z_speed_mm_s), "lifting and lowering"),
            (math.degrees(turn) / settings.turn_speed_deg_s, "turning"),
        )

    def _foul(self, one: Nozzle, other: Nozzle) -> bool:
        """Return whether the pieces on two nozzles run into each other."""
        if abs(one.height_mm - other.height_mm) > self._settings.thickness_mm:
            return False
        left, right = one.load(), other.load()
        if left is None or right is None or left.real.max() < right.real.min():
            return False
        return bool(shape_of(left).intersects(shape_of(right)))
