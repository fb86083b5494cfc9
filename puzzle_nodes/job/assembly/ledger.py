"""Keep what is known of each piece in the job file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from puzzle_nodes.job.assembly.placer import Placer
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.state.job_file import JobFile, PieceState


class Ledger:
    def __init__(self, file: JobFile, table: TableMap, placer: Placer) -> None:
        """What the file holds replaces what the map and the placer have."""
        self._file, self._table, self._placer = file, table, placer
        for number, state in file.pieces().items():
            if state.pose:
                table.put(number, state.pose)
            else:
                table.forget(number)
            placer.laid |= {number} if state.laid else set()
            placer.troubles |= {number: state.trouble} if state.trouble else {}
        table.strangers = [np.array(outline) for outline in file.fact("strangers", [])]
        table.changed.clear()
        self._strangers = list(map(id, table.strangers))
        # Version 1 of the file had one piece in hand at most.
        one = file.fact("in_hand")
        for number, nozzle, trail in [(one[0], 0, one[1])] if one else file.fact("in_hands", []):
            placer.hand.restore(number, nozzle, trail)
        self.interrupted = [number for number in placer.hand.trails if number not in placer.laid]
        """The pieces that were on their way when the job was last cut off."""
        placer.hand.on_way = self._set_out

    def save(self, *numbers: int, **facts: Any) -> None:
        """Store these pieces, and all that have moved. The nozzles are empty."""
        trails = self._placer.hand.trails
        numbers = *numbers, *trails
        trails.clear()
        self._store(numbers, facts)

    def _set_out(self) -> None:
        self._store(tuple(self._placer.hand.trails), {})

    def _store(self, numbers: Sequence[int], facts: dict[str, Any]) -> None:
        table, placer, hand = self._table, self._placer, self._placer.hand
        if (strangers := list(map(id, table.strangers))) != self._strangers:
            facts["strangers"] = [outline.tolist() for outline in table.strangers]
        states = {
            n: PieceState(table.poses.get(n), n in placer.laid, placer.troubles.get(n, ""))
            for n in table.changed.union(numbers)
        }
        aboard = [(n, hand.nozzle_of[n], way) for n, way in hand.trails.items() if n in table.poses]
        self._file.save(states, in_hand=None, in_hands=aboard, **facts)
        table.changed.clear()
        self._strangers = strangers
