"""Made-up photos with the troubles of real ones."""

import cv2
import numpy as np
import pytest

from puzzle_nodes.model.plane.geometry import from_xy, to_xy
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.sim.optics.rendering import photograph
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.vision.advice import crowding, faults_of
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.rectification.perspective import corners_of_quadrilateral

from support import distances, laid_out, square

CUT = cut_puzzle(3, 4, np.random.default_rng(0))


def mask_of(image, outlines):
    mask = np.zeros(image.shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [to_xy(outline.conj()).round().astype(np.int32)], 1)
    return mask


def shadowed(image, outlines):
    mask = mask_of(image, outlines).astype(np.float32)
    shadow = cv2.GaussianBlur(np.roll(mask, (4, 3), (0, 1)), (0, 0), 2.5) * (1 - mask)
    return image * (1 - 0.45 * shadow)[..., None]


def uneven(image, outlines):
    return image * np.linspace(0.55, 1.05, image.shape[1])[:, None]


def glaring(image, outlines):
    y, x = np.indices(image.shape[:2])
    return image + 90 * np.exp(-((x - 300) ** 2 + (y - 250) ** 2) / 150**2)[..., None]


def on_a_table(image, outlines):
    """The sheet's rim becomes a wooden table, with a pen and a coin."""
    table = np.ones(image.shape[:2], bool)
    table[45:-45, 45:-45] = False
    grain = np.random.default_rng(0).normal(0, 12, (len(image), 1, 1))
    image = np.where(table[..., None], np.add((70, 110, 160), grain), image)
    cv2.line(image, (100, 22), (400, 30), (20, 20, 20), 9)
    return cv2.circle(image, (610, 62), 14, (150, 160, 170), -1)


def errors(seen, outlines):
    """Return how far each outline is from the true one, on average, in pixels."""
    truths = [min(outlines, key=lambda true: abs(true.mean() - o.mean())) for o in seen.outlines_px]
    return [distances(o, true).mean() for o, true in zip(seen.outlines_px, truths, strict=True)]


@pytest.mark.parametrize(
    ("ground", "trouble"),
    [
        ((235, 235, 235), shadowed),
        ((220, 110, 20), uneven),
        ((25, 25, 25), glaring),
        ((235, 235, 235), on_a_table),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_printed_pieces_are_traced_on_any_plain_ground(ground, trouble):
    image, outlines = laid_out(CUT, ground=ground)
    image = trouble(image, outlines).clip(0, 255).astype(np.uint8)
    seen = find_pieces(image, "a")
    assert (len(seen.pieces), faults_of(image, seen)) == (12, [])
    assert max(errors(seen, outlines)) < 0.7


def test_print_of_the_grounds_colour_is_held_by_its_thin_edge():
    image, outlines = laid_out(CUT, ground=(225, 225, 225))
    image[:, 130:275][mask_of(image, outlines)[:, 130:275] > 0] = 215
    rims = [(to_xy(outline.conj()) * 16).astype(np.int32) for outline in outlines]
    cv2.polylines(image, rims, True, (150, 150, 150), 1, cv2.LINE_AA, 4)
    seen = find_pieces(image, "a")
    assert len(seen.pieces) == 12
    assert max(errors(seen, outlines)) < 1.2


def test_print_that_vanishes_into_the_ground_is_named_as_the_cause():
    image, _ = laid_out(CUT, ground=(250, 250, 250))
    fading = np.clip(np.sin(np.arange(image.shape[1]) * 2 * np.pi / 136) * 1.3, 0, 1)[:, None]
    image = (image * (1 - fading) + 250 * fading).astype(np.uint8)
    *lost, cause = map(str, faults_of(image, find_pieces(image, "a")))
    assert "white print vanishes" in cause
    assert all(line.startswith("left out what looks like puzzle") for line in lost)


def test_too_few_pixels_are_named_as_the_cause():
    image = cv2.resize(laid_out(CUT)[0], None, fx=0.36, fy=0.36, interpolation=cv2.INTER_AREA)
    assert "resolution is too low" in str(faults_of(image, find_pieces(image, "a"))[0])


def slanted(image, lean):
    """Return the picture as a camera that leans so would see it."""
    height, width = image.shape[:2]
    camera = np.array([[0.8 * width, 0, width / 2], [0, 0.8 * width, height / 2], [0, 0, 1]])
    turn = cv2.Rodrigues(np.array([*lean, 0.0]))[0]
    matrix = camera @ np.column_stack([turn[:, :2], (0, 0, 1.12)]) @ np.linalg.inv(camera)
    return cv2.warpPerspective(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize("sign", ["markers", "sheet"])
def test_a_slanted_photo_is_rectified(sign):
    image, _ = laid_out(CUT, px_per_mm=5, ground=(235, 235, 235))
    if sign == "sheet":
        image = cv2.copyMakeBorder(image, *[50] * 4, cv2.BORDER_CONSTANT, value=(60, 90, 120))
    else:
        image = cv2.copyMakeBorder(image, *[30] * 4, cv2.BORDER_REPLICATE)
        for x, y in ((30, 30), (800, 30), (30, 630), (800, 630)):
            image[y : y + 80, x : x + 80] = 20
            image[y + 20 : y + 40, x + 20 : x + 60] = 235
    seen = find_pieces(slanted(image, (0.3, -0.12)), "a")
    assert (len(seen.pieces), bool(seen.slant)) == (12, True)
    true = np.sort([np.sqrt(cv2.contourArea(to_xy(p.outline_mm).astype(np.float32))) for p in CUT])
    scales = np.sort([piece.size for piece in seen.pieces]) / true
    assert np.ptp(scales) / scales.mean() < 0.02


@pytest.mark.parametrize("seed", range(6))
def test_the_corners_of_a_quadrilateral_are_where_its_lines_meet(seed):
    rng = np.random.default_rng(seed)
    matrix = np.eye(2) + rng.uniform(-0.25, 0.25, (2, 2))
    curve = from_xy(to_xy(square(200)) @ matrix) + rng.normal(0, 0.3, 384)
    true = from_xy(100 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) @ matrix)
    assert np.abs(corners_of_quadrilateral(curve)[:, None] - true).min(axis=0).max() < 0.5
    assert corners_of_quadrilateral(100 * np.exp(2j * np.pi * np.arange(99) / 99)) is None


@pytest.mark.parametrize("seed", range(8))
def test_pieces_that_touch_are_parted(seed):
    rng = np.random.default_rng(seed)
    outlines = [
        Pose(complex(150 + 200 * (n % 4), -150 - 200 * (n // 4)), rng.uniform(-3, 3)).apply(
            5 * p.outline_mm
        )
        for n, p in enumerate(CUT)
    ]
    for moving, staying in ((1, 0), (2, 1), (9, 5)):
        way = outlines[staying].mean() - outlines[moving].mean()
        while np.abs(outlines[moving][:, None] - outlines[staying]).min() > 1.2:
            outlines[moving] = outlines[moving] + way / abs(way)
        outlines[moving] = outlines[moving] + 1.5 * way / abs(way)
    seen = find_pieces(photograph(outlines, 900, 700, rng), "a")
    assert len(seen.pieces) == 12
    assert max(errors(seen, outlines)) < 0.3
    assert crowding(seen) == ["5 pieces touch or nearly do; leave a gap between them"]
