"""The requests of the puzzler's page."""

import math
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, request

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.project.folder_store import MOST_PHOTOS
from puzzle_nodes.project.live import LiveProject, Result
from puzzle_nodes.project.lookup import Lookup, look_up
from puzzle_nodes.project.project_file import GRID, PICTURE, PIECES, StoredPhoto
from puzzle_nodes.report.guide.loose_ends import data_uri, without_folders
from puzzle_nodes.vision.io.video import VIDEO_SUFFIXES
from puzzle_nodes.vision.reading import Traced, gather
from puzzle_nodes.web import MOST_UPLOAD_BYTES
from puzzle_nodes.web.server import as_jpeg, field, new_app

_Json = dict[str, Any]
_MOST_ID = 10**9


def puzzler_app(puzzle: LiveProject, gaps: LiveProject) -> Flask:
    """`gaps` has the photos of a built part and of the loose pieces, which may be in both."""
    app = new_app("puzzler.html")
    for name, live in (("puzzle", puzzle), ("gaps", gaps)):
        app.register_blueprint(_routes(name, live), url_prefix=f"/{name}")
    return app


def _routes(name: str, live: LiveProject) -> Blueprint:
    routes = Blueprint(name, __name__)

    def result_at(revision: int) -> Result:
        result = live.result
        return result if result and result.revision == revision else abort(404)

    @routes.get("/state")
    def state() -> _Json:
        working = live.working  # read first: once it is None, the result is the latest
        result, picture = live.result, live.picture()
        return {
            "working": working,
            "failure": without_folders(live.failure),
            "revision": result and result.revision,
            "summary": result and result.layout.summary(),
            "photos": [_card(live, p) for p in live.file.photos() if p.kind != PICTURE],
            "picture": picture and {"number": picture.number, "name": picture.name},
            "removed": [
                {
                    "number": p.number,
                    "name": p.name,
                    "box": p.kind == PICTURE,
                    "erasable": live.store.can_erase(p),
                }
                for p in live.store.removed()
            ],
            "located": result and len(result.layout.picture_px),
            "answers": live.file.answers(),
            "grid": live.file.fact(GRID),
            "built": live.file.built(),
            "mostBytes": MOST_UPLOAD_BYTES,
        }

    @routes.post("/photos", defaults={"kind": PIECES})
    @routes.post("/picture", defaults={"kind": PICTURE})
    def add(kind: str) -> _Json:
        replaces = request.args.get("replaces", type=int)
        live.store.add(request.get_data(), request.args.get("name", ""), kind, replaces)
        live.solve_again()
        return state()

    @routes.delete("/photos/<int:number>")
    def remove(number: int) -> _Json:
        live.store.remove(number)
        live.solve_again()
        return state()

    @routes.post("/removed/<int:number>")
    def put_back(number: int) -> _Json:
        live.store.put_back(number)
        live.solve_again()
        return state()

    @routes.delete("/removed/<int:number>")
    def erase(number: int) -> _Json:
        live.store.erase(number)
        return state()

    @routes.delete("/grid")
    def take_back_grid() -> _Json:
        live.file.keep_fact(GRID, None)
        live.solve_again()
        return state()

    @routes.get("/photos/<int:number>.jpg")
    def shown(number: int) -> Response:
        return as_jpeg(live.store.shown(number))

    @routes.post("/built")
    def mark() -> _Json:
        live.file.mark(_ids(), field("built", bool))
        return state()

    @routes.route("/answers", methods=["POST", "DELETE"])
    def answer() -> _Json:
        if len(set(pair := _ids())) != 2 or len(pair) != 2:
            raise BadInput("an answer names two pieces")
        live.file.answer(
            pair[0], pair[1], field("fits", bool) if request.method == "POST" else None
        )
        live.solve_again()
        return state()

    @routes.get("/guide/<int:revision>.json")
    def guide(revision: int) -> _Json:
        return result_at(revision).guide.data

    @routes.get("/guide/<int:revision>/map.jpg")
    def guide_map(revision: int) -> Response:
        return as_jpeg(result_at(revision).guide.map.jpeg)

    @routes.get("/guide/<int:revision>/<int:number>.jpg")
    def guide_photo(revision: int, number: int) -> Response:
        photos = result_at(revision).guide.photos
        return as_jpeg(photos[number].jpeg if number < len(photos) else None)

    @routes.post("/find")
    def find() -> _Json:
        result, name = live.result, request.args.get("name", "photo")
        found = look_up(live, result, request.get_data(), name)
        return {"revision": result and result.revision, "pieces": list(map(_found, found))}

    return routes


def _ids() -> list[int]:
    ids = field("pieces", list)
    if not all(type(each) is int and 0 <= each < _MOST_ID for each in ids):
        raise BadInput("pieces are named by their numbers")
    return ids


def _card(live: LiveProject, photo: StoredPhoto) -> _Json:
    card: _Json = {
        "number": photo.number,
        "file": photo.file.rpartition("/")[2],
        "name": photo.name,
    }
    if traced := live.store.traced(photo):
        loose, groups, problems = _contents(traced)
        problems = result.problems.get(traced, problems) if (result := live.result) else problems
        card |= {"pieces": loose, "groups": groups, "advice": list(map(_advice, problems))}
    return card


@lru_cache(maxsize=2 * MOST_PHOTOS)
def _contents(traced: Traced) -> tuple[int, int, list[str]]:
    reading = gather([traced])
    groups = sum(seen.is_group for seen in reading.pieces)
    return len(reading.tracks) - groups, groups, reading.problems


def _advice(problem: str) -> str:
    """Return a line without its file's name, which the card has, but with any page's number."""
    name, _, words = without_folders(problem).partition(": ")
    page = re.search(r"#(\d+)$", name)
    video = Path(name.rpartition("#")[0]).suffix.lower() in VIDEO_SUFFIXES
    return f"{'frame' if video else 'page'} {page[1]}: {words}" if page else words


def _found(lookup: Lookup) -> _Json:
    return {
        "id": lookup.id,
        "alike": lookup.alike,
        "turn": None if lookup.angle is None else round(math.degrees(lookup.angle)),
        "inPicture": lookup.in_picture,
        "picture": lookup.seen.cutout and data_uri(lookup.seen.cutout.jpeg),
    }
