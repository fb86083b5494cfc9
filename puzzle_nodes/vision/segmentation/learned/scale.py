"""Find the size of a picture's pieces. The network knows one size, so it runs on a pyramid."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from puzzle_nodes.model.plane.geometry import Image, smooth_closed
from puzzle_nodes.model.plane.tabs import PITCH_IN_RADII, count_tabs, tab_radii, usual_tabs
from puzzle_nodes.vision.contours.outline import is_cut
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.learned.instances import (
    LEAST_PX,
    LIKELY,
    MOST_PX,
    SURE,
    Instance,
    instances_at,
)
from puzzle_nodes.vision.segmentation.part import Part

MANY = 6
"""So many sure pieces settle the size."""

_LEVELS_PX = (96, 192, 384, 768, 1536, 3072)
"""The root of each level's area. The last is slow, and is tried only if the others show nothing."""

_MARGIN = 0.15
"""At that level, this share of the picture is left out on each side."""

_POWER = 1.5
"""A sure piece counts by this power of its size. By its area, a heap would outvote its pieces."""

_UNPROVEN = 0.1
"""A piece that the frame cuts, or that shows no tab, counts only by this share of its size."""

_MOST_TABS = 6

_LARGER_THAN_TABS = 1.35
"""A piece is no more than this many times the size that its tabs imply."""


def piece_size(image: Image, least_px: float) -> float | None:
    """Return the usual size at the level of the pyramid where most is surely a piece."""
    across, size = math.sqrt(image.shape[0] * image.shape[1]), None
    most = 0.0
    for level in _LEVELS_PX:
        scale = level / across
        if scale * least_px > MOST_PX / 2 or (size and level == _LEVELS_PX[-1]):
            break
        top, left = (round(n * _MARGIN * (level == _LEVELS_PX[-1])) for n in image.shape[:2])
        part = image[top : len(image) - top, left : image.shape[1] - left]
        found, _ = instances_at(part, scale)
        sure = [pair for each in found for pair in _evidence(each, MOST_PX / scale, part.shape)]
        loose = [each for each in found if each.size * scale < MOST_PX and each.score > SURE]
        # Seen from afar, a spread of loose pieces or their sheet may pass for one thing with tabs.
        if (evidence := sum(weight for _, weight in sure)) > most or _many_have_tabs(loose):
            most, size = evidence, typical([own for own, _ in sure])
            # Near the least size, the smaller pieces are missed.
            if len(loose) >= MANY and size * scale > 1.1 * LEAST_PX:
                break
    return size


def _many_have_tabs(things: Sequence[Instance]) -> bool:
    tabbed = (each for each in things if count_tabs(smooth_closed(each.outline, 1), each.size))
    return len(list(islice(tabbed, MANY))) == MANY


def _evidence(thing: Instance, most: float, shape: tuple[int, ...]) -> list[tuple[float, float]]:
    """Return the size and the weight of each of its sure pieces.

    At a coarse level, a table of small pieces looks like a few joined ones that have no tabs.
    """
    if not (sure := [(own, spare) for own, spare in sure_sizes([thing]) if own < most]):
        return []
    if len(sure) >= MANY:
        proven = bool(_pitch_of_tabs(thing))
    else:
        proven = not is_cut(thing.outline, thing.size, shape, thing.logits.step)
        proven &= len(sure) == 1 or bool(count_tabs(smooth_closed(thing.outline, 1), sure[0][0]))
    return [(own, spare * (own**_POWER if proven else own * _UNPROVEN)) for own, spare in sure]


def sure_sizes(things: Sequence[Instance]) -> Iterator[tuple[float, float]]:
    """Yield the size of each sure piece, loose or joined, and how much score it has to spare.

    Deep inside a group the network sees no edge, and is less sure. Its tabs make up for that.
    """
    for thing in things:
        sizes = list(thing.members) or [thing.size]
        if pitch := _pitch_of_tabs(thing):
            # A faint seam merges two pieces.
            single = [size for size in sizes if size < _LARGER_THAN_TABS * pitch]
            count = round((thing.own > 0).sum() * (thing.logits.step / pitch) ** 2)
            sizes = [typical(single) if len(single) >= MANY else pitch] * count
        if (spare := thing.score - (LIKELY if pitch else SURE)) > 0:
            yield from ((size, spare) for size in sizes)


@lru_cache(maxsize=1)
def _pitch_of_tabs(thing: Instance) -> float | None:
    """Return None unless it is larger than any piece, and has more tabs than two would."""
    step = thing.logits.step
    if thing.size < MOST_PX * step:
        return None
    least, most = (size * step / PITCH_IN_RADII for size in (LEAST_PX, MOST_PX))
    rings = [smooth_closed(ring, 1) for ring in (thing.outline, *thing.hollows)]
    if len(tabs := usual_tabs([tab_radii(ring, least, most) for ring in rings])) <= _MOST_TABS:
        return None
    pitch = PITCH_IN_RADII * float(tabs.mean())
    return pitch if Part.of_walls(rings, pitch).interlocks() else None
