"""Which nodes run, with which parameters. The launch files and `make demo` both read this."""

import os
import re
import tempfile
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from ament_index_python.resources import has_resource

from puzzle_nodes.bags.files import open_bag
from puzzle_nodes.bags.scan import RecordedScan
from puzzle_nodes.bags.writing import check_unused
from puzzle_nodes.frame.puzzle_file import read_frame
from puzzle_nodes.frame.reading import puzzle_to_simulate
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_folder import claim
from puzzle_nodes.machine.capture import UpCameraSettings
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.parameter_file import Parameters
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.nodes import NODES, PACKAGE
from puzzle_nodes.nodes.bringup.launch_arguments import (
    CUBE_ARGUMENTS,
    REPLAY_ARGUMENTS,
    ROBOT_ARGUMENTS,
    SIM_ARGUMENTS,
    checked,
)
from puzzle_nodes.nodes.bringup.parameter_file import read_parameter_file
from puzzle_nodes.nodes.viz.robot_model import robot_description
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.puzzles.die import MOST_PIECES
from puzzle_nodes.sim.puzzles.stock import cut_stock, load_stock
from puzzle_nodes.sim.table.floor_plan import camera_y_for

SHUTDOWN_S = 60
"""How long a node gets to close. The simulator writes its whole table then."""

SIMULATED = "sim"
"""The default namespace of a simulation, so that a real robot hears none of its pictures."""

_OWN_TIME_AND_FRAMES = ("/clock", "clock"), ("/tf", "tf"), ("/tf_static", "tf_static")

_TO_MOTION = (
    *(f"motion/{verb}" for verb in ("home", "move", "vacuum", "read_vacuum", "feed", "rehearse")),
    *(f"motion/{verb}" for verb in ("pause", "resume", "stop")),
    "job/heartbeat",
)
"""All that `motion` obeys. A simulation renames these, so that in no namespace is it real."""

_WORKSTATION = ("piece_vision", "edge_index", "solver", "scene")


@dataclass(frozen=True)
class Graph:
    nodes: dict[str, Parameters]
    """Ours, the first of which to end ends them all, and viewers from other packages."""
    namespace: str = ""
    log_level: str = "info"
    simulated: bool = False

    @property
    def remappings(self) -> list[tuple[str, str]]:
        private = [(name, f"simulator/{name}") for name in _TO_MOTION if self.simulated]
        return [*_OWN_TIME_AND_FRAMES, *private]


def program_of(node: str) -> tuple[str, list[str]]:
    """Return a node's package, and the arguments of its executable, which has its name."""
    if node == "rviz2":
        return node, ["-d", str(_share("rviz/puzzle.rviz"))]
    return PACKAGE if node in NODES else node, []


def sim_graph(given: Mapping[str, str]) -> Graph:
    """Return the graph of a simulated job, given some of `SIM_ARGUMENTS`."""
    arguments = checked(SIM_ARGUMENTS, given)
    pieces, out = os.path.expanduser(arguments["pieces"]), str(_path(arguments["out"]))
    port = str(_path(arguments["port"] or _unused_port()))
    simulator: Parameters = {
        "pieces": pieces,
        "seed": int(arguments["seed"]),
        "out": out,
        "port": port,
    }
    job: Parameters = {"out": out, "autostart": True, "rehearsal": True}
    motion: Parameters = {"port": port}
    _set_machine(simulator, job, arguments)
    if arguments["dialect"] != SIM_ARGUMENTS["dialect"].default:
        simulator["dialect"] = motion["dialect"] = arguments["dialect"]
    if arguments["nozzles"] != SIM_ARGUMENTS["nozzles"].default:
        simulator["nozzles"] = motion["nozzles"] = int(arguments["nozzles"])
    nodes = {"simulator": simulator}
    # Alone, the simulator stands in for a real robot's devices, and so keeps to its names.
    if whole := arguments["part"] != "simulator":
        nodes = _part(nodes | {"motion": motion, "job": job}, arguments)
    if "job" in nodes:
        claim(Path(out), rehearsal=True)
    return _graph(nodes, arguments, [_share("config/sim.yaml")], simulated=whole)


def robot_graph(given: Mapping[str, str]) -> Graph:
    """Return the graph on real devices, given some of `ROBOT_ARGUMENTS`."""
    arguments = checked(ROBOT_ARGUMENTS, given)
    start = arguments["start"]
    job: Parameters = {"autostart": start != "wait", "resume": start == "resume"}
    if start == "dry_run":
        job["dry_run"] = True
    if arguments["out"]:
        job["out"] = str(_path(arguments["out"]))
    config = _path(arguments["config"]) if arguments["config"] else _share("config/robot.yaml")
    graph = _graph(_part({"motion": {}, "job": job}, arguments), arguments, [config])
    if arguments["part"] == "workstation":
        graph.nodes["scene"]["end_with_job"] = False  # the robot may run one job after another
    return graph


def _part(robot: dict[str, Parameters], arguments: dict[str, str]) -> dict[str, Parameters]:
    """Return these nodes with the rest of the robot's half, or the workstation's, or both."""
    part, record = arguments["part"], arguments["record"]
    robot = robot | {name: {"await_recorder": bool(record)} for name in ("camera", "up_camera")}
    if record:
        if part == "workstation":
            raise BadInput("record belongs to the robot's half, which takes the shots")
        check_unused(_path(record))
        robot["recorder"] = {"record": str(_path(record))}
    workstation: dict[str, Parameters] = {name: {} for name in _WORKSTATION}
    workstation["solver"]["autostart"] = False
    if arguments["serve"] == "true":
        kinds: dict[str, type[str | int]] = {"host": str, "http_port": int}
        workstation["page"] = {n: kind(arguments[n]) for n, kind in kinds.items() if arguments[n]}
    if arguments["frame"]:
        workstation["solver"]["frame"] = _frame(arguments["frame"])
    workstation["scene"]["end_with_job"] = part == "workstation"
    return {"all": robot | workstation, "robot": robot, "workstation": workstation}[part]


def _set_machine(simulator: Parameters, job: Parameters, arguments: dict[str, str]) -> None:
    """An argument that is left at its default leaves the matter to `params_file`."""
    given = {k: v for k, v in arguments.items() if v != SIM_ARGUMENTS[k].default}
    if "supply" in given:
        simulator["supply"] = job["supply"] = given["supply"]
    if "travel" in given:
        simulator["travel_x_mm"], simulator["travel_y_mm"] = map(
            float, re.findall(r"\d+", given["travel"])
        )
    if picture := given.get("picture"):
        simulator["picture"] = picture if picture == MADE_UP else str(_path(picture))
    if "identical_tabs" in given:
        simulator["identical_tabs"] = True
    simulator |= {name: given[name] for name in ("cut", "scatter") if name in given}
    if "faults" in given:
        simulator["faults"] = float(given["faults"])
    if "calibration" in given:
        job["calibration"] = str(_path(given["calibration"]))
    if frame := given.get("frame"):
        simulator["frame"] = _frame(frame)
        puzzle = puzzle_to_simulate(arguments["pieces"], frame)
        job["longest_piece_mm"] = cut_stock(puzzle.pieces, traced=False).longest_mm
    elif arguments["pieces"].isdecimal():
        job["expected_pieces"] = min(int(arguments["pieces"]), MOST_PIECES)
        if cut := given.get("cut"):
            seed, alike = int(arguments["seed"]), "identical_tabs" in given
            stock = load_stock(arguments["pieces"], seed, no_progress, "", alike, cut)
            job["longest_piece_mm"] = max(stock.longest_mm, JobSettings().longest_piece_mm)
    for node in (simulator, job):
        node |= camera_y_for(float(job.get("longest_piece_mm", 0)))
    job |= dict.fromkeys(given.keys() & {"feedback", "use_up_camera", "use_vacuum_sensor"}, False)


def replay_graph(given: Mapping[str, str]) -> Graph:
    """Return the graph that solves a recording, given some of `REPLAY_ARGUMENTS`."""
    arguments = checked(REPLAY_ARGUMENTS, given)
    nodes: dict[str, Parameters] = {name: {} for name in _WORKSTATION}
    stay = arguments["use_rviz"] == "true"
    nodes["solver"] = {"autostart": True, "out": str(_path(arguments["out"])), "stay": stay}
    if arguments["bag"]:
        path = _path(arguments["bag"])
        with open_bag(path) as bag:
            RecordedScan(bag, path, arguments["topic"])
        nodes["player"] = {"bag": str(path), "topic": arguments["topic"]}
    return _graph(nodes, arguments, [])


def cube_graph(given: Mapping[str, str]) -> Graph:
    """Return the graph that reads a cube, given some of `CUBE_ARGUMENTS`."""
    arguments = checked(CUBE_ARGUMENTS, given)
    out, port = str(_path(arguments["out"])), _unused_port()
    nodes: dict[str, Parameters] = {
        "cube_reader": {"autostart": arguments["cube"] == "once", "out": out},
        "camera": {"reader": "cube_reader"},
        "motion": {},
    }
    if arguments["config"]:
        return _graph(nodes, arguments, [_path(arguments["config"])])
    nodes["motion"]["port"], seed = port, int(arguments["seed"])
    nodes["simulator"] = {"cube": True, "pieces": "4", "seed": seed, "out": out, "port": port}
    return _graph(nodes, arguments, [_share("config/sim.yaml")], simulated=True)


def _graph(
    own: dict[str, Parameters],
    arguments: dict[str, str],
    files: list[Path],
    simulated: bool = False,
) -> Graph:
    given, time = arguments["namespace"], arguments["use_sim_time"] == "true"
    namespace = (given or SIMULATED * simulated).strip("/")
    if arguments["params_file"]:
        files = [*files, _path(arguments["params_file"])]
    # Later layers win. The simulator makes the time that the others use, and the page needs none.
    layers: list[dict[str, Parameters]]
    layers = [
        {name: {"use_sim_time": time and name not in ("simulator", "page")} for name in NODES}
    ]
    layers += [*(read_parameter_file(file, namespace, given) for file in files), own]
    if arguments.get("method", METHODS[0]) != METHODS[0]:
        layers.append({"solver": {"method": arguments["method"]}})
    merged: dict[str, Parameters] = {
        n: {k: v for layer in layers for k, v in layer.get(n, {}).items()} for n in NODES
    }
    nodes = {name: merged[name] for name in own}
    if not merged["job"].get("use_up_camera", True):
        nodes.pop("up_camera", None)
    if "scene" in own and has_resource("packages", "robot_state_publisher"):
        job, up = JobSettings.among(merged["job"]), UpCameraSettings.among(merged["up_camera"])
        urdf = robot_description(_share("urdf/gantry.urdf"), job, up)
        nodes["robot_state_publisher"] = {"use_sim_time": time, "robot_description": urdf}
    if arguments.get("use_rviz") == "true":
        if not has_resource("packages", "rviz2"):
            raise BadInput("use_rviz needs rviz2 from a full ROS 2: apt install ros-jazzy-rviz2")
        nodes["rviz2"] = {"use_sim_time": time}
    return Graph(nodes, namespace, arguments["log_level"], simulated)


def _frame(size_or_file: str) -> str:
    read_frame(size_or_file)
    return str(_path(size_or_file)) if _path(size_or_file).exists() else size_or_file


def _unused_port() -> str:
    return os.path.join(tempfile.gettempdir(), f"{PACKAGE}-{uuid.uuid4().hex[:12]}.tty")


def _share(name: str) -> Path:
    return Path(get_package_share_directory(PACKAGE)) / name


def _path(text: str) -> Path:
    # No shell expands a tilde that comes after ":=".
    return Path(text).expanduser().absolute()
