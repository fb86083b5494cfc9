"""How soon `puzzle serve` shows a new photo's outlines, and the new layout, with 1,000 pieces."""

import shutil
import tempfile
import time
from pathlib import Path

import cv2

from benchmarks.puzzles import generated_files
from puzzle_nodes.project.live import LiveProject
from puzzle_nodes.web.puzzler import puzzler_app

_PHONE_PX = 12_000_000


def run() -> None:
    for name, options in (("White", ()), ("Printed", ("--picture",))):
        with generated_files(1000, 0, *options) as images, tempfile.TemporaryDirectory() as folder:
            first, *rest = sorted(images.iterdir())
            for path in rest:
                shutil.copy(path, folder)
            live, gaps = LiveProject(Path(folder)), LiveProject(Path(folder, "gaps"))
            client = puzzler_app(live, gaps).test_client()
            _settle(live)
            photo, start = _as_from_a_phone(first), time.perf_counter()
            state = client.post("/puzzle/photos?name=new.jpg", data=photo).get_json()
            client.get(f"/puzzle/photos/{state['photos'][-1]['number']}.jpg")
            outlined = time.perf_counter() - start
            _settle(live)
            state = client.get("/puzzle/state").get_json()
            client.get(f"/puzzle/guide/{state['revision']}.json")
            solved = time.perf_counter() - start
            print(
                f"{name}: outlines in {outlined:.1f} s, layout in {solved:.1f}. {state['summary']}"
            )
            live.close()
            gaps.close()


def _as_from_a_phone(path: Path) -> bytes:
    image = cv2.imread(str(path))
    assert image is not None
    scale = (_PHONE_PX / image[..., 0].size) ** 0.5
    return cv2.imencode(".jpg", cv2.resize(image, None, fx=scale, fy=scale))[1].tobytes()


def _settle(live: LiveProject) -> None:
    while live.working:
        time.sleep(0.05)
