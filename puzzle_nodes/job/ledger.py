"""Keep what is known of each piece in the job file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from puzzle_nodes.job.job_file import JobFile, PieceState
from puzzle_nodes.job.placer import Placer
from puzzle_nodes.job.table_map import TableMap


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
        self.interrupted: tuple[int, list[complex]] | None = file.fact("in_hand")
        """The piece that was on its way when the job was last cut off, and that way."""
        placer.hand.on_way = self._set_out

    def save(self, *numbers: int, **facts: Any) -> None:
        """Store these pieces, and all that have moved. The nozzle is empty."""
        table, placer = self._table, self._placer
        if (strangers := list(map(id, table.strangers))) != self._strangers:
            facts["strangers"] = [outline.tolist() for outline in table.strangers]
        states = {
            n: PieceState(table.poses.get(n), n in placer.laid, placer.troubles.get(n, ""))
            for n in table.changed.union(numbers)
        }
        self._file.save(states, **{"in_hand": None} | facts)
        table.changed.clear()
        self._strangers = strangers

    def _set_out(self, number: int, trail: Sequence[complex]) -> None:
        self.save(number, in_hand=(number, trail))
