"""A cluster while it grows: its poses, its seams, and what is left open of its outlines."""

from collections.abc import Iterable

import numpy as np

from puzzle_nodes.matching.freeform.registration import probes_of
from puzzle_nodes.matching.freeform.rings import STEP
from puzzle_nodes.matching.graphs import components, in_short_loops
from puzzle_nodes.matching.neighbourhood import within_reach
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.solving.cuts import cut_weak_groups
from puzzle_nodes.solving.freeform.necks import behind_necks
from puzzle_nodes.solving.freeform.seams import SHORTEST, Judge, Seam
from puzzle_nodes.solving.odds import LEAD
from puzzle_nodes.solving.pose_graph import optimise

_ONE_SEAM = 0.75
"""Of what a cut needs. Dies repeat their tabs, so a stranger may fit one wall perfectly."""

_LONGEST_SEAM = 2.2
"""A longer contact, as with a built part, counts as several."""

_BATCH = 4000


class Island:
    def __init__(self, judge: Judge, start: Cluster) -> None:
        """The seams of `start` are measured afresh, unless this `judge` measured them."""
        self.judge, outlines = judge, judge.outlines
        self.poses = Posed.unmoved(np.arange(len(outlines.counts)))
        self.placed: Flags = np.zeros(len(outlines.counts), bool)
        self.covered = np.zeros(len(outlines.points), np.int8)
        """How many seams each point is in."""
        self.seams: dict[int, dict[int, Seam]] = {}
        """By either of their pieces, and then by the other."""
        laid = Posed.of(start.poses, start.poses.values())
        known = [m for m in start.matches if isinstance(m, Seam) and m.judge is judge]
        if len(known) == len(start.matches) > 0:
            self.add(laid, known)
        else:
            self.add(laid, [])
            self._measure(laid)

    @property
    def taken(self) -> Flags:
        """The outlines that it has, and their mirror images."""
        return self.judge.either_way(self.placed) if len(self.judge.turned) else self.placed

    def _measure(self, laid: Posed) -> None:
        judge, outlines = self.judge, self.judge.outlines
        owner, walls = self.walls_near(laid)
        rank = outlines.counts * len(self.placed) + self.poses.piece
        once = np.flatnonzero(rank[laid.piece[owner]] < rank[walls.piece])
        for some in np.array_split(once, 1 + len(once) // _BATCH):
            pairs, against = laid[owner[some]].seen_from(walls[some]), walls.piece[some]
            found = judge.seams(pairs, against, probes_of(outlines, pairs, against, 2))
            touching = np.flatnonzero(found.contacts.length >= SHORTEST)
            self.add(laid[:0], [found.seam(pair) for pair in touching])

    def add(self, laid: Posed, seams: Iterable[Seam]) -> None:
        self.poses.rotation[laid.piece] = laid.rotation
        self.poses.position[laid.piece] = laid.position
        self.placed[laid.piece] = True
        self.seams |= {piece: {} for piece in laid.piece.tolist()}
        for seam in seams:
            self.seams[seam.piece][seam.other] = self.seams[seam.other][seam.piece] = seam
            self.covered[seam.points] += 1

    def remove(self, pieces: Ints) -> None:
        self.placed[pieces] = False
        for piece in pieces.tolist():
            for other, seam in self.seams.pop(piece).items():
                del self.seams[other][piece]
                self.covered[seam.points] -= 1

    def walls_near(
        self, laid: Posed, among: Ints | None = None, margin: float = 0
    ) -> tuple[Ints, Posed]:
        """Return each placed piece that is within reach of one of `laid`, and the place of that."""
        radii = self.judge.outlines.radii
        walls = self.poses[np.flatnonzero(self.placed) if among is None else among]
        owner, wall = within_reach(
            laid.position, radii[laid.piece] + margin, walls.position, radii[walls.piece]
        )
        return owner, walls[wall]

    def seams_of(self, pieces: Iterable[int]) -> list[Seam]:
        return list({seam: None for p in pieces for seam in self.seams.get(p, {}).values()})

    def optimise(self, pieces: Ints, steps: int) -> None:
        """Move these pieces to close their seams. The others stay."""
        matches = [seam for seam in self.seams_of(pieces.tolist()) if seam.llr > 0]
        if matches:
            ends, edges = np.unique([(m.piece, m.other) for m in matches], return_inverse=True)
            stretches = np.array([(match.stretch, match.other_stretch) for match in matches])
            now, pinned = self.poses[ends], ~np.isin(ends, pieces)
            self.poses.rotation[ends], self.poses.position[ends] = optimise(
                now.rotation, now.position, edges.reshape(-1, 2), stretches, steps, pinned
            )

    def weakly_held(self, needed: float, alone: float, settled: Flags) -> Flags:
        """Return the pieces outside the main part in which no graph cut is under `needed`.

        One seam is not enough, unless its LLR reaches `alone`. The `settled` pieces are taken as
        one, which is in the main part, so the work is that of the others only.
        """
        seams = self.seams_of(np.flatnonzero(self.placed & ~settled).tolist())
        (edges, llrs), count = _graph(seams), len(self.placed)
        lengths = np.array([len(seam.points) * STEP / 2 for seam in seams])
        most = _ONE_SEAM * needed * np.maximum(1, lengths / _LONGEST_SEAM)
        # Crossing these last makes sure that a seam in no loop is seen as a cut.
        late = np.where(settled[edges].any(axis=1), 2, 1)
        good = (llrs > LEAD) & (late == 1)
        late[good] -= in_short_loops(count, edges[good])
        node = np.where(settled, settled.argmax(), np.arange(count))
        edges, llrs = node[edges], np.where(llrs < alone, np.minimum(llrs, most), llrs)
        kept = cut_weak_groups(1 - self.placed, edges, llrs, late, needed).kept
        labels = components(count, edges[kept])[node]
        weights = settled if settled.any() else self.placed * self.judge.outlines.counts
        return np.asarray(self.placed & (labels != np.bincount(labels, weights).argmax()))

    def patches(self, pieces: Flags, counted: Flags, least: int) -> Flags:
        """Return those of `pieces` that hang together with `least` of them that are `counted`."""
        edges, _ = _graph(self.seams_of(np.flatnonzero(pieces).tolist()))
        labels = components(len(pieces), edges[pieces[edges].all(axis=1)])
        return np.asarray(pieces & (np.bincount(labels, pieces & counted) >= least)[labels])

    def loosen(self, needed: float, spared: set[int]) -> Ints:
        """Take off the pieces whose own seams sum to less than `needed`, but for the best held."""
        held = {p: sum(seam.llr for seam in seams.values()) for p, seams in self.seams.items()}
        large = self.judge.outlines.large
        best = max(held, key=lambda piece: (large[piece], held[piece]))
        weak = np.array(
            [p for p in held if held[p] < needed and p != best and p not in spared], int
        )
        self.remove(weak)
        return weak

    def part_at_necks(self, suspects: Ints, needed: float) -> Ints:
        """Take off the groups that less than `needed` holds. Return the pairs that held them."""
        (edges, llrs), weights = (
            _graph(self.seams_of(self.seams)),
            self.placed * self.judge.outlines.counts,
        )
        gone = behind_necks(edges, llrs, weights, suspects, needed)
        self.remove(np.flatnonzero(gone))
        return edges[gone[edges].sum(axis=1) == 1]

    def cluster(self) -> Cluster:
        laid = self.poses[self.placed]
        matches = self.seams_of(self.seams)
        return Cluster(dict(zip(laid.piece.tolist(), laid.poses(), strict=True)), matches)


def _graph(seams: list[Seam]) -> tuple[Ints, Floats]:
    edges = np.array([(seam.piece, seam.other) for seam in seams], int).reshape(-1, 2)
    return edges, np.array([seam.llr for seam in seams])
