"""The largest photos that phones take."""

import subprocess
import sys

import cv2
import numpy as np
import PIL.Image
import pytest

from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.vision import pieces
from puzzle_nodes.vision.pieces import find_pieces

from support import ROOT, distances, laid_out

CUT = cut_puzzle(2, 3, np.random.default_rng(0))

READER = """
import resource, sys
from puzzle_nodes.vision.io.batch import read_observations
print(*(value for piece in read_observations(sys.argv[1]).pieces for value in piece.centre_px))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""


def test_a_picture_that_is_traced_at_half_its_size_keeps_its_own_pixels(monkeypatch):
    image = laid_out(CUT, px_per_mm=9, across=3)[0][:, :-1]
    whole = find_pieces(image, "a")
    monkeypatch.setattr(pieces, "_MOST_PIXELS", image.size // 6)
    half = find_pieces(image, "a")
    assert len(half.pieces) == 6
    for piece, outline in zip(half.pieces, half.outlines_px, strict=True):
        true = min(whole.pieces, key=lambda other: abs(other.seen_at - piece.seen_at))
        assert (piece.scale, piece.centre_px) == (1, pytest.approx(true.centre_px, abs=0.3))
        assert distances(piece.outline, true.outline).mean() < 0.5
        assert distances(outline, true.outline + true.seen_at).mean() < 0.5


@pytest.mark.skipif(sys.platform != "linux", reason="the memory is measured as Linux does it")
def test_a_turned_photo_of_200_megapixels_is_read_in_2_gb(tmp_path):
    image, zoom = laid_out(CUT, px_per_mm=10, across=3)[0], 12
    centres = np.array([piece.centre_px for piece in find_pieces(image, "a").pieces])
    stored = cv2.resize(np.rot90(image), None, fx=zoom, fy=zoom)
    assert stored.size // 3 == 16_320 * 12_240
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    jpeg, tags = cv2.imencode(".jpg", stored)[1].tobytes(), exif.tobytes()
    header = jpeg[:2] + b"\xff\xe1" + (len(tags) + 2).to_bytes(2) + tags
    (path := tmp_path / "a.jpg").write_bytes(header + jpeg[2:])
    del stored
    printed = subprocess.check_output([sys.executable, "-c", READER, path], cwd=ROOT, text=True)
    *found, peak_bytes = map(float, printed.split())
    found = (np.reshape(found, (-1, 2)) + 0.5) / zoom - 0.5
    assert len(found) == 6
    assert np.abs(found[:, None] - centres).max(axis=2).min(axis=0).max() < 0.5
    assert peak_bytes < 2e9
