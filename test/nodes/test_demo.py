"""Whole jobs, with real processes and real DDS."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from puzzle_nodes.report.piece_file import saved_observations

from support import made_on_table

pytest.importorskip("puzzle_robot.msg", reason="needs the built ROS package: use make test")
from puzzle_nodes.nodes.bringup.demo import main, private_domain, running
from puzzle_nodes.nodes.bringup.graph import Graph, sim_graph

from ros_support import DEMO, demo


def alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def children(parent):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has ended meanwhile
            if stat.read_text().rpartition(")")[2].split()[1] == str(parent):
                found.append(int(stat.parent.name))
    return found


def test_a_whole_job_runs_on_the_graph(tmp_path):
    out = tmp_path / "a folder: #1"
    result = demo("pieces:=48", f"out:={out}", "namespace:=left", "serve:=true")
    assert result.returncode == 0, result.stderr
    assert str(out / "table.png") in result.stderr
    table = json.loads((out / "table.json").read_text())
    assert (made_on_table(table, out / "truth.csv"), table["crashes"]) == (82, 0)
    assert json.loads((out / "solution.json").read_text())["complete"]
    with PIL.Image.open(out / "timelapse.gif") as film:
        first = np.asarray(film.convert("L"))
        film.seek(film.n_frames - 1)
        last = np.asarray(film.convert("L"))
        assert film.n_frames > 48
    left, right = np.s_[:, : first.shape[1] // 3], np.s_[:, -first.shape[1] // 3 :]
    assert (first[left] > 150).any() > (last[left] > 150).any()
    assert (first[right] > 150).any() < (last[right] > 150).any()


@pytest.mark.slow
def test_a_picture_puzzle_is_solved_by_colour_and_assembled_on_the_graph(tmp_path):
    words = "pieces:=12", "picture:=made-up", "identical_tabs:=true", "method:=colour-bins"
    result = demo(*words, "supply:=batches", f"out:={tmp_path}")
    assert result.returncode == 0, result.stderr
    assert joints_made(tmp_path) == 17
    assert all(piece.colours is not None for piece in saved_observations(tmp_path))


@pytest.mark.parametrize(
    "words", [["supply:=feeder"], ["supply:=batches", "use_vacuum_sensor:=false"]]
)
@pytest.mark.slow
def test_pieces_are_supplied_on_the_graph(tmp_path, words):
    result = demo("pieces:=6", f"out:={tmp_path}", "travel:=320x200", *words)
    assert result.returncode == 0, result.stderr
    assert "Then call job/answer" in result.stderr
    assert joints_made(tmp_path) == 7
    assert (tmp_path / "up_camera.yaml").exists()


@pytest.mark.slow
def test_four_nozzles_lay_tipped_pieces_on_the_graph(tmp_path):
    result = demo("pieces:=20", "nozzles:=4", "scatter:=tipped", f"out:={tmp_path}")
    assert result.returncode == 0, result.stderr
    assert "Turn each face up" in result.stderr
    assert joints_made(tmp_path) == 31


def together(tmp_path, *runs):
    """Run several demos in one domain, each in a folder of its own. Return the folders."""
    folders = [tmp_path / str(number) for number in range(len(runs))]
    with private_domain() as variables, ExitStack() as stack:
        processes = []
        for folder, words in zip(folders, runs, strict=True):
            folder.mkdir()
            own = os.environ | variables | {"TMPDIR": str(folder), "HOME": str(folder)}
            processes.append(
                stack.enter_context(subprocess.Popen([*DEMO, *words], cwd=folder, env=own))
            )
            stack.callback(processes[-1].terminate)
        assert [process.wait(240) for process in processes] == [0] * len(runs)
    return folders


def joints_made(out):
    return made_on_table(json.loads((out / "table.json").read_text()), out / "truth.csv")


@pytest.mark.slow
def test_two_robots_work_side_by_side(tmp_path):
    graphs = [
        sim_graph(
            {"pieces": count, "serve": "false", "namespace": name, "out": str(tmp_path / name)}
        )
        for name, count in (("left", "12"), ("right", "6"))
    ]
    with (
        private_domain() as domain,
        running(graphs[0], domain) as left,
        running(graphs[1], domain) as right,
    ):
        assert [left["job"].wait(240), right["job"].wait(240)] == [0, 0]
    assert [joints_made(tmp_path / "left"), joints_made(tmp_path / "right")] == [17, 7]


@pytest.mark.slow
def test_the_halves_of_a_split_graph_share_no_folder(tmp_path):
    robot, workstation = together(tmp_path, ["part:=robot", "pieces:=6"], ["part:=workstation"])
    assert joints_made(robot / "out/sim") == 7
    assert list(workstation.iterdir()) == []


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("piece:=4", "no argument piece; there are pieces, out"),
        ("part:=arm", "part must be one of all, robot, workstation"),
        ("travel:=600", "travel must be like 600x600"),
        ("travel:=99999x99999", "up to 10000"),
        ("use_rviz:=yes", "use_rviz must be one of true, false"),
        ("namespace:=a b", "namespace must be"),
        ("bag:=absent", "absent: no such file"),
    ],
)
def test_a_bad_argument_is_named_with_what_is_allowed(word, cause, capsys):
    assert main([word]) == 2
    assert cause in capsys.readouterr().err


def test_a_node_that_is_run_alone_refuses_an_unknown_parameter():
    graph = Graph({"edge_index": {"shot_wait": 3.0}, "solver": {"lift_mm": 3.0, "stay": 1}})
    with private_domain() as variables, running(graph, variables) as processes:
        assert [process.wait(60) for process in processes.values()] == [2, 2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_demo_leaves_no_process(tmp_path, number):
    command = [*DEMO, "pieces:=300", f"out:={tmp_path}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("Scanning" in line for line in process.stderr)
            nodes = children(process.pid)
        finally:
            process.send_signal(number)
        rest = process.stderr.read()
    deadline = time.monotonic() + 10
    while any(map(alive, nodes)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(nodes) >= 8
    assert not any(map(alive, nodes))
    assert "Traceback" not in rest
    assert process.returncode == (130 if number == signal.SIGINT else -number)


@pytest.mark.slow
def test_a_bad_folder_ends_the_graph_with_its_name(tmp_path):
    result = demo(f"pieces:={tmp_path}/absent", f"out:={tmp_path}")
    assert result.returncode == 2
    assert "absent: no such file or folder" in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "/**/job:\n  ros__parameters:\n    lift_mm: -3.0\n",
            "lift_mm must be a number from 1 to 200",
        ),
        ("/**/job:\n  ros__parameters:\n    lift: 3.0\n", "no parameter lift;"),
        ("job: [", "mine.yaml"),
    ],
)
def test_a_bad_parameter_file_ends_the_graph_with_the_cause(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    result = demo("pieces:=4", f"out:={tmp_path}", f"params_file:={tmp_path}/mine.yaml")
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.skipif(not shutil.which("ros2"), reason="needs a full ROS 2 installation")
def test_ros2_launch_runs_the_same_job(tmp_path):
    command = ["ros2", "launch", "puzzle_robot", "sim.launch.py", "pieces:=24", f"out:={tmp_path}"]
    with private_domain() as variables:
        subprocess.run(command, env=os.environ | variables, timeout=240, check=True)
    assert joints_made(tmp_path) == 38
