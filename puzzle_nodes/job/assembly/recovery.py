"""What is done about each way in which laying a piece can fail."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from puzzle_nodes.job.assembly.checking import Lie
from puzzle_nodes.job.state.trouble import Trouble


class Remedy(Enum):
    LAY_AGAIN = auto()
    WIGGLE = auto()
    """Lay it again, and wiggle it in, as every later try does too."""
    MAKE_ROOM = auto()
    """It is hemmed in. Set it aside, lay its neighbours again, and then wiggle it in."""
    SEARCH_TABLE = auto()


@dataclass(frozen=True)
class Recovery:
    remedies: tuple[Remedy, ...]
    """For the first time that a piece fails so, for the second, and so on. The last repeats."""
    trouble: Trouble | None
    """What the piece is left with when its tries run out. With none, it counts as laid."""
    spare_tries: int = 0
    """It is given up once fewer than these are left."""

    def remedy(self, times: int) -> Remedy:
        return self.remedies[min(times, len(self.remedies)) - 1]


AT_ONCE: Mapping[Lie, Recovery] = {
    Lie.SEATED: Recovery((), None),
    Lie.CROOKED: Recovery((Remedy.LAY_AGAIN,), None, spare_tries=4),
    Lie.ASTRAY: Recovery((Remedy.LAY_AGAIN,), Trouble.UNMOVED),
    Lie.RAISED: Recovery((Remedy.WIGGLE, Remedy.MAKE_ROOM, Remedy.WIGGLE), Trouble.JAMMED),
    Lie.MISSING: Recovery((), Trouble.LOST),
}
"""By how a piece lies after a try, which includes a press if it is raised and a search if it is
missing. One that has failed in several ways is left with the trouble of the last listed."""

AT_THE_END: Mapping[Trouble, Remedy] = {
    Trouble.LOST: Remedy.SEARCH_TABLE,
    Trouble.JAMMED: Remedy.LAY_AGAIN,
    Trouble.UNMOVED: Remedy.LAY_AGAIN,
}
"""Of a section. By then the pieces that hid one have gone, and its neighbours have settled."""
