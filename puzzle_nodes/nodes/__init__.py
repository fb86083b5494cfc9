"""The ROS 2 graph: thin shells around the library, and the only importer of ROS."""

PACKAGE = "puzzle_robot"

NODES = (
    "camera", "cube_reader", "edge_index", "job", "motion", "page", "piece_vision", "player",
    "recorder", "scene", "simulator", "solver", "up_camera",
)  # fmt: skip
