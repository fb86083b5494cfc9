import cv2
import numpy as np
import pytest

from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.sim.optics.rendering import photograph
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.vision.pieces import find_pieces

from support import distances

CUT = cut_puzzle(3, 3, np.random.default_rng(0))


def sheet(px_per_mm=8, seed=0):
    rng = np.random.default_rng(seed)
    outlines = [
        Pose(complex(20 + 40 * p.col, -20 - 40 * p.row), rng.uniform(-3, 3)).apply(p.outline_mm)
        * px_per_mm
        for p in CUT
    ]
    return photograph(outlines, 120 * px_per_mm, 120 * px_per_mm, rng), outlines


def errors_px(pieces, outlines):
    seen = [piece.outline + complex(*piece.centre_px).conjugate() for piece in pieces]
    truths = [min(outlines, key=lambda true: abs(true.mean() - s.mean())) for s in seen]
    return np.concatenate([distances(s, true) for s, true in zip(seen, truths, strict=True)])


@pytest.mark.parametrize("px_per_mm", [3, 8, 16])
def test_outlines_are_true_to_a_fraction_of_a_pixel(px_per_mm):
    image, outlines = sheet(px_per_mm)
    pieces = find_pieces(image, "a").pieces
    assert len(pieces) == 9
    assert errors_px(pieces, outlines).mean() < 0.12


@pytest.mark.parametrize(
    "recolour",
    [
        lambda grey: 255 - grey,
        lambda grey: (grey * 0.25 + 90).astype(np.uint8),
        lambda grey: (grey * np.linspace(0.7, 1, len(grey)) + np.linspace(0, 20, len(grey))).astype(
            np.uint8
        ),
        lambda grey: np.dstack([grey, np.full_like(grey, 90), 255 - grey]),
    ],
    ids=["dark on light", "faint", "uneven light", "blue on red"],
)
def test_the_background_is_estimated_from_the_image(recolour):
    image, outlines = sheet()
    pieces = find_pieces(recolour(image), "a").pieces
    assert len(pieces) == 9
    assert errors_px(pieces, outlines).mean() < 0.2


def test_pieces_both_lighter_and_darker_than_the_background_are_found():
    image, outlines = sheet()
    cover = np.clip((image.astype(float) - 45) / 180, 0, 1)
    cover[:, :320] *= -1
    pieces = find_pieces((128 + 100 * cover).astype(np.uint8), "a").pieces
    assert len(pieces) == 9
    assert errors_px(pieces, outlines).mean() < 0.3


@pytest.mark.parametrize("seed", range(5))
def test_corners_lie_where_the_cuts_cross(seed):
    pieces = find_pieces(sheet(seed=seed)[0], "a").pieces
    assert len(pieces) == 9
    for piece in pieces:
        # The corners of a generated piece make a near-square of one pitch.
        edges = np.abs(piece.sides[:, -1] - piece.sides[:, 0]) / 8
        assert np.all(np.abs(edges - 19) < 3)
        # They are rounded to 0.25 mm, so the sides meet just outside the outline.
        beyond_mm = distances(piece.sides[:, 0], piece.outline) / 8
        assert np.all((beyond_mm > 0.03) & (beyond_mm < 0.35))


def test_dust_and_pieces_cut_by_the_frame_are_left_out():
    image, _ = sheet()
    for x in range(40, 900, 60):
        cv2.circle(image, (x, 320), 3 + x // 80, 230, -1)
    found = find_pieces(image[:, :800], "a")
    assert (len(found.pieces), len(found.cut_px)) == (6, 3)


def test_one_piece_that_fills_its_image_is_found():
    outline = CUT[4].outline_mm * 30
    box = outline.real.min() - 5 + 1j * (outline.imag.max() + 5)
    size = int(np.ptp(outline.real)) + 10, int(np.ptp(outline.imag)) + 10
    image = photograph([outline - box], *size, np.random.default_rng(0))
    (piece,) = find_pieces(np.where(image > 128, 255, 0).astype(np.uint8), "a").pieces
    assert errors_px([piece], [outline - box]).mean() < 0.3


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (300, 300), (300, 300, 3)])
def test_a_bare_or_noisy_image_has_no_pieces(shape):
    rng = np.random.default_rng(0)
    for image in (np.zeros(shape), rng.normal(100, 5, shape)):
        assert find_pieces(image.astype(np.uint8), "a").pieces == []


def test_a_coin_has_no_sides():
    image = cv2.circle(np.zeros((300, 300), np.uint8), (150, 150), 80, 255, -1)
    (coin,) = find_pieces(image, "a").pieces
    assert coin.sides is None
