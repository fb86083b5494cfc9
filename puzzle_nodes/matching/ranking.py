"""Pick the best of competing candidates."""

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Ints


def best_of_each(labels: Ints, scores: Floats) -> Ints:
    """Return the place of the highest score for each label, the highest first."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(labels[order], return_index=True)[1])]
