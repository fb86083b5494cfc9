"""The evidence that holds pieces together, in the one form that pruning takes."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Constraints:
    """Columns, with one row for each constraint."""

    edges: Ints
    """(m, 4) the two pieces or more that it bears on."""
    llrs: Floats
    choices: Floats
    """The negative log prior of a placement that rests on it."""
    needed: Floats
    caution: Floats
    late: Ints
    """These three are as `cut_weak_groups` takes them."""

    @staticmethod
    def of(
        edges: Ints, llrs: Floats, choices: float, needed: float, caution: float, late: int = 0
    ) -> "Constraints":
        """`edges` have two pieces each, or four."""
        each = np.ones(len(llrs), int)
        odds = choices * each, needed * each, caution * each
        return Constraints(np.tile(edges, 4 // edges.shape[1]), llrs, *odds, late * each)

    def __add__(self, other: "Constraints") -> "Constraints":
        columns = zip(vars(self).values(), vars(other).values(), strict=True)
        return Constraints(*map(np.concatenate, columns))

    def __getitem__(self, which: Flags) -> "Constraints":
        return Constraints(*(column[which] for column in vars(self).values()))
