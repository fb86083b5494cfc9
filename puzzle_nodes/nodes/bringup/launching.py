"""A graph as a launch description."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from puzzle_nodes.model.exit_status import BAD_INPUT
from puzzle_nodes.nodes import NODES
from puzzle_nodes.nodes.bringup.graph import SHUTDOWN_S, Graph, program_of
from puzzle_nodes.nodes.bringup.launch_arguments import Argument


def describe_launch(
    file: str, arguments: Mapping[str, Argument], make_graph: Callable[[Mapping[str, str]], Graph]
) -> LaunchDescription:
    """Return a launch that ends when any of our nodes does, and fails if that node failed."""

    def start(context: Any) -> list[Node]:
        given = {name: context.launch_configurations[name] for name in arguments}
        # Launch ignores a misspelt argument. In an included file, it may be another file's.
        if any(Path(word).name == Path(file).name for word in sys.argv):
            given = dict(word.split(":=", 1) for word in context.argv if ":=" in word) | given
        graph = make_graph(given)
        running, failures = set(graph.nodes) & set(NODES), []

        def on_exit(name: str, status: int, context: Any) -> Shutdown | None:
            if name not in running:
                return None
            running.remove(name)
            # A node that is signalled while Python starts has not failed.
            if status == BAD_INPUT or (status and not context.is_shutdown):
                failures.append(f"{name} ended with status {status}")
            if failures and not running:
                # An exception is the only way to make `ros2 launch` itself fail.
                raise RuntimeError(failures[0])
            return None if context.is_shutdown else Shutdown(reason=f"{name} ended")

        return [
            Node(
                package=program_of(name)[0],
                arguments=program_of(name)[1],
                remappings=graph.remappings,
                executable=name,
                namespace=graph.namespace or None,
                parameters=[_literally(parameters)],
                ros_arguments=["--log-level", graph.log_level],
                output="screen",
                sigterm_timeout=str(SHUTDOWN_S),
                on_exit=lambda event, context, name=name: on_exit(name, event.returncode, context),
            )
            for name, parameters in graph.nodes.items()
        ]

    declared = [
        DeclareLaunchArgument(name, default_value=argument.default, description=argument.described)
        for name, argument in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _literally(parameters: Mapping[str, Any]) -> dict[str, ParameterValue]:
    """Keep launch from reading text, such as a folder called 100, as YAML."""
    return {
        name: ParameterValue(value, value_type=type(value)) for name, value in parameters.items()
    }
