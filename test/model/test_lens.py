from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import from_xy
from puzzle_nodes.model.robot.lens import Intrinsics

K = [900.0, 0.0, 330.0, 0.0, 980.0, 235.0, 0.0, 0.0, 1.0]
P = [850.0, 0.0, 320.0, 0.0, 0.0, 860.0, 240.0, 0.0, 0.0, 0.0, 1.0, 0.0]


def info(**fields):
    whole = {"binning_x": 0, "binning_y": 0, "roi": SimpleNamespace(width=0, height=0)}
    usual = {"width": 640, "height": 480, "k": K, "p": P, "d": [], "distortion_model": "plumb_bob"}
    return SimpleNamespace(**whole | usual | fields)


def random_lens(rng):
    d = rng.normal(0, [0.3, 0.1, 0.003, 0.003, 0.05, 0.3, 0.1, 0.05]).tolist()
    return d, Intrinsics.from_info(info(d=d, distortion_model="rational_polynomial"))


@pytest.mark.parametrize("seed", range(8))
def test_a_rational_lens_with_unequal_focal_lengths_projects_as_opencv_does(seed):
    d, lens = random_lens(rng := np.random.default_rng(seed))
    points = np.c_[rng.uniform(-0.35, 0.35, (50, 2)), np.ones(50)]
    expected = cv2.projectPoints(points, np.zeros(3), np.zeros(3), np.reshape(K, (3, 3)), np.r_[d])
    rays, pixels = from_xy(points).conj(), from_xy(expected[0][:, 0]).conj()
    assert lens.pixels_from_rays(rays) == pytest.approx(pixels, abs=1e-6)
    assert lens.rays_from_pixels(pixels) == pytest.approx(rays, abs=1e-8)
    assert (lens.matrices()["k"], lens.matrices()["d"]) == (pytest.approx(K), d)


@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_lens_suits_the_turned_picture(quarters):
    lens, picture = random_lens(np.random.default_rng(quarters))[1], np.zeros((480, 640))
    picture[50, 600] = 1
    (row, column), turned = np.argwhere(np.rot90(picture, quarters))[0], lens.turned(quarters)
    ray = lens.rays_from_pixels(np.array([600 - 50j])) * 1j**quarters
    assert turned.pixels_from_rays(ray) == pytest.approx([column - 1j * row])
    assert (turned.height, turned.width) == np.rot90(picture, quarters).shape


def test_rectified_pictures_have_the_projection_matrix_and_no_distortion():
    lens = Intrinsics.from_info(info(d=[0.3] * 4, distortion_model="equidistant"), rectified=True)
    assert lens == Intrinsics(640, 480, 850.0, 320 - 240j, aspect=860 / 850)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"k": [0.0] * 9}, "uncalibrated"),
        ({"d": [float("nan")] * 5}, "uncalibrated"),
        ({"distortion_model": "equidistant"}, "model is equidistant"),
        ({"d": [0.01] * 12, "distortion_model": "rational_polynomial"}, "thin-prism"),
        ({"k": [900.0, 2.0, *K[2:]]}, "skew"),
        ({"binning_x": 2}, "binning"),
        ({"roi": SimpleNamespace(width=320, height=240)}, "region of interest"),
    ],
)
def test_what_a_lens_cannot_hold_is_refused_by_name(fields, cause):
    with pytest.raises(BadInput, match=cause):
        Intrinsics.from_info(info(**fields))
