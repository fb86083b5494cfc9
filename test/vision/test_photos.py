"""Photos that need the network: grained grounds, clutter, close-ups, and no puzzle at all."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.photos import Tally, any_photo, tally
from puzzle_nodes.matching.sides.descriptors import bulge, describe, sides_of
from puzzle_nodes.matching.sides.evidence.tracing import mistraced
from puzzle_nodes.model.plane.geometry import centroid, to_xy
from puzzle_nodes.report.piece_file import saved_observations, write_pieces
from puzzle_nodes.sim.photos.grounds import any_ground
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.solving.sides.self_training import Trainer
from puzzle_nodes.vision.advice import NO_PIECES, faults_of
from puzzle_nodes.vision.contours.outline import is_cut
from puzzle_nodes.vision.contours.tracer import trace
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.segmentation.learned import network
from puzzle_nodes.vision.segmentation.learned.instances import instances_at
from puzzle_nodes.vision.segmentation.quick.keying import keyed_regions
from puzzle_nodes.vision.shots import things_in

from support import distances, laid_out, scanned

CUT = cut_puzzle(3, 4, np.random.default_rng(0))


def outlines_in(image):
    return find_pieces(image, "a").outlines_px


@pytest.mark.slow
def test_the_pieces_of_varied_photos_are_found():
    result = tally((any_photo(seed, 12) for seed in range(100, 120)), outlines_in)
    assert len(result.errors) > 0.9 * result.pieces
    assert result.false < 0.08 * result.pieces
    assert np.median(result.errors) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "share"), [(13, 0.95), (37, 0.8)], ids=["tenfold areas", "a sheet that stands out"]
)
def test_the_first_impression_of_a_photo_does_not_hide_its_pieces(seed, share):
    result = tally([any_photo(seed)], outlines_in)
    assert len(result.errors) > share * result.pieces


@pytest.mark.parametrize("seed", range(20))
def test_the_logits_reach_the_frame_so_that_a_cut_piece_is_known_on_every_side(seed):
    rng = np.random.default_rng(seed)
    image, scale = np.zeros(rng.integers(300, 400, 2), np.uint8), rng.uniform(0.1, 0.5)
    faces = instances_at(image, scale)[1]
    assert np.abs(faces.image.shape - scale * np.array(image.shape)).max() <= 0.5


def test_what_the_frame_cuts_is_no_measure_by_which_a_piece_is_a_group():
    image = np.full((400, 900), 40, np.uint8)
    one, *others = (8 * piece.outline_mm.conj() for piece in CUT[4:7])
    places = 150j - one.real.min() - 1, 400 + 430j, 700 + 430j
    for outline, place in zip((one, *others), places, strict=True):
        cv2.fillPoly(image, [to_xy(outline + place).astype(np.int32)], (220,))
    things = things_in(image, 1 / 8)
    assert (things.whole, len(things.cut)) == ([], 3)


def test_the_score_counts_a_missing_a_doubled_and_a_misshapen_piece():
    _, true = laid_out(CUT)
    shrunken = centroid(true[1]) + 0.8 * (true[1] - centroid(true[1]))
    result = Tally()
    result.add([shrunken, true[2], *true[2:]], true)
    assert (result.pieces, len(result.errors), result.false) == (12, 10, 2)


@pytest.mark.parametrize("seed", range(6))
def test_a_bare_ground_is_said_to_have_no_pieces(seed):
    image = any_ground(np.random.default_rng(seed), (400, 500), 80).clip(0, 255).astype(np.uint8)
    assert list(map(str, faults_of(image, find_pieces(image, "a")))) == [NO_PIECES]


def test_a_card_on_a_coloured_sheet_is_no_piece():
    image = np.full((400, 500, 3), (60, 170, 20), np.uint8)
    image[100:300, 120:400] = (40, 150, 70)
    assert outlines_in(image) == []


def cropped(image, outline, margin):
    low, high = np.percentile(to_xy(outline.conj()), [0, 100], axis=0).round().astype(int)
    (left, top), (right, bottom) = low - margin, high + margin + 1
    return image[top:bottom, left:right].copy(), outline - complex(left, -top)


@pytest.mark.parametrize("margin", [0, 30])
def test_a_close_up_gives_its_piece_even_if_the_tabs_reach_the_frame(margin):
    image, outlines = laid_out(CUT[5:6], px_per_mm=25, across=1)
    image, outline = cropped(image, outlines[0], margin)
    (found,) = outlines_in(image)
    assert distances(found, outline).mean() < 0.01 * 19 * 25


def test_a_picture_that_was_cropped_to_its_piece_gives_it_at_any_turn():
    for angle in (0.1, 0.5, 0.8):
        outline = CUT[0].outline_mm * 20 * np.exp(1j * angle)
        outline -= complex(outline.real.min(), outline.imag.max())
        shape = round(np.ptp(outline.imag)) + 1, round(np.ptp(outline.real)) + 1
        assert not is_cut(outline, 380, shape, 1)
        assert is_cut(outline, 380, (shape[0] - 100, shape[1]), 1)


def test_printed_pieces_that_the_frame_cuts_are_counted_and_left_out():
    seen = find_pieces(laid_out(CUT)[0][:, :555], "a")
    assert (len(seen.pieces), len(seen.cut_px)) == (9, 3)


def test_the_colour_key_traces_a_clean_scan_and_nothing_doubtful():
    image, true = laid_out(CUT)
    result = Tally()
    result.add([trace(region, image).outline for region in keyed_regions(image)], true)
    assert (len(result.errors), result.false) == (12, 0)
    assert max(result.errors) < 0.005

    x, y = to_xy(true[5].conj()).mean(axis=0).astype(int)
    holed = cv2.circle(image.copy(), (x, y), 8, image[y, 5].tolist(), -1)
    assert not keyed_regions(holed), "print like the ground"
    faces = cv2.fillPoly(0 * image, [to_xy(o.conj()).round().astype(int) for o in true], (1, 1, 1))
    shaded = np.roll(faces, (4, 4), (0, 1)) > faces
    assert not keyed_regions(np.where(shaded, image // 2, image)), "crisp shadows"
    assert not keyed_regions(image[:, :555]), "cut by the frame"


def test_a_stretch_that_fades_into_the_ground_is_unsure_and_stays_so_in_the_file(tmp_path):
    image, outlines = laid_out(CUT, px_per_mm=6, ground=(240, 240, 240))
    clean, spot = find_pieces(image, "a").pieces, outlines[5][40]
    y, x = np.indices(image.shape[:2])
    glare = np.clip(2 * np.exp(-((np.abs(x - 1j * y - spot) / 18) ** 2)), 0, 1)[..., None]
    pieces = find_pieces((image + glare * (240.0 - image)).astype(np.uint8), "a").pieces
    worst = int(np.argmax([piece.sigmas.max() for piece in pieces]))
    unsure = pieces[worst].seen_at + pieces[worst].outline[pieces[worst].sigmas.argmax()]
    assert abs(unsure - spot) < 25
    assert mistraced(pieces).reshape(-1, 4)[worst].max() > mistraced(clean).max()
    write_pieces([*pieces, *scanned(35)[0][:1]], tmp_path)
    *again, plain = saved_observations(tmp_path)
    assert np.array_equal([p.sigmas for p in again], [p.sigmas for p in pieces])
    assert plain.sigmas is None


def test_a_poor_fit_counts_less_against_a_side_that_is_unsure():
    pieces = [replace(p, sigmas=np.full(len(p.outline), 0.003)) for p in scanned(35)[0]]
    tabs = np.flatnonzero(bulge(describe(sides := sides_of(pieces))) > 0.05)
    blanks = np.flatnonzero(bulge(describe(sides)) < -0.05)
    piece, side = divmod(tabs[0], 4)
    near = np.abs(pieces[piece].outline[:, None] - pieces[piece].sides[side, 16:-16]).min(1) < 3
    pieces[piece] = replace(pieces[piece], sigmas=np.where(near, 0.03, 0.003))
    assert np.flatnonzero(mistraced(pieces)).tolist() == [tabs[0]]
    shape = Trainer.of(pieces).untrained().evidence.shape

    def worst(one, others):
        return shape.llr(np.full(len(others), one), others).min()

    assert worst(tabs[0], blanks) > -1
    assert max(worst(tabs[1], blanks), worst(tabs[0], tabs[1:])) < -6


def test_tiles_leave_no_seam(monkeypatch):
    image = cv2.resize(laid_out(CUT)[0], (500, 410))
    whole = network.logits_of(image)
    monkeypatch.setattr(network, "_TILE_PX", 192)
    assert ((network.logits_of(image) > 0) != (whole > 0)).mean() < 1e-3
