"""What earlier releases stored still opens. Never write these files anew with later code.

The files in `1/` are of simulated jobs, and date from release 0.1. Those in `0.3/` were written by
release 0.3.0, from generated pieces:

- `solution.json` and `pieces.npz`: `puzzle solve photos`, of 12 printed pieces.
- `dry-run/`: `puzzle run --config config/robot.yaml --simulate 6 --dry-run`.
- `scanning/`: the same job without `--dry-run`, interrupted after three of its six shots.
- `calibration.json`: `puzzle simulate --pieces 6 --seed 2 --picture`.
- `bag/`: the scan of that job as `Shot` messages, through the release's bag writer with no ROS.
  `bag-solution.json` is what the release made of it.

`0.4/project` is what `puzzle serve` of release 0.4.0 kept of two photos, of which one was retaken,
an answer and two marks. Only `solved.png` is left out. `0.4/dry-run` is as that of 0.3, and
`0.4/cut-off` is a job of 6 pieces, with piece 4 skipped, that was cut off with its fourth in hand.
"""

import json
import math
import shutil
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

from benchmarks.conditions import PLAIN_MACHINE
from benchmarks.solving import solve
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.job_state import JobState, Stage
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.machine.calibration_file import read_calibration
from puzzle_nodes.project.live import LiveProject
from puzzle_nodes.report.guide.page import key_in
from puzzle_nodes.report.piece_file import saved_observations

from browser_support import until
from support import ROOT, puzzle

FIRST = Path(__file__).parent / "1"
V0_3 = Path(__file__).parent / "0.3"
V0_4 = Path(__file__).parent / "0.4"

each_release = pytest.mark.parametrize("release", [FIRST, V0_3], ids=lambda folder: folder.name)


def read(path):
    return json.loads(path.read_text())


def pairs(solution):
    """Return the neighbours. Rows and columns would differ if the whole puzzle were turned."""
    return {frozenset(joint["pieces"]) for joint in solution["joints"]}


def assert_same_puzzle(solution, stored):
    assert solution["complete"]
    for piece, old in zip(solution["pieces"], stored["pieces"], strict=True):
        assert (piece["id"], piece["image"]) == (old["id"], old["image"])
        assert piece["centre_px"] == pytest.approx(old["centre_px"], abs=2)
    assert pairs(solution) == pairs(stored)


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def resume(job, count, out, machine=PLAIN_MACHINE):
    """By default, the simulated machine is as it was when the job was stored."""
    shutil.copy(job / "job.sqlite", out)
    block = yaml.safe_dump({"/**/simulator": {"ros__parameters": machine}}) if machine else ""
    (config := out / "robot.yaml").write_text((ROOT / "config/robot.yaml").read_text() + block)
    assert puzzle("run", "--config", config, "--simulate", count, "--out", out, "--resume") == 0
    assert [piece["seated"] for piece in read(out / "table.json")["pieces"]] == [True] * count


@each_release
def test_saved_pieces_solve_to_the_stored_joints(release):
    stored, pieces = read(release / "solution.json"), saved_observations(release)
    for piece, entry in zip(pieces, stored["pieces"], strict=True):
        assert piece.image == entry["image"]
        assert piece.centre_px == pytest.approx(entry["centre_px"], abs=0.01)
    layout = solve(pieces)
    assert not layout.shortfall
    assert len(pairs(stored)) == 17
    assert {frozenset((joint.piece, joint.other)) for joint in layout.joints} == pairs(stored)


def test_saved_pieces_keep_their_shapes_colours_cutouts_and_photos():
    pieces = saved_observations(V0_3)
    with np.load(V0_3 / "pieces.npz") as arrays:
        for name, values in {
            "outlines": [piece.outline for piece in pieces],
            "sides": [piece.sides for piece in pieces],
            "colours": [piece.colours for piece in pieces],
            "first_pixels": [piece.cutout.first_pixel for piece in pieces],
            "steps": [piece.cutout.step for piece in pieces],
        }.items():
            np.testing.assert_array_equal(values, arrays[name], name)
        assert b"".join(piece.cutout.jpeg for piece in pieces) == arrays["jpegs"].tobytes()
    for piece in pieces:
        assert decoded(piece.cutout.jpeg) is not None
        photo, original = piece.spot.photo, cv2.imread(str(V0_3 / "photos" / piece.image))
        assert decoded(photo.jpeg).shape[:2] == (photo.height, photo.width)
        shrunk = np.array(piece.centre_px) * photo.width / original.shape[1]
        assert piece.spot.centre == pytest.approx(shrunk, abs=2)


def test_a_stored_solution_names_its_pieces_in_photos_turned_half_round(tmp_path, capsys):
    corners = {}
    for path in (V0_3 / "photos").iterdir():
        image = cv2.imread(str(path))
        cv2.imwrite(str(tmp_path / path.name), cv2.rotate(image, cv2.ROTATE_180))
        corners[path.name] = np.array(image.shape[1::-1]) - 1
    assert puzzle("identify", V0_3, tmp_path, "--json") == 0
    answers = sorted(json.loads(capsys.readouterr().out), key=lambda answer: answer["id"])
    for answer, entry in zip(answers, read(V0_3 / "solution.json")["pieces"], strict=True):
        keys = "id", "image", "island", "row", "col"
        assert [answer[key] for key in keys] == [entry[key] for key in keys]
        assert math.dist(corners[entry["image"]] - answer["centre_px"], entry["centre_px"]) < 2
        assert abs(math.remainder(answer["turn_deg"] - entry["turn_deg"] - 180, 360)) < 2


def test_solving_again_into_a_stored_folder_keeps_the_ids(tmp_path):
    for name in ("solution.json", "pieces.npz"):
        shutil.copy(V0_3 / name, tmp_path)
    assert puzzle("solve", V0_3 / "photos", "--out", tmp_path) == 0
    assert_same_puzzle(read(tmp_path / "solution.json"), read(V0_3 / "solution.json"))


@pytest.mark.parametrize(
    "stored", [FIRST / "solution.json", V0_3 / "bag-solution.json"], ids=["1", "0.3"]
)
def test_a_bag_gives_the_solution_that_was_stored_with_it(stored, tmp_path):
    pytest.importorskip("rosbags", reason="bags need: pip install rosbags")
    assert puzzle("solve", stored.parent / "bag", "--out", tmp_path) == 0
    assert_same_puzzle(read(tmp_path / "solution.json"), read(stored))


def test_a_first_job_file_is_resumed(tmp_path):
    """The job is a dry run of this very command."""
    resume(FIRST, 4, tmp_path)


def test_a_job_file_of_version_2_is_resumed(tmp_path):
    resume(V0_4 / "dry-run", 6, tmp_path, machine=None)


def test_a_job_that_was_cut_off_keeps_its_skips_its_plan_and_what_it_held(tmp_path):
    path = Path(shutil.copy(V0_4 / "cut-off/job.sqlite", tmp_path))
    for _ in range(2):
        with closing(JobFile(path)) as file:
            state, pieces = file.state, file.pieces()
            file.save(JobState())
            file.save(state)
        assert (state.stage, state.skipped, state.rehearsal) == (Stage.SCANNED, [4], True)
        assert (pieces[4].trouble, sum(p.laid for p in pieces.values())) == (Trouble.SKIPPED, 3)
        assert sorted(state.plan.poses) == sorted(state.plan.room.sections[0].pieces) == [*range(6)]
        (held,), fourth = state.carried, state.trips[3]
        assert ([held.piece], held.trail) == (fourth.pieces, [pieces[held.piece].pose.position])
        assert state.unfinished and state.site_surveyed and state.survey


@pytest.mark.parametrize("job", ["dry-run", "scanning"])
def test_an_unfinished_job_is_resumed_to_its_end(job, tmp_path):
    resume(V0_3 / job, 6, tmp_path)
    assert_same_puzzle(read(tmp_path / "solution.json"), read(V0_3 / "dry-run/solution.json"))


@pytest.mark.parametrize("job", ["dry-run", "scanning"])
def test_such_a_job_gains_a_map_and_a_window_on_a_machine_that_needs_them(job, tmp_path):
    resume(V0_3 / job, 6, tmp_path, machine=None)


def test_a_stored_calibration_serves_a_new_job_and_further_nozzles(tmp_path):
    given = "--pieces", 6, "--seed", 2, "--picture", "--nozzles", 2, "--calibration", V0_3
    assert puzzle("simulate", *given, "--out", tmp_path) == 0
    assert len(read_calibration(tmp_path).nozzles) == 2


@each_release
def test_a_calibration_has_the_values_in_its_file(release):
    def xy(point):
        return [point.real, point.imag]

    def camera(mount):
        lens, view = mount.lens, mount.view
        assert lens.aspect == 1  # these releases knew only square pixels
        return {
            "size_px": [lens.width, lens.height],
            "focal_px": lens.focal_px,
            "centre_px": xy(lens.centre_px.conjugate()),
            "distortion": list(lens.distortion),
            "position_mm": xy(view.table_from_camera.position),
            "height_mm": view.height_mm,
            "yaw": view.table_from_camera.angle,
            "tilt": xy(view.tilt),
        }

    calibration = read_calibration(release)
    assert read(release / "calibration.json") == {
        "format_version": 1,
        "cameras": {"head": camera(calibration.head), "up": camera(calibration.up)},
        "x_step": xy(calibration.axes.x_step),
        "y_step": xy(calibration.axes.y_step),
        "origin_mm": xy(calibration.axes.origin_mm),
        "backlash_mm": calibration.backlash_mm,
        "runout_mm": xy(calibration.nozzles[0].runout_mm),
        "thickness_mm": calibration.thickness_mm,
        "target_mm": xy(calibration.target_mm),
        "residuals_mm": calibration.residuals_mm,
    }


def test_a_served_project_opens_whole_and_its_guide_keeps_its_marks(tmp_path):
    folder = shutil.copytree(V0_4 / "project", tmp_path / "project")
    with closing(LiveProject(folder)) as live:
        until(lambda: live.working is None)
        assert [photo.name for photo in live.file.photos()] == ["a.jpg", "b.jpg"]
        assert (live.file.built(), live.file.answers()) == ([3, 1], [(0, 5, False)])
        assert live.store.removed() == []
    assert_same_puzzle(read(folder / "solution.json"), read(V0_4 / "project/solution.json"))
    keys = {key_in((each / "guide.html").read_bytes()) for each in (folder, V0_4 / "project")}
    assert keys == {"595eadf6b230920c"}
