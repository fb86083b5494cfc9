"""The guide as one HTML file that needs no network."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from itertools import chain

from puzzle_nodes.report.guide.content import Guide
from puzzle_nodes.report.guide.paper import paper_of

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def guide_html(guide: Guide, key: str) -> Iterator[bytes]:
    """Yield the file in parts, for it holds a copy of every photo.

    A browser keeps its marks under `key`, which is hexadecimal.
    """
    text = json.dumps(guide.data, separators=(",", ":")).replace("<", "\\u003c")
    head = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Puzzle guide</title><style>{_assets('guide.css', 'paper.css')}</style></head>",
        '<body><div id="guide" hidden></div><main id="paper">',
    ]
    tail = [
        "</main>",
        f'<script type="application/json" id="data" data-key="{key}">{text}</script>',
        f"<script>{_assets('pane.js', 'words.js', 'guide.js', 'file.js')}</script></body></html>",
    ]
    for part in chain(head, paper_of(guide), tail):
        yield f"{part}\n".encode(errors="backslashreplace")


def key_in(html: bytes) -> str:
    found = re.search(rb'id="data" data-key="([0-9a-f]+)"', html)
    return found[1].decode() if found else ""


def _assets(*names: str) -> str:
    folder = files("puzzle_nodes.report.guide") / "static"
    return "".join((folder / name).read_text(encoding="utf-8") for name in names)
