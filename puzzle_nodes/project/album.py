"""A served project's photos: their files, what was traced in each, and a picture of that."""

import os
import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from puzzle_nodes.model.canvas import Canvas
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.geometry import Image
from puzzle_nodes.model.observation import Observation
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.saving import jpeg_of, make_folder, remove, replacing, save
from puzzle_nodes.project.photos import is_result
from puzzle_nodes.project.project_file import (
    EARLIER,
    PICTURE,
    PIECES,
    PROJECT,
    ProjectFile,
    StoredPhoto,
)
from puzzle_nodes.report.annotation import draw_outlined
from puzzle_nodes.report.piece_file import read_saved_pieces, write_pieces
from puzzle_nodes.report.solution import GUIDE, SOLUTION, read_entries
from puzzle_nodes.vision.advice import faulty_outlines
from puzzle_nodes.vision.io.batch import Traced, trace_file, trace_files
from puzzle_nodes.vision.io.files import decode_image, files_in, is_image, read_file
from puzzle_nodes.vision.io.listing import images_in, skipped_folders
from puzzle_nodes.vision.pieces import Detections

MOST_PHOTOS = 2_000
_UPLOADS, _EARLIER = "photos", "earlier"
_SHOWN_PX, _LONGEST_NAME = 1200, 120

TRACING = threading.Lock()
"""One photo is traced at a time, which bounds the memory, and the network is not re-entrant."""


class Album:
    def __init__(self, folder: Path, file: ProjectFile) -> None:
        """It takes in an earlier result in the folder, and any images that lie there."""
        self._folder, self._file, self._adding = folder, file, threading.Lock()
        self.traced: dict[int, Traced] = {}
        self.notes: list[str] = []
        self._shown: dict[int, bytes] = {}
        if not file.files() and (folder / SOLUTION).exists():
            self._take_earlier_result()
        if earlier := [photo for photo in file.photos() if photo.kind == EARLIER]:
            by_image = defaultdict(list)
            for seen in read_saved_pieces(folder / _EARLIER):
                by_image[seen.image].append(seen)
            for photo in earlier:
                self.traced[photo.number] = Traced(Path(photo.file), [by_image[photo.file]], [])
        known = file.files()
        own = (path for path in images_in(folder) if not is_result(path))
        names = (path.relative_to(folder).as_posix() for path in own)
        self._take(PIECES, [name for name in names if name not in known])

        def ignored(path: Path) -> bool:
            inner = path.relative_to(folder)
            # A project within this one, such as that of the gaps, reads its own photos.
            nested = (folder / inner.parts[0] / PROJECT).exists()
            return nested or inner.as_posix() in known or is_result(path)

        self.notes += skipped_folders([folder], ignored)

    def path_of(self, photo: StoredPhoto) -> Path:
        return self._folder / photo.file

    def add(self, data: bytes, name: str, kind: str, replaces: int | None = None) -> None:
        """Keep an upload, or each image in a ZIP. If one is refused, none is kept.

        The files are on the disk before the project names them.
        """
        name = _printable(name) or "photo"
        with self._adding, TRACING:
            photos, number = self._file.photos(), self._file.next_number()
            old = [p for p in photos if p.number == replaces or p.kind == kind == PICTURE]
            if replaces is not None and not old:
                raise BadInput(
                    f"{name}: the photo that it retakes was removed; add it as a new one"
                )
            count = sum(1 for _ in files_in(data, name))
            if kind == PICTURE and count > 1:
                raise BadInput(f"{name}: holds several images, and the box has one")
            if len(photos) - len(old) + count > MOST_PHOTOS:
                raise BadInput(f"{name}: a project holds at most {MOST_PHOTOS:,} photos")
            new: list[StoredPhoto] = []
            try:
                for own, content in files_in(data, name):
                    new.append(self._store(content, _printable(own), kind, number))
                    number = new[-1].number + 1
            except BadInput:
                self._forget(new)
                raise
            self._file.change_photos(new, old)
        self._forget(old)

    def _store(self, data: bytes, name: str, kind: str, number: int) -> StoredPhoto:
        image, suffix = decode_image(data, name), PurePosixPath(name).suffix.lower()
        stem = "box" if kind == PICTURE else "photo"
        # This is no ZIP, whatever its name says.
        suffix = suffix if is_image(Path(name)) and suffix != ".zip" else ".jpg"
        while os.path.lexists(self._folder / (file := f"{_UPLOADS}/{stem}-{number}{suffix}")):
            number += 1
        photo = StoredPhoto(number, kind, file, name)
        make_folder(self._folder / _UPLOADS)
        with replacing(self.path_of(photo)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if kind == PICTURE:
            self._shown[number] = _small(image)
        else:
            self._trace(photo)
        return photo

    def remove(self, number: int) -> None:
        old = [photo for photo in self._file.photos() if photo.number == number]
        self._file.change_photos([], old)
        self._forget(old)

    def trace_rest(self, known: Sequence[Observation], progress: Progress) -> None:
        """Trace the photos that were there at the start. `known` pieces are recalled."""
        photos = [p for p in self._file.photos() if p.kind == PIECES]
        if rest := [photo for photo in photos if photo.number not in self.traced]:
            with TRACING:
                found = trace_files(list(map(self.path_of, rest)), progress, None, known)
            self.traced |= {photo.number: each for photo, each in zip(rest, found, strict=True)}

    def shown(self, number: int) -> bytes | None:
        """Return a small JPEG of a photo, with its pieces outlined."""
        for photo in self._file.photos():
            if photo.number != number or number in self._shown:
                continue
            if photo.kind == EARLIER:
                spots = (seen.spot for seen in self.traced[number].pages[0] if seen.spot)
                return next((spot.photo.jpeg for spot in spots), None)
            with TRACING:
                if photo.kind == PICTURE:
                    path = self.path_of(photo)
                    self._shown[number] = _small(decode_image(read_file(path), path))
                else:
                    self._trace(photo)
        return self._shown.get(number)

    def _trace(self, photo: StoredPhoto) -> None:
        def look(image: Image, found: Detections) -> None:
            if photo.number not in self._shown:
                outlines = found.outlines_px + found.holes_px
                outlined = draw_outlined(image, outlines, _SHOWN_PX, faulty_outlines(found))
                self._shown[photo.number] = jpeg_of(outlined)

        self._shown.pop(photo.number, None)
        self.traced[photo.number] = trace_file(self.path_of(photo), look)

    def _forget(self, photos: Sequence[StoredPhoto]) -> None:
        """Only uploads are deleted. The other files are their owner's."""
        for photo in photos:
            self._shown.pop(photo.number, None)
            if photo.kind != EARLIER and photo.file.rpartition("/")[0] == _UPLOADS:
                remove(self.path_of(photo))

    def _take_earlier_result(self) -> None:
        saved = read_saved_pieces(self._folder)
        pieces = [saved[entry["id"]] for entry in read_entries(self._folder, saved)]
        make_folder(self._folder / _EARLIER)
        for name in (SOLUTION, GUIDE):
            if (self._folder / name).exists():
                save(self._folder / _EARLIER / f"old-{name}", read_file(self._folder / name))
        self.notes.append(
            f"The earlier result is kept in {self._folder / _EARLIER}. It is solved again here, "
            "without its hints or its picture of the box."
        )
        write_pieces(pieces, self._folder / _EARLIER)
        self._take(EARLIER, list(dict.fromkeys(seen.image for seen in pieces)))

    def _take(self, kind: str, files: Sequence[str]) -> None:
        if not all(map(_is_text, files)):
            raise BadInput(f"{self._folder}: the name of one of its photos is not valid Unicode")
        numbered = enumerate(files, self._file.next_number())
        self._file.change_photos([StoredPhoto(n, kind, file, file) for n, file in numbered], [])


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name))[-_LONGEST_NAME:]


def _is_text(name: str) -> bool:
    return name.encode(errors="replace").decode() == name


def _small(image: Image) -> bytes:
    return jpeg_of(Canvas.showing(image, min(1.0, _SHOWN_PX / max(image.shape))).image)
