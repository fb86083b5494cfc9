"""The last step, which trusts no other: do the outlines really fit where the poses put them?

It knows no grid. Whatever overlaps, or leaves its seams open, is taken out. The confidence in the
rest comes from the matches that are left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.model.stages import Joined, finished
from puzzle_nodes.solving.result.contact import Contact, measure_contact
from puzzle_nodes.solving.search.cuts import cut_weak_groups
from puzzle_nodes.solving.search.odds import KEPT
from puzzle_nodes.solving.search.pose_graph import optimised

OPEN_GAP = 0.05
"""A seam is open if half its length is this far from closing, in piece sizes."""

MOST_OVERLAP = 0.04
"""The share of a piece's area that it may have in common with another. A tab has more."""

_MOST_CONFIDENCE = 0.9999
"""The odds assume that errors are independent, which no real puzzle bears out beyond this."""

_DOUBLES = 0.045
"""Dies repeat shapes, and even whole patches, so a near double may stand in for a missing piece.
This, times the share that is missing, bounds that chance on the real dies that were measured."""

_BEYOND_DOUBLES, _FADING = 40.0, 4.0
"""Near these log odds, which take three or four good joints, that chance fades away."""


@dataclass(frozen=True)
class Priors:
    """What stood against a match before its evidence was seen."""

    choices: float
    """The negative log prior of one match."""
    unmated: float
    """The share of the tabs and blanks that have no mate."""
    places: Mapping[int, float]
    """In how many ways each piece would fit, weighted by how well. A twin has two places."""


@dataclass(frozen=True)
class Verified:
    clusters: list[Cluster]
    confidence: dict[int, float]
    joints: list[Joint]
    """Both are of the pieces that lie face up."""
    rejected: dict[int, str]
    """Why each piece that failed did."""

    def no_worse_than(self, start: "Verified") -> "Verified":
        """Return it with each cluster of `start` as it was, if that kept most and gained none."""
        own = [set(cluster.poses) for cluster in self.clusters]
        faces = (each.only(each.poses.keys() - each.mirrored) for each in start.clusters)
        same = [
            Cluster(each.poses, each.matches)
            for each in faces
            if all(pieces <= each.poses.keys() or pieces.isdisjoint(each.poses) for pieces in own)
            and any(2 * len(pieces & each.poses.keys()) > len(each.poses) for pieces in own)
        ]
        kept = {piece for each in same for piece in each.poses}
        return Verified(
            same + [each for each in self.clusters if kept.isdisjoint(each.poses)],
            self.confidence | {piece: start.confidence[piece] for piece in kept},
            [joint for joint in start.joints if joint.piece in kept]
            + [joint for joint in self.joints if joint.piece not in kept],
            {piece: why for piece, why in self.rejected.items() if piece not in kept},
        )


def verify(pieces: Sequence[Piece], clusters: Sequence[Cluster], priors: Priors) -> Verified:
    """Return what holds of the clusters, at their final poses."""
    verified = _verified(pieces, clusters, priors)
    counts = {"joints": len(verified.joints), "rejected": len(verified.rejected)}
    finished("Verification", lambda: Joined(pieces, verified.clusters), **counts)
    return verified


def _verified(pieces: Sequence[Piece], clusters: Sequence[Cluster], priors: Priors) -> Verified:
    size, by_id = typical_size(pieces), {piece.id: piece for piece in pieces}
    built = {piece.id for piece in pieces if piece.is_group}
    rejected: dict[int, str] = {}
    while clusters := optimised([c for c in clusters if len(c.poses) - len(c.mirrored) > 1]):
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
        # A misfit spoils the poses around it, so the rest is judged only once it is out.
        sound = ~np.isin(edges, list(faults)).any(axis=1) if faults else closed & cuts.kept
        labels = components(len(cluster), edges[seam & sound])
        if (labels[edges[:, 0]] != labels[edges[:, 1]]).any():
            clusters = [part for each in clusters for part in _parts(each, labels)]
            continue

        down = {piece for each in clusters for piece in each.mirrored}
        by_piece, by_edge = _chances(cuts.by_piece, priors), _chances(cuts.by_edge, priors)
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
        )
    return Verified([], {}, [], rejected)


def _faults(contact: Contact, built: set[int]) -> dict[int, str]:
    """Return the pieces with more seams open than closed, and the worse of two that overlap.

    A `built` part is never the one at fault, unless it overlaps another.
    """
    ends, gaps = contact.matched[contact.gaps > 0].ravel(), contact.gaps[contact.gaps > 0].repeat(2)
    seams = np.bincount(ends, minlength=contact.matched.max() + 1)
    gaping = np.flatnonzero(2 * np.bincount(ends, gaps >= OPEN_GAP, len(seams)) > seams).tolist()
    faults = {n: "where it seemed to fit, its seams do not close" for n in gaping if n not in built}
    misfit = np.bincount(ends, gaps, len(seams)) / np.maximum(seams, 1)
    for pair in contact.near[contact.overlaps > MOST_OVERLAP].tolist():
        if not faults.keys() & pair:
            other, worse = sorted(pair, key=lambda piece: (piece not in built, misfit[piece]))
            faults[worse] = f"where it seemed to fit, it overlaps piece {other}"
    return faults


def _parts(cluster: Cluster, labels: Ints) -> list[Cluster]:
    ids = np.array(list(cluster.poses))
    found, counts = np.unique(labels[ids], return_counts=True)
    return [cluster.only(set(ids[labels[ids] == label].tolist())) for label in found[counts > 1]]


def _chances(llrs: Floats, priors: Priors) -> Floats:
    odds = llrs - priors.choices
    doubles = _DOUBLES * priors.unmated * expit((_BEYOND_DOUBLES - odds) / _FADING)
    return np.asarray(np.minimum(expit(odds), _MOST_CONFIDENCE - doubles))
