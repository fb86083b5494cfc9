"""A jigsaw solver, and the robot around it. The stable Python interface is `puzzle_nodes.api`."""

__version__ = "0.5.0"
