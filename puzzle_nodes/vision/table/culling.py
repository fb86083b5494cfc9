"""Key frame culling, as in ORB-SLAM. What is kept then grows with the table, not with the video."""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.vision.observing import rings_px
from puzzle_nodes.vision.page import Page
from puzzle_nodes.vision.table.overlaps import laid_on, likeliest, matched
from puzzle_nodes.vision.table.view import View, mask_of

_ENOUGH = 3
"""A frame is redundant if so many others show each thing that it does."""

_PARTNERS = 10

_LEAST_NEW = np.ones((4, 4), np.uint8)
"""Half a piece across, in the masks. Less is only the error of an outline or a homography."""


class Culling:
    """The key frames of one video that have been kept so far."""

    def __init__(self) -> None:
        self._views: list[View] = []
        self._masks: list[Image] = []

    def keeps(self, page: Page) -> bool:
        if not (view := page.view):
            return True
        # A piece that the frame cuts is in the view's own mask, but has not been traced.
        things = list(map(rings_px, page.found.seen + page.found.fragments))
        mask = mask_of(things, view.cover.shape, 1 / view.cover_step)
        shown = np.zeros_like(mask)
        for number in likeliest(view, self._views, _PARTNERS):
            if found := matched(self._views[number], view):
                shown += laid_on(self._masks[number], self._views[number], view, found[1])
        if new := bool(cv2.erode(mask * (shown < _ENOUGH), _LEAST_NEW, borderValue=0).any()):
            self._views.append(view)
            self._masks.append(mask)
        return new
