"""The graph as another node sees it."""

import numpy as np
import pytest

pytest.importorskip("puzzle_robot.msg", reason="needs the built ROS package: use make test")
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped
from puzzle_robot import action, msg, srv
from rclpy.action import ActionClient
from std_msgs.msg import Bool

from puzzle_nodes.job.state.job_folder import open_job
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.pose import wrap_angle
from puzzle_nodes.nodes.bringup.graph import cube_graph, robot_graph, sim_graph
from puzzle_nodes.nodes.runtime.qos import SHOTS, STREAM

from ros_support import graph_of, joined

OF_ANY_NODE = "parameters", "parameters_atomically", "parameter_types", "type_description"


def test_motion_guards_the_machine(tmp_path):
    def move(request_id, x):
        return peer.call(
            srv.Move, "motion/move", id=request_id, path=[msg.HeadPose(x=x, y=-0.01)]
        ).outcome

    with graph_of(tmp_path, "simulator", "motion") as peer:
        reports = peer.listen(DiagnosticArray, "/diagnostics", STREAM)
        assert "homed" in move("early", -0.01).message
        assert peer.call(srv.Home, "motion/home", id="home").low.x < -0.1
        assert move("a", -0.01).code == msg.Outcome.OK
        assert move("b", 0.5).code == msg.Outcome.OUT_OF_REACH
        # Had it been looked at again, this would have been refused.
        assert move("a", 0.5).code == msg.Outcome.OK

        peer.processes["simulator"].terminate()
        peer.processes["simulator"].wait(60)
        assert move("c", -0.02).code == msg.Outcome.MACHINE_FAULT
        peer.until(lambda: reports and reports[-1].status[0].level == DiagnosticStatus.ERROR)
        assert KeyValue(key="link", value="failed") in reports[-1].status[0].values


@pytest.mark.parametrize("namespace", [pytest.param("", marks=pytest.mark.slow), "/"])
def test_a_simulated_job_never_calls_a_real_motion_node_and_can_be_seen(tmp_path, namespace):
    def real(request, response):
        called.append(request)
        return response

    given = {"pieces": "4", "serve": "false", "out": str(tmp_path), "namespace": namespace}
    graph, called = sim_graph(given), []
    with joined(graph) as peer:
        peer.node.create_service(srv.Home, "/motion/home", real)
        peer.node.create_subscription(Bool, "/job/heartbeat", called.append, STREAM)
        states = peer.listen(msg.JobStatus, f"{namespace or '/sim/'}job/status")
        peer.until(lambda: states and states[-1].stage not in ("", "Homing"))
        names = [name for name, _ in peer.node.get_service_names_and_types()]
        assert not called
        commands = [name for name in names if "motion/" in name and not name.endswith(OF_ANY_NODE)]
        assert [name for name in commands if "/simulator/" not in name] == ["/motion/home"]


def test_a_simulation_keeps_to_its_own_namespace_but_reads_blocks_without_it(tmp_path):
    blocks = "job: {ros__parameters: {tries: 3}}\n/sim/job: {ros__parameters: {lift_mm: 9.0}}"
    (tmp_path / "mine.yaml").write_text(blocks)
    graph = sim_graph({"params_file": str(tmp_path / "mine.yaml"), "out": str(tmp_path)})
    assert (graph.nodes["job"]["tries"], graph.nodes["job"]["lift_mm"]) == (3, 9)
    assert graph.namespace == cube_graph({}).namespace == "sim"
    assert sim_graph({"part": "simulator"}).namespace == robot_graph({}).namespace == ""
    open_job(tmp_path, "").close()
    with pytest.raises(BadInput, match="holds the work of a real machine"):
        sim_graph({"out": str(tmp_path)})


def test_a_simulated_upward_camera_tells_its_configured_place(tmp_path):
    graph = sim_graph({"pieces": "4", "serve": "false", "out": str(tmp_path)})
    for name in set(graph.nodes) - {"simulator", "up_camera"}:
        del graph.nodes[name]
    graph.nodes["up_camera"] |= {"x_mm": -20.0, "y_mm": -30.0}
    with joined(graph) as peer:
        poses = peer.listen(PoseStamped, "/sim/up_camera/pose")
        peer.until(lambda: poses)
        assert (poses[0].pose.position.x, poses[0].pose.position.y) == pytest.approx((-0.02, -0.03))


def test_a_gap_in_the_shots_is_an_error(tmp_path):
    with graph_of(tmp_path, "edge_index") as peer:
        heard = peer.listen(msg.CatalogueStatus, "catalogue")
        sightings = peer.node.create_publisher(msg.Sightings, "sightings", SHOTS)
        peer.until(lambda: heard and sightings.get_subscription_count())
        for sequence in (0, 2):
            sightings.publish(msg.Sightings(scan=7, sequence=sequence))
        peer.until(lambda: heard[-1].outcome.code == msg.Outcome.SHOT_LOST)
        assert "shot 1" in peer.call(srv.GetPieces, "edge_index/pieces").outcome.message


@pytest.mark.slow
def test_a_prompt_waits_for_its_answer_or_a_cancel(tmp_path):
    graph = sim_graph({"pieces": "4", "supply": "hand", "serve": "false", "out": str(tmp_path)})
    graph.nodes["job"]["autostart"], graph.nodes["simulator"]["attend"] = False, False
    with joined(graph) as peer:
        assert peer.call(srv.AnswerPrompt, "job/answer").outcome.code == msg.Outcome.BAD_INPUT
        prompts = peer.listen(msg.Prompt, "job/prompt")
        client = ActionClient(peer.node, action.RunJob, "job/run")
        peer.until_matched(client.server_is_ready)
        goal = peer.result(client.send_goal_async(action.RunJob.Goal()))
        peer.until(lambda: prompts and prompts[-1].task == msg.Prompt.BEGIN_PASS)
        assert peer.call(srv.AnswerPrompt, "job/answer", id=7).outcome.code == msg.Outcome.BAD_INPUT
        assert peer.call(srv.AnswerPrompt, "job/answer").outcome.code == msg.Outcome.OK
        peer.until(lambda: prompts[-1].task == msg.Prompt.LAY_PIECE)
        goal.cancel_goal_async()
        assert peer.result(goal.get_result_async()).status == GoalStatus.STATUS_CANCELED
        client.destroy()

        for bad in ({"ask": 9}, {"ask": 3}, {"ask": 2, "outlines": [0.0] * 6, "counts": [3]}):
            outcome = peer.call(srv.Measure, "piece_vision/measure", **bad).outcome
            assert outcome.code == msg.Outcome.BAD_INPUT
        assert peer.call(srv.Expose, "simulator/expose").image.width == 1920


@pytest.mark.slow
def test_a_job_can_be_cancelled_and_run_again(tmp_path):
    with graph_of(tmp_path) as peer:
        client, news = ActionClient(peer.node, action.RunJob, "job/run"), []
        peer.until_matched(client.server_is_ready)
        goal = peer.result(client.send_goal_async(action.RunJob.Goal(), news.append))
        peer.until(lambda: news)
        goal.cancel_goal_async()
        assert peer.result(goal.get_result_async()).status == GoalStatus.STATUS_CANCELED

        goal = peer.result(client.send_goal_async(action.RunJob.Goal()))
        assert peer.result(goal.get_result_async()).result.status.state == msg.JobStatus.COMPLETE
        layouts, catalogues = (
            peer.listen(msg.Layout, "layout"),
            peer.listen(msg.CatalogueStatus, "catalogue"),
        )
        peer.until(lambda: layouts and catalogues)
        assert (len(layouts[0].placed), catalogues[0].complete) == (24, True)
        client.destroy()

        # A piece of this job, turned a quarter and in another unit, and then a square.
        outline = peer.call(srv.GetPieces, "edge_index/pieces").pieces[5].outline
        turned = np.reshape(outline, (-1, 2))[::-1, ::-1] * [-900, 900] + 40
        found = peer.call(srv.Identify, "edge_index/identify", outline=turned.ravel().tolist())
        place = 3 * list(layouts[0].placed).index(5)
        x, y, angle = layouts[0].poses[place : place + 3]
        assert (found.id, found.placed) == (5, True)
        assert list(found.cell) == list(layouts[0].cells[place : place + 3])
        assert found.pose == pytest.approx([x, y, wrap_angle(angle - np.pi / 2)], abs=0.01)
        square = [0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]
        assert peer.call(srv.Identify, "edge_index/identify", outline=square).id == -1
        refused = peer.call(srv.Identify, "edge_index/identify", outline=square[:3])
        assert refused.outcome.code == msg.Outcome.BAD_INPUT
