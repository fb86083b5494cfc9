"""Take back what does not hold, now that the pieces around it are known.

Growth may be greedy because this is strict. A piece, or a group of pieces, stays in its cluster
only if all its matches with the rest are sure when they are taken together.
"""

from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.graphs import components, thinness
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.search.constraints import Constraints
from puzzle_nodes.solving.search.cuts import cut_weak_groups
from puzzle_nodes.solving.search.necks import behind_necks
from puzzle_nodes.solving.search.odds import KEPT, LEAD, NECK
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.constraints import BoardConstraints

_ONE_SEAM = 0.75
"""Of what a cut needs. Dies repeat their tabs, so a stranger may fit one stretch perfectly."""

_LONGEST_SEAM = 2.2
"""A longer contact, as with a built part, counts as several."""


def prune(reconstruction: Reconstruction, about: Flags | None = None) -> Floats:
    """Part the clusters, or those with a piece of `about`, along every cut that is not sure.

    Return the log odds of the weakest cut through each of the links that are left.
    """
    cluster = reconstruction.cluster
    among = np.ones(len(cluster), bool) if about is None else np.isin(cluster, cluster[about])
    on_board = BoardConstraints(reconstruction.board, reconstruction.evidence)
    while True:
        held, links = _constraints(reconstruction, *on_board.now()), reconstruction.links()
        asked = among[held.edges[:, 0]]
        kept, odds, some = ~asked, np.full(len(asked), np.inf), held[asked]
        cuts = cut_weak_groups(
            reconstruction.cluster, some.edges, some.llrs, some.late, some.needed, some.caution
        )
        kept[asked], odds[asked] = cuts.kept, cuts.by_edge - some.choices
        labels = _likely_wholes(reconstruction, held, kept)
        together = labels[links[:, 0]] == labels[links[:, 1]]
        if together.all():
            together = _past_necks(reconstruction, held, among)
        if together.all():
            return odds[: len(links)]
        reconstruction.split(together)


def _constraints(
    reconstruction: Reconstruction, joints: Constraints, corners: Constraints
) -> Constraints:
    """Return them all. Those of the reconstruction's links come first."""
    links, odds, llrs = reconstruction.links(), reconstruction.seam_odds, reconstruction.seam_llrs
    lengths = np.array([seam.length for seam in reconstruction.seams])
    most = _ONE_SEAM * odds.needed * np.maximum(1, lengths / _LONGEST_SEAM)
    capped = np.where(llrs < odds.alone, np.minimum(llrs, most), llrs)
    seams = Constraints.of(reconstruction.seam_ends, capped, odds.choices, odds.needed, 0.0)
    # One match can be false and yet fit perfectly, so a thin cut is crossed late.
    late, good = np.full(len(links), 2), np.append(np.ones(len(joints.llrs), bool), llrs > LEAD)
    late[good] = thinness(reconstruction.count, links[good])
    return replace(joints + seams, late=late) + corners


def _likely_wholes(reconstruction: Reconstruction, held: Constraints, kept: Flags) -> Ints:
    """Return labels for what the `kept` edges connect, if that outweighs the prior of its pieces.

    A ring of fair matches may not. The first match of a cluster is picked from all sides, however
    few are left open, for damaged leftovers can suit each other.
    """
    links = reconstruction.links()
    labels = components(reconstruction.count, links[kept[: len(links)]])
    sizes, owner = np.bincount(labels), labels[held.edges[kept, 0]]
    total, choices = np.bincount(owner, held.llrs[kept], len(sizes)), np.full(len(sizes), -1e9)
    np.maximum.at(choices, owner, held.choices[kept])
    first = np.maximum(choices, reconstruction.evidence.shape.log_choices)
    odds = (total - (sizes - 2) * choices - first)[labels]
    return np.where(
        (odds < KEPT) | _stray(reconstruction, labels), len(sizes) + np.arange(len(labels)), labels
    )


def _stray(reconstruction: Reconstruction, labels: Ints) -> Flags:
    """Return the pieces of the few that join with no loop, as strangers may by chance.

    In a grid, the corners and the border show how well one joint is borne out.
    """
    ends, sizes = labels[reconstruction.links()], np.bincount(labels)
    tree = np.bincount(ends[:, 0], ends[:, 0] == ends[:, 1], len(sizes)) < sizes
    tried = [pair[0] for pair, llr in reconstruction.told.items() if llr > 0]
    tree[labels[[*reconstruction.seam_odds.built, *tried]]] = False
    judged = reconstruction.board.pinned | (not reconstruction.is_grid)
    return np.asarray((tree & (sizes < len(labels)))[labels] & judged)


def _past_necks(reconstruction: Reconstruction, held: Constraints, among: Flags) -> Flags:
    """Return which links lie in no narrow neck that has a seam. Joints count as they do alone."""
    links, odds, cluster = reconstruction.links(), reconstruction.seam_odds, reconstruction.cluster
    joints, behind = len(links) - len(reconstruction.seams), np.zeros(len(cluster), bool)
    shares = held.llrs[:joints] / held.needed[:joints]
    llrs = np.append(NECK * odds.needed * shares, reconstruction.seam_llrs)
    for label in np.unique(cluster[among & reconstruction.board.pinned]):
        own, suspects = cluster[links[:, 0]] == label, odds.open[cluster[odds.open] == label]
        weights = np.where(np.isin(np.arange(len(cluster)), odds.built), len(cluster), 1)
        weights *= cluster == label
        behind |= behind_necks(links[own], llrs[own], weights, suspects, NECK * odds.needed)
    neck = behind[links].sum(axis=1) == 1
    group = components(len(cluster), links[~neck])[np.where(behind[links[:, 0]], *links.T)]
    return ~(neck & np.isin(group, group[joints:][neck[joints:]]))
