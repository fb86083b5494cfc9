"""Several pictures become one set of pieces."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.solving import solve
from puzzle_nodes.api import Project
from puzzle_nodes.matching.association.by_appearance import by_appearance
from puzzle_nodes.model.puzzle.piece import as_pieces, typical_size
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.vision.detections import Detections
from puzzle_nodes.vision.page import Page
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.reading import Traced, gather

from support import laid_out, scanned, scanned_sheets, troubled


def combine_pictures(pieces):
    return [track[0] for track in by_appearance([(piece,) for piece in pieces])]


def resized(image, scale):
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("scale", [0.4, 0.8, 0.96])
def test_a_sheet_at_another_scale_is_brought_to_that_of_the_rest(scale):
    usual = scanned(100)[0]
    others = [piece for piece in usual if piece.image != "02.jpg"]
    small = find_pieces(resized(scanned_sheets(100)[1], scale), "02.jpg").pieces
    combined = combine_pictures(others + small)
    assert combined[: len(others)] == others
    expected = typical_size([piece for piece in usual if piece.image == "02.jpg"])
    assert typical_size(combined[len(others) :]) == pytest.approx(expected, rel=0.006)


def test_scans_at_one_scale_are_left_as_they_are():
    assert combine_pictures(scanned(100)[0]) == scanned(100)[0]


def test_blank_pieces_in_overlapping_photos_count_once():
    sheet = scanned_sheets(100)[0]
    upper, lower = sheet[:1340], resized(np.rot90(sheet[1000:]).copy(), 0.9)
    pieces = find_pieces(upper, "a").pieces + find_pieces(lower, "b").pieces
    assert (len(pieces), len(combine_pictures(pieces))) == (40, 35)


def test_a_printed_piece_that_was_moved_counts_once_and_its_twin_stays():
    cut = cut_puzzle(4, 4, np.random.default_rng(0), copies=2)
    photos = laid_out(cut[:10], seed=1)[0], laid_out(cut[7:][::-1], seed=2)[0]
    pieces = [p for n, photo in enumerate(photos) for p in find_pieces(photo, str(n)).pieces]
    assert (len(pieces), len(combine_pictures(pieces))) == (19, 16)


def test_blank_twins_stay_two():
    pieces = troubled(200, "--copies", 2).pieces
    project = Project.of_scan(as_pieces(combine_pictures(pieces)))
    assert (project.solve().shortfall, len(project.pieces)) == ("", len(pieces))


def test_blank_pieces_that_a_whole_puzzle_has_no_room_for_were_seen_twice():
    again = find_pieces(np.rot90(scanned_sheets(100)[0][:340]).copy(), "again").pieces[:1]
    project = Project.of_scan(as_pieces(scanned(100)[0] + again))
    assert (project.solve().shortfall, len(project.pieces)) == ("", 100)
    catalogue = scanned(100)[0] + again
    assert all(piece.outline is catalogue[n].outline for n, piece in project.pieces.items())


def one_to_a_picture(pieces, scales):
    return [
        replace(piece.resized(scale), image=f"{number}.jpg", scale=1.0)
        for number, (piece, scale) in enumerate(zip(pieces, scales, strict=True))
    ]


@pytest.mark.parametrize(("count", "spread"), [(12, 0.5), (100, 0.05), (100, 0.5)])
def test_pictures_of_one_piece_each_may_be_taken_from_any_distance(count, spread):
    pieces = scanned(count)[0]
    scales = np.exp(np.random.default_rng(0).normal(0, spread, len(pieces)))
    combined = combine_pictures(one_to_a_picture(pieces, scales))
    assert np.log([piece.scale for piece in combined] * scales).std() < 0.02
    assert solve(combined).shortfall == ""


@pytest.mark.parametrize("step", [1, 7])
def test_pictures_of_one_piece_each_at_one_scale_are_left_as_they_are(step):
    pieces = scanned(100)[0][::step]
    combined = combine_pictures(one_to_a_picture(pieces, np.ones(len(pieces))))
    assert {piece.scale for piece in combined} == {1}


def test_a_piece_from_far_off_is_no_dust():
    images = [scanned_sheets(100)[0], resized(scanned_sheets(100)[1][:330, :330], 0.3)]
    pages = [find_pieces(image, "a").pieces for image in images]
    files = [Traced(Path(f"{n}.jpg"), [Page(Detections(page))]) for n, page in enumerate(pages)]
    assert (len(pages[1]), len(gather(files).pieces)) == (1, len(pages[0]) + 1)
