import pytest

from puzzle_nodes.cli.robot.hardware import Config
from puzzle_nodes.model.errors import BadInput


def motion(tmp_path, text):
    (tmp_path / "my.yaml").write_text(text)
    return Config.read(tmp_path / "my.yaml").nodes["motion"]


@pytest.mark.parametrize("again", ["/**/motion:\n  ros__parameters:\n", "  ros__parameters:\n", ""])
def test_every_block_of_a_node_is_read_and_the_later_value_holds(tmp_path, again):
    first = "/**/motion:\n  ros__parameters:\n    dialect: marlin\n    baud: 9600\n"
    text = f"{first}{again}    baud: 250000\n    port: /dev/mine\n"
    assert motion(tmp_path, text) == {"dialect": "marlin", "baud": 250000, "port": "/dev/mine"}


def test_a_fault_in_an_earlier_block_is_not_hidden_by_a_later_one(tmp_path):
    text = "motion:\n  ros__parameters: {bode: 1}\nmotion:\n  ros__parameters: {baud: 9600}\n"
    with pytest.raises(BadInput, match="no parameter bode"):
        motion(tmp_path, text)


def test_anchors_are_followed_and_one_that_holds_itself_is_refused(tmp_path):
    text = "/a/motion: &own\n  ros__parameters: {baud: 9600}\nmotion:\n  <<: *own\n"
    assert motion(tmp_path, text) == {"baud": 9600}
    with pytest.raises(BadInput, match="not valid YAML"):
        motion(tmp_path, "motion: &loop\n  inner: *loop\n")
