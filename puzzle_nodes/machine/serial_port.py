"""A serial port or a pty, as a byte stream."""

from dataclasses import dataclass

import serial

from puzzle_nodes.machine.device_errors import cannot_open
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.robot.settings import Settings, setting

_WRITE_TIMEOUT_S = 5.0


@dataclass(frozen=True)
class PortSettings(Settings):
    port: str = setting("/dev/ttyACM0", "The controller's serial port")
    baud: int = setting(115200, "Its speed", (300, 4_000_000))
    port_wait_s: float = setting(5.0, "How long to wait for the port to appear", (0, 86_400))


class SerialPort:
    def __init__(self, path: str, baud: int) -> None:
        self._path = path
        try:
            self._port = serial.Serial(path, baud, write_timeout=_WRITE_TIMEOUT_S, exclusive=True)
        except (OSError, ValueError) as error:
            raise cannot_open(path, "port", getattr(error, "errno", None), str(error)) from error

    def write(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except OSError as error:
            raise self._lost(error) from error

    def read(self, timeout_s: float) -> bytes:
        try:
            if timeout_s and self._port.timeout != timeout_s:  # setting it reconfigures the port
                self._port.timeout = timeout_s
            return bytes(self._port.read(max(int(timeout_s > 0), self._port.in_waiting)))
        except OSError as error:
            raise self._lost(error) from error

    def close(self) -> None:
        self._port.close()

    def _lost(self, error: OSError) -> MachineFault:
        return MachineFault(f"{self._path}: the link to the controller was lost: {error}")
