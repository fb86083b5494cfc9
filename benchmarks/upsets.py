"""Jobs on robot.launch.py's graph that are upset at random moments, and resumed."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import yaml

from puzzle_nodes.model.robot.head import DIALECTS

UPSETS = (
    "job", "motion", "camera", "up_camera", "piece_vision", "edge_index", "solver", "scene",
    "unplug", "reset",
)  # fmt: skip
"""A node to kill, or what befalls the controller."""

_PATIENCE_S = 240
_JOBS, _PIECES = 6, 60
_FIRST_S, _LAYING_S = (10.0, 110.0), (0.0, 9.0)
"""The machine time to a job's first upset, and to each later one from when a trip is done."""


class Bench:
    """A simulator that keeps running, while the robot's graph comes and goes."""

    def __init__(
        self, folder: Path, pieces: int, dialect: str, stack: ExitStack, **machine: float
    ) -> None:
        import rclpy
        from puzzle_robot.msg import JobStatus
        from rosgraph_msgs.msg import Clock

        from puzzle_nodes.nodes.bringup.demo import private_domain, running
        from puzzle_nodes.nodes.bringup.graph import sim_graph

        self.folder, self.machine_s = folder, 0.0
        self._domain = stack.enter_context(private_domain())
        port = str(folder / "tty")
        graph = sim_graph(
            {
                "part": "simulator",
                "pieces": str(pieces),
                "dialect": dialect,
                "port": port,
                "out": str(folder),
            }
        )
        graph.nodes["simulator"] |= machine
        self._simulator = stack.enter_context(running(graph, self._domain))["simulator"]
        nozzles = machine.get("nozzles", 1)
        blocks = {
            "motion": {"port": port, "dialect": dialect, "port_wait_s": 60.0, "nozzles": nozzles},
            "job": {"out": str(folder)},
        }
        self._config = folder / "robot.yaml"
        self._config.write_text(
            yaml.safe_dump({n: {"ros__parameters": p} for n, p in blocks.items()})
        )

        stack.enter_context(mock.patch.dict(os.environ, self._domain))
        context = rclpy.Context()
        context.init(args=[])
        stack.callback(context.shutdown)
        self.node = rclpy.create_node("bench", context=context)
        stack.callback(self.node.destroy_node)
        self._executor = rclpy.executors.SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self.node.create_subscription(Clock, "clock", self._tick, 1)
        self._statuses: list[Any] = []
        self.node.create_subscription(JobStatus, "job/status", self._statuses.append, 10)

    @contextmanager
    def robot(self, start: str) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
        from puzzle_nodes.nodes.bringup.demo import running
        from puzzle_nodes.nodes.bringup.graph import robot_graph

        with running(
            robot_graph({"serve": "false", "config": str(self._config), "start": start}),
            self._domain,
        ) as nodes:
            yield nodes

    def until(self, ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not ready():
            if time.monotonic() > deadline:
                raise TimeoutError
            self._executor.spin_once(timeout_sec=0.02)

    def call(self, kind: Any, name: str, **fields: Any) -> Any:
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()

    def run(
        self, start: str, upset: str = "", after_s: float = 0.0, laying: bool = False
    ) -> int | None:
        """Run the graph until a node ends, as a launch does. Return the job's status, or None.

        If the upset is to come while `laying`, its time counts from the end of the first trip.
        """
        from puzzle_robot.srv import Upset

        self._statuses.clear()
        with self.robot(start) as nodes:

            def ended() -> bool:
                return any(node.poll() is not None for node in nodes.values())

            def trips() -> set[int]:
                return {each.done for each in self._statuses if each.stage == "Assembling"}

            self.until(lambda: ended() or not laying or len(trips()) > 1)
            due_s = self.machine_s + after_s
            self.until(lambda: ended() or (upset and self.machine_s > due_s))
            if ended():
                return nodes["job"].wait(_PATIENCE_S)
            if upset in nodes:
                nodes[upset].kill()
            else:
                self.call(Upset, "simulator/upset", trouble=getattr(Upset.Request, upset.upper()))
            self.until(ended)
        return None

    def table(self) -> Any:
        """End the simulator, and return its table.json."""
        self._simulator.terminate()
        self._simulator.wait(_PATIENCE_S)
        return json.loads((self.folder / "table.json").read_text())

    def _tick(self, message: Any) -> None:
        self.machine_s = message.clock.sec + message.clock.nanosec / 1e9


def run() -> None:
    rng = np.random.default_rng(0)
    for job, upsets in enumerate(np.split(rng.permutation(UPSETS * 3), _JOBS)):
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            dialect = DIALECTS[job % len(DIALECTS)]
            bench = Bench(
                Path(folder), _PIECES, dialect, stack, nozzles=(nozzles := (4, 4, 2)[job % 3])
            )
            moments = []
            for count, upset in enumerate(upsets.tolist()):
                after_s = rng.uniform(*(_LAYING_S if count else _FIRST_S))
                if bench.run("resume" if count else "new", upset, after_s, bool(count)) is None:
                    moments.append(f"{upset} at {bench.machine_s:.0f} s")
            status, table = bench.run("resume"), bench.table()
            seated = sum(piece["seated"] for piece in table["pieces"])
            print(
                f"{dialect}, {nozzles} nozzles, {', '.join(moments)}: status {status}, "
                f"{seated} of {_PIECES} seated, {table['crashes']} crashes, "
                f"{table['events'].get('pieces that fell as a valve closed', 0)} fell off nozzles",
                flush=True,
            )
