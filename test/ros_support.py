"""Start graphs of real processes, and join them as another node."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import rclpy
from puzzle_robot.action import RunJob
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor

from puzzle_nodes.nodes.bringup.demo import private_domain, running
from puzzle_nodes.nodes.bringup.graph import sim_graph
from puzzle_nodes.nodes.runtime.qos import LATCHED

DEMO = [sys.executable, "-m", "puzzle_nodes.nodes.bringup.demo"]


def demo(*words):
    """A job's page is left out unless it is asked for, since each node takes seconds to start."""
    if not any(word.startswith(("bag:", "cube:", "serve:")) for word in words):
        words += ("serve:=false",)
    return subprocess.run([*DEMO, *words], capture_output=True, text=True, timeout=240, check=False)


class Peer:
    def __init__(self, context, namespace):
        self.node = rclpy.create_node("peer", namespace=namespace, context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self._clients = {}

    def until(self, ready):
        deadline = time.monotonic() + 90
        while not ready():
            assert time.monotonic() < deadline
            self.executor.spin_once(timeout_sec=0.05)

    def until_matched(self, ready):
        """A server finds its client a little later, and DDS drops a reply that it sends before."""
        self.until(ready)
        matched = time.monotonic() + 1
        self.until(lambda: time.monotonic() > matched)

    def result(self, future):
        self.until(future.done)
        return future.result()

    def call(self, kind, name, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
            self.until_matched(self._clients[name].service_is_ready)
        return self.result(self._clients[name].call_async(kind.Request(**fields)))

    def act(self, kind, name, **fields):
        client = ActionClient(self.node, kind, name)
        self.until_matched(client.server_is_ready)
        goal = self.result(client.send_goal_async(kind.Goal(**fields)))
        result = self.result(goal.get_result_async()).result
        client.destroy()
        return result

    def run_job(self):
        """Run a whole job, and return the state in which it ends."""
        return self.act(RunJob, "job/run").status.state

    def listen(self, kind, topic, qos=LATCHED):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard


@contextmanager
def joined(graph):
    """Yield a peer of this graph. Its `processes` are the graph's."""
    with (
        private_domain() as variables,
        running(graph, variables) as processes,
        mock.patch.dict(os.environ, variables),
    ):
        context = rclpy.Context()
        context.init(args=[])
        peer = Peer(context, graph.namespace)
        peer.processes = processes
        yield peer
    peer.node.destroy_node()
    context.shutdown()


def graph_of(out, *names, **arguments):
    """Join some nodes of a small simulated job, or all, which waits for a goal.

    They have the names of a real robot's nodes.
    """
    graph = sim_graph({"pieces": "24", "out": str(out), "serve": "false"} | arguments)
    graph.nodes["job"]["autostart"] = False
    nodes = {name: graph.nodes[name] for name in names or graph.nodes}
    return joined(replace(graph, nodes=nodes, namespace="", simulated=False))
