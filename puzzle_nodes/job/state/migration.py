"""Bring a job file of version 1 or 2 up to version 3."""

import json
import sqlite3
from typing import Any

_TROUBLES = {
    "it was dropped": "LOST",
    "it would not drop in": "JAMMED",
    "the nozzle could not lift it": "UNMOVED",
    "the operator skipped it": "SKIPPED",
    "it is several joined pieces": "JOINED",
    "it lies beyond": "FAR",
    "too narrow": "NARROW",
}
"""How each stored sentence began."""


def migrate(db: sqlite3.Connection) -> None:
    """The caller makes it one transaction."""
    for words, name in _TROUBLES.items():
        db.execute("UPDATE pieces SET trouble = ? WHERE trouble LIKE ?", (name, f"{words}%"))
    db.execute("UPDATE pieces SET trouble = NULL WHERE trouble = ''")
    facts = {name: json.loads(text) for name, text in db.execute("SELECT * FROM facts")}
    scanned, finished = facts.pop("scanned", False), facts.pop("finished", False)
    # Version 1 had one piece in hand at most.
    one, several = facts.pop("in_hand", None), facts.pop("in_hands", [])
    facts |= {
        "stage": "FINISHED" if finished else "SCANNED" if scanned else "SCANNING",
        "carried": [
            _named("piece nozzle trail", each)
            for each in ([[one[0], 0, one[1]]] if one else several)
        ],
        "trips": [_named("picks measures puts", trip) for trip in facts.get("trips", [])],
        "plan": _plan(facts["plan"]) if facts.get("plan") else None,
        "skipped": [n for (n,) in db.execute("SELECT id FROM pieces WHERE trouble = 'SKIPPED'")],
    }
    db.execute("DELETE FROM facts")
    db.executemany(
        "INSERT INTO facts VALUES (?, ?)", ((n, json.dumps(v)) for n, v in facts.items())
    )


def _plan(old: dict[str, Any]) -> dict[str, Any]:
    sections = [
        {"pieces": pieces, "table_from_layout": _named("position angle", pose)}
        for pieces, *pose in old["sections"]
    ]
    site, tray = (old[name] and _named("low high", old[name]) for name in ("site", "tray"))
    return {
        "poses": {number: _named("position angle", pose) for number, *pose in old["poses"]},
        "room": {"puzzle_mm": old["size"], "site": site, "sections": sections, "tray": tray},
    }


def _named(names: str, values: list[Any]) -> dict[str, Any]:
    return dict(zip(names.split(), values, strict=True))
