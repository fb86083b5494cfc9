import numpy as np

from puzzle_nodes.solving.sides.board import Board, closed_corners
from puzzle_nodes.solving.sides.loops import find_loops

# Four upright pieces: 0 and 1 below, 3 and 2 above. Side k of each faces direction k.
RING = [(0, 6), (5, 11), (10, 12), (15, 1)]


def test_the_third_joint_of_a_block_makes_the_fourth():
    board = Board(4)
    for side, mate in RING[:3]:
        board.apply(board.plan(side, mate))
    assert board.joints().tolist() == sorted(sorted(joint) for joint in RING)
    assert len(closed_corners(board.mate, np.arange(16))) == 1


def test_a_merge_that_would_stack_pieces_is_refused():
    board = Board(5)
    for side, mate in [*RING[:2], (12, 18)]:
        board.apply(board.plan(side, mate))
    assert board.plan(1, 15) is None


def test_each_loop_is_found_once():
    rival = [(10, 16), (19, 1)]  # piece 4 in place of piece 3
    joints = np.array([*RING, *rival, (2, 17)])
    loops = find_loops(20, joints) % len(joints)
    assert sorted(map(sorted, loops.tolist())) == [[0, 1, 2, 3], [0, 1, 4, 5]]
