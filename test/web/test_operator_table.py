"""What the operator's page shows of the table. The job runs here, so that a test can upset it."""

import threading
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from puzzle_nodes.cli.robot.served_job import ServedJob
from puzzle_nodes.cli.robot.simulated_job import attended_by, devices_of
from puzzle_nodes.job.controller import Controller
from puzzle_nodes.job.job import run_job
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_folder import is_unfinished, open_job
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.solving.solver import solve
from puzzle_nodes.web.operator import operator_app
from puzzle_nodes.web.server import serving
from puzzle_nodes.web.table_picture import ASKED, LAID, LEFT

from browser_support import Chromium, phone, until

pytestmark = pytest.mark.slow


@contextmanager
def rehearsal(folder, changed, supply="spread"):
    """`changed` is given the controller and the simulated robot at each change of the status."""
    robot = SimulatedRobot(
        load_stock("12", 1, no_progress), SimSettings(supply=supply), Faults(), 1
    )
    devices = devices_of(robot)
    controller = Controller(
        devices.arm, lambda: is_unfinished(folder), lambda _: changed(controller, robot)
    )
    devices = replace(devices, operator=attended_by(robot, controller.ask), skips=controller.skips)
    page, settings = (
        ServedJob(None, devices.arm, devices.eyes, controller),
        JobSettings(supply=supply),
    )

    def job(how, progress, watcher):
        with closing(open_job(folder, how)) as file:
            return run_job(devices, solve, settings, progress, watcher, file)

    threading.Thread(target=page.run, args=(job, no_progress, Watcher()), daemon=True).start()
    with serving(operator_app(page), "127.0.0.1", 0) as address, phone(Chromium, address) as user:
        user.press("Start")
        yield user, robot


def pausing_with_a_piece_in_hand(*counts):
    due = list(counts)

    def changed(controller, robot):
        if due and (controller.status.laid, controller.status.holding) == (due[0], True):
            del due[0]
            controller.pause()

    return changed


def shown(user, colour):
    """Return how many pixels of the table's picture have a colour."""
    jpeg = user.page.request.get(f"{user.page.url}table.jpg").body()
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    return int((np.abs(picture - np.array(colour)).max(axis=2) < 30).sum())


def test_the_marked_pieces_are_the_ones_skipped_and_a_stop_does_not_forget_them(tmp_path):
    with rehearsal(tmp_path, pausing_with_a_piece_in_hand(3)) as (user, robot):
        user.wait("#status", "Paused")
        skipped = []
        for _ in range(3):
            skipped.append(user.wait("#next", r"Piece (\d+) is next")[1])
            user.press("Skip")
            user.wait("#left", f"Piece {skipped[-1]} is left for the hand: the operator skipped")
        user.press(f"Undo {(undone := skipped.pop())}")
        user.wait("#next", f"Piece {undone} is next")
        user.shot("skipped")
        user.press("Stop")
        user.wait("#status", "Stopped")
        user.press("Resume")
        user.wait(
            "#status", rf"skipped it\): pieces ({'|'.join(skipped)}), ({'|'.join(skipped)})\."
        )
        assert user.text("#left").count("left for the hand") == 2
        assert (robot.table.seated.sum(), robot.gantry.crashes) == (10, 0)
        assert shown(user, LEFT) > 2 * shown(user, LAID) / 10
        user.shot("left")


def test_a_skipped_piece_that_is_in_hand_goes_back_and_is_laid_once_that_is_undone(tmp_path):
    with rehearsal(tmp_path, pausing_with_a_piece_in_hand(3, 8)) as (user, robot):
        user.wait("#status", "Paused")
        number = user.wait("#next", r"Piece (\d+) is next")[1]
        user.press("Skip")
        user.wait("#left", f"Piece {number} ")
        user.press("Resume")
        until(lambda: user.js("local.state.state == 'paused' && local.state.done == 8"))
        assert robot.table.seated.sum() == 8
        user.press(f"Undo {number}")
        until(lambda: not user.text("#left"))
        user.press("Resume")
        user.wait("#status", "Complete")
        assert (robot.table.seated.sum(), robot.gantry.crashes) == (12, 0)


def test_the_time_left_leaves_out_a_pause(tmp_path, monkeypatch):
    with rehearsal(tmp_path, pausing_with_a_piece_in_hand(3, 4)) as (user, _):
        user.wait("#status", "Paused")
        later = SimpleNamespace(monotonic=lambda: time.monotonic() + 36_000)
        monkeypatch.setattr("puzzle_nodes.job.controller.time", later)
        user.press("Resume")
        until(lambda: user.js("local.state.state == 'paused' && local.state.done == 4"))
        assert 0 < user.js("local.state.left_s") < 3600
        user.press("Stop")
        user.wait("#status", "Stopped")


def test_pieces_that_the_last_check_finds_missing_are_not_drawn_in_place(tmp_path):
    def changed(controller, robot):
        if controller.status.laid == 12 and not robot.table.away.any():
            for number in (0, 5, 11):
                robot.table.shelve(number)
            controller.pause()

    with rehearsal(tmp_path, changed) as (user, _):
        user.wait("#status", "Paused")
        until(lambda: user.js("local.state.next_piece === null"))
        whole = shown(user, LAID)
        user.press("Resume")
        user.wait("#status", "Finished in part")
        assert user.text("#left").count("not found again") == 3
        assert shown(user, LAID) == pytest.approx(0.75 * whole, rel=0.15)
        assert shown(user, LEFT)
        user.shot("missing")


def test_a_prompt_is_marked_and_explained_and_no_pieces_left_is_obeyed(tmp_path):
    with rehearsal(tmp_path, lambda *_: None, "hand") as (user, robot):
        user.wait("#asked", "has to be photographed")
        for count in range(3):
            user.press("Done")
            user.wait("#asked", f"at the station.* photographed so far: {count}")
        assert shown(user, ASKED) > 500
        assert not user.page.is_visible("#progress")
        user.shot("station")
        user.press("No pieces are left")
        user.wait("#status, #asked", r"of 2 pieces|all 2 pieces|2 pieces are still")
        assert robot.table.away.all()
