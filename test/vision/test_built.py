"""Pictures of many pieces that are already joined."""

import json
from functools import cache

import cv2
import numpy as np
import pytest
import shapely

from puzzle_nodes.matching.association.fronts import with_fronts
from puzzle_nodes.model.plane.geometry import edges_of, fixed_point, signed_area, to_xy
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.project.ids import numbered
from puzzle_nodes.report.piece_file import saved_observations, write_pieces
from puzzle_nodes.sim.optics.rendering import AXES, Laid, photograph
from puzzle_nodes.sim.puzzles.cuts import cut_pieces
from puzzle_nodes.vision.advice import crowding, faults_of
from puzzle_nodes.vision.pieces import find_pieces

from support import laid_out, made_up_picture, puzzle

PX_PER_MM = 4
PITCH_PX = 19 * PX_PER_MM
HOLES = (2.5 - 2.5j, 6.5 - 2.5j, 7.5 - 2.5j, 9.5 - 5.5j)


@cache
def pieces_of(cut="grid"):
    return cut_pieces(96, cut, np.random.default_rng(0))


def without(places, cut="grid"):
    pieces = pieces_of(cut)
    gone = [min(pieces, key=lambda piece: abs(piece.centre_mm / 19 - at)) for at in places]
    return [piece for piece in pieces if piece not in gone]


def joined(pieces, margin=1.0):
    return [(p.outline_mm + p.centre_mm) * PX_PER_MM + margin * (1 - 1j) * PITCH_PX for p in pieces]


def size_of(outlines, margin=1.0):
    far = np.concatenate(outlines).conj()
    return [round(axis.max() + margin * PITCH_PX) for axis in (far.real, far.imag)]


def scan(outlines, margin=1.0):
    return photograph(outlines, *size_of(outlines, margin), np.random.default_rng(0))


def mask(outlines, crack_px=0):
    image = np.zeros(size_of(outlines)[::-1], np.uint8)
    rings = [fixed_point(outline.conj()) for outline in outlines]
    for ring in rings:
        cv2.fillPoly(image, [ring], 255, cv2.LINE_8, 4)
    return cv2.polylines(image, rings, True, 0, crack_px, cv2.LINE_8, 4) if crack_px else image


def photo(pieces):
    outlines, artwork = joined(pieces), made_up_picture(8, 12)
    origins = [piece.centre_mm * PX_PER_MM + (1 - 1j) * PITCH_PX for piece in pieces]
    faces = [
        Laid(artwork.face_of(piece), AXES * PX_PER_MM + origin)
        for piece, origin in zip(pieces, origins, strict=True)
    ]
    printed = faces, (60, 170, 20)
    return photograph(outlines, *size_of(outlines), np.random.default_rng(0), printed)


def checked_part(image, outlines, holes, within):
    """Return the one thing in the image, whose walls lie `within` so many pitches of the truth."""
    seen = find_pieces(image, "a")
    (part,) = seen.pieces
    assert (len(part.holes), part.sides, faults_of(image, seen)) == (holes, None, [])
    assert part.pitch == pytest.approx(PITCH_PX, rel=0.25)
    shapes = [shapely.Polygon(to_xy(outline)).buffer(0.5) for outline in outlines]
    walls = shapely.union_all(shapes).buffer(1).buffer(-1.5).boundary
    for curve in (part.outline, *part.holes):
        assert signed_area(curve) > 0
        assert np.median(np.abs(edges_of(curve))) == pytest.approx(0.02 * part.pitch, rel=0.05)
        off = shapely.distance(shapely.points(to_xy(curve + part.seen_at)), walls) / PITCH_PX
        assert (off.mean() < within, off.max() < 0.06) == (True, True)
    return part


@pytest.mark.parametrize("cut", ["grid", "offset", "random", "round"])
def test_a_scan_of_a_built_part_is_one_observation(cut):
    outlines = joined(without((3.5 - 3.5j, 7.5 - 4.5j), cut))
    checked_part(scan(outlines), outlines, holes=2, within=0.004)


@pytest.mark.parametrize("crack_px", [0, 1, 2])
def test_the_seams_of_a_mask_are_no_holes(crack_px):
    outlines = joined(without(HOLES))
    checked_part(mask(outlines, crack_px), outlines, holes=3, within=0.025)


def test_a_ragged_edge_needs_no_holes():
    outlines = joined([p for p in pieces_of() if p.row + p.col < 7])
    checked_part(mask(outlines), outlines, holes=0, within=0.01)


def test_a_part_may_fill_its_picture():
    outlines = joined(without(HOLES), margin=0.06)
    checked_part(scan(outlines, margin=0.06), outlines, holes=3, within=0.004)


def test_the_printed_face_is_traced_and_kept():
    pieces = without(HOLES)
    part = checked_part(photo(pieces), joined(pieces), holes=3, within=0.006)
    assert Patch.of(part.cutout).image.shape[1] > 12 * PITCH_PX


def test_a_slanted_photo_of_a_whole_rim_is_rectified():
    image = cv2.copyMakeBorder(photo(without(HOLES)), *[80] * 4, cv2.BORDER_REPLICATE)
    height, width = image.shape[:2]
    camera = np.array([[0.8 * width, 0, width / 2], [0, 0.8 * width, height / 2], [0, 0, 1]])
    turn = cv2.Rodrigues(np.array([0.25, -0.1, 0]))[0]
    matrix = camera @ np.column_stack([turn[:, :2], (0, 0, 1)]) @ np.linalg.inv(camera)
    image = cv2.warpPerspective(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    (part,) = find_pieces(image, "a").pieces
    sides = cv2.minAreaRect(to_xy(part.outline).astype(np.float32))[1]
    assert part.size**2 / np.prod(sides) > 0.99
    assert max(sides) / min(sides) == pytest.approx(1.5, rel=0.02)


def with_loose_pieces():
    """Return a scan of a part with one piece in its large hole, and two beside it."""
    kept = [p for p in pieces_of() if not (1 < p.row < 5 and 3 < p.col < 7)]
    places = np.array([6.5 - 4.5j, 14.5 - 2j, 14.5 - 5j]) * PITCH_PX
    loose = [
        p.outline_mm * PX_PER_MM * np.exp(0.4j) + at
        for p, at in zip(pieces_of()[28:31], places, strict=True)
    ]
    return scan(joined(kept) + loose)


def test_loose_pieces_may_lie_beside_a_part_and_in_its_holes():
    seen = find_pieces(with_loose_pieces(), "a")
    assert [piece.is_group for piece in seen.pieces] == [True, False, False, False]
    assert all(piece.sides is not None for piece in seen.pieces[1:])
    assert (len(seen.pieces[0].holes), crowding(seen)) == (1, [])


@pytest.mark.parametrize("overlap_px", [1, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_heap_is_no_built_part(seed, overlap_px):
    rng, outlines, heap = np.random.default_rng(seed), [], shapely.Polygon()
    for piece in pieces_of()[:30]:
        way, turn = np.exp(2j * np.pi * rng.random(2))
        outline, far = piece.outline_mm[::3] * PX_PER_MM * turn + 800 - 800j, 700
        while far > 0 and not heap.intersects(shapely.Polygon(to_xy(outline + far * way))):
            far -= 2
        outlines.append(outline + (far - overlap_px) * way)
        heap = heap.union(shapely.Polygon(to_xy(outlines[-1])))
    assert not any(piece.is_group for piece in find_pieces(scan(outlines), "a").pieces)


@pytest.mark.parametrize("light_mat", [False, True])
def test_a_mat_with_pieces_of_the_tables_colour_is_no_built_part(light_mat):
    image = scan(laid_out(pieces_of()[:12])[1])
    image = cv2.copyMakeBorder(image, *[50] * 4, cv2.BORDER_CONSTANT, value=225)
    pieces = find_pieces(~image if light_mat else image, "a").pieces
    assert [piece.is_group for piece in pieces] == [False] * 12


def test_a_part_is_stored_exactly(tmp_path):
    pieces = find_pieces(with_loose_pieces(), "a").pieces[::-1]
    write_pieces(pieces, tmp_path)
    for piece, saved in zip(pieces, saved_observations(tmp_path), strict=True):
        assert (saved.pitch, saved.cutout) == (piece.pitch, piece.cutout)
        for curves in zip(
            (piece.outline, *piece.holes), (saved.outline, *saved.holes), strict=True
        ):
            assert np.array_equal(*curves)


def test_a_part_keeps_its_id_as_it_grows():
    part, *loose = find_pieces(with_loose_pieces(), "a").pieces
    (grown,) = find_pieces(scan(joined(without(HOLES))), "b").pieces
    earlier, now = ([(seen,) for seen in each] for each in ([*loose, part], [grown, *loose[1:]]))
    assert [piece.id for piece in numbered(now, earlier, {})] == [3, 1, 2]


def test_a_part_is_turned_over_with_the_backs():
    image = with_loose_pieces()
    backs, fronts = (find_pieces(each, "a").pieces for each in (image, image[:, ::-1].copy()))
    (part, *_), unpaired = with_fronts(backs, fronts, no_progress)
    assert unpaired == 0
    assert signed_area(part.holes[0]) > 0
    assert part.holes[0].mean() == pytest.approx(fronts[0].holes[0].mean(), abs=1)


def test_check_names_a_part_and_a_second_run_gives_the_same(tmp_path, capsys):
    cv2.imwrite(str(path := tmp_path / "a.png"), with_loose_pieces())
    assert puzzle("check", path, "--out", tmp_path / "check") == 0
    assert "a built part with 1 hole, 3 pieces" in capsys.readouterr().out
    results = []
    for _ in range(2):
        puzzle("solve", path, "--out", tmp_path / "out")
        results.append(json.loads((tmp_path / "out" / "solution.json").read_text())["pieces"])
    assert results[0] == results[1]
