"""The result files of layouts that have no rows and columns."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from layout_support import COUNT, mostly_built, random_cut

from puzzle_nodes.model.files.saving import save_image
from puzzle_nodes.model.plane.canvas import BACKGROUND
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.model.puzzle.layout import Cell, Layout
from puzzle_nodes.report.annotation import ODD, draw_found
from puzzle_nodes.report.picture import FITTED, draw_layout, with_numbers
from puzzle_nodes.report.solution import write_solution
from puzzle_nodes.report.steps import places_in_words, steps_of
from puzzle_nodes.sim.puzzles.box import Troubles
from puzzle_nodes.sim.puzzles.scans import deal_puzzle, scan_sheets

from support import puzzle


def written(pieces, layout, folder):
    write_solution(pieces, layout, folder)
    return json.loads((folder / "solution.json").read_text())


def colour_at(drawing, point):
    at = drawing.canvas.pixels(np.array(point))
    return tuple(drawing.canvas.image[round(float(at.imag)), round(float(at.real))])


def test_a_grid_and_an_island_with_none_are_numbered_together(tmp_path):
    pieces, _, whole = random_cut()
    cells = {0: Cell(1, 0, 0), 1: Cell(1, 0, 1)}
    solution = written(pieces, replace(whole, cells=cells, islands={2: 2}), tmp_path)
    none = {"rows": None, "cols": None}
    assert solution["islands"] == [none, {"rows": 1, "cols": 2}, none]
    places = [(entry["island"], entry["row"], entry["col"]) for entry in solution["pieces"][1:4]]
    assert places == [(1, 0, 1), (2, None, None), (0, None, None)]


def test_a_built_part_is_one_entry_and_sets_the_scale_if_it_comes_first(tmp_path):
    pieces, layout = mostly_built()
    solution = written(pieces, layout, tmp_path)
    part, *loose = solution["pieces"]
    assert (part["group"], solution["summary"]) == (True, "Solved: all 6 loose pieces.")
    for entry in loose:
        step = layout.poses[entry["id"]].position - layout.poses[part["id"]].position
        found = complex(*entry["position_px"]) - complex(*part["position_px"])
        assert "group" not in entry
        assert found == pytest.approx(step.conjugate() / 2, abs=0.02)
    assert [(hole["island"], hole["row"]) for hole in solution["holes"]] == [(0, None)]


def test_a_built_part_is_drawn_with_its_holes_open_and_no_wide_margin():
    (part, *loose), layout = mostly_built()
    out = loose.pop()
    poses = {piece.id: layout.poses[piece.id] for piece in (part, *loose)}
    drawing = draw_layout([part, *loose], replace(layout, poses=poses))
    assert colour_at(drawing, layout.poses[out.id].position) == BACKGROUND
    assert all(min(colour_at(drawing, drawing.middles[number])) > 150 for number in poses)
    assert (drawing.canvas.image == FITTED).all(axis=2).any()
    width = drawing.canvas.image.shape[1] / drawing.canvas.px_per_unit
    assert width < Box.around(part.outline).size.real + 2 * drawing.size


def test_unplaced_pieces_of_any_size_lie_apart():
    part = mostly_built()[0][0]
    pieces = {piece.id: piece for piece in random_cut()[0]}
    left_out = dict.fromkeys(pieces, "no mate")
    pieces[part.id] = part
    drawing = draw_layout([*pieces.values()], Layout({part.id: Pose()}, left_out=left_out))
    shapes = [shape_of(pose.apply(pieces[n].outline)) for n, pose in drawing.poses.items()]
    assert not any(one.intersects(other) for one, other in combinations(shapes, 2))


def test_pieces_with_no_cell_are_numbered_on_themselves():
    pieces, _, layout = random_cut()
    drawing = draw_layout(pieces, layout)
    drawing.canvas.image[:] = 0
    rows, cols = np.nonzero(with_numbers(drawing, layout).any(axis=2))
    middles = drawing.canvas.pixels(np.array(list(drawing.middles.values())))
    assert np.abs(middles[:, None] - (cols + 1j * rows)).min(axis=1).max() < 15
    assert not drawing.canvas.image.any()


@pytest.mark.parametrize("built", [False, True])
def test_each_step_joins_an_earlier_piece_and_says_on_which_side(built):
    pieces, layout = mostly_built() if built else random_cut()[::2]
    steps, joined = steps_of(layout), [{joint.piece, joint.other} for joint in layout.joints]
    order, words = [n for n, _ in steps], places_in_words({p.id: p for p in pieces}, layout, steps)
    assert sorted(order) == sorted(layout.poses)
    assert not built or order[0] in layout.built
    for count, (number, beside) in enumerate(steps[1:], 1):
        assert beside in order[:count]
        assert {number, beside} in joined
        if beside in layout.built:
            assert words[number].endswith("of the built part")
            continue
        step = layout.poses[number].position - layout.poses[beside].position
        ways = {"right": 1, "above": 1j, "left": -1, "below": -1j}
        said = sum(way for word, way in ways.items() if word in words[number])
        assert words[number].endswith(f" piece {beside}")
        assert abs(np.angle(step / said)) <= np.pi / 8


def test_a_piece_without_corners_is_not_marked_as_odd_in_a_random_cut():
    seen = [piece.seen for piece in random_cut()[0]]
    outlines = [piece.outline + piece.seen_at for piece in seen]
    picture = draw_found(np.zeros((2400, 1700), np.uint8), seen, outlines, [], 0, [])
    assert any(piece.sides is None for piece in seen)
    assert not (picture == ODD).all(axis=2).any()


def test_identify_names_pieces_of_any_size_and_their_neighbours(tmp_path, capsys):
    pieces, truth, layout = random_cut()
    write_solution(pieces, layout, tmp_path)
    name, image = next(scan_sheets(deal_puzzle(COUNT, 0, Troubles(cut="random")), seed=5))
    save_image(tmp_path / name, np.ascontiguousarray(np.rot90(image)))
    assert puzzle("identify", tmp_path, tmp_path / name, "--json") == 0
    answers = json.loads(capsys.readouterr().out)
    assert {a["id"] for a in answers} == {n for n, true in enumerate(truth) if true.image == name}
    for answer in answers:
        turn = np.radians(answer["turn_deg"] + 90) + truth[answer["id"]].angle
        assert abs(np.angle(np.exp(1j * turn))) < 0.03
    assert puzzle("identify", tmp_path, tmp_path / name) == 0
    assert f"goes beside piece {min(answers[0]['neighbours'])}" in capsys.readouterr().out
