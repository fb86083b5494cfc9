"""Decide which front belongs to which back: sheet by sheet, and then by shape alone.

One outline proves little, since the pieces of a puzzle are much alike, and a place or a file's name
proves nothing. So places count only on two sheets where most of the pieces agree.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median

import numpy as np
from scipy.optimize import linear_sum_assignment

from puzzle_nodes.matching.association.faces import NEAR, SURE, Faces, Pair
from puzzle_nodes.model.plane.geometry import Floats
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.observation import Observation

_FITS = 0.012
"""On sheets that correspond, most misfits are under this, in piece sizes."""

_FINEST = 0.005
_IN_PLACE, _MOVED = 2.0, 1.6
"""A pair's misfit may be this many times its sheet's usual one, taken as at least `_FINEST`."""

_STANDS_OUT = 0.75
"""Lowe's ratio test: by shape alone, a pair's misfit is at most this share of any rival's."""

_FEWEST = 3
"""It takes this many pieces to show that two sheets correspond."""

_SETTLED = 0.75
"""If this share of the pieces fit in their places, no other sheet is tried."""

_MOVE_COST = 0.35
"""A move of one piece size weighs as much as this step in the logarithm of the misfit."""

_NEVER = 1e3

_Sheet = list[int]


@dataclass(frozen=True)
class _Trial:
    """What comes of taking some backs and some fronts for the same pieces."""

    own: _Sheet
    others: _Sheet
    pairs: list[Pair]
    support: tuple[int, int]
    """How many fit in their places, and how many fit at all. Both are 0 if too few do."""

    @property
    def settled(self) -> bool:
        return self.support[0] >= _SETTLED * max(len(self.own), len(self.others))


def pair_faces(faces: Faces, progress: Progress) -> list[Pair]:
    """Return the pairs that are sure. Each back and each front is in one at most."""
    backs, fronts = _by_sheet(faces.backs), _by_sheet(faces.fronts)
    named, trials = list(_by_name(faces, backs, fronts)), []
    for own, others, moves in named:
        trials.append(_trial(faces, own, others, moves))
        progress("Pairing fronts", len(trials), len(named))
    settled = [trial for trial in trials if trial.settled]
    open_backs = _without(backs, {n for trial in settled for n in trial.own})
    open_fronts = _without(fronts, {n for trial in settled for n in trial.others})
    tried = {(trial.own[0], trial.others[0]) for trial in trials}
    for own, others in _by_votes(faces, open_backs, open_fronts):
        if (own[0], others[0]) not in tried:
            trials.append(_trial(faces, own, others, faces.moves(own, others)))
    pairs = _of_best(trials)
    own = sorted(set(range(len(faces.backs))) - {pair.back for pair in pairs})
    others = sorted(set(range(len(faces.fronts))) - {pair.front for pair in pairs})
    rest = _standing_out(faces.candidates(own, others)) if own and others else []
    limit = min(SURE, _MOVED * median(pair.misfit for pair in pairs)) if pairs else SURE
    return pairs + [pair for pair in rest if pair.misfit < limit]


def _by_sheet(pieces: Sequence[Observation]) -> dict[str, _Sheet]:
    """Return the pieces of each image, by its name less the suffix, but with any page."""
    sheets = defaultdict(list)
    for number, piece in enumerate(pieces):
        sheets[re.sub(r"\.\w+(?=(#\d+)?$)", "", piece.image).lower()].append(number)
    return sheets


def _without(sheets: dict[str, _Sheet], taken: set[int]) -> list[_Sheet]:
    return [sheet for sheet in sheets.values() if len(sheet) >= _FEWEST and sheet[0] not in taken]


def _by_name(
    faces: Faces, backs: dict[str, _Sheet], fronts: dict[str, _Sheet]
) -> Iterator[tuple[_Sheet, _Sheet, Floats]]:
    """Yield the sheets that go together by their names, or else by their order, and the moves.

    Those with too few pieces to prove anything are judged together, as one.
    """
    if 2 * len(backs.keys() & fronts.keys()) > len(backs) or len(backs) != len(fronts):
        sheets = [(backs[name], fronts[name]) for name in backs if name in fronts]
    else:
        sheets = list(zip(backs.values(), fronts.values(), strict=True))
    yield from ((*sheet, faces.moves(*sheet)) for sheet in sheets if len(sheet[0]) >= _FEWEST)
    if small := [sheet for sheet in sheets if len(sheet[0]) < _FEWEST]:
        own, others = ([n for sheet in side for n in sheet] for side in zip(*small, strict=True))
        moves, row, column = np.full((len(own), len(others)), np.inf), 0, 0
        for sheet in small:
            rows, columns = map(len, sheet)
            # A piece that has a picture to itself may lie anywhere in it.
            block = faces.moves(*sheet) * (rows * columns > 1)
            moves[row : row + rows, column : column + columns] = block
            row, column = row + rows, column + columns
        yield own, others, moves


def _by_votes(
    faces: Faces, backs: list[_Sheet], fronts: list[_Sheet]
) -> Iterator[tuple[_Sheet, _Sheet]]:
    """Yield each sheet of backs with those sheets of fronts that most of its shapes point to."""
    others = [n for sheet in fronts for n in sheet]
    sheet_of = np.repeat(np.arange(len(fronts)), [len(sheet) for sheet in fronts])
    for own in backs if fronts else ():
        named = sheet_of[faces.shortlists(own, others)[0]].tolist()
        votes = Counter(sheet for shortlist in named for sheet in set(shortlist))
        for sheet, count in votes.items():
            if 2 * count > min(len(own), len(fronts[sheet])):
                yield own, fronts[sheet]


def _trial(faces: Faces, own: _Sheet, others: _Sheet, moves: Floats) -> _Trial:
    needed = max(_FEWEST, min(len(own), len(others)) // 2 + 1)
    candidates = faces.candidates(own, others, moves)
    near = _assigned([pair for pair in candidates if pair.move < NEAR and pair.misfit < _FITS])
    if len(near) >= needed:
        usual = _usual(near)
        fitting = _assigned(
            [p for p in candidates if p.misfit < usual * (_IN_PLACE if p.move < NEAR else _MOVED)]
        )
        placed = [pair for pair in fitting if pair.move < NEAR]
    else:
        clear = {pair for pair in _standing_out(candidates) if pair.misfit < _FITS}
        fitting = _assigned([pair for pair in candidates if pair.misfit < SURE or pair in clear])
        if len(fitting) < needed:
            return _Trial(own, others, [], (0, 0))
        usual, placed = _usual(fitting), []
    backs, fronts = {pair.back for pair in placed}, {pair.front for pair in placed}
    rest = _standing_out([p for p in candidates if p.back not in backs and p.front not in fronts])
    moved = [pair for pair in rest if pair.misfit < usual * _MOVED]
    return _Trial(own, others, placed + moved, (len(placed), len(fitting)))


def _usual(pairs: list[Pair]) -> float:
    return max(_FINEST, median(pair.misfit for pair in pairs))


def _assigned(candidates: list[Pair]) -> list[Pair]:
    """Return the most that share no face, and of those the ones that fit best and move least."""
    backs, rows = np.unique([pair.back for pair in candidates], return_inverse=True)
    fronts, columns = np.unique([pair.front for pair in candidates], return_inverse=True)
    costs = np.full((len(backs), len(fronts)), _NEVER)
    at = dict(zip(zip(rows.tolist(), columns.tolist(), strict=True), candidates, strict=True))
    for place, pair in at.items():
        costs[place] = math.log(pair.misfit) + _MOVE_COST * min(pair.move, 2)
    chosen = zip(*(each.tolist() for each in linear_sum_assignment(costs)), strict=True)
    return [at[place] for place in chosen if place in at]


def _standing_out(candidates: list[Pair]) -> list[Pair]:
    """Return those that no rival for the back or the front comes close to, as a twin would."""
    of_back, of_front = defaultdict(list), defaultdict(list)
    for pair in candidates:
        of_back[pair.back].append(pair)
        of_front[pair.front].append(pair)
    return [
        pair
        for pair in candidates
        if all(
            rival is pair or pair.misfit < _STANDS_OUT * rival.misfit
            for rival in chain(of_back[pair.back], of_front[pair.front])
        )
    ]


def _of_best(trials: list[_Trial]) -> list[Pair]:
    """Return the pairs of the best supported trials that share no sheet. Names break a tie."""
    backs: set[int] = set()
    fronts: set[int] = set()
    pairs = []
    for trial in sorted(trials, key=lambda trial: trial.support, reverse=True):
        if any(trial.support) and backs.isdisjoint(trial.own) and fronts.isdisjoint(trial.others):
            backs.update(trial.own)
            fronts.update(trial.others)
            pairs += trial.pairs
    return pairs
