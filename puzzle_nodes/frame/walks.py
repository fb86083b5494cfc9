"""The orders in which states are visited. A walk yields None for a step that lays no piece."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

from puzzle_nodes.frame.merging import Chart, Group, partitions
from puzzle_nodes.frame.puzzle import FramePuzzle
from puzzle_nodes.frame.search import Node, Search
from puzzle_nodes.model.errors import BadInput

_PARTITIONS, _NODES_PER_GROUP = 10, 20
"""The right groups go into the frame with little search, so the wrong ones are soon given up."""

_MERGES_PER_STEP = 20
"""So many cost about as much as one node, and walks that take turns should share the time."""


def depth_first(puzzle: FramePuzzle) -> Iterator[Node]:
    """Visit the whole tree. No other walk can show that there is no solution."""
    yield from Search(puzzle).nodes()


def by_groups(puzzle: FramePuzzle) -> Iterator[Node | None]:
    """Merge the pieces into groups, and pack those. A group of all of them is tried at once."""
    chart, pieces = Chart(puzzle), len(puzzle.pieces)
    for number, group in enumerate(chart.merges()):
        if not number % _MERGES_PER_STEP:
            yield None
        if group and len(group.pieces) == pieces:
            yield from _packed(puzzle, [group])
    partial = [group for group in chart.groups if len(group.pieces) < pieces]
    for groups in islice(partitions(partial), _PARTITIONS):
        yield from _packed(puzzle, groups)


def tidiest_first(puzzle: FramePuzzle) -> Iterator[Node]:
    """Walk again and again, each time through more jagged states.

    Where all angles are alike little is pruned, and one walk would stay beneath an early slip.
    """
    search = Search(puzzle)
    for most_corners in count():
        yield from search.nodes(most_corners)


def _packed(puzzle: FramePuzzle, groups: Sequence[Group]) -> Iterator[Node]:
    try:
        merged = replace(puzzle, pieces=[group.ring for group in groups])
    except BadInput:
        return  # the seams' errors add up to more than the tolerance, or an outline is too long
    search = Search(merged, [group.placements for group in groups])
    yield from islice(search.nodes(), _NODES_PER_GROUP * len(groups))
