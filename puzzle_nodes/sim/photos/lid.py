"""A phone's photo of a puzzle's box: slanted, with lettering, glare and a colour cast."""

import math

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image
from puzzle_nodes.sim.photos.paint import Rng, blurred, noise, thrice

_SIZE = (2000, 1500)
_MOST_SLANT_DEG, _MOST_ROLL_DEG = 30.0, 12.0


def photograph_lid(picture: Image, rng: Rng, lettering: bool = True) -> tuple[Image, Floats]:
    """Return the photo, and the homography to its pixels from the picture's."""
    height, width = picture.shape[:2]
    lid, margin = picture.copy(), width // 16
    if lettering:
        for words, x, y in (("1000", rng.uniform(0.02, 0.75), 0.12), ("JIGSAW", 0.05, 0.95)):
            origin, colour = (int(x * width), int(y * height)), rng.integers(0, 256, 3).tolist()
            font = cv2.FONT_HERSHEY_DUPLEX
            cv2.putText(lid, words, origin, font, width / 450, colour, width // 200, cv2.LINE_AA)
    card = rng.integers(0, 256, 3).tolist()
    lid = np.asarray(
        cv2.copyMakeBorder(lid, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=card)
    )
    to_photo = _view(lid.shape[1], lid.shape[0], rng)
    shape = _SIZE[::-1]
    table = rng.uniform(60, 190, 3) + thrice(8 * noise(rng, shape, 12))
    sharp = blurred(lid.astype(np.float32), 0.5 * lid.shape[1] / _SIZE[0])
    scene = table.astype(np.float32)
    cv2.warpPerspective(sharp, to_photo, _SIZE, scene, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
    light = thrice(np.exp(0.12 * noise(rng, shape, 900))) * rng.uniform(0.75, 1.1, 3)
    scene = 255 * (scene / 255).clip(0) ** rng.uniform(0.8, 1.25) * light
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    x, y = rng.uniform(0.25, 0.75, 2) * _SIZE
    glare = rng.uniform(0.4, 0.8) * np.exp(-((cols - x) ** 2 + (rows - y) ** 2) / 2 / 200**2)
    scene += (255 - scene) * glare[..., None]
    scene = blurred(scene.astype(np.float32), rng.uniform(0.6, 1.2)) + rng.normal(0, 2, scene.shape)
    jpeg = cv2.imencode(".jpg", scene.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 88])
    shift = np.array([[1, 0, margin], [0, 1, margin], [0, 0, 1]])
    return np.asarray(cv2.imdecode(jpeg[1], cv2.IMREAD_COLOR), np.uint8), to_photo @ shift


def _view(width: int, height: int, rng: Rng) -> Floats:
    """Return the homography of a pinhole camera that holds the whole lid in its frame."""
    way, slant = rng.uniform(0, math.tau), math.radians(rng.uniform(10, _MOST_SLANT_DEG))
    roll = math.radians(rng.uniform(-1, 1) * _MOST_ROLL_DEG)
    tilt, spin = (
        np.asarray(cv2.Rodrigues(np.array(vector))[0])
        for vector in ((slant * math.cos(way), slant * math.sin(way), 0), (0, 0, roll))
    )
    centring = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
    camera = np.column_stack([(spin @ tilt)[:, :2], [0, 0, 1.2 * width]]) @ centring
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]]) @ camera.T
    seen = corners[:, :2] / corners[:, 2:]
    focal = 0.96 * (_SIZE / np.ptp(seen, axis=0)).min()
    x, y = np.divide(_SIZE, 2) - focal * (seen.max(axis=0) + seen.min(axis=0)) / 2
    return np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]) @ camera
