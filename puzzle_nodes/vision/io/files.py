"""Read image files, and decode them as a viewer would show them."""

import io
import re
import struct
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image
from numpy.typing import NDArray

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.puzzle.colours import contrasting
from puzzle_nodes.vision.io.archives import archive_around, holds_archive, is_archive, open_archive
from puzzle_nodes.vision.io.jpeg import check_filling, with_end_marker
from puzzle_nodes.vision.io.limits import MOST_PIXELS, check_pages, too_many_pixels
from puzzle_nodes.vision.io.video import VIDEO_SUFFIXES, holds_video, key_frames

KNOWN = "JPEG, PNG, TIFF, BMP, WebP, HEIC, AVIF, PDF, MP4, MOV"

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_AVIF_BRANDS = {b"avif", b"avis"}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_RAW_BRANDS, _BRANDS_BYTES = (b"crx ",), 64
_SUBFILE_TYPE, _PREVIEW_OR_MASK = 254, 0b101
_KEYS = ((0, 0, 0), (255, 255, 255), (0, 255, 0), (255, 0, 255))
_SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".tif",
    ".tiff",
    ".bmp",
    ".webp",
    ".heic",
    ".heif",
    ".avif",
    ".pdf",
    ".zip",
    *VIDEO_SUFFIXES,
}
_MOST_BYTES = 8 * MOST_PIXELS

_STRIP_PIXELS = 2**16
"""A picture is copied out of Pillow in strips that fit the cache, so it is held only twice."""

_AS_STORED: dict[object, Callable[[Image], Image]] = {
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}
"""By EXIF orientation: the view of an upright picture that has its pixels in the file's order."""

# Pillow refuses twice this number, which by default is less than the limit here.
if PIL.Image.MAX_IMAGE_PIXELS:
    PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2)

_DECODING_ERRORS = (
    OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, ArithmeticError,
    RuntimeError, struct.error,
)  # fmt: skip
"""Pillow's parsers let these through on a damaged header."""


def is_image(path: Path) -> bool:
    """Return whether a file is named as one, or as a PDF, a ZIP or a video, which hold some."""
    return path.suffix.lower() in _SUFFIXES


def natural_key(name: str) -> list[tuple[int, str]]:
    return [(int(n or -1), text) for n, text in re.findall(r"(\d*)(\D*)", name)]


def read_file(path: Path) -> bytes:
    """Return the bytes of a file, which may lie in a ZIP. A ZIP itself must hold one image."""
    try:
        if around := archive_around(path):
            with open_archive(around[0], around[0]) as archive:
                return archive.read(around[1])
        if is_archive(path):
            return _only_picture(path)
        if path.exists() and not path.is_file():
            raise BadInput(f"{path}: not a regular file")
        if path.stat().st_size > _MOST_BYTES:
            raise BadInput(f"{path}: larger than the limit of {_MOST_BYTES:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error


def pictures_among(members: Iterable[str], archive: Path | str) -> list[str]:
    """Return the members of a ZIP that are named as images, in natural order."""
    if not (names := [name for name in members if is_image(Path(name))]):
        raise BadInput(f"{archive}: no images ({KNOWN}) in this ZIP")
    return sorted(names, key=natural_key)


def files_in(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each image in a ZIP, or else those of the file itself."""
    if not holds_archive(data):
        yield name, data
        return
    with open_archive(data, name) as archive:
        for member in pictures_among(archive.members, name):
            yield f"{name}/{member}", archive.read(member)


def _only_picture(path: Path) -> bytes:
    with open_archive(path, path) as archive:
        first, *others = pictures_among(archive.members, path)
        if others:
            raise BadInput(f"{path}: holds several images; name one, such as {path}/{first}")
        return archive.read(first)


def decode_image(data: bytes, path: Path | str) -> Image:
    """Return a file's picture, upright and in 8 bits. Raises `BadInput` if it has none."""
    with closing(pictures_in(data, path)) as pictures:
        return next(pictures)[1]


def decode_pages(data: bytes, path: Path | str) -> Iterator[Image]:
    """As `decode_image`, for each page of a TIFF or a PDF. All sizes are checked first."""
    if data.startswith(b"%PDF-"):
        yield from _pdf_pages(data, path)
        return
    with _explained(data, path):
        picture = PIL.Image.open(io.BytesIO(data), formats=_formats_for(data, path))
        pages = _pages(picture, path)
        if jpeg := picture.format in ("JPEG", "MPO"):
            data = with_end_marker(data)
            picture = PIL.Image.open(io.BytesIO(data), formats=("JPEG",))
    for page in pages:
        with _explained(data, path):
            picture.seek(page)
            picture.load()
            if jpeg:
                check_filling(picture, data)
            pixels = _upright(_shown(picture), _orientation(picture))
            if page == pages[-1]:
                picture.close()  # its copy of the pixels would stay while they are traced
        yield pixels


def pictures_at(path: Path) -> Iterator[tuple[str, Image]]:
    """As `pictures_in`, for a file. A video on the disk is not read into memory."""
    start = b""
    with suppress(OSError):  # reading it says why
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(_BRANDS_BYTES)
    yield from _video_frames(path, path) if is_video(start) else pictures_in(read_file(path), path)


def pictures_in(data: bytes, path: Path | str) -> Generator[tuple[str, Image], None, None]:
    """Yield each page or key frame, after what follows the file's name in its own."""
    if not is_video(data):
        pages = enumerate(decode_pages(data, path), 1)
        yield from ((f"#{number}" * (number > 1), image) for number, image in pages)
        return
    with TemporaryDirectory() as folder:
        (copy := Path(folder, "video")).write_bytes(data)
        yield from _video_frames(copy, path)


def is_video(data: bytes) -> bool:
    """A HEIC or an AVIF is a file of the same boxes, under other brands."""
    return holds_video(data) and not _brands(data) & {*_AVIF_BRANDS, *_HEIF_BRANDS, *_RAW_BRANDS}


def _video_frames(file: Path, name: Path | str) -> Iterator[tuple[str, Image]]:
    for count, (number, image) in enumerate(key_frames(file, name), 1):
        check_pages(count, name)
        yield f"#{number}", image


def _brands(data: bytes) -> set[bytes]:
    return {data[at : at + 4] for at in range(8, min(int.from_bytes(data[:4]), _BRANDS_BYTES), 4)}


def _pdf_pages(data: bytes, path: Path | str) -> Iterator[Image]:
    try:
        from puzzle_nodes.vision.io.pdf import pdf_pages

        yield from pdf_pages(data, path)
    except ImportError as error:
        raise BadInput(
            f"{path}: PDF needs `pip install pypdfium2 pypdf`, or save it as JPEG"
        ) from error


def _formats_for(data: bytes, path: Path | str) -> tuple[str, ...]:
    if holds_archive(data):
        raise BadInput(
            f"{path}: a ZIP within another, or under another name, must be unpacked first"
        )
    if data[4:8] != b"ftyp":
        return _FORMATS
    # An AVIF may have the general brand of HEIF first, and its own among the others.
    if _AVIF_BRANDS & _brands(data):
        if ".avif" not in PIL.Image.registered_extensions():
            raise BadInput(f"{path}: AVIF needs Pillow 11.3 or later, or save it as JPEG")
        return ("AVIF",)
    if data[8:12] not in _HEIF_BRANDS:
        return _FORMATS
    try:
        import pillow_heif
    except ImportError as error:
        raise BadInput(
            f"{path}: HEIC needs `pip install pillow-heif`, or save it as JPEG"
        ) from error
    pillow_heif.register_heif_opener()
    return ("HEIF",)


def _pages(picture: PIL.Image.Image, path: Path | str) -> list[int]:
    # The further frames of other formats are previews, depth maps or animation.
    count, pages = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1, []
    check_pages(count, path)
    for page in range(picture.tell(), picture.tell() + 1) if count == 1 else range(count):
        picture.seek(page)
        if picture.width * picture.height > MOST_PIXELS:
            raise PIL.Image.DecompressionBombError
        if not (page and count > 1 and picture.getexif().get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK):
            pages.append(page)
    return pages


@contextmanager
def _explained(data: bytes, path: Path | str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about odd metadata, and sizes that are checked here
            yield
    except PIL.Image.DecompressionBombError as error:
        raise too_many_pixels(path) from error
    except PIL.UnidentifiedImageError as error:
        cause = f"not an image in a known format ({KNOWN}), or one that is cut short"
        raise BadInput(f"{path}: {cause if data else 'the file is empty'}") from error
    except _DECODING_ERRORS as error:
        raise BadInput(f"{path}: the image is damaged or cut short ({error})") from error


def eight_bits(deep: NDArray[Any]) -> Image:
    """Return a deeper image scaled by its brightest pixel, since few cameras fill 16 bits."""
    deep = deep.astype(np.float32)
    return np.asarray(cv2.convertScaleAbs(deep, alpha=255 / max(deep.max(), 1e-9)), np.uint8)


def _orientation(picture: PIL.Image.Image) -> object:
    """Only this tag is read, so a fault in another does no harm. Viewers ignore unreadable EXIF."""
    with suppress(*_DECODING_ERRORS):
        return picture.getexif().get(PIL.ExifTags.Base.Orientation)
    return None


def _shown(picture: PIL.Image.Image) -> PIL.Image.Image:
    """Return a picture in 8 bits, with a ground behind what is transparent."""
    if picture.mode[0] in "IF":
        return PIL.Image.fromarray(eight_bits(np.asarray(picture)))
    if picture.mode in ("RGBA", "LA", "PA") or "transparency" in picture.info:
        picture = picture.convert("RGBA")
        opacity = np.asarray(picture.getchannel("A"))
        # Pieces that were cut out of their background are laid on one that they stand out from.
        if np.median(opacity[[0, -1]]) < 128 <= opacity.max():
            faces = np.asarray(picture)[opacity >= 128, :3]
            ground = PIL.Image.new("RGBA", picture.size, contrasting(faces, _KEYS))
            picture = PIL.Image.alpha_composite(ground, picture)
    return picture


def _upright(picture: PIL.Image.Image, orientation: object) -> Image:
    mode, order, depth = ("L", "L", ()) if picture.mode in ("1", "L") else ("RGB", "BGR", (3,))
    width, height = picture.size
    shape = (width, height) if orientation in (5, 6, 7, 8) else (height, width)
    upright = np.empty(shape + depth, np.uint8)
    stored, rows = _AS_STORED.get(orientation, np.asarray)(upright), 1 + _STRIP_PIXELS // width
    for top in range(0, height, rows):
        strip = picture.crop((0, top, width, min(top + rows, height)))
        pixels = (strip if strip.mode == mode else strip.convert(mode)).tobytes("raw", order)
        stored[top : top + rows] = np.frombuffer(pixels, np.uint8).reshape(-1, width, *depth)
    return upright
