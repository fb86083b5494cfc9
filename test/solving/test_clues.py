"""Each cut against each clue and each trouble, from pictures."""

import pytest

from benchmarks.clues import CASES, shortcomings
from benchmarks.tilings import outlined_tiling
from puzzle_nodes.matching.evidence.source import Suggestions
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.sim.puzzles import CUTS
from puzzle_nodes.solving.solver import solve

from support import DATA, needs_data, puzzle

SEED = 2

QUICK = {
    ("round", "identical tabs"),
    ("round", "face down"),
    ("round", "a repeated photo"),
    ("random", "the box"),
    ("random", "another scale"),
    ("offset", "colour"),
    ("grid", "built, identical tabs"),
}

SHORT = {
    ("random", name): "printed figures and points are traced badly"
    for name in ("missing", "a repeated photo")
}
"""The cases that leave pieces out, and why. Even those must lay none wrongly."""

LOOSE = {("offset", "a built part"): ["counted 29 for 28"]}
"""One of its pieces only abuts the rest, with no tab, so it is counted and placed by itself."""


def cases():
    for name in CASES:
        for cut in CUTS:
            marks = [] if (cut, name) in QUICK else [pytest.mark.slow]
            yield pytest.param(cut, name, marks=marks)


@pytest.mark.parametrize(("cut", "name"), list(cases()))
def test_each_clue_serves_each_cut(cut, name):
    found = shortcomings(cut, name, SEED)
    assert not [words for words in found if words.endswith("wrong")]
    if found and (cut, name) in SHORT:
        pytest.xfail(SHORT[cut, name])
    assert found == LOOSE.get((cut, name), [])


@pytest.mark.parametrize("cut", ["grid", "round"])
def test_a_new_source_of_evidence_is_heard_in_any_cut(cut, monkeypatch):
    class Veto:
        def llr(self, matches):
            return -100.0 * ((matches.piece == 5) | (matches.other == 5))

        def suggestions(self):
            return Suggestions.none()

    monkeypatch.setattr("puzzle_nodes.solving.solver.sources_for", lambda *_: [Veto()])
    layout = solve(as_pieces(outlined_tiling(24, 0, cut).pieces))
    assert (5 in layout.left_out, len(layout.poses) > 20) == (True, True)


@pytest.mark.parametrize("seed", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_the_ragged_side_of_a_built_part_is_not_taken_for_a_slant(seed, tmp_path):
    puzzle(
        "generate", "--pieces", 48, "--picture", "--built", 0.5, "--seed", seed, "--out", tmp_path
    )
    assert puzzle("solve", tmp_path / "pieces", "--out", tmp_path) == 0


@needs_data
@pytest.mark.slow
def test_a_real_grid_with_rounded_corners_is_whole(tmp_path, capsys):
    assert puzzle("solve", DATA / "tables/rounded-corners-500", "--out", tmp_path) == 0
    assert "all 500 pieces, in 20 rows of 25" in capsys.readouterr().out
