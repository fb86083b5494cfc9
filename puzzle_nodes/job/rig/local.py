"""The job's eyes, within one process."""

from collections.abc import Callable, Sequence
from functools import partial

from puzzle_nodes.job.rig.rig import HEAD, UP, Purpose
from puzzle_nodes.job.state.job_state import Sighted
from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.machine.devices import FrameSource
from puzzle_nodes.matching.association.catalogue import Catalogue
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.camera import Extrinsics, Mount, Shot
from puzzle_nodes.model.robot.lens import Intrinsics, Window
from puzzle_nodes.model.robot.measuring import Answer, Query
from puzzle_nodes.vision.io.preview import draw_measured, draw_preview
from puzzle_nodes.vision.shots import pieces_in_shot
from puzzle_nodes.vision.tracking.measuring import measure


class LocalEyes:
    def __init__(
        self, head: FrameSource, lens: Intrinsics, up: tuple[FrameSource, Mount] | None = None
    ) -> None:
        self._sources, self._lenses, self._up = {HEAD: head}, {HEAD: lens}, up and up[1]
        if up:
            self._sources[UP], self._lenses[UP] = up[0], up[1].lens
        self.window: Window | None = None
        self._catalogue = Catalogue()
        self._sighted: list[Sighted] = []
        self.previews: dict[str, Callable[[], Image]] = {}
        """For each camera, what draws its last shot with what was found in it."""

    def lens(self) -> Intrinsics:
        return self._lenses[HEAD]

    def up_camera(self) -> Mount:
        if not self._up:
            raise MachineFault("there is no upward camera; set use_up_camera to false")
        return Mount(self._lenses[UP], self._up.view)

    def set_lens(self, camera: str, lens: Intrinsics) -> None:
        self._lenses[camera] = lens

    def look(self, camera: str, purpose: Purpose, view: Extrinsics, query: Query) -> Answer:
        answer = measure(shot := self._shot(camera, view, 0), query)
        self.previews[camera] = partial(draw_measured, shot, query, answer)
        return answer

    def shoot(self, sequence: int, view: Extrinsics) -> None:
        shot = self._shot(HEAD, view, sequence)
        self._add(Sighted(shot.camera_mm, pieces := pieces_in_shot(shot)))
        self.previews[HEAD] = partial(draw_preview, shot, pieces)

    def sighted(self, first: int, count: int) -> list[Sighted]:
        return self._sighted[first:]

    def reload(self, shots: Sequence[Sighted]) -> None:
        self._catalogue, self._sighted = Catalogue(), []
        for shot in shots:
            self._add(shot)

    def finish(self, shots: int) -> list[Piece]:
        return self._catalogue.pieces()

    def _add(self, shot: Sighted) -> None:
        self._catalogue.add(len(self._sighted), shot.camera_mm, shot.pieces)
        self._sighted.append(shot)

    def _shot(self, camera: str, view: Extrinsics, sequence: int) -> Shot:
        image, window = fresh_frame(self._sources[camera]), self.window if camera == HEAD else None
        lens = self._lenses[camera].cropped(window)
        return Shot(window.of(image) if window else image, lens, view, sequence)
