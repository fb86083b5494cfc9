"""A job is recorded, and solved again from its bag."""

import importlib
import json
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

pytest.importorskip("puzzle_robot.msg", reason="needs the built ROS package: use make test")
pytest.importorskip("rosbags", reason="bags need: pip install rosbags")
import rclpy.qos
import yaml
from ament_index_python.packages import get_package_share_directory
from puzzle_robot import msg
from rclpy.serialization import deserialize_message

from benchmarks.command import layout_of
from benchmarks.puzzles import read_truth
from benchmarks.scoring import score
from puzzle_nodes.bags.files import open_bag
from puzzle_nodes.bags.pieces import read_bag
from puzzle_nodes.nodes.bringup.graph import replay_graph
from puzzle_nodes.nodes.recorder import TOPICS

from ros_support import DEMO, demo, graph_of, joined
from support import DATA, image_bag, needs_data, puzzle, scanned_sheets

pytestmark = [pytest.mark.xdist_group("replay"), pytest.mark.slow]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    out = tmp_path_factory.mktemp("job")
    result = demo("pieces:=24", f"out:={out}", f"record:={out}/bag", "namespace:=/")
    assert result.returncode == 0, result.stderr
    return out


def solution(out):
    return json.loads((out / "solution.json").read_text())


def places(out):
    return [(p["image"], p["row"], p["col"], round(p["turn_deg"])) for p in solution(out)["pieces"]]


def test_a_replay_gives_the_same_layout(job, tmp_path):
    result = demo(f"bag:={job}/bag", f"out:={tmp_path}", "namespace:=again")
    assert result.returncode == 0, result.stderr
    assert solution(tmp_path) == solution(job)


def test_puzzle_solve_gives_the_same_layout(job, tmp_path):
    assert puzzle("solve", job / "bag", "--out", tmp_path) == 0
    assert places(tmp_path) == places(job)


def test_a_recording_is_never_overwritten(job, tmp_path):
    result = demo(f"out:={tmp_path}", f"record:={job}/bag")
    assert (result.returncode, "never overwritten" in result.stderr) == (2, True)


def test_an_independent_reader_decodes_the_bag(job):
    reader = pytest.importorskip("mcap.reader", reason="needs: pip install mcap")
    decoder = pytest.importorskip(
        "mcap_ros2.decoder", reason="needs: pip install mcap-ros2-support"
    )
    with (job / "bag/bag.mcap").open("rb") as file:
        bag = reader.make_reader(file, decoder_factories=[decoder.DecoderFactory()])
        last = {
            channel.topic: (channel, message)
            for _, channel, _, message in bag.iter_decoded_messages()
            if not getattr(message, "purpose", msg.Shot.SCAN)
        }
    assert set(last) == {f"/{topic.strip('/')}" for topic in TOPICS}
    assert last["/shots"][1].sequence + 1 == last["/scan_end"][1].shots
    assert len(last["/layout"][1].placed) == last["/job/status"][1].laid == 24
    assert last["/job/status"][1].state == msg.JobStatus.COMPLETE
    (offered,) = yaml.safe_load(last["/layout"][0].metadata["offered_qos_profiles"])
    assert (offered["durability"], offered["reliability"]) == ("transient_local", "reliable")


def play(bag_path, out, lose=None):
    """Publish every topic at its recorded pace and with its recorded QoS, waiting for nobody.

    Return the solver's exit status.
    """
    graph = replay_graph({"out": str(out)})
    graph.nodes["edge_index"]["shot_wait_s"] = 20.0 if lose is None else 3.0
    with joined(graph) as peer, open_bag(bag_path) as bag:
        publishers = {}
        for each in bag.connections:
            package, _, name = each.msgtype.split("/")
            kind = getattr(importlib.import_module(f"{package}.msg"), name)
            (offered,) = each.ext.offered_qos_profiles
            policies = {
                key: getattr(offered, key).value for key in ("history", "reliability", "durability")
            }
            qos = rclpy.qos.QoSProfile(depth=offered.depth, **policies)
            publishers[each.topic] = peer.node.create_publisher(kind, each.topic, qos)
        peer.until(publishers["/shots"].get_subscription_count)  # the graph is started first
        shots = [data for c, _, data in bag.messages() if c.topic == "/shots"]
        shots = [data for data in shots if not deserialize_message(data, msg.Shot).purpose]
        start = time.monotonic() - bag.start_time / 1e9
        for connection, time_ns, data in bag.messages():
            time.sleep(max(0, start + time_ns / 1e9 - time.monotonic()))
            if peer.processes["solver"].poll() is not None:
                break
            if lose is None or data != shots[lose]:
                publishers[connection.topic].publish(data)
        return peer.processes["solver"].wait(90)


def test_topics_at_their_recorded_pace_give_the_same_layout(job, tmp_path):
    assert play(job / "bag", tmp_path) == 0
    assert solution(tmp_path) == solution(job)


@pytest.mark.parametrize("lose", [1, -1])
def test_a_lost_shot_is_noticed(job, tmp_path, lose):
    assert play(job / "bag", tmp_path, lose) == 4
    assert not (tmp_path / "solution.json").exists()


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_bag_of_plain_images_replays(tmp_path, storage):
    bag = image_bag(
        tmp_path / "bag", {"/image": [("mono8", s) for s in scanned_sheets(48)]}, storage
    )
    assert demo(f"bag:={bag}", f"out:={tmp_path}").returncode == 0
    assert solution(tmp_path)["islands"] == [{"rows": 6, "cols": 8}]


@needs_data
def test_a_bag_of_real_scans_replays_to_every_joint_right(tmp_path):
    files = sorted((DATA / "scans-208/backs").iterdir())
    bag = image_bag(tmp_path / "bag", {"/image/compressed": [path.read_bytes() for path in files]})
    assert demo(f"bag:={bag}", f"out:={tmp_path}").returncode == 0
    pieces = solution(tmp_path)["pieces"]
    seen = [(files[int(p["image"].removeprefix("shot-"))].name, p["centre_px"]) for p in pieces]
    result = score(layout_of(pieces), read_truth(DATA / "scans-208/truth.csv", seen)[0])
    assert (result.right, result.wrong) == (387, 0)


def test_a_bag_is_whole_after_ctrl_c(tmp_path):
    command = [*DEMO, "pieces:=600", f"out:={tmp_path}", f"record:={tmp_path}/bag"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("Scanning" in line for line in process.stderr)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert (tmp_path / "bag/metadata.yaml").exists()
    with open_bag(tmp_path / "bag") as bag:
        assert len(list(bag.messages())) == bag.message_count
        assert bag.topics["/sim/shots"].msgcount > 0


def test_a_bag_that_cannot_grow_does_not_end_the_job(tmp_path):
    with graph_of(tmp_path, pieces="4", record=str(tmp_path / "bag")) as peer:
        recorder = peer.processes["recorder"]
        peer.until((tmp_path / "bag/bag.mcap").exists)
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))
        assert peer.run_job() == msg.JobStatus.COMPLETE
        assert recorder.poll() is None
    assert not (tmp_path / "bag/metadata.yaml").exists()
    assert puzzle("recover", tmp_path / "bag", "--out", tmp_path / "sound") == 0


def test_the_recorded_types_are_those_that_ros_built(job):
    share = Path(get_package_share_directory("puzzle_robot")).parent
    with open_bag(job / "bag") as bag:
        for each in (c for c in bag.connections if c.msgtype.startswith("puzzle_robot/")):
            built = json.loads((share / f"{each.msgtype}.json").read_text())["type_hashes"]
            assert {"type_name": each.msgtype, "hash_string": each.digest} in built


def test_a_bag_is_recovered_after_a_kill(tmp_path):
    with graph_of(tmp_path, pieces="6", record=str(tmp_path / "bag")) as peer:
        peer.run_job()
        size = (tmp_path / "bag/bag.mcap").stat().st_size
        peer.until(lambda: (tmp_path / "bag/bag.mcap").stat().st_size > size)
        peer.processes["recorder"].kill()
    with (tmp_path / "bag/bag.mcap").open("ab") as file:
        file.write(b"\x06" + (999).to_bytes(8, "little") + b"half a chunk")
    assert not (tmp_path / "bag/metadata.yaml").exists()
    assert puzzle("recover", tmp_path / "bag", "--out", tmp_path / "sound") == 0
    assert (tmp_path / "sound/metadata.yaml").exists()
    assert len(read_bag(tmp_path / "bag")[0]) == len(read_bag(tmp_path / "sound")[0]) == 6
