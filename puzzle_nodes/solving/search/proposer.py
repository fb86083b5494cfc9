"""What growth asks of each way of finding matches."""

from collections.abc import Iterable
from dataclasses import dataclass

from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.solving.search.reconstruction import Move


@dataclass(frozen=True, eq=False)
class Candidate:
    """A move that has not been made. It would lay `piece` against `other`."""

    piece: int
    other: int
    llr: float
    odds: float
    """What is left of the LLR after the prior."""
    pose: Pose | None
    """`other_from_piece`, for a person to try."""
    moves: Iterable[Move]


class Proposer:
    """Each serves the stretches of outline that it can, and passes over the rest."""

    guesses = False
    """Whether it remembers what was pruned, and so has other moves to offer afterwards."""

    def moves(self, odds: float) -> Iterable[Move]:
        """Yield one round of moves that have these log odds. Each is made as it is yielded."""
        raise NotImplementedError

    def widen(self) -> bool:
        """Turn to other pieces, or look harder. Return False if there is nothing left to try."""
        return False

    def retract(self) -> bool:
        """Part clusters that it knows would fit together otherwise too. Return whether it did."""
        return False

    def leftovers(self) -> Iterable[Candidate]:
        """Return the likelier ways to place each loose piece and each lesser cluster."""
        return ()

    def between(self, one: int, other: int) -> list[Candidate]:
        """Return the ways in which it could join two pieces of different clusters."""
        return []
