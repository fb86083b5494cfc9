"""Find where a printed piece lies, by laying the picture from its scan over what is seen.

Print hides seams and mimics edges, but it fixes a piece's place better than they do. Template
matching finds it roughly. Inverse compositional Lucas-Kanade alignment refines the pose, in
Gauss-Newton steps with Cauchy weights (IRLS).
"""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Flags,
    Floats,
    Points,
    outward_normals,
    signed_area,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.plane.robust import irls
from puzzle_nodes.model.robot.measuring import Face, Measurement
from puzzle_nodes.vision.tracking.plan_view import PlanView, cells_of

_CELLS_A_SIZE, _COARSE_CELLS = 72, 24
_INSET = 0.04
"""In piece sizes. Nearer to the cut, a picture has some of the table or of a neighbour in it."""

_LEAST_PATTERN = 1.2
"""Grey levels a cell, in the direction in which the print changes least. Grain makes about 0.6."""

_LEAST_REACH_MM, _LEAST_TURN = 1.2, 0.03
_STEPS = 6
_MOST_GAIN, _MOST_GLARE = 1.4, 30.0
"""Since the scan, the light may have changed by this factor, and a highlight by so many levels."""

_BRIGHT = (190, 235)
"""Between these levels a channel comes to count little, since it may be clipped."""

_AGREES, _SLACK_CELLS = 16.0, 1.0
"""A point shows the print if it is within this many grey levels, and the change over so far."""

_FOUND = 0.9
"""The share of the print that must be seen for a place to be the piece's."""


class KnownPrint:
    def __init__(self, face: Face, outline: Points) -> None:
        """`outline` is the piece's, where it is expected on the table."""
        self._pose, self._outline = face.table_from_piece, outline
        self._own = self._pose.inverse().apply(outline)
        size = math.sqrt(signed_area(outline))
        self._cell, self._size, patch = size / _CELLS_A_SIZE, size, Patch.of(face.cutout)
        soft = cv2.GaussianBlur(patch.image, (0, 0), self._cell / patch.step / 2)
        self._patch = Patch(np.asarray(soft, np.uint8), patch.first_pixel, patch.step)
        grid, inside = self._grid(self._cell, 0.0)
        picture = self._patch.colours_at(grid)
        self._points, self._colours = grid[inside], picture[inside]
        self._core = (cv2.erode(inside.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)[inside]
        up, right = (gradient[inside] for gradient in np.gradient(picture, axis=(0, 1)))
        lever = self._points[:, None] / size * 2
        self._jacobian = np.stack([right, up, up * lever.real - right * lever.imag], axis=-1)
        # An even gradient of colour is what uneven light makes too, so it is given no say.
        self._jacobian -= self._jacobian.mean(axis=0)
        self._slack = _AGREES + _SLACK_CELLS * np.hypot(up, right).max(axis=1)

    @cached_property
    def patterned(self) -> bool:
        """Whether it has enough of a pattern to be found by. A piece of sky has not."""
        # The rim is left out, where a side wall may have been taken for print.
        jacobian = self._jacobian[self._core].reshape(-1, 3)
        return bool(
            np.linalg.eigvalsh(jacobian.T @ jacobian / len(jacobian))[0] > _LEAST_PATTERN**2
        )

    @property
    def one_colour(self) -> tuple[float, ...]:
        """Its colour if it has but one, and otherwise nothing."""
        even = self._colours.std(axis=0).max() < _AGREES
        return tuple(self._colours.mean(axis=0).tolist()) if even else ()

    def track(self, plan: PlanView, reach_mm: float, turn: float) -> Measurement:
        centre, reach_mm = self._pose.position, max(reach_mm, _LEAST_REACH_MM)
        area = Box(centre, centre).grown(reach_mm + float(np.abs(self._own).max()))
        return self.search(plan, area, max(turn, _LEAST_TURN))

    def search(
        self, plan: PlanView, area: Box, turn: float = math.pi, taken: Sequence[Points] = ()
    ) -> Measurement:
        """Return the move to where it best fits within an area. Support is zero if it does not.

        A plain piece is not sought within the `taken` outlines, whose print may be the same.
        """
        pose = self._coarse(plan, area, min(turn, math.pi), () if self.patterned else taken)
        seen = plan.colour_patch(
            Box.around(pose.apply(self._own)).grown(self._size / 6), self._cell
        )
        jacobian = self._jacobian.reshape(-1, 3)
        for _ in range(_STEPS * self.patterned):
            residuals = self._residuals(seen, pose).ravel()
            scale = 3 * float(np.median(np.abs(residuals))) + 3
            x, y, angle = irls(jacobian, residuals, [scale], ridge=1)[0] * self._cell
            pose = pose @ Pose(complex(x, y), float(angle) * 2 / self._size).inverse()
        shown = self._shown(seen, pose)
        move = pose @ self._pose.inverse() if shown > _FOUND else Pose()
        return Measurement(self._outline[:0], move, shown * (shown > _FOUND), shown)

    def shown(self, plan: PlanView, move: Pose) -> float:
        """Return the share of the print that is seen, if the piece has made this move."""
        seen = plan.colour_patch(Box.around(move.apply(self._outline)), self._cell)
        return self._shown(seen, move @ self._pose)

    def _shown(self, seen: Patch, pose: Pose) -> float:
        return float((np.abs(self._residuals(seen, pose)).max(axis=1) < self._slack).mean())

    def _residuals(self, seen: Patch, pose: Pose) -> Floats:
        colours = seen.colours_at(pose.apply(self._points))
        known = self._colours
        weights = np.interp(np.maximum(known, colours), _BRIGHT, (1, 0.1))
        level, usual = (np.average(each, weights=weights**2) for each in (colours, known))
        # The ridge leaves a piece with no contrast to the gain alone.
        ridge, varying = colours.size * _AGREES, weights**2 * (colours - level)
        gain = ((varying * known).sum() + ridge * usual / (level + 1)) / (
            (varying * colours).sum() + ridge
        )
        gain = np.clip(gain, 1 / _MOST_GAIN, _MOST_GAIN)
        glare = np.clip(gain * level - usual, -_MOST_GLARE, _MOST_GLARE)
        return np.asarray(weights * (colours * gain - glare - known))

    def _grid(self, cell: float, angle: float) -> tuple[Points, Flags]:
        """Return points of its own frame on a grid that it lies turned on, and which are inside."""
        radius = math.ceil(np.abs(self._own).max() / cell)
        steps, turned = np.arange(-radius, radius + 1) * cell, Pose(angle=angle)
        inner = turned.apply(self._own - _INSET * self._size * outward_normals(self._own))
        mask = np.zeros((len(steps),) * 2, np.uint8)
        cv2.fillPoly(mask, [cells_of(inner, steps[0] * (1 + 1j), cell)], (1,), shift=SUBPIXEL_BITS)
        return turned.inverse().apply(steps + 1j * steps[:, None]), mask > 0

    def _coarse(self, plan: PlanView, area: Box, turn: float, taken: Sequence[Points]) -> Pose:
        cell = self._size / _COARSE_CELLS
        seen = plan.colour_patch(area.grown(2 * cell), cell)
        image = np.ascontiguousarray(seen.image[::-1], np.float32)
        low = seen.first_pixel - 1j * cell * (len(image) - 1)
        for outline in taken:
            cv2.fillPoly(image, [cells_of(outline, low, cell)], (-255,) * 3, shift=SUBPIXEL_BITS)
        # The squares are a fourth channel, so that one correlation gives the masked distance.
        scene, grey = np.dstack([image, (image**2).sum(axis=2)]), image.mean(axis=2)
        soft = cv2.GaussianBlur(self._patch.image, (0, 0), cell / self._patch.step / 2.5)
        patch = Patch(np.asarray(soft, np.uint8), self._patch.first_pixel, self._patch.step)
        steps, best = math.ceil(turn / 0.06), (math.inf, self._pose)
        for angle in (self._pose.angle + np.linspace(-turn, turn, 2 * steps + 1)).tolist():
            grid, inside = self._grid(cell, angle)
            if min(scene.shape[:2]) < len(grid):
                break
            colours = patch.colours_at(grid) * inside[..., None]
            template = np.dstack([-2 * colours, inside]).astype(np.float32)
            squares = cv2.matchTemplate(scene, template, cv2.TM_CCORR) + float((colours**2).sum())
            if self.patterned:
                # A brighter light must not draw it towards the darker print beside it.
                levels = cv2.matchTemplate(grey, inside.astype(np.float32), cv2.TM_CCORR)
                brighter = (levels - float(colours.sum()) / 3) / int(inside.sum())
                forgiven = brighter.clip(-_MOST_GLARE, _MOST_GLARE)
                squares -= 3 * int(inside.sum()) * forgiven * (2 * brighter - forgiven)
            least, _, (x, y), _ = cv2.minMaxLoc(squares)
            if (distance := least / inside.sum()) < best[0]:
                best = (
                    distance,
                    Pose(low + cell * (complex(x, y) + len(grid) // 2 * (1 + 1j)), angle),
                )
        return best[1]
