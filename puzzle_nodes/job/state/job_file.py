"""The job's state, in one SQLite file that is written as the job goes."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from puzzle_nodes.job.state.job_state import JobState, PieceState, Sighted
from puzzle_nodes.job.state.migration import migrate
from puzzle_nodes.job.state.records import to_json, typed
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.group_arrays import group_arrays, stored_outline, with_groups
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, SIDE_POINTS, Observation
from puzzle_nodes.model.puzzle.print_arrays import print_arrays, with_prints

FORMAT_VERSION = 3
JOB_FILE = "job.sqlite"

_APPLICATION_ID = int.from_bytes(b"PZLJ")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE shots (sequence INTEGER PRIMARY KEY, x REAL, y REAL, pieces BLOB NOT NULL);
CREATE TABLE pieces (id INTEGER PRIMARY KEY, x REAL, y REAL, angle REAL, laid INT, trouble TEXT);
COMMIT;
"""


class InUse(BadInput):
    """Another job holds the file."""


class JobFile:
    """Each `save` is stored whole or not at all. Every failure is a `BadInput`."""

    def __init__(self, path: Path | None = None) -> None:
        """Open a job, or begin one if there is no such file. With no path it is kept in memory."""
        self._path = path
        with self._guarded():
            self._db = sqlite3.connect(path or ":memory:", timeout=1)
            # The lock is kept until the file is closed, so that no second job can use it.
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            if not self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._db.executescript(_SCHEMA)
            kind, version = (
                self._db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
            if kind != _APPLICATION_ID or not 0 < version <= FORMAT_VERSION:
                self.close()
                newer = f"this release reads up to version {FORMAT_VERSION}, not {version}"
                raise BadInput(f"{path}: {newer if kind == _APPLICATION_ID else 'not a job file'}")
        try:
            self.state: JobState = self._read(version)
            """As it was last saved."""
        except BadInput:
            self.close()
            raise

    def _read(self, version: int) -> JobState:
        with self._guarded(), self._db as db:
            try:
                if version < FORMAT_VERSION:
                    migrate(db)
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                rows = db.execute("SELECT name, json FROM facts")
                return typed(JobState, {name: json.loads(text) for name, text in rows})
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise BadInput(f"{self._path}: the job file is damaged") from error

    def close(self) -> None:
        self._db.close()

    def shots(self) -> list[Sighted]:
        with self._guarded():
            rows = self._db.execute("SELECT x, y, pieces FROM shots ORDER BY sequence")
            return [Sighted(complex(x, y), _unpacked(blob)) for x, y, blob in rows]

    def pieces(self) -> dict[int, PieceState]:
        with self._guarded():
            return {
                number: PieceState(
                    None if x is None else Pose(complex(x, y), angle),
                    bool(laid),
                    why and Trouble[why],
                )
                for number, x, y, angle, laid, why in self._db.execute("SELECT * FROM pieces")
            }

    def save(
        self,
        state: JobState | None = None,
        pieces: Mapping[int, PieceState] | None = None,
        shots: tuple[int, Iterable[Sighted]] | None = None,
    ) -> None:
        """`shots` replace all from that sequence number on."""
        state = state or self.state
        with self._guarded(), self._db as db:
            for name, value in vars(state).items():
                if value is not getattr(self.state, name):
                    db.execute("REPLACE INTO facts VALUES (?, ?)", (name, to_json(value)))
            for number, piece in (pieces or {}).items():
                pose = piece.pose
                place = (pose.position.real, pose.position.imag, pose.angle) if pose else [None] * 3
                db.execute(
                    "REPLACE INTO pieces VALUES (?, ?, ?, ?, ?, ?)",
                    (number, *place, piece.laid, piece.trouble and piece.trouble.name),
                )
            if shots:
                db.execute("DELETE FROM shots WHERE sequence >= ?", shots[:1])
                for sequence, shot in enumerate(shots[1], shots[0]):
                    row = sequence, shot.camera_mm.real, shot.camera_mm.imag, _packed(shot.pieces)
                    db.execute("INSERT INTO shots VALUES (?, ?, ?, ?)", row)
        self.state = state

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InUse(f"{self._path}: {error}; another job is using it") from error
            cure = "; free some space, and resume" * ("disk" in str(error))
            raise BadInput(f"{self._path}: {error}{cure}") from error


def _packed(pieces: Sequence[Observation]) -> bytes:
    cornerless = np.full((4, SIDE_POINTS), np.nan)
    file = io.BytesIO()
    np.savez(
        file,
        outlines=np.array([*map(stored_outline, pieces)], np.complex64).reshape(-1, OUTLINE_POINTS),
        sides=np.array([cornerless if p.sides is None else p.sides for p in pieces], np.complex64),
        images=np.array([p.image for p in pieces], str),
        centres_px=np.array([p.centre_px for p in pieces], float),
        positions_mm=np.array([p.on_table for p in pieces], complex),
        **print_arrays(pieces),
        **group_arrays(pieces),
    )
    return file.getvalue()


def _unpacked(blob: bytes) -> list[Observation]:
    with np.load(io.BytesIO(blob)) as file:
        arrays = dict(file)
    columns = [
        arrays[name] for name in ("outlines", "sides", "images", "centres_px", "positions_mm")
    ]
    pieces = [
        Observation(
            outline,
            None if np.isnan(sides).any() else sides,
            str(image),
            (float(x), float(y)),
            complex(at),
        )
        for outline, sides, image, (x, y), at in zip(*columns, strict=True)
    ]
    return with_prints(with_groups(pieces, arrays), arrays)
