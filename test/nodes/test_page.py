"""The operator's page, as a client of a real graph."""

import time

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
            user.wait("#status", "Assembling: [1-9]")
            user.press("Pause")
            user.wait("#status", "Paused")
            time.sleep(1)  # the move that it holds may have been a piece's last
            skipped = []
            for _ in range(2):
                skipped.append(user.wait("#next", r"Piece (\d+) is next")[1])
                user.press("Skip")
                user.wait("#left", f"Piece {skipped[-1]} is left for the hand")
            user.shot("graph")
            user.press(f"Undo {skipped[1]}")
            user.wait("#next", f"Piece {skipped[1]} is next")
            user.press("Resume")
            user.wait(
                "#status", rf"Finished in part. Left for the hand \(.*\): piece {skipped[0]}\."
            )
            assert user.js(
                "[...document.querySelectorAll('#views img')].every((e) => e.naturalWidth)"
            )
