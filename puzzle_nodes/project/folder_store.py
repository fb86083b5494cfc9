"""A served project's photos: their files, what was traced in each, and a picture of that."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import jpeg_of, make_folder, remove, replacing
from puzzle_nodes.model.plane.canvas import Canvas
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.project.earlier import EarlierResult
from puzzle_nodes.project.photos import is_result
from puzzle_nodes.project.project_file import (
    EARLIER,
    GRID,
    PICTURE,
    PIECES,
    PROJECT,
    ProjectFile,
    StoredPhoto,
)
from puzzle_nodes.project.store import Photos, PhotoStore
from puzzle_nodes.report.annotation import draw_outlined
from puzzle_nodes.report.piece_file import read_inputs
from puzzle_nodes.report.solution import GUIDE, SOLUTION
from puzzle_nodes.vision.advice import CUT_BY_FRAME, faulty_outlines
from puzzle_nodes.vision.detections import Detections
from puzzle_nodes.vision.io.batch import trace_file
from puzzle_nodes.vision.io.files import decode_image, files_in, is_image, read_file
from puzzle_nodes.vision.io.listing import exists, images_in, skipped_folders
from puzzle_nodes.vision.page import Page
from puzzle_nodes.vision.reading import Traced

MOST_PHOTOS = 2_000
_UPLOADS = "photos"
_SHOWN_PX, _LONGEST_NAME = 1200, 120

TRACING = threading.Lock()
"""One photo is traced at a time, which bounds the memory, and the network is not re-entrant."""


class FolderStore(PhotoStore):
    def __init__(self, folder: Path, file: ProjectFile) -> None:
        """It takes in an earlier result in the folder, and any images that lie there."""
        super().__init__()
        self._folder, self._file, self._adding = folder, file, threading.Lock()
        self._earlier = EarlierResult(folder)
        self.notes: list[str] = []
        self._shown: dict[int, bytes] = {}
        if not file.files() and (folder / SOLUTION).exists():
            self._take_earlier_result()
        every = file.photos() + file.photos(removed=True)
        if earlier := [photo for photo in every if photo.kind == EARLIER]:
            by_image = self._earlier.by_image()
            for photo in (each for each in earlier if each.file in by_image):
                self._pieces[self._key(photo)] = Traced(
                    Path(photo.file), [Page(Detections(by_image[photo.file]))]
                )
        known = file.files()
        own = (path for path in images_in(folder) if not is_result(path))
        names = (path.relative_to(folder).as_posix() for path in own)
        file.change_photos(self._numbered(PIECES, [n for n in names if n not in known]), [])

        def ignored(path: Path) -> bool:
            inner = path.relative_to(folder)
            # A project within this one, such as that of the gaps, reads its own photos.
            nested = (folder / inner.parts[0] / PROJECT).exists()
            return nested or inner.as_posix() in known or is_result(path)

        self.notes += skipped_folders([folder], ignored)

    def path_of(self, photo: StoredPhoto) -> Path:
        return self._folder / photo.file

    def traced(self, photo: StoredPhoto) -> Traced | None:
        return self._pieces.get(self._key(photo))

    def in_use(self) -> Photos:
        photos = (photo for photo in self._file.photos() if photo.kind != PICTURE)
        return Photos(tuple(filter(None, map(self.traced, photos))))

    def add(self, data: bytes, name: str, kind: str, replaces: int | None = None) -> None:
        """Keep an upload, or each image in a ZIP. If one is refused, none is kept.

        The files are on the disk before the project names them. What they replace is removed.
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
            first_take = old[0].first_take if old else None
            try:
                for own, content in files_in(data, name):
                    new.append(
                        self._named(_printable(own), kind, number, None if new else first_take)
                    )
                    self._store(content, new[-1])
                    number = new[-1].number + 1
                if kind == PIECES and self._count(old) and not self._count(new):
                    raise BadInput(f"{name}: shows no pieces, so the photo that it retakes stays")
                self._file.change_photos(new, old)
            except BaseException:
                for photo in new:
                    self._delete(photo)
                raise

    def remove(self, number: int) -> None:
        """Take a photo out of the puzzle. It can be put back until it is erased."""
        with self._adding:
            self._file.change_photos([], [p for p in self._file.photos() if p.number == number])

    def removed(self) -> list[StoredPhoto]:
        """Return those that can be put back."""
        return [
            photo
            for photo in self._file.photos(removed=True)
            if (self.traced(photo) if photo.kind == EARLIER else exists(self.path_of(photo)))
        ]

    def put_back(self, number: int) -> None:
        """Undo a removal or a retake. Any other take of the same photo is removed in its turn."""
        with self._adding, TRACING:
            photo = self._removed(number)
            others = [
                other
                for other in self._file.photos()
                if other.first_take == photo.first_take or other.kind == photo.kind == PICTURE
            ]
            if photo.kind == PIECES and not self.traced(photo):
                self._trace(photo)
            self._file.change_photos([photo], others)

    def can_erase(self, photo: StoredPhoto) -> bool:
        """Only uploads and copies are. The other files are their owner's."""
        return photo.kind == EARLIER or photo.file.rpartition("/")[0] == _UPLOADS

    def erase(self, number: int) -> None:
        """Delete a removed photo for good."""
        with self._adding:
            if not self.can_erase(photo := self._removed(number)):
                raise BadInput(f"{photo.name}: was not uploaded, so only you can delete it")
            self._delete(photo)

    def _key(self, photo: StoredPhoto) -> str:
        return os.path.abspath(self.path_of(photo))

    def _named(self, name: str, kind: str, number: int, retakes: int | None) -> StoredPhoto:
        """Return an upload's record, with the first number from this one whose file is free."""
        stem, suffix = "box" if kind == PICTURE else "photo", PurePosixPath(name).suffix.lower()
        # This is no ZIP, whatever its name says.
        suffix = suffix if is_image(Path(name)) and suffix != ".zip" else ".jpg"
        while os.path.lexists(self._folder / (file := f"{_UPLOADS}/{stem}-{number}{suffix}")):
            number += 1
        return StoredPhoto(number, kind, file, name, retakes)

    def _store(self, data: bytes, photo: StoredPhoto) -> None:
        image = decode_image(data, photo.name)
        make_folder(self._folder / _UPLOADS)
        with replacing(self.path_of(photo)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if photo.kind == PICTURE:
            self._shown[photo.number] = _small(image)
        else:
            self._trace(photo)

    def trace_rest(self, known: Sequence[Observation], progress: Progress) -> None:
        """Trace the photos that were there at the start. `known` pieces are recalled."""
        photos = [p for p in self._file.photos() if p.kind == PIECES]
        if rest := [self.path_of(photo) for photo in photos if not self.traced(photo)]:
            with TRACING:
                self.trace(rest, progress, known=known)

    def shown(self, number: int) -> bytes | None:
        """Return a small JPEG of a photo, with its pieces outlined."""
        for photo in self._file.photos() + self.removed():
            if photo.number != number or number in self._shown:
                continue
            if photo.kind == EARLIER:
                (page,) = self._pieces[self._key(photo)].pages
                spots = (seen.spot for seen in page.found.seen if seen.spot)
                return next((spot.photo.jpeg for spot in spots), None)
            with TRACING:
                if photo.kind == PICTURE:
                    path = self.path_of(photo)
                    self._shown[number] = _small(decode_image(read_file(path), path))
                else:
                    self._trace(photo)
        return self._shown.get(number)

    def _trace(self, photo: StoredPhoto) -> None:
        def look(image: Image, page: Page) -> None:
            if photo.number not in self._shown:
                outlines = page.found.outlines_px + page.found.holes_px
                # What this frame cuts may be whole in the next photo.
                faults = (fault for fault in page.faults if CUT_BY_FRAME not in fault.words)
                outlined = draw_outlined(image, outlines, _SHOWN_PX, faulty_outlines(faults))
                self._shown[photo.number] = jpeg_of(outlined)

        self._shown.pop(photo.number, None)
        self._pieces[self._key(photo)] = trace_file(self.path_of(photo), look)

    def _count(self, photos: Sequence[StoredPhoto]) -> int:
        traced = filter(None, map(self.traced, photos))
        return sum(
            len(page.found.seen + page.found.fragments) for each in traced for page in each.pages
        )

    def _removed(self, number: int) -> StoredPhoto:
        for photo in self.removed():
            if photo.number == number:
                return photo
        raise BadInput("that photo is not among the removed ones")

    def _delete(self, photo: StoredPhoto) -> None:
        if photo.kind == EARLIER:
            self._earlier.erase(photo.file)
        else:
            remove(self.path_of(photo))
        self._shown.pop(photo.number, None)
        self._pieces.pop(self._key(photo), None)

    def _take_earlier_result(self) -> None:
        """The photos are named last, so that after a kill all of this is done again."""
        self._earlier.set_aside()
        inputs = read_inputs(self._folder)
        for hint in inputs.hints or ():
            if hint.kind == "grid":
                self._file.keep_fact(GRID, [hint.first, hint.second])
            else:
                self._file.answer(hint.first, hint.second, hint.kind == "join")
        photos = self._numbered(EARLIER, list(self._earlier.by_image()))
        number, name = len(photos) + 1, inputs.picture_name
        if name and (self._folder / name).is_file():
            photos.append(StoredPhoto(number, PICTURE, name, _printable(name)))
        elif name:
            photos.append(self._named(_printable(f"{Path(name).stem}.jpg"), PICTURE, number, None))
            self._store(inputs.picture, photos[-1])
        self._file.change_photos(photos, [])
        self.notes.append(f"The earlier result is kept in {self._earlier.folder}.")
        self.notes.append(f"Any marks that you made in {GUIDE} stay with that file.")
        if inputs.hints is None:
            self.notes.append("It does not record its hints or its box, so give any again.")

    def _numbered(self, kind: str, files: Sequence[str]) -> list[StoredPhoto]:
        if not all(map(_is_text, files)):
            raise BadInput(f"{self._folder}: the name of one of its photos is not valid Unicode")
        numbered = enumerate(files, self._file.next_number())
        return [StoredPhoto(number, kind, file, file) for number, file in numbered]


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name))[-_LONGEST_NAME:]


def _is_text(name: str) -> bool:
    return name.encode(errors="replace").decode() == name


def _small(image: Image) -> bytes:
    return jpeg_of(Canvas.showing(image, min(1.0, _SHOWN_PX / max(image.shape))).image)
