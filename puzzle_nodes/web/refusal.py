"""Refuse an upload that is too large so that its sender learns why."""

import json
import select
import time
from contextlib import suppress

from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge
from werkzeug.wrappers import Request

from puzzle_nodes.web import MOST_UPLOAD_BYTES

_LINGER_S, _QUIET_S, _CHUNK = 30.0, 2.0, 2**20


class _LingeringError(ErrorTask):  # type: ignore[misc]
    """To close a socket with data unread resets it, and the sender then never reads the reply."""

    def execute(self) -> None:
        if not isinstance(self.request.error, RequestEntityTooLarge):
            super().execute()
            return
        name = Request({"QUERY_STRING": self.request.query}).args.get("name", "the upload")
        cause = f"{name}: larger than the limit of {MOST_UPLOAD_BYTES / 1e6:g} MB"
        body = json.dumps({"error": cause}).encode()
        self.status, self.content_length = "413 Content Too Large", len(body)
        self.response_headers += [("Content-Type", "application/json"), ("Connection", "close")]
        self.close_on_finish = True
        self.write(body)
        sender, deadline = self.channel.socket, time.monotonic() + _LINGER_S
        with suppress(OSError, ValueError):  # the server's own thread may close it
            while sender and time.monotonic() < deadline:
                if not (select.select([sender], [], [], _QUIET_S)[0] and sender.recv(_CHUNK)):
                    return


class LingeringChannel(HTTPChannel):  # type: ignore[misc]
    error_task_class = _LingeringError
