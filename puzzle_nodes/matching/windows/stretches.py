"""Divide a long contact with a joined group into stretches of about one side each.

A group's pieces have some play, and its picture is never quite true, so it fits only side by side.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.evidence import Contacts
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.matching.windows.registration import Probes
from puzzle_nodes.matching.windows.rings import STEP
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points, unit

SIDE = 1.6
"""The length of a side with a tab, in piece sizes."""


@dataclass(frozen=True, eq=False)
class Stretches:
    pair: Ints
    """The piece and wall that each lies between. Every pair has at least one."""
    probes: Probes
    """Their `pair` is their stretch."""

    @staticmethod
    def of(outlines: Outlines, probes: Probes, divided: Flags) -> "Stretches":
        """`probes` are at every point. Only the pairs that are to be `divided` get several."""
        counts = np.bincount(probes.pair, minlength=len(divided))
        parts = np.maximum(1, np.rint(counts * STEP / SIDE).astype(int) * divided)
        pair, starts = probes.pair, np.cumsum(counts) - counts
        rank = np.arange(len(pair)) - starts[pair]
        # An outline is closed, so a contact begins after its widest break.
        before = probes.point[starts[pair] + (rank - 1) % counts[pair]]
        breaks = (probes.point - before) % outlines.counts[outlines.piece[probes.point]]
        widest = np.zeros(len(counts), int)
        np.maximum.at(widest, pair, breaks * counts[pair] + rank)
        along = (rank - widest[pair]) % counts[pair]
        stretch = (np.cumsum(parts) - parts)[pair] + along * parts[pair] // counts[pair]
        order = np.argsort(stretch, kind="stable")
        own = Probes(probes.point[order], stretch[order], probes.depth[order])
        return Stretches(np.arange(len(parts)).repeat(parts), own)

    def summed(self, values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(self.pair, values), float)

    def merged(self, contacts: Contacts) -> Contacts:
        """Return the contacts of the pairs, given those of the stretches."""
        pair = self.pair[contacts.pair]
        order = np.argsort(pair << 32 | contacts.point, kind="stable")
        return Contacts(
            self.summed(contacts.score),
            self.summed(contacts.extent).clip(max=1),
            self.summed(contacts.straight).clip(max=1),
            self.summed(contacts.against),
            self.summed(contacts.length),
            pair[order],
            contacts.point[order],
            contacts.wall_point[order],
            contacts.distance[order],
            contacts.angle[order],
        )

    def mean_poses(self, outlines: Outlines, laid: Posed) -> Posed:
        """Return the pose of each pair that is nearest to those of its stretches, along them."""
        first = laid[np.flatnonzero(np.diff(self.pair, prepend=-1))]
        stretch, own = self.probes.pair, outlines.points[self.probes.point].astype(complex)
        pair, off = self.pair[stretch], laid.seen_from(first[self.pair])
        moved, counts = own * off.rotation[stretch] + off.position[stretch], len(first)

        def mean(points: Points) -> Points:
            sums = np.zeros(counts, complex)
            np.add.at(sums, pair, points)
            return sums / np.bincount(pair, minlength=counts).clip(1)

        turn = unit(mean(moved * own.conj()) - mean(moved) * mean(own).conj() + 1e-9)
        return Posed(first.piece, turn, mean(moved) - turn * mean(own)).carried_by(first)
