"""The guide, in a real browser: Chromium from PATH, or the one that PUZZLE_BROWSER names."""

import json
import os
import re
import shutil

import pytest
from layout_support import mostly_built

from puzzle_nodes.api import read_saved_pieces, solve
from puzzle_nodes.report.solution import write_solution
from puzzle_nodes.report.steps import steps_of

from support import puzzle

MARKUP = "2 <img src=x onerror=alert(1)> & <!--<script> é.jpg"
SIZES = {"phone": (360, 640), "desktop": (1280, 800)}
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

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
    api = pytest.importorskip("playwright.sync_api", reason="needs: pip install playwright")
    names = os.environ.get("PUZZLE_BROWSER", ""), "chromium", "chromium-browser", "google-chrome"
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium: apt install chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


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
    tap(*point(page, "#map", data["holes"][0], size_of(page.locator("#picture"))))
    assert "A hole at row {2}, column {3}".format(*data["holes"][0]) in page.inner_text("#words")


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
    assert f"row {entry['row']}, column {entry['col']}" in words


def test_with_no_scripts_the_map_and_the_photos_are_numbered(opened, solved):
    page, _ = opened(scripts=False)
    numbers = list(range(len(read_saved_pieces(solved))))
    assert page.locator("#app").is_hidden()
    for labels in ("section text", "figure text:not(.to)"):
        assert sorted(map(int, page.locator(labels).all_text_contents())) == numbers
        assert page.locator(labels).last.bounding_box()["height"] > 7
    assert MARKUP in page.locator("figcaption").nth(1).inner_text()
    assert f"<b>{MARKUP}" in page.locator("li").text_content()
    assert page.locator("img").count() == 2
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
    page.mouse.click(*point(page, "#map", data["holes"][0], size))
    assert page.inner_text("#words") == "A hole. No piece surely fits it."
    for number, _ in data["steps"]:
        page.mouse.click(*point(page, "#map", data["pieces"][number]["at"], size))
        assert re.match(rf"Piece {number}\b", page.inner_text("#words"))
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
    layout = solve(read_saved_pieces(solved))
    steps, joined = steps_of(layout), {frozenset((j.piece, j.other)) for j in layout.joints}
    order = [number for number, _ in steps]
    assert sorted(order) == sorted(layout.poses)
    assert sum(beside < 0 for _, beside in steps) == len(layout.grids())
    for place, (number, beside) in enumerate(steps):
        assert beside < 0 or (beside in order[:place] and {number, beside} in joined)
