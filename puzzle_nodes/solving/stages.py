"""The parts of the default method, which a benchmark switches off to see what each adds."""

from enum import Flag, auto


class Stage(Flag):
    SELF_TRAINING = auto()
    LOOPS_AND_SEAMS = auto()
    SINGLE_JOINTS = auto()
    PRUNING = auto()
    HOLE_FILLING = auto()
    TWINS = auto()
    RECTANGLE = auto()
    WINDOWS = auto()


ALL_STAGES = ~Stage(0)
