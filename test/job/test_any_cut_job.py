"""Jobs on cuts that are no grid."""

import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import shapely

from benchmarks.robot import simulate
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.job_state import Sighted
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.model.plane.geometry import centroid
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.shapes import outline_of, shape_of
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.model.puzzle.print_arrays import print_arrays, with_prints
from puzzle_nodes.sim.optics.rendering import photograph
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.shots import things_in

from support import DATA, laid_out, needs_data, puzzle, scanned


def test_a_round_puzzle_is_laid(tmp_path):
    assert puzzle("simulate", "--pieces", 15, "--cut", "round", "--out", tmp_path) == 0
    assert all(p["seated"] for p in json.loads((tmp_path / "table.json").read_text())["pieces"])
    assert (tmp_path / "poses.csv").exists()


def test_a_feeders_large_pieces_are_no_double_feeds_and_its_small_ones_no_dust():
    stock = load_stock("24", 5, no_progress, cut="random")
    job = simulate(
        stock, 5, supply="feeder", nozzle_radius_mm=2.0, longest_piece_mm=stock.longest_mm
    )
    assert job.outcome.complete, job.outcome.summary
    assert (job.seated, job.robot.gantry.crashes) == (len(stock.pieces), 0)


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(("name", "tabbed_rim"), [("nonagon-69", True), ("random-100", False)])
def test_real_cuts_are_laid(name, tabbed_rim):
    job = simulate(str(DATA / "any-cut" / name))
    assert job.outcome.complete != tabbed_rim, job.outcome.summary
    assert ("unless it was cut so" in job.outcome.summary, job.outcome.left) == (tabbed_rim, {})
    assert job.robot.table.seated.all()


def test_a_joined_pair_on_the_table_is_solved_with_the_rest_and_left_for_the_hand():
    stock = load_stock("12", 1, no_progress)
    cuts = [dealt.cut for dealt in stock.answer]
    pair = [n for n, cut in enumerate(cuts) if cut.row == 0 and cut.col < 2]
    shapes = [shape_of(cuts[n].outline_mm + cuts[n].centre_mm) for n in pair]
    outline = outline_of(shapely.union_all(shapely.buffer(shapes, 0.3)).buffer(-0.3))
    outline -= centroid(outline)
    pieces = [piece for n, piece in enumerate(stock.pieces) if n not in pair]
    pieces.append(replace(pieces[0], outline_mm=outline, solid_mm=outline))
    stock = replace(stock, pieces=pieces, answer=[])
    job = simulate(stock, 1, longest_piece_mm=stock.longest_mm)
    assert list(job.outcome.left.values()) == [Trouble.JOINED], job.outcome.summary
    assert job.robot.table.seated.sum() == 10


def test_a_job_file_keeps_a_group_with_its_holes(tmp_path):
    one, other, *_ = (replace(seen, position_mm=5j) for seen in scanned(12)[0])
    group = replace(one, outline=9 * one.outline[::2], sides=None, pitch=50, holes=(one.outline,))
    with closing(JobFile(tmp_path / "job.sqlite")) as file:
        file.save(shots=(0, [Sighted(0j, [other, group])]))
        ((_, (loose, kept)),) = ((shot.camera_mm, shot.pieces) for shot in file.shots())
    assert (loose.is_group, kept.pitch) == (False, 50)
    assert np.allclose(kept.outline, group.outline)
    assert np.allclose(kept.holes, group.holes)


def test_a_round_piece_with_small_tabs_is_no_dot_of_the_target():
    angles = np.linspace(0, 2 * np.pi, 384, endpoint=False)
    disc = 80 * np.exp(1j * angles)
    tabbed = disc * (1 + 0.2 * np.maximum(np.cos(5 * angles), 0) ** 4)
    outlines = [tabbed + 150 - 150j, disc + 400 - 150j, disc / 5 + 600 - 150j]
    image = photograph(outlines, 700, 300, np.random.default_rng(0))
    assert [round(each.outline.real.mean()) for each in things_in(image, 1 / 8).whole] == [150]


@pytest.mark.parametrize("printed", [False, True])
def test_a_print_is_noticed_without_corners(printed):
    seen = scanned(12)[0]
    if printed:
        seen = find_pieces(laid_out(cut_puzzle(4, 6, np.random.default_rng(0)))[0], "").pieces
    stored = print_arrays([replace(piece, colours=None) for piece in seen])  # as in release 0.4
    table = TableMap(as_pieces(with_prints([replace(p, sides=None) for p in seen], stored)))
    table.put(0, Pose())
    assert (table.face(0) is not None) == printed


def test_a_piece_is_seen_beside_a_puzzle_that_fills_most_of_the_picture():
    image = np.full((540, 960), 235, np.uint8)
    image[:, 620:] = image[200:350, 200:350] = 40
    image[200:350, 720:870] = 235
    (piece,) = things_in(image, 1 / 8, ground=[45]).whole
    assert piece.outline.real.mean() == pytest.approx(795, abs=2)
