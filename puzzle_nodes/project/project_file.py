"""`project.sqlite`: a served project's photos, answers and progress, kept by transactions."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from puzzle_nodes.model.errors import BadInput

FORMAT_VERSION = 2
PROJECT = "project.sqlite"

PIECES, PICTURE, EARLIER = "pieces", "picture", "earlier"
"""What a photo is: one of pieces, one of the box, or one that an earlier result traced."""

GRID, ADDRESS = "grid", "address"
"""The facts: the puzzle's rows and columns, and the address at which it was last served."""

_MIGRATIONS = (
    """
CREATE TABLE photos (
    number INTEGER PRIMARY KEY, kind TEXT NOT NULL, file TEXT NOT NULL, name TEXT NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE answers (one INTEGER, other INTEGER, fits INTEGER NOT NULL, UNIQUE (one, other));
CREATE TABLE built (piece INTEGER UNIQUE);
""",
    """
ALTER TABLE photos ADD COLUMN retakes INTEGER;
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
""",
)
"""Each takes a file to the next version, and the first makes one from nothing."""


@dataclass(frozen=True)
class StoredPhoto:
    number: int
    """It is never given again."""
    kind: str
    file: str
    """From the project's folder, with forward slashes."""
    name: str
    """What its owner called it. It is only ever shown."""
    retakes: int | None = None
    """If it is a retake, the number of the photo's first take."""

    @property
    def first_take(self) -> int:
        return self.retakes or self.number


class ProjectFile:
    """Any thread may use it. It stays locked, so that no second server opens it."""

    def __init__(self, folder: Path) -> None:
        self._path, self._lock = folder / PROJECT, threading.Lock()
        with self._explained():
            self._db = sqlite3.connect(self._path, timeout=0.5, check_same_thread=False)
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise BadInput(f"{self._path}: written by a later release, which is needed for it")
            for number, steps in enumerate(_MIGRATIONS[version:], version + 1):
                self._db.executescript(f"BEGIN; {steps} PRAGMA user_version = {number}; COMMIT")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def photos(self, removed: bool = False) -> list[StoredPhoto]:
        with self._transaction() as db:
            query = "SELECT number, kind, file, name, retakes FROM photos WHERE removed = ?"
            return [StoredPhoto(*row) for row in db.execute(query, (removed,))]

    def files(self) -> set[str]:
        """Return those of all the photos that it has ever had."""
        with self._transaction() as db:
            return {file for (file,) in db.execute("SELECT file FROM photos")}

    def next_number(self) -> int:
        with self._transaction() as db:
            return int(db.execute("SELECT coalesce(max(number), 0) + 1 FROM photos").fetchone()[0])

    def change_photos(self, added: Sequence[StoredPhoto], removed: Sequence[StoredPhoto]) -> None:
        """A photo that was removed may be added again."""
        with self._transaction() as db:
            db.executemany("REPLACE INTO photos VALUES (?, ?, ?, ?, 0, ?)", map(astuple, added))
            numbers = [(photo.number,) for photo in removed]
            db.executemany("UPDATE photos SET removed = 1 WHERE number = ?", numbers)

    def answers(self) -> list[tuple[int, int, bool]]:
        with self._transaction() as db:
            rows = db.execute("SELECT one, other, fits FROM answers ORDER BY rowid")
            return [(one, other, bool(fits)) for one, other, fits in rows]

    def answer(self, one: int, other: int, fits: bool | None) -> None:
        """None takes an answer back."""
        pair = sorted((one, other))
        with self._transaction() as db:
            db.execute("DELETE FROM answers WHERE one = ? AND other = ?", pair)
            if fits is not None:
                db.execute("INSERT INTO answers VALUES (?, ?, ?)", (*pair, fits))

    def built(self) -> list[int]:
        """Return the pieces that are marked as built, in the order of marking."""
        with self._transaction() as db:
            return [piece for (piece,) in db.execute("SELECT piece FROM built ORDER BY rowid")]

    def mark(self, pieces: Sequence[int], built: bool) -> None:
        with self._transaction() as db:
            rows = [(piece,) for piece in pieces]
            db.executemany("DELETE FROM built WHERE piece = ?", rows)
            db.executemany("INSERT OR IGNORE INTO built VALUES (?)", rows * built)

    def fact(self, name: str) -> Any:
        with self._transaction() as db:
            row = db.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
            return row and json.loads(row[0])

    def keep_fact(self, name: str, value: Any) -> None:
        with self._transaction() as db:
            db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._db:
            yield self._db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            busy = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY
            cause = "this project is being served already" if busy else error
            raise BadInput(f"{self._path}: {cause}") from error
