"""The guide as a single file, in a real browser."""

import json
import re
from dataclasses import replace

import pytest
from layout_support import mostly_built

from benchmarks.solving import solve
from puzzle_nodes.api import Project
from puzzle_nodes.report.piece_file import saved_observations
from puzzle_nodes.report.solution import write_solution
from puzzle_nodes.report.steps import steps_of

from browser_support import Chromium, chromium
from support import puzzle

MARKUP = "2 <img src=x onerror=alert(1)> & <!--<script> é.jpg"
SIZES = {"phone": (360, 640), "desktop": (1280, 800)}

pytestmark = pytest.mark.xdist_group("guide")


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    puzzle("generate", "--pieces", 60, "--missing", 0.04, "--strangers", 1, "--out", folder)
    (folder / "pieces/02.jpg").rename(folder / "pieces" / MARKUP)
    (folder / "pieces" / f"<b>{MARKUP}").write_text("no picture")
    assert puzzle("solve", folder / "pieces", "--out", folder) == 3
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(params=SIZES)
def opened(request, browser, solved):
    """Opens the guide. It must raise no error, show no dialogue and fetch nothing."""
    troubles, (width, height) = [], SIZES[request.param]
    uri, pages = (solved / "guide.html").as_uri(), []

    def open_guide(scripts):
        phone = request.param == "phone"
        page = browser.new_page(
            viewport={"width": width, "height": height},
            java_script_enabled=scripts,
            has_touch=phone,
            is_mobile=phone,
        )
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog))
        page.on("request", lambda r: r.url.startswith((uri, "data:")) or troubles.append(r.url))
        page.set_default_timeout(20_000)
        page.goto(uri)
        pages.append(page)
        return page, page.touchscreen.tap if phone else page.mouse.click

    yield open_guide
    for page in pages:
        page.close()
    assert troubles == []


def data_of(page):
    return json.loads(page.locator("#data").text_content())


def point(page, canvas, at, size):
    """Return where a point of a picture is on the screen, while all of that picture is shown."""
    box = page.locator(canvas).bounding_box()
    scale = min(box["width"] / size[0], box["height"] / size[1])
    return [
        box[start] + box[length] / 2 + (at[axis] - size[axis] / 2) * scale
        for axis, (start, length) in enumerate((("x", "width"), ("y", "height")))
    ]


def size_of(element):
    return [int(element.get_attribute(name)) for name in ("width", "height")]


def ring_in(page, canvas):
    """Wait for a yellow ring, and return its middle on the screen and its width."""
    script = """(selector) => {
      const canvas = document.querySelector(selector), box = canvas.getBoundingClientRect();
      const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const xs = [], ys = [];
      for (let n = 0; n < data.length; n += 4) {
        if (data[n] === 255 && data[n + 1] === 228 && data[n + 2] === 92) {
          xs.push(n / 4 % canvas.width);
          ys.push(Math.floor(n / 4 / canvas.width));
        }
      }
      const middle = (all) => (Math.min(...all) + Math.max(...all)) / 2;
      const width = Math.max(...xs) - Math.min(...xs);
      return xs.length && [box.x + middle(xs), box.y + middle(ys), width];
    }"""
    page.wait_for_timeout(150)
    for _ in range(100):
        if ring := page.evaluate(script, canvas):
            return ring
        page.wait_for_timeout(100)
    raise AssertionError(f"no ring in {canvas}")


def test_tapping_a_piece_rings_it_in_its_photo_and_the_reverse(opened):
    page, tap = opened(scripts=True)
    data, sheet = data_of(page), size_of(page.locator("#sheets img").nth(1))
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    page.wait_for_timeout(300)
    tap(*point(page, "#map", data["pieces"][42]["at"], size_of(page.locator("#picture"))))
    assert page.locator("#words").inner_text().startswith(f"Piece 42, in {MARKUP}.")
    ring_in(page, "#photo")
    page.locator("#photo-pane").get_by_label("Show all").click()
    there = point(page, "#photo", data["pieces"][42]["spot"][1:], sheet)
    assert ring_in(page, "#photo")[:2] == pytest.approx(there, abs=3)

    tap(*point(page, "#photo", data["pieces"][47]["spot"][1:], sheet))
    assert page.locator("#words").inner_text().startswith("Piece 47,")
    page.locator("#map-pane").get_by_label("Show all").click()
    there = point(page, "#map", data["pieces"][47]["at"], size_of(page.locator("#picture")))
    *middle, width = ring_in(page, "#map")
    assert middle == pytest.approx(there, abs=3)
    page.mouse.move(*there)
    page.mouse.wheel(0, -200)
    page.wait_for_timeout(300)
    assert ring_in(page, "#map")[2] > 1.3 * width

    page.locator("#map-pane").get_by_label("Show all").click()
    tap(*point(page, "#map", data["holes"][0]["at"], size_of(page.locator("#picture"))))
    assert "A hole at row {}, column {}".format(*data["holes"][0]["cell"]) in page.inner_text(
        "#words"
    )


def test_the_steps_follow_the_solution_and_the_place_is_remembered(opened, solved):
    page, _ = opened(scripts=True)
    page.get_by_role("button", name="Step by step").click()
    for button in ("Next", "Next", "Next", "Back"):
        page.get_by_role("button", name=button).click()
    page.reload()
    words = page.locator("#words").inner_text()
    number = int(re.match(r"Step 3 of \d+\. Piece (\d+),", words)[1])
    entry = json.loads((solved / "solution.json").read_text())["pieces"][number]
    way = "counter-clockwise" if entry["turn_deg"] > 0 else "clockwise"
    assert f"in {entry['image']}. Turn it {abs(round(entry['turn_deg']))}° {way}." in words
    assert f"row {entry['row'] + 1}, column {entry['col'] + 1}" in words


def test_with_no_scripts_the_map_and_the_photos_are_numbered(opened, solved):
    page, _ = opened(scripts=False)
    numbers = list(range(len(saved_observations(solved))))
    assert page.locator("#app").is_hidden()
    for labels in ("section text:not(.ruler)", "figure text:not(.to)"):
        assert sorted(map(int, page.locator(labels).all_text_contents())) == numbers
        assert page.locator(labels).last.bounding_box()["height"] > 7
    assert MARKUP in page.locator("figcaption").nth(1).inner_text()
    assert page.locator("#notes li").text_content().startswith(f"<b>{MARKUP}: ")
    assert page.locator("img").count() == 2
    entries = json.loads((solved / "solution.json").read_text())["pieces"]
    placed = [entry for entry in entries if entry["island"] is not None]
    assert page.locator(".top").count() == len(placed)
    assert sorted(map(int, page.locator(".ruler").all_text_contents())) == sorted(
        [*range(1, 7), *range(1, 11)]
    )
    (stranger,) = (entry for entry in entries if entry not in placed)
    assert f"Piece {stranger['id']}: {stranger['reason']}. " in page.inner_text("#reasons")
    assert str(solved) not in page.content()
    assert page.locator("figure").first.bounding_box()["width"] <= page.viewport_size["width"]


def test_on_paper_each_map_and_photo_has_a_page(opened):
    page, _ = opened(scripts=True)
    parts = page.locator("section, figure").count()
    assert parts <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= parts + 1


def test_with_no_grid_the_steps_start_from_the_built_part_and_name_a_neighbour(browser, tmp_path):
    write_solution(*mostly_built(), tmp_path)
    page, troubles = browser.new_page(), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.goto((tmp_path / "guide.html").as_uri())
    data, size = data_of(page), size_of(page.locator("#picture"))
    page.wait_for_timeout(300)
    page.mouse.click(*point(page, "#map", data["holes"][0]["at"], size))
    assert page.inner_text("#words") == "A hole. No piece surely fits it."
    for number, _ in data["steps"]:
        page.mouse.click(*point(page, "#map", data["pieces"][number]["at"], size))
        assert re.match(rf"Piece {number}\b", page.inner_text("#words"))
    page.reload()
    page.get_by_role("button", name="Step by step").click()
    assert "It is a built part." in page.inner_text("#words")
    printed = page.locator("#order li").all_text_contents()
    for line in printed[1:]:
        page.get_by_role("button", name="Next").click()
        number, where = line.split(" ", 1)
        assert re.search(rf"Piece {number}\b.* It goes {where}\.", page.inner_text("#words"))
    page.close()
    assert (len(printed), troubles) == (len(data["steps"]), [])


def test_every_step_but_an_islands_first_joins_an_earlier_piece(solved):
    layout = solve(saved_observations(solved))
    steps, joined = steps_of(layout), {frozenset((j.piece, j.other)) for j in layout.joints}
    order = [number for number, _ in steps]
    assert sorted(order) == sorted(layout.poses)
    assert sum(beside < 0 for _, beside in steps) == len(layout.grids())
    for place, (number, beside) in enumerate(steps):
        assert beside < 0 or (beside in order[:place] and {number, beside} in joined)


@pytest.fixture
def user(browser, solved):
    opened = Chromium(browser, (solved / "guide.html").as_uri())
    yield opened
    opened.page.close()
    assert opened.troubles == []


def choose(user, text):
    user.page.fill("#find", str(text))
    user.page.press("#find", "Enter")


def test_the_steps_go_on_from_a_chosen_piece_and_skip_what_is_built(user):
    data = data_of(user.page)
    order = [number for number, _ in data["steps"]]
    inner = [n for n in order if "border" not in data["pieces"][n]]
    assert all(1 < data["pieces"][n]["cell"][0] < 6 for n in inner)
    user.page.select_option("#mark", "border")
    assert user.text("#words") == f"Marked {len(order) - len(inner)} pieces."
    user.press("Step by step")
    user.wait("#words", f"Piece {inner[0]},")
    user.press("Explore")
    choose(user, inner[-2])
    user.press("Step by step")
    user.wait("#words", f"Step {order.index(inner[-2]) + 1} of .* Piece {inner[-2]},")
    user.page.reload()
    user.press("Back")
    user.wait("#words", f"Step {order.index(inner[-2])} of")
    user.page.select_option("#mark", "earlier")
    user.press("Next")
    for number in inner[-2:]:
        user.wait("#words", f"Piece {number},")
        user.press("Next")
    user.wait("#words", 'Done! .* "To do" lists what is left')


def test_marking_a_whole_island_is_undone_at_once_or_after_a_reload(user):
    user.press("Step by step")
    for _ in range(2):
        user.press("Next")
    user.page.select_option("#mark", "island")
    user.wait("#words", "Done!")
    user.shot("undo")
    user.press("Undo")
    user.wait("#words", "Step 3 of")
    user.page.select_option("#mark", "not-all")
    user.page.reload()
    user.page.select_option("#mark", label="Undo: unmarked 2 pieces")
    user.press("Explore")
    assert user.js("JSON.parse(localStorage.getItem(localStorage.key(0))).built.length") == 2


def test_marks_outlast_a_hint_and_a_new_photo_but_not_another_puzzle(browser, tmp_path):
    def solve_and_reload(*words):
        puzzle("solve", *words, "--out", tmp_path)
        user.page.reload()
        return user.text("#words")

    for seed in (0, 1):
        puzzle("generate", "--pieces", 48, "--seed", seed, "--out", tmp_path / str(seed))
    puzzle("solve", tmp_path / "0/pieces/01.jpg", "--out", tmp_path)
    user = Chromium(browser, (tmp_path / "guide.html").as_uri())
    user.press("Step by step")
    for _ in range(3):
        user.press("Next")
    user.press("Explore")
    (tmp_path / "hints.txt").write_text("grid 6 8")
    hinted = solve_and_reload(tmp_path / "0/pieces", "--hints", tmp_path / "hints.txt")
    assert "3 of 48 built" in hinted
    assert "built" not in solve_and_reload(tmp_path / "1/pieces")
    user.page.close()


def test_a_look_at_a_neighbour_skips_no_step(user):
    data = data_of(user.page)
    user.press("Step by step")
    user.tap_map(data["pieces"][data["steps"][1][0]]["at"])
    user.wait("#words", "^Piece")
    user.page.click("#next")
    user.wait("#words", "Step 1 of")


def test_an_older_tab_overwrites_no_progress(browser, solved):
    context = browser.new_context()
    old, new = pages = [context.new_page() for _ in range(2)]
    for page in pages:
        page.goto((solved / "guide.html").as_uri())
    new.click("#steps")
    for _ in range(5):
        new.click("#next")
    old.click("#explore")
    old.click("#steps")
    old.click("#next")
    new.reload()
    assert new.inner_text("#words").startswith("Step 7 of")
    context.close()


def test_zoom_outlasts_the_key_and_a_turn_of_the_phone_which_cuts_off_no_button(user):
    user.press("Step by step")
    for _ in range(2):
        user.page.locator("#map-pane").get_by_label("Zoom in").click()
    view = "[guide.map.x, guide.map.y, guide.map.scale]"
    before = user.js(view)
    user.press("Key")
    user.press("Close")
    user.page.set_viewport_size({"width": 640, "height": 300})
    user.page.wait_for_timeout(200)
    user.shot("landscape")
    assert user.js(view) == before
    assert user.js("""[...document.querySelectorAll("button")].filter((e) => e.offsetParent)
      .every((e) => { const box = e.getBoundingClientRect();
        return [box.top + 2, box.bottom - 2].every(
          (y) => document.elementFromPoint(box.x + box.width / 2, y) === e); })""")


def test_what_is_missing_or_left_out_is_listed_and_a_bad_number_is_told(user):
    user.press("To do")
    user.wait(
        "#loose-ends", r"(?s)At least 1 piece is in no photo.*Piece \d+: it fits nowhere.*by hand"
    )
    user.press("Close")
    choose(user, 900)
    assert user.text("#words") == "There is no piece 900. The numbers run from 0 to 58."


def test_a_face_down_piece_has_a_step_and_twins_are_named(browser, tmp_path):
    puzzle("generate", "--pieces", 100, "--face-down", 0.08, "--out", tmp_path)
    project = Project()
    project.add(tmp_path / "pieces")
    layout = project.solve()
    twins = tuple(sorted(layout.poses)[:2])
    write_solution([*project.pieces.values()], replace(layout, twins=[twins]), tmp_path)
    user, hole = Chromium(browser, (tmp_path / "guide.html").as_uri()), layout.holes[-1]
    user.tap_map(data_of(user.page)["pieces"][hole.piece]["at"])
    user.press("Step by step")
    row, col = hole.cell.row + 1, hole.cell.col + 1
    user.wait(
        "#words",
        rf"Step \d+ of 100. Piece {hole.piece} goes here; turn it over\..* row {row}, column {col}",
    )
    user.shot("face-down")
    choose(user, twins[0])
    user.wait("#words", f"its twin, piece {twins[1]}")
    user.page.close()


def test_a_face_down_piece_has_a_step_where_there_is_no_grid_too(browser, tmp_path):
    puzzle("generate", "--pieces", 24, "--cut", "round", "--face-down", 0.05, "--out", tmp_path)
    assert puzzle("solve", tmp_path / "pieces", "--out", tmp_path) == 3
    (hole,) = json.loads((tmp_path / "solution.json").read_text())["holes"]
    user = Chromium(browser, (tmp_path / "guide.html").as_uri())
    user.tap_map(data_of(user.page)["pieces"][hole["piece"]]["at"])
    user.press("Step by step")
    user.wait("#words", rf"Step .* Piece {hole['piece']} goes here; turn it over.* beside piece")
    user.page.close()
    assert user.troubles == []
