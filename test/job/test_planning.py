from itertools import pairwise

import numpy as np
import pytest
import shapely

from puzzle_nodes.job.handling.grip import grip_point, telling_part
from puzzle_nodes.job.planning.order import neighbours_of, precedence
from puzzle_nodes.job.planning.planner import Errand, Head, plan_trips
from puzzle_nodes.job.planning.room import plan_room, room_in_words
from puzzle_nodes.job.planning.site import largest_bare
from puzzle_nodes.job.rig.scan import plan_scan
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.model.errors import OutOfReach, PieceTooSmall
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.sim.puzzles.adjacency import neighbours_of as true_neighbours
from puzzle_nodes.sim.puzzles.cuts import cut_pieces
from puzzle_nodes.sim.puzzles.die import cut_puzzle

from support import distances, square


def solved(rows, cols):
    cut = cut_puzzle(rows, cols, np.random.default_rng(0))
    return {number: piece.outline_mm + piece.centre_mm for number, piece in enumerate(cut)}


@pytest.mark.parametrize("seed", range(5))
def test_every_piece_within_reach_is_whole_in_some_shot(seed):
    rng = np.random.default_rng(seed)
    reach = Box(-complex(*rng.uniform(100, 1500, 2)), 0j)
    cameras = np.array(plan_scan(reach, 240 + 135j, 55))
    assert all(map(reach.contains, cameras))
    pieces = rng.random(500) * reach.low.real + 1j * rng.random(500) * reach.low.imag
    offsets = pieces[:, None] - cameras
    assert (
        ((abs(offsets.real) <= 120 - 27.5) & (abs(offsets.imag) <= 67.5 - 27.5)).any(axis=1).all()
    )


def test_the_grip_is_as_far_from_the_edge_as_can_be():
    for piece in cut_puzzle(3, 3, np.random.default_rng(0)):
        room = distances(np.array([grip_point(piece.outline_mm, 3)]), piece.outline_mm)[0]
        assert shapely.Polygon(to_xy(piece.outline_mm)).buffer(-room - 0.25).is_empty
    with pytest.raises(PieceTooSmall):
        grip_point(square(5), 3)


def errands_of(outlines, picks, radius_mm=16):
    return {n: Errand(picks[n], complex(o.mean()), radius_mm) for n, o in outlines.items()}


def trips_of(outlines, picks, nozzles=1, radius_mm=16, leftmost=-1e4):
    places = np.array([outline.mean() for outline in outlines.values()])
    after = precedence(outlines, neighbours_of(outlines), set(), places)
    offsets = [45.0 * nozzle + 0j for nozzle in range(nozzles)]
    reaches = [Box(leftmost + offset - 1e4j, 1e4 + 1e4j) for offset in offsets]
    return plan_trips(errands_of(outlines, picks, radius_mm), after, Head(offsets, reaches, -20j))


def order_of(outlines, picks):
    return [number for trip in trips_of(outlines, picks) for number in trip.pieces]


def scattered_picks(outlines):
    rng = np.random.default_rng(0)
    return {n: complex(-rng.uniform(50, 700), -rng.uniform(-100, 500)) for n in outlines}


def test_each_piece_is_laid_against_a_neighbour_even_around_a_gap():
    outlines = {n: o for n, o in solved(5, 6).items() if n % 6 != 2 or n // 6 == 4}
    order = order_of(outlines, {n: 1000 * 1j**n for n in outlines})
    cells = [complex(*divmod(number, 6)) for number in order]
    assert sorted(order) == list(outlines)
    assert all(any(abs(cells[n] - down) == 1 for down in cells[:n]) for n in range(1, len(cells)))


@pytest.mark.parametrize("nozzles", [1, 2, 3, 4])
def test_trips_take_each_piece_once_fill_the_nozzles_and_leave_no_pocket(nozzles):
    outlines = solved(20, 20)
    trips = trips_of(outlines, scattered_picks(outlines), nozzles)
    assert sorted(n for trip in trips for n in trip.pieces) == list(outlines)
    assert len(trips) < 400 / nozzles + 8
    rank = np.zeros(400, int)
    for count, trip in enumerate(trips):
        assert set(trip.picks) == set(trip.measures) == set(trip.puts)
        assert len({load.nozzle for load in trip.picks}) == len(trip.picks)
        rank[trip.pieces] = count
    for rows in (rank.reshape(20, 20), rank.reshape(20, 20).T):
        assert np.diff(rows).all()
        assert not ((rows[:, 1:-1] > rows[:, :-2]) & (rows[:, 1:-1] > rows[:, 2:])).any()


def test_the_pieces_of_a_trip_lie_nearer_together_than_chance_has_them():
    outlines = solved(20, 20)
    picks = scattered_picks(outlines)
    pairs = [(a.piece, b.piece) for t in trips_of(outlines, picks, 4) for a, b in pairwise(t.picks)]
    by_chance = np.mean([abs(picks[a] - picks[b]) for a, b in pairwise(outlines)])
    assert np.mean([abs(picks[a] - picks[b]) for a, b in pairs]) < 0.7 * by_chance


def test_no_nozzle_gets_a_piece_beyond_its_reach_or_one_that_would_foul_the_next():
    outlines = solved(10, 10)
    picks = scattered_picks(outlines)
    for trip in trips_of(outlines, picks, 4, radius_mm=25, leftmost=-700):
        assert all(picks[piece].real >= -700 + 45 * nozzle for piece, nozzle in trip.picks)
        assert (np.diff(sorted(load.nozzle for load in trip.picks)) > 1).all()


@pytest.mark.parametrize("cut", ["random", "round"])
def test_no_piece_of_any_cut_is_closed_in_before_it_is_laid(cut):
    pieces = cut_pieces(150, cut, np.random.default_rng(0))
    outlines = {n: piece.outline_mm + piece.centre_mm for n, piece in enumerate(pieces)}
    order = order_of(outlines, {n: 1000 * 1j**n for n in outlines})
    rank = np.argsort(order)
    for number, around in enumerate(true_neighbours(pieces)):
        assert not rank[number] or rank[around].min() < rank[number]
        assert pieces[number].on_border or rank[around].max() > rank[number]


def test_the_site_is_turned_to_fit_or_refused_with_the_room_needed():
    reach, outlines = Box(0j, 300 + 300j), solved(5, 13)
    taken = [Box.around(square(20, at)) for at in (50 + 50j, 50 + 150j, 50 + 250j, 150 + 150j)]
    (section,) = plan_room(outlines, taken, reach, 0j, JobSettings()).sections
    placed = Box.around(section.table_from_layout.apply(np.concatenate(list(outlines.values()))))
    assert placed.low.real > 165
    assert reach.covers(placed)
    with pytest.raises(OutOfReach, match="needs 257 x 105 mm"):
        plan_room(outlines, taken, Box(0j, 130 + 300j), 0j, JobSettings())


@pytest.mark.parametrize("seed", range(6))
def test_sections_hold_each_piece_once_and_keep_clear_of_all_else(seed):
    rng, outlines = np.random.default_rng(seed), solved(20, 30)
    reach, fixture = Box(-complex(*rng.uniform(330, 560, 2)), 0j), Box(-200 - 80j, -20 - 5j)
    room = plan_room(
        outlines, [fixture], reach, 0j, JobSettings(supply=("batches", "hand")[seed % 2])
    )
    assert sorted(n for section in room.sections for n in section.pieces) == list(outlines)
    assert f"in {len(room.sections)} sections" in room_in_words(room)
    for section in room.sections:
        points = np.concatenate([outlines[number] for number in section.pieces])
        assert room.site.covers(Box.around(section.table_from_layout.apply(points)))
    assert reach.covers(room.site)
    assert not room.site.meets(fixture.grown(-0.01))
    if not seed % 2:
        assert min(room.tray.size.real, room.tray.size.imag) >= 110
        assert not room.tray.meets(room.site)


@pytest.mark.parametrize("seed", range(5))
def test_the_largest_bare_rectangle_is_that_of_a_plain_search(seed):
    cells = np.random.default_rng(seed).random((7, 9)) < 0.2
    taken = [Box(2 * complex(x, y), 2 * complex(x + 1, y + 1)) for y, x in np.argwhere(cells)]
    size = largest_bare(taken, Box(0j, 18 + 14j)).size
    assert size.real * size.imag == 4 * max(
        cells[top:bottom, left:right].size
        for top, bottom, left, right in np.ndindex(8, 8, 10, 10)
        if not cells[top:bottom, left:right].any()
    )


@pytest.mark.parametrize("side", [19, 36, 100])
def test_the_part_that_is_shown_has_a_corner_and_leaves_most_of_the_view_bare(side):
    outline, field = square(side) * np.exp(0.4j * (side != 36)), 53 + 40j
    middle, share = telling_part(outline, field)
    view = shapely.Polygon(to_xy(Box(middle - field / 2, middle + field / 2).corners()))
    assert view.intersection(shapely.Polygon(to_xy(outline))).area < view.area / 2
    assert shapely.contains_xy(view, *to_xy(outline[::96]).T).any()
    assert (share == 1) == (side == 19)
