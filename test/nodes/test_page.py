"""The operator's page, as a client of a real graph."""

import pytest

from browser_support import Chromium, address_in, ask, phone, until
from operator_support import bring_up
from ros_support import graph_of

pytestmark = pytest.mark.slow


def test_the_page_brings_up_the_machine_and_runs_a_job(tmp_path, capfd):
    printed = []

    def announced():
        printed.extend(capfd.readouterr().out.splitlines())
        return any("http://" in line for line in printed)

    with graph_of(tmp_path, serve="true", pieces="12", supply="batches"):
        until(announced)
        address = address_in(printed)
        with phone(Chromium, address) as user:
            until(
                lambda: (
                    ask(address, "job/stop", {})[1] != {"error": "the motion node does not answer"}
                )
            )
            bring_up(user, address)
            user.press("Job")
            user.press("Start")
            user.wait("#status", "Calibrating")
            user.press("Pause")
            user.wait("#status", "Paused")
            user.press("Stop")
            user.wait("#status", "Stopped")
            user.press("Resume")
            user.press("Skip")
            user.wait("#status", "Assembling")
            user.shot("graph")
            user.wait("#status", "Finished in part. Left for the hand")
            assert user.js(
                "[...document.querySelectorAll('#views img')].every((e) => e.naturalWidth)"
            )
