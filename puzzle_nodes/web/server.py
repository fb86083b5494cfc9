"""Serve a page to whoever has its address, and to nobody else."""

import io
import logging
import mimetypes
import secrets
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import qrcode
import waitress
from flask import Flask, Response, request, send_from_directory
from waitress import wasyncore

from puzzle_nodes.model.errors import BadInput, PuzzleError
from puzzle_nodes.report import guide
from puzzle_nodes.web import LOCALHOST, MOST_UPLOAD_BYTES
from puzzle_nodes.web.refusal import LingeringChannel

_Value = TypeVar("_Value")

_LOOPBACK = {LOCALHOST, "localhost", "::1"}
_EVERY_INTERFACE = ("0.0.0.0", "::", "")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def new_app(page: str) -> Flask:
    """Return an application that has this page of `static` at its root, and the guide's files."""
    # Windows' registry may say otherwise, and a browser then runs no script.
    for suffix, kind in ((".js", "javascript"), (".css", "css"), (".html", "html")):
        mimetypes.add_type(f"text/{kind}", suffix)
    app, shared = Flask(__package__), Path(guide.__file__).with_name("static")
    app.config["MAX_CONTENT_LENGTH"] = MOST_UPLOAD_BYTES
    app.add_url_rule("/", "page", lambda: app.send_static_file(page))
    app.add_url_rule("/guide/<name>", "guide", lambda name: send_from_directory(shared, name))
    app.register_error_handler(PuzzleError, lambda error: ({"error": str(error)}, 400))

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app


def field(name: str, kind: type[_Value]) -> _Value:
    """Return one value of the request's JSON."""
    body = request.get_json(silent=True)
    value = body.get(name) if isinstance(body, dict) else None
    if not isinstance(value, kind):
        raise BadInput(f'the request needs "{name}", of type {kind.__name__}')
    return value


def as_jpeg(jpeg: bytes | None) -> Response:
    return Response(jpeg, 200 if jpeg else 404, mimetype="image/jpeg")


class Guard:
    """Lets a request through only with the token as its path's first part, and from the page.

    Checking the host's name stops DNS rebinding. Any port will do, since a tunnel changes it.
    """

    def __init__(self, app: Flask, names: Iterable[str], token: str) -> None:
        self._app, self._names = app, {name.lower() for name in names}
        self.token = token or secrets.token_urlsafe(16)

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        first, slash, rest = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        host = environ.get("HTTP_HOST", "")
        own = environ.get("HTTP_ORIGIN", f"http://{host}") == f"http://{host}"
        if (
            own
            and self._is_ours(host)
            and secrets.compare_digest(first.encode(), self.token.encode())
        ):
            environ |= {"SCRIPT_NAME": f"/{first}", "PATH_INFO": slash + rest}
            return self._app(environ, start_response)
        refusal = Response("Open the address that was printed.\n", 403, mimetype="text/plain")
        return refusal(environ, start_response)

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            return urlsplit(f"//{host}").hostname in self._names
        return False


@contextmanager
def serving(app: Flask, host: str, port: int, last: str = "") -> Iterator[str]:
    """Serve on other threads, and yield the address.

    It keeps the token of the `last` address. Port 0 is that address's, or else any that is free.
    """
    before = urlsplit(last)
    listener = None
    if before.port and not port:
        with suppress(BadInput):
            listener = _listener(host, before.port)
    listener = listener or _listener(host, port)
    name = _own_address() if host in _EVERY_INTERFACE else host
    own = socket.gethostname()
    guard = Guard(app, {*_LOOPBACK, name, own, f"{own}.local"}, before.path.strip("/"))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    sockets: dict[int, Any] = {}
    server = waitress.create_server(
        guard, sockets, sockets=[listener], threads=12, max_request_body_size=MOST_UPLOAD_BYTES + 1
    )
    server.channel_class = LingeringChannel
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        name = f"[{name}]" if ":" in name else name
        yield f"http://{name}:{listener.getsockname()[1]}/{guard.token}/"
    finally:
        server.task_dispatcher.shutdown(timeout=1)
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))
        thread.join(1)


def _listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        raise BadInput(f"cannot listen on {host}, port {port}: {error}") from error


def _own_address() -> str:
    """Return this computer's address on its network. Connecting by UDP sends nothing."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe, suppress(OSError):
        probe.connect(("192.0.2.1", 9))  # an address that is reserved for examples
        return str(probe.getsockname()[0])
    return socket.gethostname()


def is_local(address: str) -> bool:
    return urlsplit(address).hostname in _LOOPBACK


def qr_lines(address: str) -> list[str]:
    code, text = qrcode.QRCode(border=2), io.StringIO()
    code.add_data(address)
    code.print_ascii(text, invert=True)
    return text.getvalue().replace("\xa0", " ").splitlines()
