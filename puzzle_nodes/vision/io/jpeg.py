"""Tell a JPEG that lacks only its end marker from one that lacks part of its picture.

libjpeg fills what is missing with grey once it meets an end marker, and Pillow hides its warning.
"""

import io
import zlib

import PIL.Image

_SCAN, _END = b"\xff\xda", b"\xff\xd9"

_FILLED = (128, (128, 128, 128))

_OWN_ZEROS = 16
"""A picture's data may end in a few zeros. More are the space that a broken copy left unwritten."""

_NOISE = b"".join(bytes(range(1, 255)) + bytes((0xFF, 0xD0 + restart)) for restart in range(8))
"""It holds each restart marker, since the decoder may be waiting for any of them."""


def with_end_marker(data: bytes) -> bytes:
    """Return a JPEG that has one. Raises `EOFError` if more than that is missing."""
    if data.endswith(_END) or data.rfind(_END) > data.rfind(_SCAN):
        return data
    body = data[: len(data.rstrip(b"\0\xff")) + _OWN_ZEROS].rstrip(b"\xff")
    _check_whole(body)
    return body + _END


def check_filling(picture: PIL.Image.Image, data: bytes) -> None:
    """Raise `EOFError` if a JPEG's picture ends in grey because its data ended early."""
    if picture.getpixel((picture.width - 1, picture.height - 1)) in _FILLED:
        _check_whole(data.removesuffix(_END))


def _check_whole(body: bytes) -> None:
    """A picture is whole if it stays the same whatever follows its data."""
    if _checksum(body + _END) != _checksum(body + _NOISE + _END):
        raise EOFError("part of the picture is missing")


def _checksum(data: bytes) -> int:
    picture = PIL.Image.open(io.BytesIO(data), formats=("JPEG",))
    picture.draft("L", None)  # a quarter of the memory
    return zlib.crc32(picture.tobytes())
