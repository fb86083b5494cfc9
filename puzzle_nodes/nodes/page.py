"""Serves the operator's page. It is only a client of the other nodes."""

from contextlib import ExitStack
from dataclasses import dataclass

from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.clients.robot import RemoteRobot
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.web import LOCALHOST
from puzzle_nodes.web.operator import operator_app
from puzzle_nodes.web.server import is_local, qr_lines, serving


@dataclass(frozen=True)
class Parameters(Settings):
    host: str = setting(LOCALHOST, "The address to listen on; 0.0.0.0 lets a phone in")
    http_port: int = setting(0, "The port to listen on, or 0 for any that is free", (0, 65535))


class Page(Shell):
    SETTINGS = (Parameters,)

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._settings, self._robot = self.settings(Parameters), RemoteRobot(self)
        self._stack = ExitStack()

    def start(self) -> None:
        server = serving(operator_app(self._robot), self._settings.host, self._settings.http_port)
        address = self._stack.enter_context(server)
        # The token goes to the terminal alone, since any node may read the log's topic.
        code = [] if is_local(address) else qr_lines(address)
        print(f"The operator's page: {address}", *code, sep="\n", flush=True)

    def close(self) -> None:
        self._stack.close()
        super().close()


NODE = Page
