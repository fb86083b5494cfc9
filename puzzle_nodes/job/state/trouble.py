"""Why a solved piece is not in its place."""

from enum import Enum


class Trouble(Enum):
    """The job file stores the name. The value is only ever shown."""

    LOST = "it went missing and was not found again"
    JAMMED = "it would not drop in"
    UNMOVED = "the nozzle could not lift it"
    SKIPPED = "the operator skipped it"
    JOINED = "it is several joined pieces, which would fall apart if lifted"
    FAR = "it lies beyond the nozzle's reach"
    NARROW = "it is too narrow for the nozzle"
    UNSEEN = "it was not seen again"
