"""The driver and the simulator, against what real firmware was heard to say."""

import math
import re
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from puzzle_nodes.cli.robot.hardware import Config
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.firmware.marlin import Marlin

from machine_support import LUMENPNP, machine

BOTH = Config.read(LUMENPNP).settings("motion", ArmSettings)
SETTINGS = {
    "grblhal": ArmSettings(),
    "fluidnc": ArmSettings(dialect="fluidnc"),
    "marlin": ArmSettings(dialect="marlin"),
    "marlin-extruder": ArmSettings(dialect="marlin", axes="XYZE"),
    "klipper": ArmSettings(dialect="klipper"),
    # The recording is of its left nozzle.
    "lumenpnp": replace(BOTH, nozzles=1, setup=BOTH.setup.partition("M260 A112 B2")[0]),
}
each_recording = pytest.mark.parametrize("name", SETTINGS)


def exchanges(name):
    """Return each burst of lines that was sent, with the lines that came after it."""
    found = [([], [])]
    for line in (Path(__file__).parent / "recorded" / f"{name}.txt").read_text().splitlines():
        if line[0] == ">" and found[-1][1]:
            found.append(([], []))
        if line[0] != "#":
            found[-1][line[0] == "<"].append(line[2:].replace("\\x18", "\x18"))
    return found


class Replay:
    """Answers each line as the firmware did. A line that was never tried on it fails the test."""

    def __init__(self, name):
        self.answers, self.unread, self.known = defaultdict(list), b"", {""}
        for sent, replies in exchanges(name):
            self.answers[sent[-1]].append("".join(f"{reply}\n" for reply in replies))
            self.known |= set(sent)
        self.mark = "MARK=1"

    def write(self, data):
        text = re.sub(r"N\d+ (.*)\*\d+", r"\1", data.decode())
        self.mark = next(iter(re.findall(r"MARK=\d+", text)), self.mark)
        sent = text.replace(self.mark, "MARK=1").strip("\n").split("\n")
        assert set(sent) <= self.known
        answers = self.answers[sent[-1]]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        self.unread += answer.replace("MARK=1", self.mark).encode()

    def read(self, timeout_s):
        data, self.unread = self.unread, b""
        time.sleep(0 if data else timeout_s)
        return data


@each_recording
def test_the_driver_understands_the_real_firmware(name):
    arm, lumenpnp = GcodeArm(Replay(name), SETTINGS[name]), name == "lumenpnp"
    assert arm.home() == Box(-431 - 485j if lumenpnp else -398 - 398j, -2 - 2j)
    homes = {"grblhal": HeadPose(-1 - 1j, -1), "lumenpnp": HeadPose(-433 - 487j, -31.5)}
    assert arm.pose == homes.get(name, HeadPose(-400 - 400j, 0))
    arm.move([HeadPose(-100 - 50j, -35.0 if lumenpnp else -5.0, math.pi / 2)], 0.1)
    arm.grip()
    assert not arm.sealed()
    arm.release()


TELLING = re.compile(
    r"^(?:ok|error:\d+|ALARM:\d+|!! \w+ \w+ \w+|<\w+|X:\S+ Y:\S+ Z:\S+|\$(?:1|13|2\d|13[012])=\S+"
    r"|\$/\S+|// (?:Unknown|Klipper state|vacuum).*|echo:(?:Unknown.*| .* prevented|i2c.*data:)"
    r"|z_probe.*)",
    re.MULTILINE,
)
"""What a driver may act on."""


@each_recording
def test_the_simulator_answers_as_the_real_firmware_did(name, monkeypatch):
    if name == "marlin-extruder":
        monkeypatch.setattr(Marlin, "GUARDS_EXTRUSION", False)
    size = {"travel_x_mm": 400.0, "travel_y_mm": 400.0, "contact_z_mm": -35.0}
    robot = (
        machine("lumenpnp")[1]
        if name == "lumenpnp"
        else machine(SETTINGS[name].dialect, sim=size)[1]
    )
    now_s, controller = 0.0, robot.controller
    controller.planner.clock = lambda: now_s
    controller.exchange(b"")
    for sent, replies in exchanges(name):
        data = "".join(line if line in ("?", "\x18") else f"{line}\n" for line in sent)
        said = controller.exchange(data.encode())
        now_s += 1.5
        said += controller.exchange(b"")
        assert TELLING.findall(said.decode()) == TELLING.findall("\n".join(replies)), sent
