"""A puzzler's work on `puzzle serve`, in real browsers."""

import json
import shutil

import cv2
import numpy as np
import pytest

from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.photos.lid import photograph_lid
from puzzle_nodes.sim.puzzles.artwork import load_artwork

from browser_support import Chromium, Firefox, ask, chromium, phone, served, until
from support import puzzle

MARKUP = "<img src=x onerror=alert(1)> & é.jpg"
BROWSERS = pytest.mark.parametrize(
    "kind", [Chromium, pytest.param(Firefox, marks=pytest.mark.slow)]
)

pytestmark = pytest.mark.xdist_group("puzzler")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A quarter of its pieces are missing, which leaves doubts."""
    folder = tmp_path_factory.mktemp("made")
    puzzle("generate", "--pieces", 48, "--picture", "--missing", 0.25, "--seed", 1, "--out", folder)
    shutil.copy(folder / "pieces/01.jpg", folder / MARKUP)
    picture = load_artwork(MADE_UP, 6, 8, 1).image
    cv2.imwrite(str(folder / "lid.jpg"), photograph_lid(picture, np.random.default_rng(0))[0])
    cv2.imwrite(str(folder / "bare.jpg"), np.full((600, 800, 3), 90, np.uint8))
    cv2.imwrite(str(folder / "one.png"), cv2.imread(str(folder / "pieces/01.jpg"))[:334, :330])
    (folder / "notes.jpg").write_text("no picture")
    puzzle("generate", "--pieces", 48, "--built", 0.85, "--out", folder / "stuck")
    return folder


def settled(address, project="puzzle"):
    """Return the state, once it is solved."""
    return until(lambda: (s := ask(address, f"{project}/state")[1])["working"] is None and s)


def guide_data(address, project="puzzle"):
    return ask(address, f"{project}/guide/{settled(address, project)['revision']}.json")[1]


@BROWSERS
@pytest.mark.slow
def test_from_photos_to_a_finished_puzzle(kind, made, tmp_path):
    with served("serve", tmp_path) as (_, address), phone(kind, address) as user:
        user.give("Choose photos", made / "notes.jpg", made / "bare.jpg")
        user.wait("#puzzle-photos", r"0 pieces in photo-1.jpg \(bare.jpg\)\s+No pieces")
        user.wait("#trouble", "notes.jpg: not an image")
        user.give("Retake", made / MARKUP)
        user.wait("#puzzle-count", "1 photo. Placed")
        assert f"35 pieces in photo-2.jpg ({MARKUP})" in user.text("#puzzle-photos")
        user.give("Take a photo", made / "pieces/02.jpg")
        user.wait("#puzzle-count", "2 photos. Placed .* of 36")
        user.shot("photos")

        user.press("Guide")
        one, other = guide_data(address)["doubts"][0]["pieces"]
        user.wait("#summary", "of 36")
        user.press("To do")
        user.wait("#loose-ends", rf"Piece {one} is \d+% likely to join piece {other}")
        user.shot("doubts")
        user.press("Fits")
        until(lambda: ask(address, "puzzle/state")[1]["answers"])
        settled(address)
        joints = json.loads((tmp_path / "solution.json").read_text())["joints"]
        assert {one, other} in [set(joint["pieces"]) for joint in joints]
        until(lambda: f"Piece {one} is" not in user.text("#loose-ends"))
        user.press("Close")

        user.press("Photos")
        user.give("Add the box", made / "lid.jpg")
        user.wait("#box", r"3\d pieces found in it")
        user.press("Find")
        user.give("Photograph a piece", made / "one.png")
        user.wait("#found", r"It goes at the [a-z ]+ of the map")
        assert "row" not in user.text("#found")
        user.shot("nudge")
        user.press("Show the exact place")
        user.wait("#found", r"It is piece \d+\. .* row \d, column \d")

        user.press("Guide")
        steps = len(guide_data(address)["steps"])
        user.press("Step by step")
        for step in range(steps):
            user.wait("#words", f"Step {step + 1} of {steps}")
            if step == 19:
                user.shot("guide")
            user.press("Next")
        user.wait("#words", 'Done! Every step is built. "To do"')
        until(lambda: len(ask(address, "puzzle/state")[1]["built"]) == steps)

        user.press("Photos")
        user.press("Remove")
        user.wait("#puzzle-count", "1 photo. Placed .* of 35")


@BROWSERS
def test_a_tap_on_a_gap_shows_its_piece(kind, made, tmp_path):
    with served("serve", tmp_path) as (_, address), phone(kind, address) as user:
        user.press("Gaps")
        user.wait("#gaps-tab", "Stuck near the end")
        user.give("Choose photos", *sorted((made / "stuck/pieces").iterdir()))
        user.wait("#gaps-photos", "1 joined group")
        user.wait("#gaps-count", "2 photos. Solved")
        user.press("Tap a gap")
        data = guide_data(address, "gaps")
        first, second = (number for number, _ in data["steps"][1:3])
        user.wait("#summary", "Solved")
        user.tap_map(data["pieces"][first]["at"])
        user.wait("#words", f"Piece {first}, in photo-1.jpg")
        user.shot("gaps")
        user.press("Key")
        user.click("//input[@id='nudge']")
        user.press("Close")
        user.tap_map(data["pieces"][second]["at"])
        user.wait("#words", r"^Its piece is at the [a-z ]+ of photo-1.jpg.$")
        user.press("Show me")
        user.wait("#words", f"Piece {second},")


@pytest.mark.slow
def test_the_box_alone_places_a_piece(made, tmp_path):
    with served("serve", tmp_path) as (_, address), phone(Chromium, address) as user:
        user.give("Add the box", made / "lid.jpg")
        user.wait("#box", "Replace")
        user.press("Find")
        user.give("Photograph a piece", made / "one.png")
        user.press("Show the exact place")
        user.wait("#found", "It goes in the ring")
        user.shot("box")


@pytest.mark.slow
def test_two_phones_agree_even_after_one_was_offline(made, tmp_path):
    shutil.copy(made / "pieces/01.jpg", tmp_path)
    with served("serve", tmp_path) as (_, address), chromium() as browser:
        one, other = phones = [Chromium(browser, address) for _ in range(2)]
        for each in phones:
            each.press("Guide")
            each.press("Step by step")
        one.press("Next")
        other.wait("#words", "Step 2 ")
        other.page.context.set_offline(True)
        other.press("Next")
        other.wait("#trouble", "no connection")
        for _ in range(3):
            one.press("Next")
        other.page.context.set_offline(False)
        for each in phones:
            each.wait("#words", "Step 5 ")
        assert len(ask(address, "puzzle/state")[1]["built"]) == 4
        other.press("Explore")
        other.tap_map(guide_data(address)["pieces"][guide_data(address)["steps"][20][0]]["at"])
        other.press("Step by step")
        other.press("Next")
        until(lambda: len(one.js("puzzle.built()")) == 5)
        one.wait("#words", "Step 5 ")
        assert one.troubles == other.troubles == []


def test_ticks_made_while_the_server_is_down_arrive_when_it_is_back(made, tmp_path):
    shutil.copy(made / "pieces/01.jpg", tmp_path)
    with chromium() as browser:
        with served("serve", tmp_path) as (_, address):
            user = Chromium(browser, address)
            user.press("Guide")
            user.press("Step by step")
        for _ in range(3):
            user.press("Next")
        user.wait("#trouble", "no connection")
        user.page.goto("about:blank")
        with served("serve", tmp_path) as (_, again):
            user.page.goto(f"{again}#guide")
            user.wait("#words", "Step 4 ")
            until(lambda: len(ask(again, "puzzle/state")[1]["built"]) == 3)


def test_photos_are_put_back_and_no_input_leaves_the_page_while_it_changes(made, tmp_path):
    watch = """(window.lost = [], new MutationObserver((changes) => lost.push(...changes
      .flatMap((change) => [...change.removedNodes]).filter((e) => e.querySelector?.("input"))))
      .observe(document.body, { childList: true, subtree: true }))"""
    with served("serve", tmp_path) as (_, address), phone(Chromium, address) as user:
        user.wait("#box", "Add the box")
        user.js(watch)
        user.give("Choose photos", made / "pieces/01.jpg", made / "one.png")
        user.wait("#puzzle-count", "2 photos. Placed")
        user.give("Add the box", made / "bare.jpg")
        user.wait("#box", "None of the pieces")
        assert user.js("lost.length") == 0
        user.press("Remove the box")
        user.wait("#puzzle-removed", "The box: bare.jpg")
        user.press("Remove")
        user.wait("#puzzle-count", "1 photo")
        user.js("document.querySelector('#puzzle-removed').scrollIntoView()")
        user.shot("removed")
        user.press("Delete for good")
        until(lambda: "bare" not in user.text("#puzzle-removed"))
        user.press("Put back")
        user.wait("#puzzle-count", "2 photos")
    assert sorted(path.name for path in (tmp_path / "photos").iterdir()) == [
        "photo-1.jpg",
        "photo-2.png",
    ]


def test_the_page_works_with_no_timeout_signal_and_shows_a_fault_of_its_own(made, tmp_path):
    shutil.copy(made / "one.png", tmp_path)
    with served("serve", tmp_path) as (_, address), chromium() as browser:
        user = Chromium(browser, address)
        user.page.add_init_script("delete AbortSignal.timeout")
        user.page.reload()
        user.wait("#puzzle-photos", "1 piece in one.png")
        user.js("delete window.AbortController")
        user.wait("#trouble", "This page has failed: AbortController")
