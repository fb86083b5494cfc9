"""Find the image files that a user names, in folders and in ZIPs."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.vision.io.archives import archive_around, is_archive, is_hidden, member_sizes
from puzzle_nodes.vision.io.files import KNOWN, is_image, natural_key, pictures_among
from puzzle_nodes.vision.io.video import VIDEO_SUFFIXES

MOST_FILES = 200_000

Sources = str | Path | Iterable[str | Path]
"""One path, or any number of them."""


def paths_of(sources: Sources) -> list[str | Path]:
    """Return the paths in a list. A string is one path, and not one for each of its letters."""
    return [sources] if isinstance(sources, str | os.PathLike) else list(sources)


def list_images(sources: Sources) -> list[Path]:
    """Return the files that these files, folders and wildcards name, each once.

    A folder gives the images that lie directly in it, in natural order, but no hidden ones.
    A ZIP, or a folder in one, gives its images at any depth, as in `photos.zip/01.jpg`.
    """
    found: dict[str, Path] = {}
    for source in paths_of(sources):
        for match in _matches(source):
            for path in _images_at(match):
                found.setdefault(os.path.realpath(path), path)
        if len(found) > MOST_FILES:
            raise BadInput(f"{source}: more than the limit of {MOST_FILES:,} images")
    return list(found.values())


def skipped_folders(
    sources: Iterable[str | Path], ignored: Callable[[Path], bool] = lambda _: False
) -> list[str]:
    """Return a line for each folder within these that holds an image which is not `ignored`."""
    return [
        f"{folder}: skipped, since the images in a folder within a folder are not read"
        for outer in dict.fromkeys(folders_among(sources))
        for folder in _entries(outer)
        if not all(map(ignored, _below(folder)))
    ]


def folders_among(sources: Iterable[str | Path]) -> list[Path]:
    return [match for source in sources for match in _matches(source) if match.is_dir()]


def exists(path: Path) -> bool:
    """Return whether a path names anything, on the disk or in a ZIP."""
    if os.path.lexists(path) or not (around := archive_around(path)):
        return os.path.lexists(path)
    members = member_sizes(around[0])
    return around[1] in members or any(name.startswith(f"{around[1]}/") for name in members)


def unpacked(path: Path) -> list[Path]:
    """Return the images in a ZIP. Any other file stands for itself, and so does a ZIP that is no
    use, which tells why when it is read."""
    with suppress(BadInput):
        if is_archive(path):
            return [Path(f"{path}/{name}") for name in pictures_among(member_sizes(path), path)]
    return [path]


def images_in(folder: Path) -> list[Path]:
    """Return the images that lie directly in a folder, and in its ZIPs."""
    files = [path for path in _entries(folder) if is_image(path) and not path.is_dir()]
    found = [image for path in files for image in unpacked(path) if not _is_beside(image, path)]
    # An iPhone's Live Photo is a photo, and a moment of video under the same name.
    stills = {path.with_suffix("") for path in found if path.suffix.lower() not in VIDEO_SUFFIXES}
    return [p for p in found if p.suffix.lower() != ".mov" or p.with_suffix("") not in stills]


def short_names(paths: list[Path]) -> list[str]:
    """Return the files' names, with as much of their folders as it takes to tell them apart."""
    parts = [tuple(os.path.abspath(path).split(os.sep)) for path in paths]
    depth = 1
    while len({part[-depth:] for part in parts}) < len(set(parts)):
        depth += 1
    return ["/".join(part[-depth:]) for part in parts]


def _matches(source: str | Path) -> list[Path]:
    if source and exists(Path(source)):
        return [Path(source)]
    # Windows shells leave wildcards to the program.
    if not (matches := sorted(glob.glob(str(source)), key=natural_key)):
        raise BadInput(f"{source}: no such file or folder")
    return list(map(Path, matches))


def _images_at(path: Path) -> list[Path]:
    if (around := archive_around(path)) and around[1] not in member_sizes(around[0]):
        archive, start = around[0], f"{around[1]}/"
        under = (name for name in member_sizes(archive) if name.startswith(start))
        return [Path(f"{archive}/{name}") for name in pictures_among(under, path)]
    if not path.is_dir():
        return unpacked(path)
    if not (images := images_in(path)):
        inner = next((entry for entry in _entries(path) if entry.is_dir()), None)
        hint = f"; folders in it, such as {inner}, are not searched" if inner else ""
        raise BadInput(f"{path}: no images ({KNOWN}) in this folder{hint}")
    return images


def _entries(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder), key=natural_key)
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from error
    return [folder / name for name in names if not is_hidden(name)]


def _is_beside(image: Path, archive: Path) -> bool:
    """Return whether an image in a ZIP lies unpacked beside it."""
    copy = archive.parent / image.name
    if image == archive or not copy.is_file():
        return False
    return copy.stat().st_size == member_sizes(archive)[image.relative_to(archive).as_posix()]


def _below(top: Path) -> Iterator[Path]:
    """Yield the images at any depth of a folder. A file has none."""
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not is_hidden(name)]
        files = (Path(folder, name) for name in names if not is_hidden(name))
        yield from (image for path in files if is_image(path) for image in unpacked(path))
