"""Where the network's pieces meet."""

import numpy as np
import pytest

from puzzle_nodes.vision.segmentation.learned.joints import flooded, nearest_labels


@pytest.mark.parametrize("crest", [12, 20, 27])
def test_a_doubtful_tab_goes_to_the_piece_on_its_side_of_the_likeliest_contact(crest):
    cores, contact = np.zeros((9, 40), np.int32), np.full((9, 40), -1.0)
    cores[:, :10], cores[:, 30:], contact[:, crest] = 1, 2, 3
    contact[:, 10:30:3] += 1
    face = np.ones(cores.shape, bool)
    labels = nearest_labels(flooded(cores, face, contact), face)
    assert (labels[:, :crest] == 1).all()
    assert (labels[:, crest + 1 :] == 2).all()
