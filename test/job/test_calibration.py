import json
from dataclasses import replace

import pytest
import yaml

from benchmarks.conditions import PLAIN_MACHINE
from benchmarks.robot import calibration_errors_mm, simulate
from puzzle_nodes.machine.axes import Axes, AxisError
from puzzle_nodes.machine.calibration_file import read_calibration, write_calibration
from puzzle_nodes.model.errors import BadInput, MachineFault


@pytest.fixture(scope="module")
def job():
    return simulate(6, 3, **PLAIN_MACHINE)


def test_the_hidden_errors_are_recovered(job):
    errors = calibration_errors_mm(job.robot, job.calibration)
    assert max(errors.values()) < 0.05, errors
    assert list(job.calibration.residuals_mm) == ["head camera", "axes", "upward camera", "nozzle"]
    assert job.calibration.summary() in job.told


def test_thick_pieces_are_measured():
    assert simulate(
        6, 3, thickness_mm=3.2, **PLAIN_MACHINE
    ).calibration.thickness_mm == pytest.approx(3.2, abs=0.1)


def test_a_saved_calibration_serves_after_homing_has_shifted(job, tmp_path):
    write_calibration(job.calibration, tmp_path)
    assert read_calibration(tmp_path) == job.calibration
    again = simulate(6, 3, read_calibration(tmp_path), homing_scatter_mm=1.5, **PLAIN_MACHINE)
    assert again.outcome.complete
    assert not {"Calibrating", "Calibrating the nozzle"} & set(again.stages_s)


def test_a_rational_lens_with_unequal_focal_lengths_is_saved_whole(job, tmp_path):
    head = job.calibration.head
    lens = replace(head.lens, aspect=1.1, distortion=(0.1,) * 8)
    write_calibration(known := replace(job.calibration, head=replace(head, lens=lens)), tmp_path)
    assert read_calibration(tmp_path) == known
    info = yaml.safe_load((tmp_path / "head_camera.yaml").read_text())
    assert info["distortion_model"] == "rational_polynomial"
    assert info["camera_matrix"]["data"][4] == lens.focal_px * 1.1


def test_a_calibration_of_other_cameras_is_refused(job):
    with pytest.raises(BadInput, match="1920 x 1080, and the camera's are 1600 x 1080"):
        simulate(6, 3, job.calibration, camera_width=1600)
    with pytest.raises(BadInput, match="no upward camera"):
        simulate(6, 3, replace(job.calibration, up=None))


def test_each_lens_is_saved_as_camera_info(job, tmp_path):
    write_calibration(job.calibration, tmp_path)
    for name, mount in (("head", job.calibration.head), ("up", job.calibration.up)):
        info, lens = yaml.safe_load((tmp_path / f"{name}_camera.yaml").read_text()), mount.lens
        assert (info["camera_name"], info["distortion_model"]) == (name, "plumb_bob")
        assert (info["image_width"], info["image_height"]) == (lens.width, lens.height)
        assert info["camera_matrix"]["data"][::5] == [lens.focal_px, -lens.centre_px.imag]
        assert info["distortion_coefficients"] == {"rows": 1, "cols": 5, "data": [*lens.distortion]}
        assert (info["rectification_matrix"]["cols"], info["projection_matrix"]["cols"]) == (3, 4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "reads up to version 2, not 3"),
        ({"window_px": [0, 0, 4000, 10]}, "the window must lie within"),
        ({"level": [0, 0]}, "level needs 5"),
        ({"further_nozzles": [{}]}, "lacks 'offset_mm'"),
        ({"cameras": {}}, "lacks 'head'"),
        ({"x_step": [0, 0]}, "y_step must"),
        ({"backlash_mm": float("nan")}, "nan is not a number"),
        ({"target_mm": "here"}, "not a calibration"),
    ],
)
def test_a_bad_calibration_is_named(job, tmp_path, change, cause):
    write_calibration(job.calibration, tmp_path)
    path = tmp_path / "calibration.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(BadInput, match=rf"calibration\.json: .*{cause}"):
        read_calibration(path)


def test_a_missing_target_is_named_with_its_place():
    with pytest.raises(
        MachineFault, match="0 of the calibration target's 77 dots about X-80 Y-160"
    ):
        simulate(6, 3, target_y_mm=-160.0)


def test_the_axes_map_both_ways():
    error = AxisError(32, 0.2 + 0.1j, -400, 400, (0.3, -0.1))
    axes = Axes(1.002 + 0.001j, 0.003 + 0.997j, 4 - 5j, error, error)
    assert axes.table_from_machine(axes.machine_from_table(-321 - 765j)) == pytest.approx(
        -321 - 765j
    )
