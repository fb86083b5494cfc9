import numpy as np
import pytest

from puzzle_nodes.solving.search.cuts import cut_weak_groups

NEEDED = 3.0


def two_blocks(seed, seam_llr):
    """Return two blocks of 8 x 8 with pieces that hang on single joints, and last one seam."""
    rng, cells = np.random.default_rng(seed), np.arange(128).reshape(2, 8, 8)
    across = np.stack([cells[..., :-1], cells[..., 1:]], axis=-1).reshape(-1, 2)
    down = np.stack([cells[:, :-1], cells[:, 1:]], axis=-1).reshape(-1, 2)
    hanging = np.column_stack([rng.choice(128, 20, replace=False), np.arange(128, 148)])
    edges = np.vstack([across, down, hanging, [[63, 64]]])
    llrs = np.concatenate([rng.uniform(8, 20, 224), np.full(20, NEEDED + 0.5), [seam_llr]])
    return np.zeros(148, int), edges, llrs, np.zeros(len(edges), int)


@pytest.mark.parametrize("seed", range(20))
def test_a_seam_that_holds_one_piece_does_not_hold_a_block(seed):
    cuts = cut_weak_groups(*two_blocks(seed, NEEDED + 2), NEEDED, caution=0.8)
    assert cuts.kept[:-1].all()
    assert not cuts.kept[-1]


def test_a_late_bridge_is_cut_though_the_piece_at_its_end_has_another():
    """Two blocks hang on one piece, each by a bridge that is too weak."""
    _, edges, llrs, late = two_blocks(0, 0.75 * NEEDED)
    edges = np.vstack([edges[:-1], [[63, 148], [148, 64]]])
    llrs, late = np.append(llrs, llrs[-1]), np.append(late[:-1], [1, 1])
    kept = cut_weak_groups(np.zeros(149, int), edges, llrs, late, NEEDED).kept
    assert not kept[-2:].any()


@pytest.mark.parametrize("seed", range(20))
def test_the_smaller_part_is_no_surer_than_the_seam_that_holds_it(seed):
    cuts = cut_weak_groups(*two_blocks(seed, 7.0), NEEDED)
    assert cuts.kept.all()
    assert cuts.by_edge[-1] == 7
    assert min(cuts.by_piece[:64].max(), cuts.by_piece[64:128].max()) == 7


def test_a_piece_that_holds_by_itself_stays_when_it_gains_an_edge_that_asks_more():
    edges, late = np.array([[0, 1], [1, 2], [0, 2], [2, 3], [1, 3]]), np.zeros(5, int)
    needed = np.array([10.0, 10, 10, 10, 20])
    for joint, kept in ((11.0, True), (8.0, False)):
        llrs = np.array([30, 30, 30, joint, 2])
        assert cut_weak_groups(np.zeros(4, int), edges, llrs, late, needed).kept[3] == kept
