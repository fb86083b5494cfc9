"""Keep what is known of each piece in the job file."""

from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from puzzle_nodes.job.assembly.placer import Placer
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.job_state import Carried, JobState, PieceState


class Ledger:
    def __init__(self, file: JobFile, table: TableMap, placer: Placer, skips: Set[int]) -> None:
        """What the file holds replaces what the map and the placer have."""
        self._file, self._table, self._placer, self._skips = file, table, placer, skips
        for number, state in file.pieces().items():
            if state.pose:
                table.put(number, state.pose)
            else:
                table.forget(number)
            placer.laid |= {number} if state.laid else set()
            placer.troubles |= {number: state.trouble} if state.trouble else {}
        table.strangers = list(map(np.array, file.state.strangers))
        table.changed.clear()
        self._strangers = list(map(id, table.strangers))
        for each in file.state.carried:
            placer.hand.restore(each.piece, each.nozzle, each.trail)
        self.interrupted = [number for number in placer.hand.trails if number not in placer.laid]
        """The pieces that were on their way when the job was last cut off."""
        placer.hand.on_way = self._set_out

    def save(self, *numbers: int, state: JobState | None = None) -> None:
        """Store these pieces, and all that have moved. The nozzles are empty."""
        trails = self._placer.hand.trails
        numbers = *numbers, *trails
        trails.clear()
        self._store(numbers, state or self._file.state)

    def _set_out(self) -> None:
        self._store(tuple(self._placer.hand.trails), self._file.state)

    def _store(self, numbers: Sequence[int], state: JobState) -> None:
        table, placer, hand = self._table, self._placer, self._placer.hand
        if (strangers := list(map(id, table.strangers))) != self._strangers:
            state = replace(state, strangers=[outline.tolist() for outline in table.strangers])
        pieces = {
            n: PieceState(table.poses.get(n), n in placer.laid, placer.troubles.get(n))
            for n in table.changed.union(numbers)
        }
        ways = ((n, tuple(way)) for n, way in hand.trails.items() if n in table.poses)
        carried = tuple(Carried(n, hand.nozzle_of[n], way) for n, way in ways)
        self._file.save(replace(state, carried=carried, skipped=tuple(self._skips)), pieces)
        table.changed.clear()
        self._strangers = strangers
