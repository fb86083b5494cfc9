"""The plan as data: trips, on each of which the head picks, measures and lays a few pieces."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Load(NamedTuple):
    piece: int
    nozzle: int = 0


class Act(Enum):
    PICK = auto()
    MEASURE = auto()
    PUT = auto()


@dataclass(frozen=True)
class Trip:
    """The same loads in three orders. No piece is a neighbour of another."""

    picks: tuple[Load, ...]
    measures: tuple[Load, ...]
    puts: tuple[Load, ...]

    @staticmethod
    def of_one(piece: int) -> "Trip":
        return Trip(*[(Load(piece),)] * 3)

    @property
    def pieces(self) -> list[int]:
        return [load.piece for load in self.puts]

    def steps(self, measuring: bool) -> Iterator[tuple[Act, Load]]:
        for act, loads in zip(Act, (self.picks, self.measures * measuring, self.puts), strict=True):
            yield from ((act, load) for load in loads)

    def keeping(self, pieces: set[int]) -> "Trip":
        orders = self.picks, self.measures, self.puts
        return Trip(*(tuple(load for load in each if load.piece in pieces) for each in orders))
