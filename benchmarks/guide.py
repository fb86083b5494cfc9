"""The guide in Chromium at a phone's size, for a small puzzle and a large one."""

import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.command import run_quietly
from benchmarks.puzzles import NoData, generated_files

_STEPS = 30
_STEPPING = """async (count) => {
  for (let step = 0; step < count; step++) {
    document.getElementById("next").click();
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  }
}"""


def measure(guide: Path) -> tuple[float, float]:
    """Return the seconds that it takes to open, and to draw each step."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise NoData("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 640}, device_scale_factor=3)
        start = time.perf_counter()
        page.goto(guide.as_uri())
        page.click("#steps")
        opened = time.perf_counter()
        page.evaluate(_STEPPING, _STEPS)
        return opened - start, (time.perf_counter() - opened) / _STEPS


def run() -> None:
    for count in (100, 5000):
        with generated_files(count, 0) as images, tempfile.TemporaryDirectory() as out:
            run_quietly("solve", images, "--out", out)
            guide = Path(out, "guide.html")
            (opening, step), size = measure(guide), guide.stat().st_size / 1e6
        print(f"{count:,}: {size:.1f} MB, opens in {opening:.1f} s, {1000 * step:.0f} ms a step")
