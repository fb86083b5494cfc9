"""Name a piece that is seen again, at any angle and any scale."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from puzzle_nodes.matching.sides.look_alikes import Prints
from puzzle_nodes.matching.silhouettes import Silhouettes
from puzzle_nodes.matching.superposition import Registration, superpose
from puzzle_nodes.model.plane.geometry import Ints, Points
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.colours import are_printed
from puzzle_nodes.model.puzzle.piece import Outlined, Piece, typical_size

_RIVALS = 4
_MOST_COPIES = 8

_WORST = 0.01
"""Two scans of one piece differ by less than this, in piece sizes."""

_STANDS_OUT = 0.55
"""Lowe's ratio test: a piece is known if its misfit is at most this share of the next few
pieces'. The best match of a stranger has about 0.85."""

_LIKELY = 0.65
_ALIKE = 2.0
"""Pieces that stand out, with misfits within this factor, cannot be told apart."""

_USUAL_STRANGER = 0.016
"""The next few count as no worse than this, for a small puzzle has few rivals."""

_MOST_LEEWAY = 1.5
"""Both limits are up to this much wider in a cut whose pieces differ far more than a grid's."""

_ENOUGH, _SAMPLE = 30, 9
"""From so many pieces on, a sample's nearest rivals show how much they differ."""


@dataclass(frozen=True)
class Recognition:
    id: int | None
    """The known piece's, or None for a stranger. A bare observation's is its place in the list."""
    angle: float = 0.0
    """The counter-clockwise turn, in radians, that makes it lie as it did when first seen."""
    alike: tuple[int, ...] = ()
    """Others that it may be: the twins of a known piece, or the nearest match of a stranger."""


class Recogniser:
    def __init__(self, pieces: Sequence[Outlined]) -> None:
        self._pieces, self._silhouettes = pieces, _silhouettes(pieces)
        self._ids = [p.id if isinstance(p, Piece) else n for n, p in enumerate(pieces)]
        self._prints = Prints(pieces) if are_printed(pieces) else None
        self._size = typical_size(pieces) if pieces else 1.0

    def identify(
        self, seen: Sequence[Outlined], progress: Progress = no_progress
    ) -> list[Recognition]:
        """Return which of the known pieces each of these is."""
        if not seen or not self._pieces:
            return [Recognition(None)] * len(seen)
        found, turns, _ = self._silhouettes.most_alike(_silhouettes(seen), _MOST_COPIES + _RIVALS)
        results = []
        for piece, numbers, turn in zip(seen, found, turns, strict=True):
            results.append(self._judge(piece, numbers, turn))
            progress("Recognising", len(results), len(seen))
        # Print tells twins apart, and pieces whose tabs are all alike.
        for number, named in (
            self._prints.identify(seen, _STANDS_OUT).items() if self._prints else ()
        ):
            if results[number].id is None or results[number].alike:
                results[number] = Recognition(*named)
        ids = self._ids
        return [
            Recognition(
                None if r.id is None else ids[r.id], r.angle, tuple(ids[n] for n in r.alike)
            )
            for r in results
        ]

    @cached_property
    def _leeway(self) -> float:
        if len(self._pieces) < _ENOUGH:
            return 1.0
        sample = self._pieces[:: len(self._pieces) // _SAMPLE]
        found, turns, _ = self._silhouettes.most_alike(_silhouettes(sample), 1 + _RIVALS)
        fits = map(self._fit, sample, found, turns)
        rival = np.median([np.sort(fit.distance)[1] for fit in fits])
        return float(np.clip(rival / (2 * _USUAL_STRANGER), 1, _MOST_LEEWAY))

    def _fit(self, piece: Outlined, numbers: Ints, turns: Points) -> Registration:
        outlines = np.array([self._pieces[n].outline[::2] / self._pieces[n].size for n in numbers])
        return superpose(piece.outline[::3] / piece.size, outlines, turns)

    def _judge(self, piece: Outlined, numbers: Ints, turns: Points) -> Recognition:
        fit = self._fit(piece, numbers, turns)
        order = np.argsort(fit.distance)
        # A scan errs as far on a small piece as on any, which is more of its own size.
        share = min(1.0, self._pieces[numbers[order[0]]].size / self._size) / self._leeway
        misfits = np.append(share * fit.distance[order], [np.inf] * _RIVALS).clip(
            max=_USUAL_STRANGER
        )
        near = range(min(_MOST_COPIES, len(order)))
        shares = np.array([misfits[n] / misfits[n + 1 : n + 1 + _RIVALS].mean() for n in near])
        standing, ids = np.flatnonzero(shares < _STANDS_OUT), numbers[order].tolist()
        if misfits[0] > _WORST:
            return Recognition(None)
        if not len(standing):
            return Recognition(None, alike=tuple(ids[: int(shares[0] < _LIKELY)]))
        twins = [ids[n] for n in range(1, standing[-1] + 1) if misfits[n] < _ALIKE * misfits[0]]
        return Recognition(ids[0], cmath.phase(fit.rotation[order[0]]), tuple(twins))


def _silhouettes(pieces: Sequence[Outlined]) -> Silhouettes:
    return Silhouettes([piece.outline / piece.size for piece in pieces])
