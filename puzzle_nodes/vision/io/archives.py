"""Read a ZIP as if it were a folder, so that `photos.zip/01.jpg` is a path. Nothing is unpacked
to the disk."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.model.errors import BadInput

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

MOST_ENTRIES = 10_000
MOST_MEMBER_BYTES = 500_000_000
MOST_UNPACKED_BYTES = 4_000_000_000

_ENCRYPTED = 0x1


class Archive:
    """Its `members` are its files, less the hidden ones, by their paths with forward slashes."""

    def __init__(self, file: "ZipFile", name: Path | str) -> None:
        self._file, self._name = file, name
        self.members: dict[str, ZipInfo] = {}
        if len(file.infolist()) > MOST_ENTRIES:
            raise BadInput(f"{name}: more than the limit of {MOST_ENTRIES:,} entries")
        for entry in file.infolist():
            # Some programs on Windows write backslashes.
            *folders, last = re.split(r"[/\\]", entry.filename)
            parts = [part for part in folders if part.strip(".")] + [last]
            if last and not any(map(is_hidden, parts)):
                self._take("/".join(parts), entry)
        if sum(entry.file_size for entry in self.members.values()) > MOST_UNPACKED_BYTES:
            raise BadInput(
                f"{name}: unpacks to more than the limit of {MOST_UNPACKED_BYTES:,} bytes"
            )

    def read(self, member: str) -> bytes:
        name, entry = f"{self._name}/{member}", self.members.get(member)
        if entry is None:
            raise BadInput(f"{name}: no such file")
        if entry.file_size > MOST_MEMBER_BYTES:
            raise BadInput(f"{name}: unpacks to more than the limit of {MOST_MEMBER_BYTES:,} bytes")
        with _explained(name), self._file.open(entry) as stream:
            return stream.read(entry.file_size)

    def _take(self, member: str, entry: "ZipInfo") -> None:
        if entry.flag_bits & _ENCRYPTED:
            raise BadInput(f"{self._name}: the ZIP is encrypted; unpack it with its password first")
        if self.members.setdefault(member, entry) is not entry:
            raise BadInput(f"{self._name}: holds two files named {member}")


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and os.path.isfile(path)


def holds_archive(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def archive_around(path: Path) -> tuple[Path, str] | None:
    """Return the ZIP that a path leads into, and the rest of the path."""
    archive = next(filter(is_archive, path.parents), None)
    return (archive, path.relative_to(archive).as_posix()) if archive else None


@contextmanager
def open_archive(source: Path | bytes, name: Path | str) -> Iterator[Archive]:
    """Raises `BadInput` if it is damaged, encrypted or beyond the limits."""
    from zipfile import ZipFile

    with _explained(name):
        file = ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    with file:
        yield Archive(file, name)


def member_sizes(archive: Path) -> dict[str, int]:
    status = archive.stat()
    return _member_sizes(archive, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _member_sizes(archive: Path, version: tuple[int, ...]) -> dict[str, int]:
    with open_archive(archive, archive) as opened:
        return {member: entry.file_size for member, entry in opened.members.items()}


@contextmanager
def _explained(name: Path | str) -> Iterator[None]:
    import lzma
    import zlib
    from zipfile import BadZipFile

    try:
        yield
    except PermissionError as error:
        raise BadInput(f"{name}: {error.strerror}") from error
    except NotImplementedError as error:
        raise BadInput(
            f"{name}: this kind of ZIP cannot be read ({error}); unpack it first"
        ) from error
    except (BadZipFile, OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise BadInput(f"{name}: the ZIP is damaged or cut short ({error})") from error
