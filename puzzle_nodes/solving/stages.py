"""The parts of the default method, which a benchmark switches off to see what each adds."""

from enum import Flag, auto


class Stage(Flag):
    TEACHING = auto()
    BLOCKS = auto()
    POCKETS = auto()
    SINGLE_JOINTS = auto()
    REVIEW = auto()
    REFIT = auto()
    ELIMINATION = auto()
    TWINS = auto()
    COLOUR = auto()
    RECTANGLE = auto()


ALL_STAGES = ~Stage(0)
