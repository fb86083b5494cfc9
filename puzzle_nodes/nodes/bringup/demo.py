"""Run the processes of a launch file, with its arguments, where there is no `ros2 launch`.

It is `cube.launch.py` if there is a `cube:=`, `replay.launch.py` if a `bag:=`, `robot.launch.py` if
a `config:=`, and else `sim.launch.py`.
"""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import domain_coordinator
import yaml
from ament_index_python.packages import get_package_prefix

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.exit_status import INTERRUPTED, exit_status
from puzzle_nodes.nodes import NODES, PACKAGE
from puzzle_nodes.nodes.bringup.graph import (
    SHUTDOWN_S,
    Graph,
    cube_graph,
    program_of,
    replay_graph,
    robot_graph,
    sim_graph,
)
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag

_GRAPHS = {"cube": cube_graph, "bag": replay_graph, "config": robot_graph}
_PR_SET_PDEATHSIG = 1
_LOCALHOST = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
}


def main(words: Sequence[str]) -> int:
    try:
        arguments = _arguments(words)
        graph = next((make for name, make in _GRAPHS.items() if name in arguments), sim_graph)(
            arguments
        )
        # Half a graph has to be found by the other half, and a robot by its operator.
        half = arguments.get("part", "all").lower() != "all" or arguments.get("bag") == ""
        half |= "config" in arguments or arguments.get("cube", "").lower() == "wait"
        if half and "ROS_DOMAIN_ID" not in os.environ:
            raise BadInput("set ROS_DOMAIN_ID to the same unused number for all who take part")
    except BadInput as error:
        print(f"demo: {error}", file=sys.stderr)
        return exit_status(error)
    interrupted = StopFlag.on_signals()
    domain = nullcontext(_LOCALHOST) if half else private_domain()
    with domain as environment, running(graph, environment) as started:
        processes = {name: process for name, process in started.items() if name in NODES}
        while not (ended := [p for p in processes.values() if p.poll() is not None]):
            if interrupted.is_set():
                return INTERRUPTED
            time.sleep(0.1)
    status = next(filter(None, (p.returncode for p in [*ended, *processes.values()])), 0)
    return status if status >= 0 else 1


def _arguments(words: Sequence[str]) -> dict[str, str]:
    if odd := [word for word in words if ":=" not in word]:
        raise BadInput(f"{odd[0]}: expected NAME:=VALUE")
    return dict(word.split(":=", 1) for word in words)


@contextmanager
def private_domain() -> Iterator[dict[str, str]]:
    """Yield the variables that keep DDS on this computer, in a domain that nobody else holds.

    Otherwise a simulated job could find someone's real robot.
    """
    theirs = os.environ.get("ROS_DOMAIN_ID")
    # Low numbers are the ones that people choose by hand.
    numbers = iter([n for n in range(101, 0, -1) if str(n) != theirs])
    with domain_coordinator.domain_id(lambda: next(numbers)) as domain:
        yield {"ROS_DOMAIN_ID": str(domain)} | _LOCALHOST


@contextmanager
def running(
    graph: Graph, variables: dict[str, str]
) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
    """Start a graph's nodes, and end those same processes afterwards."""
    environment = {"RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}"} | os.environ | variables
    processes: dict[str, subprocess.Popen[bytes]] = {}
    with tempfile.TemporaryDirectory(prefix=f"{PACKAGE}-") as folder:
        try:
            for name, parameters in graph.nodes.items():
                own = Path(folder) / f"{name}.yaml"
                own.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
                package, arguments = program_of(name)
                command = [sys.executable] if package == PACKAGE else []
                command += [
                    str(Path(get_package_prefix(package), "lib", package, name)),
                    *arguments,
                ]
                command += ["--ros-args", "--log-level", graph.log_level]
                for old, new in [("__ns", f"/{graph.namespace}"), *graph.remappings]:
                    command += ["-r", f"{old}:={new}"]
                command += ["--params-file", str(own)]
                processes[name] = subprocess.Popen(
                    command, env=environment, start_new_session=True, preexec_fn=_end_with_parent
                )
            yield processes
        finally:
            _stop(list(processes.values()))


def _end_with_parent() -> None:
    """Have the kernel stop this node if the demo is killed outright."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(SHUTDOWN_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
