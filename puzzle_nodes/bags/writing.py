"""Write a standard rosbag2: MCAP, with message definitions and QoS."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from puzzle_nodes.bags.files import FORMAT_VERSION, VERSION_KEY, need_rosbags, open_bag, reading
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import when_free


def check_unused(folder: Path) -> None:
    """Raise `BadInput` unless a new bag can go here."""
    need_rosbags()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder}: exists already, and a recording is never overwritten")


class BagWriter:
    def __init__(self, folder: Path) -> None:
        check_unused(folder)
        from rosbags.rosbag2 import StoragePlugin, Writer

        self._folder, self._last_ns = folder, 0
        self._topics: dict[str, Any] = {}
        with self._writing():
            with suppress(FileNotFoundError):
                when_free(folder.rmdir)
            self._writer: Any = Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP)
            self._writer.set_custom_data(VERSION_KEY, str(FORMAT_VERSION))
            self._writer.open()

    def add_topic(self, topic: str, kind: str, types: Any, offered: Sequence[Any]) -> None:
        """`types` is a `rosbags` typestore that knows this kind. `offered` are its QoS."""
        self._topics[topic] = self._writer.add_connection(
            topic, kind, typestore=types, offered_qos_profiles=offered
        )

    def write(self, topic: str, time_ns: int, data: bytes) -> None:
        # Without its index, a file can be read only if its times never step back.
        self._last_ns = max(self._last_ns, time_ns)
        with self._writing():
            self._writer.write(self._topics[topic], self._last_ns, data)

    def flush(self) -> None:
        """Hand all that was written to the system, so that a kill cannot lose it."""
        storage = self._writer.storage
        with self._writing():
            if storage.chunk.msgs:
                storage.close_chunk()
            storage.bio.flush()

    def close(self) -> None:
        with self._writing():
            self._writer.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BadInput(f"{self._folder}: cannot write this bag: {error.strerror}") from error


def known_types(package: str, definitions: Path) -> Any:
    """Return a typestore of the standard messages, and of the .msg files in this folder."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    types = get_typestore(Stores.ROS2_JAZZY)
    own: dict[str, Any] = {}
    for path in definitions.glob("*.msg"):
        own |= get_types_from_msg(path.read_text("utf-8"), f"{package}/msg/{path.stem}")
    types.register(own)
    return types


def reliable_qos(depth: int, latched: bool) -> Any:
    """Return a reliable QoS as a bag records it. A depth of zero keeps all."""
    from rosbags import interfaces as qos

    never = qos.QosTime(9_223_372_036, 854_775_807)
    return qos.Qos(
        qos.QosHistory.KEEP_LAST if depth else qos.QosHistory.KEEP_ALL,
        depth,
        qos.QosReliability.RELIABLE,
        qos.QosDurability.TRANSIENT_LOCAL if latched else qos.QosDurability.VOLATILE,
        never,
        never,
        qos.QosLiveliness.AUTOMATIC,
        never,
        False,
    )


def recover(source: Path, folder: Path) -> int:
    """Copy every whole message of a bag to a new, sound one. Return how many there were."""
    count = 0
    with open_bag(source) as bag, closing(BagWriter(folder)) as writer, reading(source):
        for each in {connection.topic: connection for connection in bag.connections}.values():
            writer.add_topic(each.topic, each.msgtype, bag.typestore, each.ext.offered_qos_profiles)
        for connection, time_ns, data in bag.messages():
            writer.write(connection.topic, time_ns, data)
            count += 1
    return count
