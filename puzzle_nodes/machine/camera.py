"""Take pictures that are not stale."""

from puzzle_nodes.machine.devices import FrameSource
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import Image

_MOST_STALE_FRAMES = 64


def fresh_frame(source: FrameSource) -> Image:
    """Return a picture that was exposed after this call began, however many the device buffers."""
    return timed_frame(source)[0]


def timed_frame(source: FrameSource) -> tuple[Image, float]:
    """Return a fresh frame, and when its exposure began."""
    asked_s = source.now_s()
    for _ in range(_MOST_STALE_FRAMES):
        if (exposed_s := source.advance()) >= asked_s:
            return source.retrieve(), exposed_s
    raise MachineFault(f"the camera gave {_MOST_STALE_FRAMES} old frames; check its clock")
