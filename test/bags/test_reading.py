import cv2
import numpy as np
import pytest

from puzzle_nodes.bags.files import open_bag
from puzzle_nodes.bags.pieces import read_bag
from puzzle_nodes.bags.scan import RecordedScan
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.sim.optics.rendering import photograph
from puzzle_nodes.sim.puzzles.die import cut_puzzle

from support import image_bag, puzzle, scanned_sheets

pytest.importorskip("rosbags", reason="bags need: pip install rosbags")

COLOUR = np.full((8, 8, 3), (30, 120, 255), np.uint8)


def mosaic(pattern):
    tile = [COLOUR[0, 0, "bgr".index(letter)] for letter in pattern]
    return f"bayer_{pattern}8", np.tile(np.reshape(tile, (2, 2)), (4, 4))


@pytest.mark.parametrize(
    "picture",
    [
        ("bgr8", COLOUR),
        ("rgb8", COLOUR[..., ::-1].copy()),
        ("rgba8", cv2.cvtColor(COLOUR, cv2.COLOR_BGR2RGBA)),
        ("bgr16", (COLOUR.astype(int) * 16).astype(">u2")),
        ("yuv422_yuy2", np.tile(np.uint8([[145, 68], [145, 194]]), (8, 4, 1))),
        *map(mosaic, ("rggb", "bggr", "gbrg", "grbg")),
    ],
    ids=lambda picture: picture[0],
)
def test_each_encoding_gives_the_same_colours(tmp_path, picture):
    path = image_bag(tmp_path / "bag", {"/image": [picture]})
    with open_bag(path) as bag:
        (shot,) = RecordedScan(bag, path)
    assert np.abs(shot.picture.astype(int) - COLOUR).max() <= 3


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compressed", [False, True])
def test_puzzle_solve_takes_a_bag_of_plain_images(tmp_path, storage, compressed):
    pictures = [
        cv2.imencode(".jpg", s)[1].tobytes() if compressed else ("mono8", s)
        for s in scanned_sheets(48)
    ]
    bag = image_bag(tmp_path / "a bag", {"/camera/image": pictures}, storage)
    assert puzzle("solve", bag, "--out", tmp_path / "out") == 0
    (bag / "metadata.yaml").unlink()
    assert len(read_bag(bag)[0]) == len(read_bag(next(bag.iterdir()))[0]) == 48


def test_a_streaming_camera_s_pieces_count_once(tmp_path):
    rng = np.random.default_rng(0)
    frames = [
        cv2.add(s, rng.integers(8, size=s.shape, dtype=np.uint8))
        for s in scanned_sheets(48)
        for _ in "123"
    ]
    bag = image_bag(tmp_path / "bag", {"/image": [("mono8", frame) for frame in frames]})
    assert len(read_bag(bag)[0]) == 48


def test_loose_pieces_are_fitted_to_a_built_part_in_a_bag(tmp_path, capsys):
    cut = cut_puzzle(5, 6, np.random.default_rng(0))
    built = [(p.outline_mm + p.centre_mm) * 4 + 60 - 60j for p in cut[:14] + cut[16:]]
    loose = [p.outline_mm * 4j + 640 - 150j * n for n, p in enumerate(cut[14:16], 1)]
    frame = "mono8", photograph(built + loose, 760, 500, np.random.default_rng(0))
    assert (
        puzzle("solve", image_bag(tmp_path / "bag", {"/image": [frame] * 2}), "--out", tmp_path)
        == 0
    )
    assert "Solved: all 2 loose pieces" in capsys.readouterr().out


def test_the_topic_is_chosen_or_asked_for(tmp_path):
    one, two = ([("mono8", sheet)] for sheet in scanned_sheets(48))
    driver = {"/image": one, "/image/compressed": [b"x"], "/depth/image": [("32FC1", COLOUR)]}
    assert len(read_bag(image_bag(tmp_path / "driver", driver))[0]) == 35
    stereo = image_bag(tmp_path / "stereo", {"/left": one, "/right": two})
    with pytest.raises(BadInput, match="one of /left, /right"):
        read_bag(stereo)
    assert len(read_bag(stereo, topic="right")[0]) == 13


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_any_damage_is_one_line_that_names_the_bag(tmp_path, storage):
    bag = image_bag(tmp_path / "bag", {"/image": [("bgr8", COLOUR)] * 3}, storage)
    rng = np.random.default_rng(0)
    for path in sorted(bag.iterdir()):
        sound = path.read_bytes()
        for place in rng.integers(len(sound), size=8):
            for damaged in (sound[:place], sound[:place] + b"\xff" * 4 + sound[place + 4 :]):
                path.write_bytes(damaged)
                with pytest.raises(BadInput, match=r"\A[^\n]*bag[^\n]*\Z"):
                    read_bag(bag)
        path.write_bytes(sound)
