"""The last step, which trusts no other: do the outlines really fit where the poses put them?

It knows no grid. Whatever overlaps, or leaves its seams open, is taken out. The confidence in the
rest comes from the matches that are left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.windows.outlines import rings_of
from puzzle_nodes.model.plane.axes import axes_of
from puzzle_nodes.model.plane.geometry import Floats, Ints, mirrored
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.model.stages import Joined, finished
from puzzle_nodes.solving.result.confidence import Priors, chances
from puzzle_nodes.solving.result.contact import Contact, measure_contact
from puzzle_nodes.solving.search.cuts import cut_weak_groups
from puzzle_nodes.solving.search.odds import KEPT, LEAST_DOUBT
from puzzle_nodes.solving.search.pose_graph import optimised

OPEN_GAP = 0.05
"""A seam is open if half its length is this far from closing, in piece sizes."""

MOST_OVERLAP = 0.04
"""The share of a piece's area that it may have in common with another. A tab has more."""


@dataclass(frozen=True)
class Verified:
    clusters: list[Cluster]
    confidence: dict[int, float]
    joints: list[Joint]
    """Both are of the pieces that lie face up."""
    rejected: dict[int, str]
    """Why each piece that failed did."""
    doubts: list[Joint]
    """The seams that were parted because look-alikes may have made them."""


def verify(pieces: Sequence[Piece], clusters: Sequence[Cluster], priors: Priors) -> Verified:
    """Return what holds of the clusters, at their final poses."""
    verified = _verified(pieces, clusters, priors)
    counts = {"joints": len(verified.joints), "rejected": len(verified.rejected)}
    finished("Verification", lambda: Joined(pieces, verified.clusters), **counts)
    return verified


def _verified(pieces: Sequence[Piece], clusters: Sequence[Cluster], priors: Priors) -> Verified:
    size, by_id = typical_size(pieces), {piece.id: piece for piece in pieces}
    built = {piece.id: piece.size for piece in pieces if piece.is_group}
    rejected: dict[int, str] = {}
    doubts: list[Joint] = []
    axes = _axes(clusters, by_id, size)
    while clusters := optimised([c for c in clusters if len(c.poses) - len(c.mirrored) > 1], axes):
        matches = [match for cluster in clusters for match in cluster.matches]
        contact = measure_contact(by_id, clusters, size)
        faults, closed = _faults(contact, built), contact.gaps < OPEN_GAP
        rejected |= faults
        cluster = np.full(max(by_id) + 1, len(clusters))
        for number, each in enumerate(clusters):
            cluster[list(each.poses)] = number

        # Evidence for a seam that does not close cannot count in its favour.
        llrs, edges = np.array([match.llr for match in matches]), contact.matched
        llrs = np.where(closed, llrs, np.minimum(llrs, 0))
        seam = np.array([match.is_seam for match in matches])
        cuts = cut_weak_groups(cluster, edges, llrs, 1 - seam, priors.choices + KEPT)
        kept, (by_piece, by_edge) = cuts.kept, chances(cluster, edges, matches, cuts, priors)
        unlikely = closed & kept & (by_edge < 0.5) & (not faults)
        # A misfit spoils the poses around it, so the rest is judged only once it is out.
        sound = ~np.isin(edges, list(faults)).any(axis=1) if faults else closed & kept & ~unlikely
        labels = components(len(cluster), edges[seam & sound])
        if (parted := labels[edges[:, 0]] != labels[edges[:, 1]]).any():
            rows = np.flatnonzero(parted & unlikely & seam)
            rows = rows[np.unique(np.sort(labels[edges[rows]]), True, axis=0)[1]]
            doubts += _doubts(clusters, edges[rows], by_edge[rows])
            clusters = [part for each in clusters for part in _parts(each, labels)]
            continue

        down = {piece for each in clusters for piece in each.mirrored}
        places = np.ones(len(cluster))
        places[list(priors.places)] = list(priors.places.values())
        by_edge /= np.where([m.confirmed for m in matches], 1, places[edges].max(axis=1))
        reported = seam & closed & ~np.isin(edges, list(down)).any(axis=1)
        placed = [piece for each in clusters for piece in each.poses if piece not in down]
        return Verified(
            clusters,
            dict(zip(placed, (by_piece / places)[placed].tolist(), strict=True)),
            list(map(Joint, *edges[reported].T.tolist(), by_edge[reported].tolist())),
            rejected,
            doubts,
        )
    return Verified([], {}, [], rejected, doubts)


def _axes(
    clusters: Sequence[Cluster], pieces: Mapping[int, Piece], size: float
) -> dict[int, complex]:
    """Return those of the pieces that have no cells. Four sides hold the others square."""
    axes = {}
    for cluster in (each for each in clusters if not each.cells):
        for number in cluster.poses:
            rings, down = rings_of(pieces[number], size), number in cluster.mirrored
            axes[number] = axes_of(map(mirrored, rings) if down else rings)
    return axes


def _faults(contact: Contact, built: dict[int, float]) -> dict[int, str]:
    """Return the pieces with more seams open than closed, and the worse of two that overlap.

    `built` has the size of each group. One is never at fault, unless it overlaps a larger.
    """
    ends, gaps = contact.matched[contact.gaps > 0].ravel(), contact.gaps[contact.gaps > 0].repeat(2)
    seams = np.bincount(ends, minlength=contact.matched.max() + 1)
    gaping = np.flatnonzero(2 * np.bincount(ends, gaps >= OPEN_GAP, len(seams)) > seams).tolist()
    faults = {n: "where it seemed to fit, its seams do not close" for n in gaping if n not in built}
    misfit = np.bincount(ends, gaps, len(seams)) / np.maximum(seams, 1)
    for pair in contact.near[contact.overlaps > MOST_OVERLAP].tolist():
        if not faults.keys() & pair:
            other, worse = sorted(pair, key=lambda piece: (-built.get(piece, 0), misfit[piece]))
            faults[worse] = f"where it seemed to fit, it overlaps piece {other}"
    return faults


def _parts(cluster: Cluster, labels: Ints) -> list[Cluster]:
    ids = np.array(list(cluster.poses))
    found, counts = np.unique(labels[ids], return_counts=True)
    return [cluster.only(set(ids[labels[ids] == label].tolist())) for label in found[counts > 1]]


def _doubts(clusters: Sequence[Cluster], pairs: Ints, likely: Floats) -> list[Joint]:
    poses = {
        n: pose for each in clusters for n, pose in each.poses.items() if n not in each.mirrored
    }
    return [
        Joint(one, other, chance, poses[other].inverse() @ poses[one])
        for (one, other), chance in zip(pairs.tolist(), likely.tolist(), strict=True)
        if chance >= LEAST_DOUBT and one in poses and other in poses
    ]
