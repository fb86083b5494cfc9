import pytest

from puzzle_nodes.matching.association.catalogue import Catalogue
from puzzle_nodes.model.errors import ShotLost
from puzzle_nodes.model.puzzle.observation import Observation

from support import square


def seen(position, shot, size=19):
    return Observation(square(size), None, shot, (0, 0), position)


def test_a_piece_seen_twice_counts_once_and_keeps_its_most_central_view():
    catalogue = Catalogue()
    catalogue.add(0, 0j, [seen(49.9 + 0j, "a"), seen(29 + 0j, "a")])
    catalogue.add(1, 70 + 0j, [seen(50.3 + 0j, "b"), seen(29.2 + 0j, "b"), seen(90j, "b", size=3)])
    found = [(p.id, p.on_table, [s.image for s in p.observations]) for p in catalogue.pieces()]
    assert found == [(0, 50.3, ["b", "a"]), (1, 29, ["a", "b"])]


def test_a_repeated_shot_is_ignored_and_a_lost_one_is_an_error():
    catalogue = Catalogue()
    catalogue.add(0, 0j, [seen(0j, "a")])
    catalogue.add(0, 0j, [seen(99j, "a")])
    assert (catalogue.shots, len(catalogue.pieces())) == (1, 1)
    with pytest.raises(ShotLost, match="shot 1"):
        catalogue.add(2, 0j, [])
