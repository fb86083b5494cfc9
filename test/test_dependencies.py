"""pip takes the newest release that is allowed, and compiles it if it has no wheel."""

import tomllib

import pytest
from packaging.requirements import Requirement

from support import ROOT

OLDEST_MACOS = {
    "4.11.0.86": {"arm64": 13, "x86_64": 13},
    "4.12.0.88": {"arm64": 13, "x86_64": 13},
    "4.14.0.94": {"arm64": 13, "x86_64": 14},
    "5.0.0.93": {"arm64": 13, "x86_64": 14},
    "5.1.0.95": {"arm64": 15, "x86_64": 15},
    "99": {"arm64": 99, "x86_64": 99},
}
"""That the wheels of each release of OpenCV run on. The last stands for releases to come."""


def newest_opencv(system, machine):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    computer = {"sys_platform": system, "platform_machine": machine}
    limits = [
        each.specifier
        for each in map(Requirement, project["dependencies"])
        if each.name.startswith("opencv") and (not each.marker or each.marker.evaluate(computer))
    ]
    return [release for release in OLDEST_MACOS if all(release in each for each in limits)][-1]


@pytest.mark.parametrize("machine", ["arm64", "x86_64"])
def test_opencv_is_not_compiled_on_macos_13_or_later(machine):
    assert OLDEST_MACOS[newest_opencv("darwin", machine)][machine] <= 13


@pytest.mark.parametrize("computer", [("linux", "x86_64"), ("win32", "AMD64")])
def test_other_computers_get_the_newest_opencv(computer):
    assert newest_opencv(*computer) == "99"
