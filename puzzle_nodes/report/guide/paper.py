"""The guide on paper, and wherever scripts do not run: a numbered map, and numbered photos."""

import math
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import groupby
from statistics import median
from typing import Any

from puzzle_nodes.model.puzzle.observation import Photo
from puzzle_nodes.report.guide.content import Guide
from puzzle_nodes.report.guide.loose_ends import data_uri

_PAGE = 18 + 13j
"""The most pieces across and down one printed page of the map."""

_Entries = dict[int, dict[str, Any]]


def paper_of(guide: Guide) -> Iterator[str]:
    data = guide.data
    entries = {number: entry for number, entry in enumerate(data["pieces"]) if entry}
    sheets: dict[int, _Entries] = defaultdict(dict)
    for number, entry in entries.items():
        if "spot" in entry:
            sheets[entry["spot"][0]][number] = entry
    beside, gridded = dict(data["steps"]), any("cell" in entry for entry in entries.values())
    goals = {n: _goal(entry, beside.get(n, -1), data["islands"]) for n, entry in entries.items()}
    yield from [
        f"<h1>{escape(data['summary'])}</h1>",
        f'<ul id="notes">{"".join(f"<li>{escape(line)}</li>" for line in data["notes"])}</ul>',
        "<p>Each piece has one number, on the map and in its photo. Below that in a photo,",
        '"3,12" is its row and column, and "2:3,12" the same in island 2.'
        if gridded
        else '"by 12" means that it joins piece 12.',
        "Turn it until its arrow points to the top.</p>",
        '<p id="key">Striped shapes are holes. Pieces with an orange rim have no sure place, and',
        "those with a green rim go into a built part. A dashed line is a doubt, and a blue dot",
        "marks a piece that may swap with its twin.</p>",
        *_map_pages(guide, entries),
        _loose_ends(data, entries),
        _step_list(data, entries),
        '<div id="sheets">',
    ]
    for number, photo in enumerate(guide.photos):
        yield _sheet(data["photos"][number], photo, sheets[number], goals)
    yield "</div>"


def _goal(entry: dict[str, Any], beside: int, islands: int) -> str:
    """Return where a piece goes, in few enough letters to stand on it."""
    if "cell" in entry:
        return f"{entry['island']}:" * (islands > 1) + "{},{}".format(*entry["cell"])
    return f"by {beside}" * (beside >= 0)


def _loose_ends(data: dict[str, Any], entries: _Entries) -> str:
    lines = [f"Missing from the photos: at least {data['missing']:,}."] * bool(data["missing"])
    lines += [f"Piece {n}: {e['why']}. {e['todo']}" for n, e in entries.items() if "why" in e]
    lines += [doubt["words"] for doubt in data["doubts"]]
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f'<div id="reasons"><h2>Left to do</h2><ul>{items}</ul></div>' * bool(lines)


def _step_list(data: dict[str, Any], entries: _Entries) -> str:
    lines = []
    for number, _ in data["steps"]:
        if "cell" not in (entry := entries[number]):
            island = f" island {entry['island']}" * (data["islands"] > 1)
            first = "is the built part" if "group" in entry else f"starts{island}"
            lines.append(f"<li><b>{number}</b> {entry.get('where', first)}</li>")
    return f'<div id="order"><h2>Order of laying</h2><ul>{"".join(lines)}</ul></div>' * bool(lines)


def _map_pages(guide: Guide, entries: _Entries) -> list[str]:
    """Return the map in parts that each fill a page. They share one copy of its picture."""
    width, height, size = guide.map.width, guide.map.height, guide.data["size"]
    lines = "".join(
        "M{} {}L{} {}".format(*(xy for number in doubt["pieces"] for xy in entries[number]["at"]))
        for doubt in guide.data["doubts"]
    )
    across, down = math.ceil(width / size / _PAGE.real), math.ceil(height / size / _PAGE.imag)
    wide, tall = width / across, height / down
    pages: dict[tuple[int, int], _Entries] = defaultdict(dict)
    for number, entry in entries.items():
        pages[int(entry["at"][1] / tall), int(entry["at"][0] / wide)][number] = entry
    parts = [
        f'<svg id="shared"><defs><g id="whole"><image id="picture" width="{width}" '
        f'height="{height}" href="{data_uri(guide.map.jpeg)}"/><path class="doubt" d="{lines}" '
        f'stroke-width="{size / 16:.1f}" stroke-dasharray="{size / 6:.1f}"/></g></defs></svg>'
    ]
    for (row, col), own in sorted(pages.items()):
        where = f", part {row + 1} down and {col + 1} across" * (len(pages) > 1)
        box = [col * wide - size, row * tall - size, wide + 1.5 * size, tall + 1.5 * size]
        labels = [_text(entry["at"][0], entry["at"][1], number) for number, entry in own.items()]
        parts.append(
            f'<section><h2>Map{where}</h2><svg viewBox="{" ".join(f"{n:.0f}" for n in box)}" '
            f'font-size="{0.27 * size:.1f}"><use href="#whole"/>{"".join(labels)}'
            f"{_rulers(own, size)}</svg></section>"
        )
    return parts


def _rulers(entries: _Entries, size: float) -> str:
    """Return each row's number left of its first piece on a page, and each column's above."""
    firsts: dict[tuple[int, int, int], list[int]] = {}
    gridded = (entry for entry in entries.values() if "cell" in entry)
    for entry in sorted(gridded, key=lambda entry: entry["cell"]):
        for axis in (0, 1):
            firsts.setdefault((entry["island"], axis, entry["cell"][axis]), entry["at"])
    return "".join(
        _text(x - 0.8 * size * (1 - axis), y - 0.8 * size * axis, number, "ruler")
        for (_, axis, number), (x, y) in firsts.items()
    )


def _sheet(name: str, photo: Photo, entries: _Entries, goals: dict[int, str]) -> str:
    radius, labels = median(entry["spot"][3] for entry in entries.values()), []
    height = min(0.38 * radius, photo.width / 5)  # the photo of one long piece may be narrow
    for number, entry in entries.items():
        _, x, y, reach = entry["spot"]
        if "turn" in entry and "back" not in entry and "group" not in entry:
            labels.append(
                f'<path class="top" d="M0-1l.16.3h-.32z" '
                f'transform="translate({x} {y})rotate({entry["turn"]})scale({reach})"/>'
            )
        labels.append(_text(x, y - height / 2, number))
        labels.append(_text(x, y + height / 2, goals[number], "to") * bool(goals[number]))
    counted = groupby(enumerate(entries), lambda each: each[1] - each[0])
    runs = ([number for _, number in run] for _, run in counted)
    numbers = ", ".join(f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1) for run in runs)
    portrait = ' class="one"' * (len(entries) == 1)
    return (
        f"<figure{portrait}><figcaption><bdi>{escape(name)}</bdi>: {numbers}</figcaption><div>"
        f'<img alt="" width="{photo.width}" height="{photo.height}" src="{data_uri(photo.jpeg)}">'
        f'<svg viewBox="0 0 {photo.width} {photo.height}" font-size="{height:.1f}">'
        f"{''.join(labels)}</svg></div></figure>"
    )


def _text(x: float, y: float, words: object, kind: str = "") -> str:
    attribute = f' class="{kind}"' * bool(kind)
    return f'<text x="{x:.0f}" y="{y:.0f}"{attribute}>{words}</text>'
