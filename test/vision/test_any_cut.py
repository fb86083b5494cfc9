"""Pieces with no corners, of many sizes."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely

from puzzle_nodes.matching.sides.scales import to_one_scale
from puzzle_nodes.model.plane.geometry import centroid, resample_closed, to_xy
from puzzle_nodes.model.plane.shapes import outline_of
from puzzle_nodes.model.plane.tabs import PITCH_IN_RADII, tab_radii, usual_tabs
from puzzle_nodes.sim.optics.rendering import photograph
from puzzle_nodes.sim.puzzles.cuts import cut_pieces
from puzzle_nodes.vision.advice import faults_of
from puzzle_nodes.vision.io.batch import read_observations
from puzzle_nodes.vision.page import Page
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.reading import Traced, gather

from support import DATA, distances, laid_out, needs_data, scanned

PITCH_PX = 114
TURN = np.exp(2j * np.pi * np.arange(200) / 200)
STAR = resample_closed(TURN[::20] * np.tile([0.9, 0.3], 5), 1000)
STRIP = np.array([0, 3.2, 3.2 + 0.3j, 1.7 + 0.3j, 1.6 + 0.5j, 1.5 + 0.3j, 0.3j]) - 1.6


@cache
def shapes(cut, count=30, seed=0):
    return [p.outline_mm / 19 for p in cut_pieces(count, cut, np.random.default_rng(seed))]


def in_slots(outlines, across=6):
    return [
        (outline + 3.6 * complex(n % across + 0.5, -(n // across) - 0.5)) * PITCH_PX
        for n, outline in enumerate(outlines)
    ]


def scan(outlines_px):
    far = np.concatenate(outlines_px).conj()
    size = (int(axis.max()) + PITCH_PX for axis in (far.real, far.imag))
    return photograph(outlines_px, *size, np.random.default_rng(0))


def worst_errors(seen, outlines_px):
    """Return how far any point of each true outline is from the traced one, in piece sizes."""
    traced = [
        min(seen.outlines_px, key=lambda o: abs(centroid(o) - centroid(true)))
        for true in outlines_px
    ]
    return [distances(*pair).max() / PITCH_PX for pair in zip(outlines_px, traced, strict=True)]


@pytest.mark.parametrize("cut", ["offset", "random", "round"])
def test_a_sheet_of_any_cut_comes_through_whole(cut):
    image = scan(outlines := in_slots(shapes(cut)))
    seen = find_pieces(image, "a")
    assert (len(seen.pieces), seen.plain, faults_of(image, seen)) == (len(outlines), True, [])
    assert max(worst_errors(seen, outlines)) < 0.04


def test_thin_convex_small_and_pointed_pieces_are_kept():
    odd = [STAR, resample_closed(STRIP, 600), 0.5 * TURN, 0.35 * shapes("grid")[8]]
    outlines = in_slots([*shapes("random"), *odd])
    seen = find_pieces(scan(outlines), "a")
    assert len(seen.pieces) == len(outlines)
    assert max(worst_errors(seen, outlines[-4:])) < 0.04


def test_a_small_piece_among_those_of_a_grid_is_kept_and_lettering_is_not():
    image = scan(in_slots([*shapes("grid"), 0.52 * shapes("grid")[8]]))
    cv2.putText(image, "Sheet 35", (700, len(image) - 60), cv2.FONT_HERSHEY_SIMPLEX, 3, 230, 8)
    assert len(find_pieces(image, "a").pieces) == len(shapes("grid")) + 1


def test_a_sharp_tip_stays_and_a_fibre_goes():
    (star,) = in_slots([2 * STAR])
    star += 100 - 100j
    image, (x, y) = scan([star]), to_xy(star[50].conj()).astype(int)
    cv2.line(image, (x, y), (x, y - 9), 230)
    seen = find_pieces(image, "a")
    assert worst_errors(seen, [star])[0] < 0.06
    assert distances(seen.outlines_px[0], star).max() < 2


def test_pieces_with_no_corners_are_parted_where_they_touch():
    outlines = in_slots(shapes("random"))
    for moving in (8, 22):
        staying = shapely.Polygon(to_xy(outlines[moving - 1]))
        while not staying.intersects(shapely.Polygon(to_xy(outlines[moving]))):
            outlines[moving] = outlines[moving] - 1
    seen = find_pieces(scan(outlines), "a")
    assert len(seen.pieces) == len(outlines)
    assert max(worst_errors(seen, outlines)) < 0.06


def test_masks_of_one_piece_each_may_differ_tenfold_in_area():
    files = []
    for n, outline in enumerate([STAR, 0.5 * TURN, 0.32 * shapes("grid")[8], *shapes("random")]):
        image = np.where(scan(in_slots([outline])) > 128, 255, 0).astype(np.uint8)
        seen = find_pieces(image, "a")
        assert not [fault for fault in faults_of(image, seen) if "resolution" not in str(fault)]
        files.append(Traced(Path(f"{n}.png"), [Page(seen)]))
    assert [piece.is_group for piece in gather(files).pieces] == [False] * len(files)


def test_printed_pieces_of_a_random_cut_are_found():
    cut = cut_pieces(24, "random", np.random.default_rng(0))
    image, outlines = laid_out(cut, across=6, pitch_mm=60)
    seen = find_pieces(image, "a")
    assert (len(seen.pieces), faults_of(image, seen)) == (len(cut), [])
    assert np.percentile(worst_errors(seen, outlines), 80) < 0.03


def test_a_slanted_photo_of_a_random_cut_is_rectified():
    cut = cut_pieces(24, "random", np.random.default_rng(0))
    image, _ = laid_out(cut, across=6, pitch_mm=50, ground=(235, 235, 235))
    image = cv2.copyMakeBorder(image, *[120] * 4, cv2.BORDER_CONSTANT, value=(60, 90, 120))
    height, width = image.shape[:2]
    camera = np.array([[0.8 * width, 0, width / 2], [0, 0.8 * width, height / 2], [0, 0, 1]])
    turn = cv2.Rodrigues(np.array([0.25, -0.1, 0]))[0]
    matrix = camera @ np.column_stack([turn[:, :2], (0, 0, 1.1)]) @ np.linalg.inv(camera)
    image = cv2.warpPerspective(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    seen = find_pieces(image, "a")
    assert (len(seen.pieces), bool(seen.slant)) == (len(cut), True)
    true = np.sort([shapely.Polygon(to_xy(piece.outline_mm)).area for piece in cut]) ** 0.5
    scales = np.sort([piece.size for piece in seen.pieces]) / true
    assert scales.std() / scales.mean() < 0.01


def test_sheets_that_are_sorted_by_size_keep_their_scale():
    by_size = sorted(shapes("random", 72), key=lambda o: shapely.Polygon(to_xy(o)).area)
    sheets = [find_pieces(scan(in_slots(by_size[n : n + 24])), str(n)) for n in (0, 24, 48)]
    assert {p.scale for p in to_one_scale([p for seen in sheets for p in seen.pieces])} == {1}


def test_a_sheet_of_larger_pieces_with_the_same_tabs_keeps_its_scale():
    def with_body(turn, width):
        """Return a square piece with a tab of the usual size on each side."""
        heads = shapely.buffer(shapely.points(to_xy((width / 2 + 0.1) * TURN[::50])), 0.14)
        body = shapely.union_all([shapely.box(*np.array([-1, -1, 1, 1]) * width / 2), *heads])
        return resample_closed(outline_of(body), 600) * turn

    pieces = []
    for name, width in enumerate((0.9, 0.9, 1.15)):
        outlines = in_slots([with_body(turn, width) for turn in TURN[:12]])
        pieces += find_pieces(scan(outlines), str(name)).pieces
    assert all(piece.sides is not None for piece in pieces)
    assert {piece.scale for piece in to_one_scale(pieces)} == {1}


def test_the_tabs_tell_the_size_of_a_piece():
    pieces = scanned(35)[0]
    radii = usual_tabs([tab_radii(p.outline, p.size / 50, p.size / 3) for p in pieces])
    size = np.median([piece.size for piece in pieces])
    assert PITCH_IN_RADII * radii.mean() == pytest.approx(size, rel=0.15)


@needs_data
@pytest.mark.parametrize(("name", "count"), [("nonagon-69", 69), ("random-100", 100)])
def test_real_masks_of_any_cut_need_no_advice(name, count):
    reading = read_observations(sorted((DATA / "any-cut" / name).iterdir()), workers=1)
    assert (len(reading.pieces), reading.problems) == (count, [])
