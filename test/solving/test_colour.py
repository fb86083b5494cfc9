from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.scoring import score
from benchmarks.solving import solve
from puzzle_nodes.api import BadInput, Recogniser
from puzzle_nodes.matching.evidence.colour import ColourEvidence
from puzzle_nodes.matching.evidence.colour_distance import colours_of
from puzzle_nodes.matching.sides.descriptors import sides_of
from puzzle_nodes.matching.sides.twins import find_twins
from puzzle_nodes.model.puzzle.colours import COLOURS_SHAPE, colour_probes, side_colours
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.solving import solver
from puzzle_nodes.solving.baselines.colour_bins import BINS, bin_of, cascade
from puzzle_nodes.solving.stages import ALL_STAGES, Stage
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.observing import piece_of
from puzzle_nodes.vision.pieces import find_pieces

from support import laid_out, made_up_picture, scanned, troubled


@cache
def printed(rows, cols, **die):
    """Return pieces that were never photographed, in random order, and where each belongs."""
    rng = np.random.default_rng(0)
    cut, pieces, places = cut_puzzle(rows, cols, rng, **die), [], []
    for number in rng.permutation(len(cut)):
        angle, own = rng.uniform(-3, 3), cut[number]
        outline = own.outline_mm * np.exp(1j * angle) + rng.normal(0, 0.01, 384)
        piece = piece_of(outline, find_corners(outline), "", 0j)
        probes = colour_probes(piece) * np.exp(-1j * angle)
        read = made_up_picture(rows, cols).face_of(own).colours_at(probes)
        pieces.append(replace(piece, colours=side_colours(read)))
        places.append([(complex(own.col, -own.row), -angle)])
    return pieces, places


@pytest.mark.parametrize("method", ["loops", "colour-bins"])
def test_a_scanned_picture_with_identical_tabs_is_solved(method):
    puzzle = troubled(100, "--picture", "--identical-tabs", "--noise", 0)
    result = score(solve(puzzle.pieces, method=method), puzzle.places)
    assert (result.right, result.wrong) == (180, 0)


def test_five_hundred_with_identical_tabs_are_solved_by_colour_and_not_by_shape():
    pieces, places = printed(20, 25, variety=0.0)
    result = score(solve(pieces), places)
    assert (result.right >= 0.98 * 955, result.wrong) == (True, 0)
    assert not solve(
        [replace(piece, colours=None) for piece in printed(8, 9, variety=0.0)[0]]
    ).joints


def test_a_printed_puzzle_with_pieces_missing_gets_no_wrong_joint():
    pieces, places = printed(20, 25, variety=0.0)
    result = score(solve(pieces[:430]), places[:430])
    assert (result.right > 0.8 * result.joints, result.wrong) == (True, 0)


@pytest.mark.parametrize(("number", "ways"), [(1, 1), (5, 2), (37, 4)])
def test_a_piece_with_no_colours_is_placed_only_if_it_fits_one_way_round(number, ways):
    pieces, places = printed(10, 10, variety=0.0)
    pieces = list(pieces)
    pieces[number] = replace(pieces[number], colours=None)
    result = score(solve(pieces), places)
    assert (result.right, result.wrong) == (180 if ways == 1 else 176, 0)


@pytest.mark.parametrize("copies", [2, 3])
def test_colour_decides_between_twins(copies):
    pieces, places = printed(10, 18, copies=copies)
    layout = solve(pieces)
    result = score(layout, places)
    assert (result.right, result.wrong, layout.twins) == (332, 0, [])


def test_a_patch_of_twins_that_only_a_plain_rim_holds_is_marked():
    pieces, places = printed(10, 18, copies=2)
    # Each piece of the patch has a neighbour within it whose print runs on.
    away = [max(abs(cell.real - 4), abs(cell.imag + 4)) for ((cell, _),) in places]
    pieces = [
        replace(p, colours=None) if twin_is_plain else p
        for p, twin_is_plain in zip(pieces, in_groups_of(np.equal(away, 2), pieces), strict=True)
    ]
    marked = {number for group in solve(pieces).twins for number in group}
    assert marked == set(np.flatnonzero(in_groups_of(np.less(away, 3), pieces)))


def in_groups_of(chosen, pieces):
    group = find_twins(sides_of(pieces)).group
    return np.isin(group, group[chosen])


def test_colour_that_tells_nothing_gets_no_say():
    rng, (pieces, _) = np.random.default_rng(0), scanned(100)
    noisy = [
        replace(
            p,
            colours=rng.integers(256, size=COLOURS_SHAPE, dtype=np.uint8) // 8
            + rng.integers(200, size=3, dtype=np.uint8),
        )
        for p in pieces
    ]
    joined = [
        {frozenset((j.piece, j.other)) for j in solve(each).joints} for each in (noisy, pieces)
    ]
    assert joined[0] == joined[1]
    joints = rng.permutation(400).reshape(-1, 2)
    evidence = ColourEvidence(*colours_of(noisy), joints).llr(*rng.integers(400, size=(2, 999)))
    assert np.abs(evidence).mean() < 0.3


def test_a_small_noisy_puzzle_is_solved_as_a_whole_rectangle():
    puzzle = troubled(24, "--noise", 2)
    assert solver.solve(as_pieces(puzzle.pieces), stages=ALL_STAGES & ~Stage.RECTANGLE).shortfall
    result = score(solve(puzzle.pieces), puzzle.places)
    assert (result.right, result.wrong) == (38, 0)


def test_no_rectangle_is_forced_on_pieces_of_two_puzzles():
    one, other = troubled(24, "--noise", 2), troubled(24, "--noise", 2, seed=1)
    left = [n for n in range(24) if one.places[n][0][0].real < 3]
    right = [n for n in range(24) if other.places[n][0][0].real >= 3]
    layout = solve(one.only(left).pieces + other.only(right).pieces)
    assert not [joint for joint in layout.joints if (joint.piece < 12) != (joint.other < 12)]


@pytest.mark.parametrize("name", BINS)
def test_a_piece_goes_in_the_bin_of_its_largest_share(name):
    lit = {"blue": "B", "green": "G", "red": "R", "cyan": "BG", "magenta": "BR", "yellow": "GR"}
    channels = (lit | {"white": "BGR", "black": ""})[name]
    colours = np.full(COLOURS_SHAPE, [200 if c in channels else 60 for c in "BGR"], np.uint8)
    colours[0] = 255 - colours[0]
    assert BINS[bin_of(replace(scanned(12)[0][0], colours=colours, cutout=None))] == name


def test_the_cascade_wants_three_of_five_at_each_end_and_over_four_fifths_of_all():
    spoilt = [[0, 1], [0, 1, 2], [30, 31], [29, 30, 31], range(10, 16), range(10, 17)]
    rows = np.zeros((len(spoilt), 32, 3), np.int16)
    for row, samples in zip(rows, spoilt, strict=True):
        row[list(samples), 1] = 11
    assert cascade(np.zeros((32, 3), np.int16), rows, 10)[0].tolist() == [0, 2, 4]


def test_colour_bins_refuses_blank_pieces():
    with pytest.raises(BadInput, match="needs printed pieces"):
        solve(scanned(12)[0], method="colour-bins")


def test_print_names_a_piece_whose_tabs_are_like_all_the_others():
    cut = cut_puzzle(3, 4, np.random.default_rng(0), variety=0.0)
    photos = [laid_out(cut, seed=seed)[0] for seed in (0, 1)]
    known, seen = (find_pieces(photo, "a").pieces for photo in photos)
    found = Recogniser(known).identify(seen)
    assert [each.alike for each in found] == [()] * 12
    places = [known[each.id].centre_px for each in found]
    assert np.allclose(places, [piece.centre_px for piece in seen], atol=2)
