"""What `puzzle serve` refuses, and what it keeps."""

import json
import mimetypes
import shutil
import signal
import socket
import sqlite3
from contextlib import closing
from urllib.parse import quote, urlsplit

import cv2
import numpy as np
import pytest

from puzzle_nodes.web import MOST_UPLOAD_BYTES
from puzzle_nodes.web.server import new_app, qr_lines

from browser_support import ask, served, until
from support import puzzle

pytestmark = pytest.mark.xdist_group("server")


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sheets")
    puzzle("generate", "--pieces", 60, "--out", folder)
    return sorted((folder / "pieces").iterdir())


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "project"
    with served("serve", folder) as (_, address):
        yield address, folder


def settled(address):
    return until(lambda: (state := ask(address, "puzzle/state")[1])["working"] is None and state)


def ids_by_place(folder):
    pieces = json.loads((folder / "solution.json").read_text())["pieces"]
    return {tuple(piece["centre_px"]): piece["id"] for piece in pieces}


@pytest.mark.parametrize("path", ["", "puzzle/state", "static/page.js", "guide/guide.js"])
def test_every_request_needs_the_token_and_our_own_host_and_origin(server, path):
    address, root = server[0], f"http://{urlsplit(server[0]).netloc}/"
    assert root.startswith("http://127.0.0.1:")
    assert ask(address, path)[0] == ask(address, path, Origin=root[:-1])[0] == 200
    for start in (root, f"{address[:-2]}/", f"{root}%C3%A9/"):
        assert ask(start, path)[0] == 403
    for header in (
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert ask(address, path, **header)[0] == 403
    # From 3.1 on, waitress refuses a malformed name before the guard sees it.
    assert ask(address, path, Host="[bad")[0] in (400, 403)


def test_the_code_holds_the_address(server):
    halves = {" ": (0, 0), "\u2580": (255, 0), "\u2584": (0, 255), "\u2588": (255, 255)}
    cells = np.array([[halves[c] for c in line] for line in qr_lines(server[0])], np.uint8)
    image = cells.swapaxes(1, 2).reshape(-1, cells.shape[1]).repeat(8, 0).repeat(8, 1)
    assert cv2.QRCodeDetector().detectAndDecode(image)[0] == server[0]


@pytest.mark.parametrize("name", ["../../out.jpg", "C:\\a\\b.PNG", "a.html", "\0\n", "é" * 900])
def test_an_uploads_name_is_no_path(server, sheets, name):
    address, folder = server
    status, state = ask(address, f"puzzle/photos?name={quote(name)}", sheets[1].read_bytes())
    (card,) = state["photos"]
    assert (status, card["pieces"]) == (200, 25)
    assert [path.stem for path in (folder / "photos").iterdir()] == [f"photo-{card['number']}"]
    assert [path.name for path in folder.parent.iterdir()] == ["project"]
    assert ask(address, f"puzzle/photos/{card['number']}", method="DELETE")[1]["photos"] == []
    assert ask(address, f"puzzle/removed/{card['number']}", method="DELETE")[1]["removed"] == []
    assert not any((folder / "photos").iterdir())


def test_bad_requests_get_a_line_and_change_nothing(server):
    address = server[0]
    too_long = {"Content-Length": str(MOST_UPLOAD_BYTES + 1)}
    assert ask(address, "puzzle/photos", b"", **too_long)[0] == 413
    empty = ask(address, "puzzle/photos?name=a.jpg", b"")
    assert empty == (400, {"error": "a.jpg: the file is empty"})
    for path, body in (
        ("built", {"pieces": ["1"], "built": True}),
        ("built", {"pieces": [10**30], "built": True}),
        ("built", {"pieces": [1]}),
        ("built", b"["),
        ("answers", {"pieces": [1, 1], "fits": True}),
    ):
        assert ask(address, f"puzzle/{path}", body)[0] == 400
    state = settled(address)
    assert state["photos"] == state["built"] == state["answers"] == []


def test_an_upload_over_the_limit_is_told_so_though_it_is_still_being_sent(server):
    reply = ask(server[0], "puzzle/photos?name=big%20one.jpg", bytes(MOST_UPLOAD_BYTES + 10**6))
    assert reply == (413, {"error": "big one.jpg: larger than the limit of 100 MB"})


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them():
    for suffix in (".js", ".css", ".html"):
        mimetypes.add_type("text/plain", suffix)
    client = new_app("puzzler.html").test_client()
    paths = "/", "/static/page.js", "/guide/guide.js", "/guide/guide.css"
    kinds = [client.get(path).mimetype.removeprefix("text/") for path in paths]
    assert kinds == ["html", "javascript", "javascript", "css"]


def test_a_project_keeps_its_address_unless_told_or_its_port_is_taken(tmp_path):
    def address_of(*options):
        with served("serve", tmp_path, *options) as (_, address):
            return urlsplit(address)

    first = address_of()
    assert address_of() == first
    with socket.create_server(("127.0.0.1", first.port)):
        moved = address_of()
    assert (moved.path, moved.port != first.port) == (first.path, True)
    assert address_of("--new-address").path != first.path


def test_a_project_is_served_only_once_and_a_later_version_not_at_all(server, tmp_path, capsys):
    assert puzzle("serve", server[1]) == 2
    assert "being served already" in capsys.readouterr().err
    assert puzzle("solve", tmp_path, "--out", server[1]) == 2
    assert "holds a project" in capsys.readouterr().err
    with closing(sqlite3.connect(tmp_path / "project.sqlite")) as db:
        db.execute("PRAGMA user_version = 3")
    assert puzzle("serve", tmp_path) == 2
    assert "a later release" in capsys.readouterr().err
    (tmp_path / "project.sqlite").write_text("a note that is no database")
    assert puzzle("serve", tmp_path) == 2
    assert "project.sqlite: file is not a database" in capsys.readouterr().err


def test_a_kill_loses_nothing_that_was_acknowledged(sheets, tmp_path):
    with served("serve", tmp_path) as (_, address):
        ask(address, "puzzle/photos?name=b.jpg", sheets[1].read_bytes())
        settled(address)
        ids = ids_by_place(tmp_path)
        ask(address, "puzzle/built", {"pieces": [7, 3], "built": True})
        ask(address, "puzzle/answers", {"pieces": [900, 2], "fits": False})
        ask(address, "puzzle/photos?name=a.jpg", sheets[0].read_bytes())
    with served("serve", tmp_path) as (_, address):
        state = settled(address)
        assert [(p["name"], p["pieces"]) for p in state["photos"]] == [("b.jpg", 25), ("a.jpg", 35)]
        assert (state["built"], state["answers"]) == ([7, 3], [[2, 900, False]])
        assert state["summary"].startswith("Solved: all 60")
        assert ids.items() <= ids_by_place(tmp_path).items()
        assert ask(address, "puzzle/photos/1.jpg")[1].startswith(b"\xff\xd8")


@pytest.mark.slow
def test_an_earlier_result_and_photos_in_the_folder_are_taken_in_and_never_deleted(
    sheets, tmp_path
):
    puzzle("solve", sheets[0], "--out", tmp_path)
    ids = ids_by_place(tmp_path)
    shutil.copy(sheets[1], tmp_path)
    for _ in range(2):
        with served("serve", tmp_path) as (_, address):
            assert settled(address)["summary"].startswith("Solved: all 60")
            assert ids.items() <= ids_by_place(tmp_path).items()
    with served("serve", tmp_path) as (_, address):
        ask(address, "puzzle/photos/2", method="DELETE")
        assert len(settled(address)["photos"]) == 1
    assert (tmp_path / "02.jpg").exists()
    assert "of 35" in (tmp_path / "earlier/old-solution.json").read_text()


def test_an_upload_replaces_no_file_and_ctrl_c_ends_the_solving(sheets, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/photo-1.jpg").write_text("mine")
    with served("serve", tmp_path) as (process, address):
        assert ask(address, "puzzle/photos?replaces=9", sheets[0].read_bytes())[0] == 400
        assert ask(address, "puzzle/photos", sheets[0].read_bytes())[0] == 200
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert (tmp_path / "photos/photo-1.jpg").read_text() == "mine"
