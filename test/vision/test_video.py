"""A video is one more kind of file."""

import shutil
import struct
import zipfile
from contextlib import closing

import cv2
import numpy as np
import pytest

from benchmarks.tables import Scene, Score
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.project.folder_store import FolderStore
from puzzle_nodes.project.project_file import PIECES, ProjectFile
from puzzle_nodes.vision.io.batch import trace_file
from puzzle_nodes.vision.io.files import pictures_at
from puzzle_nodes.vision.io.listing import list_images
from puzzle_nodes.vision.reading import gather

from support import puzzle

pytestmark = pytest.mark.xdist_group("video")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    scene, path = Scene.of(5, 7), tmp_path_factory.mktemp("video") / "sweep.mp4"
    return scene, path, scene.film(path)


def write(path, frames, rate=15):
    video = cv2.VideoWriter(
        str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, frames[0].shape[1::-1]
    )
    for frame in frames:
        video.write(frame)
    video.release()
    return path


def panning(count, step=8):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 255, (30, 40 + count * step // 8, 3), np.uint8)
    wide = cv2.resize(cells, None, fx=8, fy=8, interpolation=cv2.INTER_NEAREST)
    return [wide[:, n * step :][:, :320].copy() for n in range(count)]


def test_a_sweep_is_solved_and_each_piece_is_named_by_its_frame(sweep, tmp_path):
    scene, path, viewpoints = sweep
    assert puzzle("solve", path.parent, "--out", tmp_path) == 0
    assert scene.score(tmp_path / "solution.json", viewpoints) == Score(35, 35, 0, 35, 0)


def test_a_video_may_be_uploaded(sweep, tmp_path):
    with closing(ProjectFile(tmp_path)) as file:
        (store := FolderStore(tmp_path, file)).add(sweep[1].read_bytes(), "IMG_1.MOV", PIECES)
        reading = gather(store.in_use().pieces)
    assert (len(reading.pieces), reading.problems) == (35, [])


def test_key_frames_are_the_sharp_ones_and_overlap_from_end_to_end(tmp_path):
    frames = [f if n % 4 == 2 else cv2.blur(f, (7, 1)) for n, f in enumerate(panning(123, 4))]
    numbers = [int(name[1:]) for name, _ in pictures_at(write(tmp_path / "a.mp4", frames))]
    assert {number % 4 for number in numbers} == {3}
    assert (numbers[0], numbers[-1]) == (3, 123)
    assert 4 * np.diff(numbers).max() < 320 / 2


def test_the_frame_at_which_the_camera_turns_back_is_a_key_frame(tmp_path):
    there = panning(25, 4)
    numbers = [int(n[1:]) for n, _ in pictures_at(write(tmp_path / "a.mp4", there + there[::-1]))]
    assert min(abs(number - 25) for number in numbers) <= 6


def test_a_still_video_has_one_key_frame(tmp_path):
    assert len(list(pictures_at(write(tmp_path / "a.mov", panning(1) * 40)))) == 1


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_video_is_turned_as_a_player_shows_it(quarters, tmp_path):
    path = write(tmp_path / "a.mp4", panning(2))
    (_, stored), *_ = pictures_at(path)
    cos, sin = (round(65536 * part(quarters * np.pi / 2)) for part in (np.cos, np.sin))
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, cos, sin, 0, -sin, cos)
    path.write_bytes(data)
    assert np.array_equal(next(pictures_at(path))[1], np.rot90(stored, -quarters))


def test_a_video_in_a_zip_is_the_same(tmp_path):
    path = write(tmp_path / "a.mp4", panning(30))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(path, path.name)
    names = [[name for name, _ in pictures_at(p)] for p in (path, tmp_path / "a.zip/a.mp4")]
    assert names[0] == names[1]


def test_the_video_of_a_live_photo_is_left_alone(tmp_path):
    shutil.copy(write(tmp_path / "IMG_1.MOV", panning(2)), tmp_path / "IMG_2.MOV")
    cv2.imwrite(str(tmp_path / "IMG_1.JPG"), panning(1)[0])
    assert [path.name for path in list_images(tmp_path)] == ["IMG_1.JPG", "IMG_2.MOV"]


def test_a_long_or_damaged_video_gets_one_line(tmp_path, capfd):
    long = write(tmp_path / "long.mp4", [np.zeros((16, 16, 3), np.uint8)] * 620, rate=1)
    with pytest.raises(BadInput, match=r"long\.mp4: longer than the limit of 10 minutes"):
        next(pictures_at(long))
    (short := tmp_path / "short.mp4").write_bytes(write(short, panning(30)).read_bytes()[:5000])
    assert puzzle("solve", short, "--out", tmp_path) == 2
    assert capfd.readouterr().err.strip().endswith("short.mp4: the video is damaged or cut short")


def test_a_playlist_is_no_video_whatever_its_name(tmp_path):
    write(tmp_path / "real.mp4", panning(2))
    (path := tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    with pytest.raises(BadInput, match="not an image in a known format"):
        next(pictures_at(path))


@pytest.mark.slow
def test_going_over_a_table_again_and_again_keeps_no_more_frames(tmp_path):
    scene = Scene.of(5, 7)
    viewpoints = scene.film(path := tmp_path / "sweep.mp4", times=12)
    traced = trace_file(path)
    numbers = np.array([int(page.suffix[1:]) for page in traced.pages])
    assert (numbers > len(viewpoints) / 2).sum() < len(numbers) / 5
    assert len(gather([traced]).pieces) == 35
