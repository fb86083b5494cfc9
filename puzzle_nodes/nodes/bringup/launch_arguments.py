"""The arguments of the launch files, and what each may be."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.model.robot.head import DIALECTS, MOST_NOZZLES
from puzzle_nodes.model.robot.prompt import SUPPLIES
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.puzzles import CUTS, GRID
from puzzle_nodes.sim.settings import SCATTERS, TRAVEL_FORM, TRAVEL_IN_WORDS

_FLAG = ("true", "false")
_SIMULATED = ". With none, a simulation takes sim; / is the root"
_PARTS = ("all", "robot", "workstation")


@dataclass(frozen=True)
class Argument:
    default: str
    about: str
    choices: tuple[str, ...] = ()
    form: tuple[str, str] = (".*", "")
    """A pattern that it must match, and the same in words."""

    @property
    def described(self) -> str:
        return self.about + (f": {', '.join(self.choices)}" if self.choices else "")


def _usual(use_sim_time: str, namespace: str = "") -> dict[str, Argument]:
    name = r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", "letters, digits and underscores"
    return {
        "namespace": Argument("", f"Namespace of all the nodes{namespace}", form=name),
        "method": Argument(METHODS[0], "How to solve", METHODS),
        "params_file": Argument("", "Parameters that override the defaults"),
        "use_sim_time": Argument(use_sim_time, "Take the time from the clock topic", _FLAG),
        "use_rviz": Argument("false", "Open the saved view", _FLAG),
        "log_level": Argument("info", "What to log", ("debug", "info", "warn", "error", "fatal")),
    }


SIM_ARGUMENTS = {
    "pieces": Argument("100", "How many pieces to generate, or a folder of images of real ones"),
    "out": Argument("out/sim", "Folder for the results"),
    "seed": Argument(
        "0",
        "Decides the generated puzzle and how it is scattered",
        form=(r"\d{1,9}", "a whole number from 0 to 999999999"),
    ),
    "cut": Argument(GRID, "The style in which generated pieces are cut", CUTS),
    "picture": Argument("", f"A picture to print on generated pieces: a file, or {MADE_UP}"),
    "identical_tabs": Argument("false", "Cut every tab alike, so that only print tells", _FLAG),
    "frame": Argument("", "Lay a frame puzzle: its JSON file, or its size if pieces is a photo"),
    "supply": Argument(SUPPLIES[0], "How the pieces come", SUPPLIES),
    "scatter": Argument(SCATTERS[0], "How spread pieces lie", SCATTERS),
    "nozzles": Argument("1", "How many the head has", tuple(map(str, range(1, MOST_NOZZLES + 1)))),
    "travel": Argument(
        "", "Of X and Y in mm, or none for enough", form=(f"({TRAVEL_FORM})?", TRAVEL_IN_WORDS)
    ),
    "dialect": Argument(DIALECTS[0], "The controller's firmware", DIALECTS),
    "faults": Argument(
        "1",
        "Multiplies the machine's faults",
        form=(r"10(\.0*)?|\d(\.\d*)?", "a number from 0 to 10"),
    ),
    "feedback": Argument("true", "Look and correct", _FLAG),
    "use_up_camera": Argument("true", "Measure the held piece from below", _FLAG),
    "use_vacuum_sensor": Argument("true", "Ask the sensor whether a pick took", _FLAG),
    "calibration": Argument("", "A saved calibration.json, or none to calibrate first"),
    "record": Argument("", "A new folder in which to record a bag"),
    "serve": Argument("true", "Serve the operator's page", _FLAG),
    "host": Argument("", "The address on which the page listens; 0.0.0.0 lets a phone in"),
    "http_port": Argument(
        "", "Its port, if not any free one", form=(r"\d{0,5}", "a port's number, up to 65535")
    ),
    "part": Argument("all", "Which part of the graph to run", (*_PARTS, "simulator")),
    "port": Argument("", "A path for the controller's pty, by which robot.launch.py can reach it"),
} | _usual("true", _SIMULATED)

ROBOT_ARGUMENTS = {
    "config": Argument("", "The machine: a copy of config/robot.yaml, which is the default"),
    "start": Argument(
        "wait", "Await a goal, or run one job and exit", ("wait", "new", "resume", "dry_run")
    ),
    "out": Argument("", "Folder for the job file and the results, if not the configuration's"),
    "frame": Argument("", "Pack the pieces into this frame: a size in mm, or a JSON file"),
    **{name: SIM_ARGUMENTS[name] for name in ("record", "serve", "host", "http_port")},
    "part": Argument("all", "Which half of the graph to run", _PARTS),
} | _usual("false")

REPLAY_ARGUMENTS = {
    "bag": Argument("", "The recording. With none, the graph waits for `ros2 bag play`"),
    "topic": Argument("", "The topic of its pictures, if it has several"),
    "out": Argument("out/replay", "Folder for the results"),
} | _usual("false")

CUBE_ARGUMENTS = {
    "cube": Argument("once", "Read one cube and exit, or await goals", ("once", "wait")),
    "config": Argument(
        "", "A real machine: a copy of config/robot.yaml. With none it is simulated"
    ),
    "out": Argument("out/cube", "Folder for the results"),
    "seed": replace(SIM_ARGUMENTS["seed"], about="Decides the simulated cube and its light"),
} | {
    name: each
    for name, each in _usual("false", _SIMULATED).items()
    if name not in ("method", "use_rviz")
}


def checked(declared: Mapping[str, Argument], given: Mapping[str, str]) -> dict[str, str]:
    """Return a value for each declared argument. Raises `BadInput` at a wrong or unknown one."""
    values = {name: argument.default for name, argument in declared.items()}
    for name, value in given.items():
        if name not in declared:
            raise BadInput(f"there is no argument {name}; there are {', '.join(declared)}")
        choices, (pattern, words) = declared[name].choices, declared[name].form
        if choices and value.lower() not in choices:
            raise BadInput(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        if not re.fullmatch(pattern, value, re.ASCII | re.DOTALL):
            raise BadInput(f"{name} must be {words}, not {value!r}")
        values[name] = value.lower() if choices else value
    return values
