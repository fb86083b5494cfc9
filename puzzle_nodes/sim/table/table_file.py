"""Keep the simulated table in a file as it changes, so that it outlives a kill."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.sim.table.attendant import Attendant
from puzzle_nodes.sim.table.gantry import Gantry
from puzzle_nodes.sim.table.state import Table

FORMAT_VERSION = 1
TABLE_FILE = "simulator.sqlite"

_SCHEMA = f"""
BEGIN;
DROP TABLE IF EXISTS pieces;
DROP TABLE IF EXISTS facts;
CREATE TABLE pieces (id INTEGER PRIMARY KEY, x, y, angle, seated, raised, away, laid, face_down);
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
"""


class TableFile:
    def __init__(
        self, folder: Path, table: Table, gantry: Gantry, attendant: Attendant, resume: bool
    ) -> None:
        """To `resume`, the table first becomes as the file has it."""
        self._path, self._lock = folder / TABLE_FILE, threading.Lock()
        self._table, self._gantry, self._attendant = table, gantry, attendant
        layout = [(p.position, r) for p, r in zip(table.first_poses, table.radii, strict=True)]
        self._scatter = hashlib.sha256((np.round(layout, 2) + 0j).tobytes()).hexdigest()
        self._rows, self._mark = np.nan * table.rows(), object()
        with self._guarded():
            self._db = sqlite3.connect(self._path, check_same_thread=False)
            # A kill loses nothing that the system has been handed, and no power cut is simulated.
            self._db.execute("PRAGMA synchronous = OFF")
            self._db.execute("PRAGMA journal_mode = TRUNCATE")
            if resume:
                self._restore()
            self._db.executescript(_SCHEMA)
        self._save()
        gantry.changed = self._save

    def close(self) -> None:
        self._gantry.changed = lambda: None
        with self._lock:
            self._db.close()

    def _restore(self) -> None:
        if (version := self._db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
            raise BadInput(
                f"{self._path}: this release reads version {FORMAT_VERSION}, not {version}"
            )
        facts = {name: json.loads(text) for name, text in self._db.execute("SELECT * FROM facts")}
        if facts["scatter"] != self._scatter:
            raise BadInput(
                f"{self._path}: that job had other pieces or another table; "
                "simulate the same, or ask for a new job"
            )
        rows = self._db.execute("SELECT * FROM pieces ORDER BY id").fetchall()
        self._table.restore(np.array(rows)[:, 1:])
        self._attendant.restore(facts["attendant"])
        self._gantry.wait(facts["time_s"], "before the interruption")
        self._gantry.events.update(facts["events"])
        for number, x, y, angle in facts["held"]:
            self._gantry.events["pieces that fell as a valve closed"] += 1
            self._table.drop(number, Pose(complex(x, y), angle))

    def _save(self) -> None:
        gantry = self._gantry
        held = [(n.held[0], n.table_from_axis @ n.held[1]) for n in gantry.nozzles if n.held]
        if (mark := (len(self._table.history), self._attendant.prompts, held)) == self._mark:
            return
        facts: dict[str, Any] = {
            "scatter": self._scatter,
            "held": [(n, pose.position.real, pose.position.imag, pose.angle) for n, pose in held],
            "attendant": self._attendant.record(),
            "time_s": gantry.time_s,
            "events": {name: int(count) for name, count in gantry.events.items()},
        }
        with self._lock, self._guarded(), self._db as db:
            rows = self._table.rows()
            changed = np.flatnonzero((rows != self._rows).any(axis=1)).tolist()
            values = ((number, *rows[number].tolist()) for number in changed)
            db.executemany("REPLACE INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
            texts = ((name, json.dumps(value)) for name, value in facts.items())
            db.executemany("REPLACE INTO facts VALUES (?, ?)", texts)
            self._rows, self._mark = rows, mark

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise BadInput(f"{self._path}: {error}") from error
