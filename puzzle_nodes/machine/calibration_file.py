"""Store a calibration, and each lens as the camera_info YAML that other ROS tools read."""

import json
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import yaml

from puzzle_nodes.machine.axes import Axes, AxisError
from puzzle_nodes.machine.calibration import Calibration, Nozzle
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import save
from puzzle_nodes.model.files.text_file import read_text
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.robot.camera import Extrinsics, Mount
from puzzle_nodes.model.robot.lens import MODELS, Intrinsics, Window

FORMAT_VERSION = 2
CALIBRATION = "calibration.json"

_MATRICES = {
    "camera_matrix": ("k", 3),
    "distortion_coefficients": ("d", 1),
    "rectification_matrix": ("r", 3),
    "projection_matrix": ("p", 3),
}


def calibration_text(calibration: Calibration) -> str:
    cameras = _cameras(calibration)
    record = {
        "format_version": FORMAT_VERSION,
        "cameras": {name: _mount_record(mount) for name, mount in cameras.items()},
        "x_step": calibration.axes.x_step,
        "y_step": calibration.axes.y_step,
        "origin_mm": calibration.axes.origin_mm,
        "x_error": asdict(calibration.axes.x_error),
        "y_error": asdict(calibration.axes.y_error),
        "level": calibration.level,
        "window_px": calibration.window,
        "backlash_mm": calibration.backlash_mm,
        "runout_mm": calibration.nozzles[0].runout_mm,
        "further_nozzles": list(map(asdict, calibration.nozzles[1:])),
        "thickness_mm": calibration.thickness_mm,
        "target_mm": calibration.target_mm,
        "residuals_mm": calibration.residuals_mm,
    }
    return json.dumps(record, indent=1, default=lambda point: [point.real, point.imag])


def write_calibration(calibration: Calibration, folder: Path) -> None:
    save(folder / CALIBRATION, calibration_text(calibration).encode())
    for name, mount in _cameras(calibration).items():
        text = yaml.safe_dump(
            _camera_info(name, mount.lens), default_flow_style=None, sort_keys=False
        )
        save(folder / f"{name}_camera.yaml", text.encode())


def read_calibration(path: Path) -> Calibration:
    """Read the file, or the one in this folder. Raises `BadInput` if it is no calibration."""
    path = path / CALIBRATION if path.is_dir() else path
    return calibration_from(read_text(path), path)


def calibration_from(text: str, path: Path | str) -> Calibration:
    try:
        record = json.loads(text)
        if (version := record["format_version"]) not in (1, FORMAT_VERSION):
            raise BadInput(
                f"{path}: this release reads up to version {FORMAT_VERSION}, not {version!r}"
            )
        cameras = record["cameras"]
        axes = Axes(_point(record["x_step"]), _point(record["y_step"]), _point(record["origin_mm"]))
        if (axes.x_step.conjugate() * axes.y_step).imag <= 0:
            raise ValueError("y_step must lie to the left of x_step")
        known = Calibration(
            _mount(cameras["head"]),
            _mount(cameras["up"]) if "up" in cameras else None,
            axes,
            _number(record["backlash_mm"]),
            (Nozzle(runout_mm=_point(record["runout_mm"])),),
            _number(record["thickness_mm"]),
            _point(record["target_mm"]),
            {name: _number(mm) for name, mm in record["residuals_mm"].items()},
        )
        return known if version == 1 else _with_map(known, record)
    except KeyError as error:
        raise BadInput(f"{path}: not a calibration: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise BadInput(f"{path}: not a calibration: {error}") from error


def _with_map(known: Calibration, record: dict[str, Any]) -> Calibration:
    """Add what version 2 brought."""
    errors = {name: _axis_error(record[name]) for name in ("x_error", "y_error")}
    further = map(_nozzle, record["further_nozzles"])
    window = record["window_px"] and Window(*(int(_number(px)) for px in record["window_px"]))
    try:
        known.head.lens.cropped(window or None)
    except BadInput as error:
        raise ValueError(error) from error
    if len(level := tuple(map(_number, record["level"]))) != len(known.level):
        raise ValueError(f"level needs {len(known.level)} numbers")
    return replace(
        known,
        axes=replace(known.axes, x_error=errors["x_error"], y_error=errors["y_error"]),
        nozzles=(*known.nozzles, *further),
        window=window or None,
        level=level,
    )


def _nozzle(record: dict[str, Any]) -> Nozzle:
    offset, runout, lean = (_point(record[key]) for key in ("offset_mm", "runout_mm", "lean_mm"))
    return Nozzle(offset, runout, lean, _number(record.get("length_mm", 0)))


def _axis_error(record: dict[str, Any]) -> AxisError:
    period, middle, half = (_number(record[key]) for key in ("period_mm", "middle_mm", "half_mm"))
    if min(period, half) <= 0:
        raise ValueError("period_mm and half_mm must be positive")
    bow = tuple(map(_number, record["bow_mm"]))
    return AxisError(period, _point(record["wave_mm"]), middle, half, bow)


def _cameras(calibration: Calibration) -> dict[str, Mount]:
    return {"head": calibration.head} | ({"up": calibration.up} if calibration.up else {})


def _mount_record(mount: Mount) -> dict[str, Any]:
    lens, view = mount.lens, mount.view
    return {
        "size_px": [lens.width, lens.height],
        "focal_px": lens.focal_px,
        "aspect": lens.aspect,
        "centre_px": lens.centre_px.conjugate(),
        "distortion": lens.distortion,
        "position_mm": view.table_from_camera.position,
        "height_mm": view.height_mm,
        "yaw": view.table_from_camera.angle,
        "tilt": view.tilt,
    }


def _mount(record: dict[str, Any]) -> Mount:
    size, centre = _point(record["size_px"]), _point(record["centre_px"]).conjugate()
    focal, height, yaw = (_number(record[key]) for key in ("focal_px", "height_mm", "yaw"))
    distortion, aspect = tuple(map(_number, record["distortion"])), _number(record.get("aspect", 1))
    if min(focal, aspect) <= 0 or not height or len(distortion) not in MODELS:
        raise ValueError("a camera needs a focal length, a height, and 5 or 8 terms of distortion")
    return Mount(
        Intrinsics(int(size.real), int(size.imag), focal, centre, distortion, aspect),
        Extrinsics(Pose(_point(record["position_mm"]), yaw), height, _point(record["tilt"])),
    )


def _camera_info(name: str, lens: Intrinsics) -> dict[str, Any]:
    data = lens.matrices()
    return {
        "image_width": lens.width,
        "image_height": lens.height,
        "camera_name": name,
        "distortion_model": lens.model,
    } | {
        key: {"rows": rows, "cols": len(data[letter]) // rows, "data": data[letter]}
        for key, (letter, rows) in _MATRICES.items()
    }


def _number(value: Any) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r:.40} is not a number")
    return float(value)


def _point(pair: Any) -> complex:
    x, y = map(_number, pair)
    return complex(x, y)
