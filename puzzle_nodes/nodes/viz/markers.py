"""A set of drawings as rviz markers, of which only the changes are sent."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from puzzle_nodes.model.plane.geometry import Points, to_xy
from puzzle_nodes.nodes.viz.robot_model import TABLE

_A_MESSAGE = 20
"""Markers. Smaller messages keep a viewer responsive while a whole scene arrives."""


@dataclass(frozen=True)
class Layer:
    """A marker namespace, which a viewer can switch on and off."""

    name: str
    colour: tuple[float, float, float]
    z_mm: float
    width_mm: float = 0.0
    """Of its lines. A layer with none is of triangles."""
    frame: str = TABLE


class Markers:
    def __init__(self) -> None:
        self._drawn: dict[tuple[Layer, int], Points] = {}
        self._changed: dict[tuple[Layer, int], None] = {}
        self._afresh = True

    def draw(self, layer: Layer, number: int, points_mm: Points) -> None:
        """Set a marker's points: two for each line, or three for each triangle. None erase it."""
        key, points = (layer, number), points_mm.ravel().astype(np.complex64)
        if np.array_equal(self._drawn.get(key, points[:0]), points):
            return
        self._drawn[key], self._changed[key] = points, None
        if not len(points):
            del self._drawn[key]

    def erase_from(self, layer: Layer, first: int) -> None:
        for number in [n for own, n in self._drawn if own == layer and n >= first]:
            self.draw(layer, number, np.zeros(0, complex))

    def start_afresh(self) -> None:
        """Have the next changes be the whole scene, for a viewer that has just joined."""
        self._afresh = True

    def changes(self) -> Iterator[MarkerArray]:
        if self._afresh:
            # It goes alone, since rviz counts its namespace and id against the others.
            yield MarkerArray(markers=[Marker(action=Marker.DELETEALL)])
        keys = list(self._drawn if self._afresh else self._changed)
        self._afresh, self._changed = False, {}
        for start in range(0, len(keys), _A_MESSAGE):
            yield MarkerArray(markers=[self._marker(*key) for key in keys[start:][:_A_MESSAGE]])

    def _marker(self, layer: Layer, number: int) -> Marker:
        marker = Marker(ns=layer.name, id=number, action=Marker.DELETE)
        marker.header.frame_id = layer.frame
        if (layer, number) in self._drawn:
            marker.action, marker.frame_locked = Marker.ADD, layer.frame != TABLE
            marker.pose.position.z = layer.z_mm / 1000
            marker.color = ColorRGBA(**dict(zip("rgba", (*layer.colour, 1.0), strict=True)))
            if layer.width_mm:
                marker.type, marker.scale.x = Marker.LINE_LIST, layer.width_mm / 1000
            else:
                marker.type = Marker.TRIANGLE_LIST
                marker.scale.x = marker.scale.y = marker.scale.z = 1.0
            xy = (to_xy(self._drawn[layer, number]) / 1000).tolist()
            marker.points = [Point(x=x, y=y, z=0.0) for x, y in xy]
        return marker
