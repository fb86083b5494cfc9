"""An operator's work on the page of `puzzle run --serve`."""

import json
import time
from contextlib import closing
from dataclasses import replace

import pytest

from puzzle_nodes.cli.robot.config_editing import set_parameter
from puzzle_nodes.job.state.job_folder import open_job

from browser_support import Chromium, ask, phone, served
from job_support import UNFINISHED
from operator_support import bring_up, order
from support import ROOT

pytestmark = pytest.mark.xdist_group("operator")


def test_bring_up_and_a_job_with_prompts_a_pause_and_a_stop(tmp_path):
    config = tmp_path / "robot.yaml"
    config.write_text((ROOT / "config/robot.yaml").read_text())
    for name, value in {
        "use_up_camera": True,
        "use_vacuum_sensor": True,
        "supply": "batches",
    }.items():
        set_parameter(config, "job", name, value)
    words = "run", "--config", config, "--simulate", 24, "--out", tmp_path, "--wait"
    with served(*words) as (process, address), phone(Chromium, address) as user:
        bring_up(user, address)
        user.press("Job")
        user.press("Start")
        user.press("Pause")
        user.wait("#status", "Paused")
        assert user.page.is_visible("#pause")
        assert order(address, "home") == (400, {"error": "a job is running; stop it first"})
        user.press("Resume")
        user.wait("#asked", r"\w")
        first = ask(address, "state")[1]["prompt"]["id"]
        user.press("Stop")
        user.wait("#status", "Stopped. The job was stopped")
        user.press("Resume")
        user.wait("#asked", r"\w")
        assert ask(address, "answer", {"id": first, "noneLeft": False})[0] == 400
        shown = False
        while (
            now := user.wait("#status", r"Waiting|Assembling: 1\d|Complete|in part")[0]
        ) != "Complete":
            assert now != "in part"
            if now == "Waiting":
                asked = user.js("local.state.prompt?.id")
                user.shot("prompt")
                user.press("Done")
                user.page.wait_for_function(f"() => local.state.prompt?.id !== '{asked}'")
            elif not shown:
                user.shot("operator")
                shown = True
        assert user.js("[...document.querySelectorAll('#views img')].every((e) => e.naturalWidth)")
        assert process.wait(60) == 0
    assert all(
        piece["seated"] for piece in json.loads((tmp_path / "table.json").read_text())["pieces"]
    )


def test_start_sets_an_unfinished_job_aside_only_after_saying_so(tmp_path):
    with closing(open_job(tmp_path, "", rehearsal=True)) as file:
        file.save(replace(UNFINISHED, rehearsal=True))
    words = "run", "--config", ROOT / "config/robot.yaml", "--simulate", 4, "--out", tmp_path
    with served(*words, "--wait") as (process, address), phone(Chromium, address) as user:
        user.page.add_init_script("delete AbortSignal.timeout")  # as in iOS 15
        user.page.reload()
        user.wait("#status", "The last job is unfinished")
        assert "is unfinished" in order(address, "job/start", setAside=False)[1]["error"]
        assert not (tmp_path / "job-1.sqlite").exists()
        user.press("Start")
        assert any("job-1.sqlite" in line for line in process.stdout)
        assert "unfinished, and Resume goes on with it. Set it aside" in user.asked[-1]
        user.press("Stop")
        user.wait("#status", "Stopped")


@pytest.mark.slow
def test_a_cut_connection_is_shown_steadily_and_a_locked_phone_still_gets_the_summary(tmp_path):
    words = "run", "--config", ROOT / "config/robot.yaml", "--simulate", 4, "--out", tmp_path
    with served(*words, "--wait") as (process, address), phone(Chromium, address) as user:
        user.press("Start")
        user.press("Pause")
        user.wait("#status", "Paused")
        user.page.context.set_offline(True)
        user.wait("#status", "Last heard: Paused")
        for _ in range(30):
            assert "no connection" in user.text("#trouble")
            time.sleep(0.07)
        user.page.context.set_offline(False)
        user.wait("#status", "^Paused")
        assert not user.text("#trouble")
        user.js("void Object.defineProperty(document, 'hidden', { get: () => window.locked })")
        user.js("window.locked = true")
        user.press("Resume")
        assert any("the server stays up" in line for line in process.stdout)
        user.js("window.locked = false")
        user.wait("#status", "Complete. Solved.* The program has ended")
        assert process.wait(60) == 0
        time.sleep(1)
        assert not user.text("#trouble")
