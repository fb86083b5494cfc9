"""All that a job must remember. The names of these fields are those of the job file."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from puzzle_nodes.job.state.plan import Plan
from puzzle_nodes.job.state.trips import Trip
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.machine.survey_fit import Sighting
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.observation import Observation


class Stage(Enum):
    SCANNING = auto()
    SCANNED = auto()
    FINISHED = auto()


@dataclass(frozen=True)
class Carried:
    """A piece that was picked, and has not been seen since."""

    piece: int
    nozzle: int
    trail: Sequence[complex]
    """The way that it has come."""


@dataclass(frozen=True)
class JobState:
    rehearsal: bool | None = None
    """Whether the machine is simulated. The first releases' jobs do not say."""
    supply: str | None = None
    calibration: Calibration | None = None
    survey: Sequence[Sighting] = ()
    """What the calibration's map is fitted to."""
    stage: Stage = Stage.SCANNING
    stops: Sequence[complex] = ()
    """Those of the scan of a spread table."""
    loads: int | None = None
    """How many have been scanned, once the first pass has begun."""
    last_load: int = 0
    """The sequence number of the first shot of the last of those."""
    plan: Plan | None = None
    trips: Sequence[Trip] = ()
    site_surveyed: bool = False
    sections_built: int = 0
    sections_taken: int = 0
    strangers: Sequence[Sequence[complex]] = ()
    """The outlines of whatever lies on the table and is no known piece."""
    carried: Sequence[Carried] = ()
    skipped: Sequence[int] = ()

    @property
    def unfinished(self) -> bool:
        """Whether it has begun, and can be resumed."""
        return self.calibration is not None and self.stage != Stage.FINISHED


@dataclass(frozen=True)
class Sighted:
    """What one shot of the scan showed."""

    camera_mm: complex
    pieces: Sequence[Observation]


@dataclass(frozen=True)
class PieceState:
    pose: Pose | None
    """None if it is not on the table."""
    laid: bool
    trouble: Trouble | None
