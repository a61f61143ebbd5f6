"""Clicks, matches, the brush, start-up and memory on the page in Chromium, beside a stock Gradio app."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
from playwright.sync_api import Page

from app.formats.png import read_masks
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from benchmarks.browser import SESSION, chromium

Point = tuple[float, float]
"""As shares of the picture's width and height."""
CLICKS = 8
_WIDTHS = {"720p": 1280, "4K": 3840}

# Each promise gives the milliseconds from the release of the button to the end of the frame that shows the result.
_TIMERS = """
addEventListener("pointerup", (event) => (window.released = event.timeStamp), true);
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))
  .then(() => performance.now() - released);
window.marked = (view) => new Promise((done) => {
  const pane = document.querySelectorAll(".cv-pane")[view];
  new MutationObserver((_, watcher) => pane.dataset.mark && (watcher.disconnect(), done()))
    .observe(pane, { attributes: true });
}).then(painted);
window.swapped = () => new Promise((done) => {
  document.querySelector("#picture").addEventListener("load", done, { capture: true, once: true });
}).then(painted);
"""
_COUNT_FRAMES = """() => {
  window.frameTimes = [];
  const tick = (time) => window.frameTimes && (frameTimes.push(time), requestAnimationFrame(tick));
  requestAnimationFrame(tick);
}"""


def main(data: Path) -> None:
    folder = data / "pairs/droid"
    rows = [row for row in json.loads((folder / "pairs.json").read_bytes()) if len(row["objects"]) > 2]
    first, *others = list({row["scene"]: row for row in rows}.values())[:4]
    points = _points(folder, first)
    with tempfile.TemporaryDirectory() as temporary, chromium() as browser:
        scratch = Path(temporary)
        with Workspace(scratch / "project") as workspace:
            sized = {name: _add_take(workspace, folder, first, width, scratch) for name, width in _WIDTHS.items()}
            # A page encodes the next take ahead, so a take of the first pair comes before each new one.
            fresh = []
            for row in others:
                _add_take(workspace, folder, first, _WIDTHS["720p"], scratch)
                fresh.append((_add_take(workspace, folder, row, _WIDTHS["720p"], scratch)[0], _points(folder, row)[0]))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        page.add_init_script(_TIMERS)

        stock = {}
        for name, (_, picture) in sized.items():
            with _running("benchmarks.stock_app", picture) as (_, (url, seconds)):
                stock[name] = _stock_clicks(page, url, points), float(seconds) * 1000
        encoding = stock["720p"][1]
        print(f"One stock SAM encoding: {encoding:.0f} ms. Times are medians of {CLICKS} clicks.")

        started = time.perf_counter()
        with _running("app.cli", "serve", "--project", scratch / "project") as (server, words):
            page.goto(words[3])
            page.wait_for_selector(".cv[data-ready]")
            print(f"Start to a usable page: {time.perf_counter() - started:.1f} s")
            _click(page, points[0])
            print(f"Start to the first matched mask: {time.perf_counter() - started:.1f} s")
            for name, (take_id, _) in sized.items():
                _open(page, take_id)
                mask, match = np.median([_settled_click(page, points[n % len(points)]) for n in range(CLICKS)], axis=0)
                theirs = stock[name][0]
                print(f"{name}: click to mask {mask:.0f} ms, stock {theirs:.0f} ms ({theirs / mask:.1f}x); ", end="")
                print(f"click to match {match:.0f} ms (1/{encoding / match:.1f} of an encoding)")
            print(f"Brush on 4K: {_brush_rate(page):.1f} frames a second")
            cold = statistics.median(_new_pair(page, take_id, point) for take_id, point in fresh)
            print(f"A new pair, from opening it to the match: {cold:.0f} ms ({cold / encoding:.2f} encodings)")
            _settle(page)
            print(f"The server's memory: {psutil.Process(server.pid).memory_info().rss / 1e9:.2f} GB")


@contextmanager
def _running(module: str, *arguments: Any) -> Iterator[tuple[subprocess.Popen[str], list[str]]]:
    """Yield a server's process, and the words of the line that it prints when it is up."""
    with subprocess.Popen([sys.executable, "-m", module, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process, process.stdout.readline().split()
        finally:
            process.kill()


def _points(folder: Path, row: dict[str, Any]) -> list[Point]:
    points = []
    for mask in map(read_masks(folder / row["query_labels"]).get, row["objects"]):
        assert mask is not None
        x, y = cv2.minMaxLoc(cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3))[3]
        points.append(((x - 0.5) / mask.shape[1], (y - 0.5) / mask.shape[0]))
    return points


def _add_take(workspace: Workspace, folder: Path, row: dict[str, Any], width: int, scratch: Path) -> tuple[int, Path]:
    paths = [scratch / f"{row['scene']}-{width}-{side}.jpg" for side in ("query", "target")]
    for path, key in zip(paths, ("query_image", "target_image"), strict=True):
        cv2.imwrite(str(path), cv2.resize(cv2.imread(str(folder / row[key])), (width, width * 9 // 16)))
    return create_take(workspace, row["scene"], paths[0], paths[1:], copy=False), paths[0]


def _on_screen(page: Page, selector: str, point: Point) -> Point:
    box = page.locator(selector).first.bounding_box()
    assert box
    height = min(box["height"], box["width"] * 9 / 16)
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    return middle[0] + (point[0] - 0.5) * height * 16 / 9, middle[1] + (point[1] - 0.5) * height


def _stock_clicks(page: Page, url: str, points: list[Point]) -> float:
    page.goto(url)
    page.wait_for_function("document.querySelector('#picture img')?.naturalWidth")
    times = []
    for n in range(CLICKS + 1):
        page.wait_for_timeout(400)
        where = _on_screen(page, "#picture img", points[n % len(points)])
        page.evaluate("() => { window.result = swapped(); }")
        page.mouse.click(*where)
        times.append(page.evaluate("result"))
    page.goto("about:blank")
    return statistics.median(times[1:])


def _click(page: Page, point: Point) -> list[float]:
    """Return the milliseconds to the mask and to its match."""
    where = _on_screen(page, ".cv-surface", point)
    page.evaluate("() => { window.result = Promise.all([marked(0), marked(1)]); }")
    page.mouse.click(*where)
    return page.evaluate("result")


def _settle(page: Page) -> None:
    page.wait_for_timeout(400)
    page.wait_for_function(f"!{SESSION}.jobs.some((job) => job.running)", polling=200)


def _settled_click(page: Page, point: Point) -> list[float]:
    if page.locator(".cv-objects .cv-row").count():
        page.keyboard.press("Delete")
    _settle(page)
    return _click(page, point)


def _open(page: Page, take_id: int) -> None:
    page.evaluate(f"(take) => {SESSION}.open(take)", take_id)


def _new_pair(page: Page, take_id: int, point: Point) -> float:
    _settle(page)
    start = time.perf_counter()
    _open(page, take_id)
    _click(page, point)
    return (time.perf_counter() - start) * 1000


def _brush_rate(page: Page) -> float:
    _settle(page)
    page.keyboard.press("b")
    x, y = _on_screen(page, ".cv-surface", (0.5, 0.5))
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate(_COUNT_FRAMES)
    for n in range(240):
        page.mouse.move(x + n * np.cos(n / 9), y + n * 0.6 * np.sin(n / 9))
    times = page.evaluate("() => { const times = frameTimes; frameTimes = null; return times; }")
    page.mouse.up()
    page.keyboard.press("c")
    return 1000 * (len(times) - 1) / (times[-1] - times[0])
