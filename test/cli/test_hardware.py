"""`puzzle machine` and `puzzle run`, on the simulated machine."""

import io
import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from puzzle_nodes.cli.robot.config_editing import set_parameter
from puzzle_nodes.cli.robot.console import Console
from puzzle_nodes.cli.robot.hardware import Config
from puzzle_nodes.job.controller import Controller
from puzzle_nodes.job.state.job_folder import open_job
from puzzle_nodes.model.errors import Cancelled
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.head import DIALECTS
from puzzle_nodes.model.robot.prompt import Prompt, Task
from puzzle_nodes.sim.firmware.grbl import GrblHal

from browser_support import until
from machine_support import LUMENPNP
from support import ROOT, made_on_table, puzzle


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "my robot.yaml"
    path.write_text((ROOT / "config/robot.yaml").read_text())
    for name, value in {"use_up_camera": True, "use_vacuum_sensor": True}.items():
        set_parameter(path, "job", name, value)
    return path


def test_the_bring_up_runs_from_start_to_end(config, tmp_path, monkeypatch, capsys):
    set_parameter(config, "job", "pick_z_mm", -3.0)
    set_parameter(config, "motion", "limit_turn_deg", 0.0)  # as in a file that never had it
    config.write_text(config.read_text() + "/**/simulator:\n  ros__parameters:\n    faults: 1.0\n")
    typed = [
        *("", "x-20 y-130", "x99", "left", "a90", "a720", "a-90", ""),  # homing and jogging
        *("", ""),  # the valve
        *("z-18.5", "z-0,5", "", "z2", "", "z10", ""),  # the heights
        *("", "a", "", "", ""),  # focusing
        "",  # the first job
    ]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*typed, ""])))
    assert puzzle("machine", "--config", config, "--simulate", 12, "--out", tmp_path) == 0
    said = capsys.readouterr()
    for words in (
        "FIRMWARE:grblHAL",
        "Z-1.00 A90.0",
        "edges are 2.",
        "Calibrated, with",
        "4 of 12 pieces seated",
    ):
        assert words in said.out
    for words in (
        "outside the machine's travel",
        "Type moves",
        "hose's limit",
        "2.0 mm is too low",
    ):
        assert words in said.err
    taught = Config.read(config).nodes["job"]
    assert (taught["pick_z_mm"], taught["lift_mm"]) == (-20, 12)
    assert taught["calibration"] == str(tmp_path / "calibration.json")
    assert "# `puzzle machine` teaches these three." in config.read_text()
    moves = [line for line in (tmp_path / "sent.gcode").read_text().splitlines() if "G53" in line]
    assert all(move.endswith(" F2400") for move in moves)
    assert json.loads((tmp_path / "table.json").read_text())["crashes"] == 0


def test_a_typed_jog_to_z0_is_refused_above_the_top(config, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("\nz-5\nz6\n\n"))
    words = "--config", config, "--simulate", 4, "--out", tmp_path, "--step", "jog"
    assert puzzle("machine", *words) == 0
    said = capsys.readouterr()
    assert re.findall(r"At .* Z(\S+)", said.out) == ["-1.00", "-6.00", "-6.00"]
    assert "Z0.00 is outside the machine's travel" in said.err


def conformance(config, out, monkeypatch, *more):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    words = "--config", config, "--simulate", 4, "--out", out, "--step", "conformance", *more
    return puzzle("machine", *words), (out / "conformance.txt").read_text()


@pytest.mark.parametrize("dialect", ["grblhal", "klipper", "lumenpnp"])
@pytest.mark.slow
def test_the_conformance_check_writes_its_report(config, tmp_path, monkeypatch, dialect):
    if dialect != "lumenpnp":
        set_parameter(config, "motion", "dialect", dialect)
    status, report = conformance(
        LUMENPNP if dialect == "lumenpnp" else config, tmp_path, monkeypatch, "--idle", 0.1
    )
    untried = re.findall(r"^not tried  (.*?):", report, re.MULTILINE)
    assert (status, untried) == (0, ["The feeder"] + ["Noticing a reset"] * (dialect == "lumenpnp"))
    assert report.count("\npassed ") == 15 - len(untried)
    assert re.search(r"# Homing\n +\d+\.\d+ >", report) and "The machine is simulated" in report


def test_a_firmware_that_ignores_a_hold_fails_the_check(config, tmp_path, monkeypatch, capsys):
    at_once = GrblHal.at_once
    monkeypatch.setattr(GrblHal, "at_once", lambda self, byte: byte == 33 or at_once(self, byte))
    status, report = conformance(config, tmp_path, monkeypatch)
    assert status == 4
    assert "FAILED     Pausing: the move went on to its end\nnot tried  Stopping" in report
    assert "conformance.txt to a bug report" in capsys.readouterr().err


def test_a_pressure_sensor_is_taught_its_two_readings(tmp_path, monkeypatch, capsys):
    config = tmp_path / "lumenpnp.yaml"
    config.write_text(LUMENPNP.read_text())
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 5))
    readings = iter(([False] * 3 + [True] * 3) * 2)
    monkeypatch.setattr("puzzle_nodes.sim.table.gantry.Gantry.sealed", lambda *_: next(readings))
    words = "--config", config, "--simulate", 4, "--out", tmp_path, "--step", "valve"
    assert puzzle("machine", *words) == 0
    said = capsys.readouterr().out
    assert "not given open_reading: -1200000.0, sealed_reading: -3500000.0" in said
    assert "not given open_reading_2: -1200000.0, sealed_reading_2: -3500000.0" in said
    assert config.read_text() == LUMENPNP.read_text()


@pytest.mark.parametrize(
    "machine",
    [
        *(pytest.param(("--dialect", name), marks=pytest.mark.slow) for name in DIALECTS[:3]),
        ("--dialect", "klipper"),
        ("--config", LUMENPNP),
    ],
)
def test_48_pieces_are_seated_on_each_machine(tmp_path, machine):
    assert puzzle("simulate", "--pieces", 48, *machine, "--out", tmp_path) == 0
    table = json.loads((tmp_path / "table.json").read_text())
    assert (made_on_table(table, tmp_path / "truth.csv"), table["crashes"]) == (82, 0)


def test_every_missing_device_is_named(config, tmp_path, capsys):
    set_parameter(config, "motion", "port", str(tmp_path / "absent"))
    for camera in ("camera", "up_camera"):
        set_parameter(config, camera, "source", f"folder:{tmp_path}/absent")
    assert puzzle("machine", "--config", config, "--out", tmp_path) == 4
    assert (
        "mend the controller and the head camera and the upward camera" in capsys.readouterr().err
    )
    assert puzzle("run", "--config", config, "--out", tmp_path) == 4
    assert "no such device" in capsys.readouterr().err


def test_run_makes_a_dry_run_and_then_keeps_its_job(config, tmp_path, capsys):
    set_parameter(config, "motion", "dialect", "Marlin")
    words = "run", "--config", config, "--simulate", 6, "--out", tmp_path
    assert puzzle(*words, "--dry-run") == 0
    assert (tmp_path / "plan.gcode").read_text().count("M106 S255") == 6
    assert puzzle(*words) == 2
    assert "unfinished; resume it" in capsys.readouterr().err
    assert puzzle(*words, "--resume") == 0
    assert (
        made_on_table(json.loads((tmp_path / "table.json").read_text()), tmp_path / "truth.csv")
        == 7
    )


def test_a_real_machines_folder_is_known_whatever_the_dates_of_its_files(config, tmp_path):
    set_parameter(config, "motion", "port", str(tmp_path / "absent"))
    assert puzzle("run", "--config", config, "--out", tmp_path) == 4
    for name in ("calibration.json", "table.json"):
        (tmp_path / name).write_text("copied")
    assert puzzle("simulate", "--pieces", 4, "--out", tmp_path) == 2
    assert (tmp_path / "calibration.json").read_text() == "copied"


@pytest.mark.parametrize("real", ["job.sqlite", "calibration.json"])
def test_a_rehearsal_leaves_a_real_machines_files_alone(config, tmp_path, real, capsys):
    (out := tmp_path / "robot").mkdir()
    set_parameter(config, "job", "out", str(out))
    (out / "table.json").write_text("of a rehearsal long ago")
    os.utime(out / "table.json", (1, 1))
    open_job(out, "").close() if real == "job.sqlite" else (out / real).write_text("real")
    before = {path: path.read_bytes() for path in out.iterdir()}
    rehearsal = "--config", config, "--simulate", 4
    for words in (("run", *rehearsal, "--new"), ("machine", *rehearsal), ("simulate",)):
        assert puzzle(*words, "--out", out) == 2
        assert "holds the work of a real machine" in capsys.readouterr().err
    assert puzzle("machine", *rehearsal, "--step", "check") == 0
    assert (out / "rehearsal/head_camera.png").exists()
    if real == "job.sqlite":
        assert puzzle("run", *rehearsal, "--dry-run") == 0
        assert (out / "rehearsal/job.sqlite").exists()
    assert {path: path.read_bytes() for path in out.iterdir() if path.is_file()} == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("baud:", "bode:", "no parameter bode"), ("XYZA ", "XYZ ", "axes must be")],
)
def test_a_bad_configuration_is_named(config, capsys, old, new, cause):
    config.write_text(config.read_text().replace(old, new))
    assert puzzle("run", "--config", config) == 2
    assert cause in capsys.readouterr().err


def test_the_console_pauses_resumes_skips_and_never_answers_for_nobody():
    done = []
    brakes = SimpleNamespace(pause=lambda: done.append("p"), resume=lambda: done.append("r"))
    console = Console(controller := Controller(brakes, lambda: False))
    controller.begin()
    console.hear(["P\n", "r\n", "s\n", "s 17\n", "s x\n", "s 4\n", "u 4\n", "\n"])
    assert (done, controller.skips) == (["p", "r"], {17})
    with pytest.raises(Cancelled, match="nobody"):
        console.ask(Prompt(Task.LAY_PIECE, "Lay one.", Box(0j, 0j)))


@pytest.mark.slow
@pytest.mark.parametrize("supply", ["spread", "feeder"])
def test_a_rehearsal_that_is_killed_is_resumed_on_the_same_table(config, tmp_path, capsys, supply):
    set_parameter(config, "job", "supply", supply)
    words = "run", "--config", config, "--out", (out := tmp_path / "job"), "--simulate"
    command = [sys.executable, "-m", "puzzle_nodes", *map(str, words), "20"]

    def seated():
        with suppress(sqlite3.Error), closing(sqlite3.connect(out / "simulator.sqlite")) as db:
            return db.execute("SELECT sum(seated) FROM pieces").fetchone()[0]

    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.DEVNULL) as process:
        try:
            until(lambda: (seated() or 0) >= 5)
        finally:
            process.kill()
    assert seated() < 20
    assert puzzle(*words, 12, "--resume") == 2
    assert "simulator.sqlite: that job had other pieces" in capsys.readouterr().err
    assert puzzle(*words, 20, "--resume") == 0
    table = json.loads((out / "table.json").read_text())
    assert (sum(piece["seated"] for piece in table["pieces"]), table["crashes"]) == (20, 0)
