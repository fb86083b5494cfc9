"""The map is fitted to sightings that are worked out from a known one."""

import numpy as np
import pytest

from puzzle_nodes.machine.axes import Axes, AxisError
from puzzle_nodes.machine.calibration import Calibration, Nozzle
from puzzle_nodes.machine.survey_fit import TARGET, Sighting, fit_survey
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.camera import Extrinsics, Mount
from puzzle_nodes.model.robot.lens import Intrinsics

TRAVEL = Box(-1500 - 900j, 0j)
LENS = Intrinsics.centred(1920, 1080, 2400)
KNOWN = Calibration(Mount(LENS, Extrinsics(Pose(35j), 300)), thickness_mm=2, target_mm=-80 - 42j)


def any_axes(rng, size_mm=0.1):
    errors = (
        AxisError(rng.uniform(16, 80), size_mm * 1j ** rng.uniform(0, 4), -half, half, (0.3,))
        for half in (750, 450)
    )
    return Axes(1.0002, 0.0003 + 1j, 0j, *errors)


def sightings(true, slope, thickness_mm, rng):
    marks = [KNOWN.target_mm + 20 * way for way in (0, 1, 1j)]
    marks += [complex(x, y) for x in (-310, -720, -1390) for y in (-130, -420, -800)]
    found = []
    for number, mark in enumerate(marks):
        for way in rng.uniform(-1, 1, (16 if number < 3 else 8, 2)) @ [80, 30j]:
            nadir = true.table_from_machine(stop := mark + way - 35j) + 35j
            height = 302 - ((nadir - KNOWN.target_mm) * slope).real - thickness_mm * (number > 2)
            ray = (mark - nadir + complex(*rng.normal(0, 0.005, 2))) / height
            found.append(Sighting(number, number if number > 2 else TARGET, stop, ray))
    return found


@pytest.mark.parametrize("seed", range(6))
def test_any_period_bow_slope_and_thickness_are_recovered(seed):
    rng = np.random.default_rng(seed)
    true, slope = any_axes(rng), 0.001 * 1j ** rng.uniform(0, 4)
    fitted = fit_survey(KNOWN, sightings(true, slope, 2.6, rng), TRAVEL)
    assert fitted.thickness_mm == pytest.approx(2.6, abs=0.1)
    for at in rng.uniform(0.1, 0.9, (20, 2)) @ [-1500, -900j]:
        ways = [
            a.table_from_machine(at + 50 + 20j) - a.table_from_machine(at)
            for a in (true, fitted.axes)
        ]
        assert abs(ways[0] - ways[1]) < 0.03
        level_mm = ((at - KNOWN.target_mm) * slope).real
        assert fitted.level_mm(at) == pytest.approx(level_mm, abs=0.12)


def test_even_axes_are_given_no_periodic_error():
    rng = np.random.default_rng(0)
    axes = fit_survey(KNOWN, sightings(any_axes(rng, 0), 0, 2, rng), TRAVEL).axes
    assert (axes.x_error.wave_mm, axes.y_error.wave_mm) == (0, 0)


def test_a_new_map_leaves_each_nozzle_over_the_upward_camera_at_the_same_stop():
    up = Mount(LENS, Extrinsics(Pose(-600 - 400j), -100))
    old = Calibration(KNOWN.head, up, nozzles=(Nozzle(), Nozzle(45 + 1j)))
    new = old.with_axes(any_axes(np.random.default_rng(0)))
    for pair in zip(old.nozzles, new.nozzles, strict=True):
        stops = [
            known.axes.machine_from_table(known.up.aim_mm - nozzle.offset_mm)
            for known, nozzle in zip((old, new), pair, strict=True)
        ]
        assert stops[0] == pytest.approx(stops[1], abs=1e-4)
