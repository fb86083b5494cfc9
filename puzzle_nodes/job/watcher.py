"""What a job tells as it goes."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.head import HeadPose

PLAN_GCODE = "plan.gcode"


@dataclass(frozen=True)
class Transfer:
    """A piece's way as planned, from where the catalogue has it."""

    piece: int
    pick: HeadPose
    place: HeadPose

    @property
    def movement(self) -> Pose:
        """What it does to the piece, in the table's frame."""
        return self.place.table_from_nozzle @ self.pick.table_from_nozzle.inverse()


@dataclass(frozen=True, eq=False)
class Belief:
    """What the robot believes of its table. Poses are `table_from_piece`, by id."""

    poses: Mapping[int, Pose] = field(default_factory=dict)
    """Of the pieces that are on the table."""
    places: Mapping[int, Pose] = field(default_factory=dict)
    """Where those of this section belong."""
    laid: Set[int] = frozenset()
    queue: Sequence[int] = ()
    """The pieces that are being laid, and then those that are planned to follow."""
    troubles: Mapping[int, Trouble] = field(default_factory=dict)


@dataclass(frozen=True)
class Watcher:
    solved: Callable[[Sequence[Piece], Layout], object] = lambda pieces, layout: None
    calibrated: Callable[[Calibration], None] = lambda calibration: None
    rehearsed: Callable[[str], None] = lambda gcode: None
    told: Callable[[str], object] = lambda line: None
    planned: Callable[[Box, Sequence[Transfer]], None] = lambda reach, transfers: None
    """Called with no transfers after homing. Later ones start with the transfers that are done."""
    moved: Callable[[int, bool], None] = lambda laid, holding: None
    believed: Callable[[Belief], None] = lambda belief: None
