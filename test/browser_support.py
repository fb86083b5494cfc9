"""Real browsers at a phone's size, and the commands that serve pages to them.

Chromium comes from PATH, or is the one that PUZZLE_BROWSER names. If PUZZLE_SCREENSHOTS names a
folder, the tests leave pictures of the pages there.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import ROOT

PHONE = (360, 640)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


def until(ready, seconds=90):
    """Return the first true value of a function."""
    deadline = time.monotonic() + seconds
    while not (value := ready()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def _program(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"needs a browser: apt install {names[-1]}")
    return path


@contextmanager
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="needs: pip install playwright")
    path = _program(
        os.environ.get("PUZZLE_BROWSER", ""), "chromium-browser", "google-chrome", "chromium"
    )
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


class Phone:
    """What is the same in each browser. Elements are named by CSS, and buttons by their words."""

    def text(self, css):
        script = f"[...document.querySelectorAll({json.dumps(css)})]"
        return self.js(f"{script}.filter((e) => e.offsetParent).map((e) => e.innerText).join(' ')")

    def wait(self, css, pattern):
        try:
            return until(lambda: re.search(pattern, self.text(css)))
        except AssertionError:
            raise AssertionError(
                f"no {pattern!r} in {self.text('body *:not(:has(*))')!r}"
            ) from None

    def press(self, words):
        self.click(self._shown(f"//button[starts-with(., '{words}') and not(@disabled)]"))

    def give(self, label, *paths):
        self.upload(self._shown(f"//input[@aria-label='{label}']"), list(map(str, paths)))

    def tap_map(self, at):
        until(lambda: self.js("Boolean(window.guide?.map.image)"))
        self.js("guide.map.look(null)")
        x, y, scale = self.js("[guide.map.x, guide.map.y, guide.map.scale]")
        box = self.js("guide.map.canvas.getBoundingClientRect().toJSON()")
        self.tap(
            box["x"] + box["width"] / 2 + (at[0] - x) * scale,
            box["y"] + box["height"] / 2 + (at[1] - y) * scale,
        )

    def shot(self, name):
        assert self.js("document.documentElement.scrollWidth <= innerWidth")
        if folder := os.environ.get("PUZZLE_SCREENSHOTS"):
            time.sleep(0.7)
            Path(folder, f"{type(self).__name__.lower()}-{name}.png").write_bytes(self.png())

    def _shown(self, xpath):
        find = f"document.evaluate({json.dumps(xpath)}, document, null, 7)"
        place = until(
            lambda: self.js(f"""((all) => Array.from({{ length: all.snapshotLength }},
              (_, n) => all.snapshotItem(n)).findIndex((e) => e.offsetParent) + 1)({find})""")
        )
        return f"({xpath})[{place}]"


class Chromium(Phone):
    """It must raise no error, and fetch nothing from elsewhere."""

    def __init__(self, browser, address):
        size = dict(zip(("width", "height"), PHONE, strict=True))
        page = browser.new_page(
            viewport=size, has_touch=True, is_mobile=True, device_scale_factor=2
        )
        self.page, self.troubles, own = page, [], (address, "data:", "blob:")
        self.asked = []
        page.on("pageerror", lambda error: self.troubles.append(error))
        page.on("request", lambda r: r.url.startswith(own) or self.troubles.append(r.url))
        page.on("dialog", self._answer)
        page.goto(address)
        self.js, self.png, self.tap = page.evaluate, page.screenshot, page.touchscreen.tap

    def click(self, xpath):
        self.page.tap(f"xpath={xpath}")

    def upload(self, xpath, paths):
        self.page.set_input_files(f"xpath={xpath}", paths)

    def _answer(self, dialog):
        if dialog.type != "confirm":
            self.troubles.append(dialog)
        self.asked.append(dialog.message)
        dialog.accept()


class Firefox(Phone):
    def __init__(self, driver, address):
        self._driver = driver
        driver.set_window_rect(width=PHONE[0], height=PHONE[1] + 90)
        driver.navigate(address)
        self.js("(window.troubles = [], window.onerror = (text) => troubles.push(text), 0)")

    @property
    def troubles(self):
        return self.js("troubles")

    def js(self, script):
        return self._driver.execute_script(f"return ({script})", sandbox=None)

    def png(self):
        return self._driver.screenshot(format="binary", full=False)

    def tap(self, x, y):
        finger = self._driver.actions.sequence("pointer", "finger", {"pointerType": "touch"})
        finger.pointer_move(round(x), round(y)).pointer_down().pointer_up().perform()

    def click(self, xpath):
        self._driver.find_element("xpath", xpath).click()

    def upload(self, xpath, paths):
        self._driver.find_element("xpath", xpath).send_keys("\n".join(paths))


@contextmanager
def phone(kind, address):
    if kind is Chromium:
        with chromium() as browser:
            yield (opened := Chromium(browser, address))
            assert opened.troubles == []
        return
    module = pytest.importorskip("marionette_driver.marionette")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    path = os.path.realpath(_program("firefox-esr", "firefox"))
    driver = module.Marionette(bin=path, port=port, headless=True, gecko_log=os.devnull)
    try:
        driver.start_session({"unhandledPromptBehavior": "accept"})
        yield (opened := Firefox(driver, address))
        assert opened.troubles == []
    finally:
        driver.cleanup()


@contextmanager
def served(*words):
    """Run `puzzle`, and yield its process and the address that it prints."""
    command = [sys.executable, "-m", "puzzle_nodes", *map(str, words)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    # Tests that were started in the background ignore Ctrl-C, and their children would too.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=ROOT, encoding="utf-8", **pipes) as process:
        try:
            yield process, address_in(process.stdout)
        finally:
            process.kill()


def address_in(lines):
    return next(found[0] for line in lines if (found := re.search(r"http://\S+", line)))


def ask(address, path, body=None, method=None, **headers):
    """Return a reply's status, and its JSON or else its bytes. A dictionary is sent as JSON."""
    if isinstance(body, dict):
        body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
    request = urllib.request.Request(address + path, body, headers, method=method)
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=90
        )
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        is_json = reply.headers.get_content_type() == "application/json"
        return reply.status, json.load(reply) if is_json else reply.read()
