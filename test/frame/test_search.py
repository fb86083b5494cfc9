import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from benchmarks.frame_checks import error_of
from benchmarks.frames import EXAMPLES
from puzzle_nodes.api import FramePuzzle, pack, read_frame_puzzle
from puzzle_nodes.frame.puzzle import rounding_error
from puzzle_nodes.frame.search import SOLVED
from puzzle_nodes.frame.sums import Sums
from puzzle_nodes.frame.walks import by_groups, tidiest_first
from puzzle_nodes.model.errors import Cancelled
from puzzle_nodes.model.plane.geometry import from_xy, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.sim.puzzles.dissection import dissect


def errors(puzzle, packing):
    given = to_xy(puzzle.frame), list(map(to_xy, puzzle.pieces))
    return [error_of(*given, list(map(to_xy, s.polygons)), puzzle.flip) for s in packing.solutions]


def pack_within(puzzle, reports):
    """The search reports its progress at every 50th step, however fast the machine is."""
    count = itertools.count()

    def progress(*_):
        assert next(count) < reports

    return pack(puzzle, progress, time_limit_s=math.inf)


def error_within(puzzle, walk, steps):
    """Return the error of the solution that one walk finds in so many steps."""
    nodes = filter(None, itertools.islice(walk(puzzle), steps))
    path = next(node for node in nodes if node.verdict == SOLVED).path()
    laid = {}
    for each in (each for node in path for each in node.search.laid_at(node)):
        piece = puzzle.pieces[each.piece]
        laid[each.piece] = to_xy(each.pose.apply(-piece.conj() if each.flipped else piece))
    given = to_xy(puzzle.frame), list(map(to_xy, puzzle.pieces))
    return error_of(*given, [laid[number] for number in sorted(laid)], puzzle.flip)


def outline(cells):
    shape = shapely.union_all([shapely.box(c.real, c.imag, c.real + 1, c.imag + 1) for c in cells])
    return from_xy(shapely.get_coordinates(shape))


def block(width, height):
    return {complex(x, y) for x in range(width) for y in range(height)}


def tilings(free, pieces, flip):
    """Count them cell by cell. Each is a set of sets of cells, so alike pieces count once."""
    if not free:
        return {frozenset()}
    found, first = set(), min(free, key=lambda c: (c.real, c.imag))
    for number, piece in enumerate(pieces):
        for turn, over in itertools.product((1, 1j, -1, -1j), {False, flip}):
            cells = [(c.conjugate() if over else c) * turn for c in piece]
            shift = first - min(cells, key=lambda c: (c.real, c.imag))
            if (laid := frozenset(c + shift for c in cells)) <= free:
                rest = tilings(free - laid, pieces[:number] + pieces[number + 1 :], flip)
                found |= {each | {laid} for each in rest}
    return found


def test_the_check_sees_an_overlap_a_gap_and_a_changed_piece():
    frame, half = [[0, 0], [2, 0], [2, 1], [0, 1]], np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    right = np.array([1, 0])
    assert error_of(frame, [half, half], [half, half + right]) < 1e-7
    assert error_of(frame, [half, half], [half, half + right / 2]) == pytest.approx(0.5)
    assert error_of(frame, [half, half], [half, half * (1.1, 1) + right]) == np.inf


@pytest.mark.parametrize("seed", range(12))
def test_all_solutions_are_those_that_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    shapes = [
        [0, 1],
        [0, 1, 1j],
        [0, 1, 2],
        [0, 1, 2, 1j],
        [0, 1, 1 + 1j, 2 + 1j],
        [0, 1, 2, 1 + 1j],
    ]
    free = block(5, 3) - ({4 + 2j} if seed % 2 else {0, 2 + 2j})
    pieces = []
    while sum(map(len, pieces)) != len(free):
        pieces = [list(map(complex, shapes[n])) for n in rng.integers(6, size=4)]
    turned = [outline(piece) * np.exp(1j * rng.uniform(0, 7)) + 50 for piece in pieces]
    puzzle = FramePuzzle(outline(free), turned, flip=bool(seed % 3))
    packing = pack(puzzle, every=True)
    assert len(packing.solutions) == len(tilings(free, pieces, puzzle.flip))
    assert bool(packing.shortfall) == (not packing.solutions)
    assert max(errors(puzzle, packing), default=0) < 1e-6


@pytest.mark.parametrize(("name", "count"), [("tangram", 8), ("pentominoes", 8)])
def test_the_known_puzzles_have_their_known_solutions(name, count):
    puzzle = read_frame_puzzle(EXAMPLES / f"{name}.json")
    packing = pack(puzzle, every=True, time_limit_s=1e6)
    assert (len(packing.solutions), packing.shortfall) == (count, "")
    assert max(errors(puzzle, packing)) < 1e-6


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("flaw", ["rounded", "measured"])
def test_inexact_pieces_have_as_many_solutions_as_exact_ones(flaw, seed):
    rng, free = np.random.default_rng(seed), block(4, 3)
    cells = [list(map(complex, c)) for c in ([0, 1, 1j], [0, 1], [0, 1, 2, 1j], [0, 1, 2])]
    frame = 20 * outline(free)
    corners = (shapely.Polygon(to_xy(outline(each))).simplify(0).exterior for each in cells)
    pieces = [
        20 * from_xy(np.array(c.coords)[1:]) * np.exp(2j * np.pi * rng.random()) for c in corners
    ]
    if flaw == "rounded":
        pieces = [piece.round(1 + seed % 2) for piece in pieces]
        tolerance = rounding_error(frame, pieces)
    else:
        pieces = [piece + rng.normal(0, 0.07, 2 * len(piece)).view(complex) for piece in pieces]
        tolerance = 0.8
    packing = pack(FramePuzzle(frame, pieces, True, tolerance), every=True)
    assert (len(packing.solutions), packing.shortfall) == (len(tilings(free, cells, True)), "")


def test_the_tangram_has_half_as_many_if_nothing_is_turned_over():
    puzzle = read_frame_puzzle(EXAMPLES / "tangram.json", flip=False)
    packing = pack(puzzle, every=True)
    assert len(packing.solutions) == 4
    assert max(errors(puzzle, packing)) < 1e-6


@pytest.mark.parametrize("seed", range(20))
def test_a_dissection_is_put_together_again(seed):
    puzzle = FramePuzzle(*dissect(27, seed))
    (error,) = errors(puzzle, pack(puzzle))
    assert error < 1e-6


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e5, 0), (1, 1e5 - 3e4j)])
def test_neither_the_unit_nor_the_origin_matters(scale, shift):
    frame, pieces = dissect(9, 1)
    puzzle = FramePuzzle(frame * scale + shift, [piece * scale - shift for piece in pieces])
    assert max(errors(puzzle, pack(puzzle))) < 1e-6


@pytest.mark.parametrize("digits", [1, 2, 3, 6, 9])
def test_rounded_coordinates_still_fit(digits):
    frame, pieces = dissect(10, digits)
    pieces = [piece.round(digits) for piece in pieces]
    puzzle = FramePuzzle(frame, pieces, tolerance=rounding_error(frame, pieces))
    assert max(errors(puzzle, pack(puzzle))) < 1e-6 + 10.0**-digits / 10


@pytest.mark.parametrize("cut", [lambda v: float(f"{v:.5g}"), lambda v: float(np.float32(v))])
def test_so_do_those_cut_to_some_digits_or_to_single_precision(cut):
    frame, pieces = dissect(10, 0)
    pieces = [np.array([complex(cut(p.real), cut(p.imag)) for p in piece]) for piece in pieces]
    puzzle = FramePuzzle(frame, pieces, tolerance=rounding_error(frame, pieces))
    assert max(errors(puzzle, pack(puzzle))) < 1e-4


def test_a_near_miss_in_plain_numbers_is_no_solution():
    frame, pieces = outline(block(10, 10)), [outline(block(5, 10))] * 2
    pieces[1] = np.array([0, 4.9, 5.1 + 10j, 10j])
    assert rounding_error(frame, pieces) == 0
    assert not pack(FramePuzzle(frame, pieces)).solutions


def test_a_puzzle_of_rectangles_is_solved_by_the_tidiest_states_first():
    assert error_within(FramePuzzle(*dissect(20, 0, step_deg=90)), tidiest_first, 5000) < 1e-6


def test_pieces_cut_at_multiples_of_45_degrees_are_merged_and_laid_as_one():
    puzzle = FramePuzzle(*dissect(27, 101, step_deg=45))
    packing = pack_within(puzzle, 20)
    (error,) = errors(puzzle, packing)
    assert error < 1e-6
    assert [len(step.laid) for step in packing.tree] == [0, 27]


def test_a_hundred_pieces_are_merged_in_few_steps():
    assert error_within(FramePuzzle(*dissect(100, 101)), by_groups, 100) < 1e-6


def test_thousands_of_merges_fit_into_one_turn():
    puzzle = FramePuzzle(*dissect(27, 2008, step_deg=90))
    pieces = [piece.round(2) for piece in puzzle.pieces]
    rounded = replace(puzzle, pieces=pieces, tolerance=rounding_error(puzzle.frame, pieces))
    assert error_within(rounded, by_groups, 200) < 1e-3


@pytest.mark.parametrize("flip", [False, True])
def test_groups_that_merge_no_further_are_packed_as_a_pinwheel(flip):
    boxes = [(0, 7 + 3j), (7, 11 + 8j), (2 + 8j, 11 + 14j), (3j, 2 + 14j), (2 + 3j, 7 + 8j)]
    pieces = []
    for low, high in boxes:
        a, b, c, d = Box(complex(low), high).corners()
        cut = a + (b - a) / 3, d + (c - d) / 5
        pieces += [np.array([a, *cut, d]), np.array([b, c, *cut[::-1]])]
    pieces = [-p.conj() if flip and n % 3 else p for n, p in enumerate(pieces)]
    puzzle = FramePuzzle(Box(0j, 11 + 14j).corners(), pieces, flip)
    assert error_within(puzzle, by_groups, 200) < 1e-6


def test_a_board_without_two_corners_takes_no_dominoes():
    packing = pack(FramePuzzle(outline(block(6, 6) - {0, 5 + 5j}), [outline([0, 1])] * 17))
    assert not packing.solutions
    assert "cannot fill" in packing.summary()


def test_a_piece_that_must_be_turned_over_is_so_marked_or_refused():
    triangle = np.array([0, 2, 1j])
    puzzle = FramePuzzle(triangle, [-triangle.conj()])
    assert pack(puzzle).solutions[0].flipped == [True]
    assert "without being turned over" in pack(replace(puzzle, flip=False)).shortfall


def test_the_search_stops_at_its_time_limit_and_on_request():
    puzzle = read_frame_puzzle(EXAMPLES / "pentominoes.json")
    assert "time limit" in pack(puzzle, every=True, time_limit_s=0).shortfall

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        pack(puzzle, cancel)


def test_the_tree_takes_the_sharpest_corner_and_leads_to_the_solution():
    tree = pack(FramePuzzle(*dissect(8, 3))).tree
    frame, steps = shapely.box(0, 0, 100, 100), {step.number: step for step in tree}
    assert (tree[-1].verdict, len(tree[-1].laid)) == ("solved", 8)
    for step in tree[1:]:
        assert len(step.laid) == len(steps[step.parent].laid) + 1
        if step.corner is not None:
            laid = [
                shapely.Polygon(to_xy(p)).buffer(1e-6, join_style="mitre") for _, p in step.laid
            ]
            free = frame.difference(shapely.union_all(laid))
            near = shapely.buffer(shapely.points(shapely.get_coordinates(free)), 0.01)
            own = shapely.Point(step.corner.real, step.corner.imag).buffer(0.01)
            least = shapely.area(shapely.intersection(near, free)).min()
            assert own.intersection(free).area < 1.02 * least


def test_sums_hold_just_what_one_value_of_each_group_can_make():
    rng = np.random.default_rng(0)
    groups = [rng.integers(1, 40, 2).astype(float) for _ in range(4)]
    true = {sum(each) for each in itertools.product(*([0, *group] for group in groups))}
    held = Sums(((group, np.array(0.1)) for group in groups), 100).hold(np.arange(-3.0, 99), 0.1)
    assert held.tolist() == [value in true for value in range(-3, 99)]
