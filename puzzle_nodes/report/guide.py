"""The assembly guide: one HTML file that needs no network, and is still of use with no scripts."""

import base64
import cmath
import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from puzzle_nodes.model.canvas import Canvas
from puzzle_nodes.model.geometry import Image, Points, resample_closed, to_xy
from puzzle_nodes.model.layout import Hole, Layout
from puzzle_nodes.model.observation import Observation, Photo, Spot
from puzzle_nodes.model.piece import Piece, typical_size
from puzzle_nodes.report.picture import Drawing
from puzzle_nodes.report.steps import Step, places_in_words, steps_of

_SURE = 0.9
"""A joint with a lower chance is marked as doubtful."""

_PAGE = 18 + 13j
"""The most pieces across and down one printed page of the map."""

_SHAPE_POINTS = 16
"""To a piece size, along an outline that is tapped, or shaded until its step comes."""

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"

_ZOOM = """<div class="zoom"><button aria-label="Zoom in">+</button>
<button aria-label="Zoom out">&minus;</button>
<button aria-label="Show all">&#9633;</button></div>"""

_APP = f"""<div id="app" hidden>
<nav><button id="explore" aria-pressed="true">Explore</button>
<button id="steps" aria-pressed="false">Step by step</button>
<label>Piece <input id="find" type="number" min="0" inputmode="numeric"></label></nav>
<div class="pane" id="map-pane"><canvas id="map" aria-label="The solved puzzle"></canvas>
{_ZOOM}</div>
<div class="pane" id="photo-pane"><canvas id="photo" aria-label="A photo of the pieces"></canvas>
<select id="photos" aria-label="Photo"></select>
{_ZOOM}</div>
<footer><canvas id="turned" width="144" height="144" aria-label="The piece, turned"></canvas>
<p id="words" aria-live="polite"></p>
<div id="stepper" hidden><button id="back">Back</button><button id="next">Next</button>
</div></footer></div>"""

_LEGEND = (
    "Pieces with an orange rim have no sure place. "
    "A dashed line is a doubtful joint, and a blue dot marks a piece that may swap with its twin."
)


def guide_html(
    pieces: Sequence[Piece], layout: Layout, drawing: Drawing, problems: Sequence[str]
) -> bytes:
    canvas = drawing.canvas
    size = typical_size(pieces) * canvas.px_per_unit
    seen = {piece.id: piece.seen for piece in pieces}
    centres = canvas.pixels(np.array([drawing.middles[number] for number in seen]))
    places = dict(zip(seen, centres.tolist(), strict=True))
    photos: dict[Photo, list[tuple[int, Spot]]] = defaultdict(list)
    for number, piece in seen.items():
        if piece.spot:
            photos[piece.spot.photo].append((number, piece.spot))
    names = [spots[0][1].image or seen[spots[0][0]].image for spots in photos.values()]
    doubts = [(j.piece, j.other, round(100 * j.confidence)) for j in layout.doubtful(_SURE)]
    index = {photo: number for number, photo in enumerate(photos)}
    steps = steps_of(layout)
    words = places_in_words({piece.id: piece for piece in pieces}, layout, steps)
    entries = {n: _entry(n, piece, layout, places[n], index) for n, piece in seen.items()}
    for number in seen.keys() - layout.cells.keys():
        outline = drawing.poses[number].apply(seen[number].outline)
        entries[number]["shape"] = _shape(outline, drawing.middles[number], canvas, size)
    for number, where in words.items():
        entries[number]["where"] = where
    data = {
        "size": round(size, 1),
        "photos": names,
        "pieces": [entries.get(number) for number in range(max(seen) + 1)],
        "steps": steps,
        "doubts": doubts,
        "holes": [_hole(hole, canvas, size) for hole in layout.holes],
    }
    legend, goals = _legend(layout), _goals(layout, steps)
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    key = hashlib.sha256(text.encode()).hexdigest()[:16]
    notes = "".join(f"<li>{escape(line)}</li>" for line in problems)
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Puzzle guide</title><style>{_asset('guide.css')}</style></head><body>",
        f"<header><h1>{escape(layout.summary())}</h1><details><summary>",
        f"Key{f', and {len(problems):,} to note' * bool(problems)}</summary>",
        f"<p>{legend}</p><ul>{notes}</ul></details></header>{_APP}",
        '<main id="paper"><p>Each piece has one number, on the map and in its photo.',
        "In a photo, its row and column, counted from 0, stand below that." * bool(layout.cells),
        'In a photo, "by 12" below that means that it joins piece 12.' * bool(words),
        f"{legend}</p>",
        *_map_pages(canvas.image, places, size, doubts),
        _step_list(layout, steps, words) if words else "",
        '<h2>Photos</h2><div id="sheets">' if photos else "<div>",
        *(_sheet(*each, goals) for each in zip(names, photos, photos.values(), strict=True)),
        f'</div></main><script type="application/json" id="data" data-key="{key}">{text}</script>',
        f"<script>{_asset('guide.js')}</script></body></html>\n",
    ]
    return "\n".join(parts).encode(errors="backslashreplace")


def _legend(layout: Layout) -> str:
    holes = "Red shapes are holes" + ", named by row and column" * bool(layout.cells)
    fitted = "Pieces with a green rim go into the built part. " * bool(layout.built)
    return f"{fitted}{holes}. {_LEGEND}"


def _goals(layout: Layout, steps: Sequence[Step]) -> dict[int, str]:
    """Return where each piece goes, in few enough letters to stand on it."""
    goals = {number: f"by {beside}" for number, beside in steps if beside >= 0}
    for number, cell in layout.cells.items():
        goals[number] = f"{cell.island}:" * bool(cell.island) + f"{cell.row},{cell.col}"
    return goals


def _step_list(layout: Layout, steps: Sequence[Step], words: dict[int, str]) -> str:
    lines = []
    for number, _ in steps:
        if number not in layout.cells:
            island = f" island {layout.island_of(number)}" * bool(layout.island_of(number))
            first = "is the built part" if number in layout.built else f"starts{island}"
            lines.append(f"<li><b>{number}</b> {words.get(number, first)}</li>")
    return f'<div id="order"><h2>Order of laying</h2><ul>{"".join(lines)}</ul></div>'


def _shape(outline: Points, origin: complex, canvas: Canvas, size: float) -> list[int]:
    """Return x, y, x, y, ... of an outline on the map, in pixels from a point of the layout."""
    pixels = (outline - origin).conj() * canvas.px_per_unit
    count = max(_SHAPE_POINTS, int(_SHAPE_POINTS * np.abs(np.diff(pixels)).sum() / size))
    return list(np.rint(to_xy(resample_closed(pixels, count)).ravel()).astype(int).tolist())


def _hole(hole: Hole, canvas: Canvas, size: float) -> list[Any]:
    """Return its x and y on the map, and then its row and column or else its shape."""
    at = complex(canvas.pixels(np.array(hole.centre)))
    if hole.cell:
        return [round(at.real), round(at.imag), hole.cell.row, hole.cell.col]
    outline = np.array(hole.outline or [hole.centre], complex)
    return [round(at.real), round(at.imag), _shape(outline, hole.centre, canvas, size)]


def _entry(
    number: int, piece: Observation, layout: Layout, place: complex, photos: dict[Photo, int]
) -> dict[str, Any]:
    entry: dict[str, Any] = {"at": [round(place.real), round(place.imag)]}
    if spot := piece.spot:
        entry["spot"] = [photos[spot.photo], *map(round, (*spot.centre, spot.radius))]
    if number in layout.poses:
        turn = cmath.rect(1, layout.poses[number].angle - (spot.angle if spot else 0))
        entry["turn"] = round(math.degrees(cmath.phase(turn)))
    else:
        entry["why"] = layout.left_out[number]
    if cell := layout.cells.get(number):
        entry["cell"] = [cell.island, cell.row, cell.col]
    elif number in layout.poses and (island := layout.island_of(number)):
        entry["island"] = island
    if piece.is_group:
        entry["built"] = True
    return entry


def _map_pages(
    image: Image, places: dict[int, complex], size: float, doubts: list[tuple[int, int, int]]
) -> list[str]:
    """Return the map in parts that each fill a page. They share one copy of its picture."""
    height, width = image.shape[:2]
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
    lines = "".join(
        f"M{places[a].real:.0f} {places[a].imag:.0f}L{places[b].real:.0f} {places[b].imag:.0f}"
        for a, b, _ in doubts
    )
    across, down = math.ceil(width / size / _PAGE.real), math.ceil(height / size / _PAGE.imag)
    wide, tall = width / across, height / down
    pages = defaultdict(list)
    for number, at in places.items():
        pages[int(at.imag / tall), int(at.real / wide)].append(_text(at.real, at.imag, number))
    parts = [
        f'<svg id="shared"><defs><g id="whole"><image id="picture" width="{width}" '
        f'height="{height}" href="{_uri(jpeg)}"/><path class="doubt" d="{lines}" '
        f'stroke-width="{size / 16:.1f}" stroke-dasharray="{size / 6:.1f}"/></g></defs></svg>'
    ]
    for (row, col), labels in sorted(pages.items()):
        where = f", part {row + 1} down and {col + 1} across" * (len(pages) > 1)
        box = [col * wide - size / 2, row * tall - size / 2, wide + size, tall + size]
        parts.append(
            f'<section><h2>Map{where}</h2><svg viewBox="{" ".join(f"{n:.0f}" for n in box)}" '
            f'font-size="{0.27 * size:.1f}"><use href="#whole"/>{"".join(labels)}</svg></section>'
        )
    return parts


def _sheet(name: str, photo: Photo, spots: list[tuple[int, Spot]], goals: dict[int, str]) -> str:
    radius, labels = float(np.median([spot.radius for _, spot in spots])), []
    height = min(0.38 * radius, photo.width / 5)  # the photo of one long piece may be narrow
    for number, spot in spots:
        x, y = spot.centre
        labels.append(_text(x, y - height / 2, number))
        if number in goals:
            labels.append(_text(x, y + height / 2, goals[number], ' class="to"'))
    runs = np.split(ids := [number for number, _ in spots], np.flatnonzero(np.diff(ids) != 1) + 1)
    numbers = ", ".join(f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1) for run in runs)
    portrait = ' class="one"' * (len(spots) == 1)
    return (
        f"<figure{portrait}><figcaption><bdi>{escape(name)}</bdi>: {numbers}</figcaption><div>"
        f'<img alt="" width="{photo.width}" height="{photo.height}" src="{_uri(photo.jpeg)}">'
        f'<svg viewBox="0 0 {photo.width} {photo.height}" font-size="{height:.1f}">'
        f"{''.join(labels)}</svg></div></figure>"
    )


def _text(x: float, y: float, words: object, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{words}</text>'


def _uri(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def _asset(name: str) -> str:
    return files("puzzle_nodes.report").joinpath(name).read_text(encoding="utf-8")
