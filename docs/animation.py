"""Records `crossview.gif` in Chromium, with the real models: `python -m docs.animation`. Waits are cut short."""

import io
from pathlib import Path

from PIL import Image, ImageDraw
from playwright.sync_api import expect

from benchmarks import crowd
from benchmarks.browser import SESSION, chromium
from tests.browser.hands import EGO, EXO, at, marked, saved
from tests.scenes import BASKET, CAN, HOLDER

SIZE = 1024, 576
POINTER = [(0, 0), (0, 20), (5, 15), (9, 23), (12, 21), (9, 14), (15, 14)]


def record(page):
    pointer = [500, 560]

    def shot(milliseconds, picture=None):
        picture = (picture or Image.open(io.BytesIO(page.screenshot()))).convert("RGB")
        ImageDraw.Draw(picture).polygon([(pointer[0] + x, pointer[1] + y) for x, y in POINTER], "white", "black")
        return picture.resize(SIZE, Image.Resampling.LANCZOS), milliseconds

    def settle():
        page.wait_for_timeout(700)
        page.wait_for_function(f"!{SESSION}.jobs.some((job) => job.running && !job.ahead)")
        page.wait_for_timeout(500)

    def click(point):
        still, start, end = Image.open(io.BytesIO(page.screenshot())), list(pointer), at(page, EGO, point)
        for share in (0.3, 0.65, 0.9, 1):
            pointer[:] = (a + (b - a) * share for a, b in zip(start, end, strict=True))
            yield shot(80, still)
        page.mouse.click(*end)
        saved(page)
        marked(page, EXO, "suggested")
        settle()
        yield shot(1300)

    settle()
    yield shot(700)
    for thing in (CAN, HOLDER, BASKET):
        yield from click(thing[0])
        page.keyboard.press("Enter")
        marked(page, EXO, "accepted")
    page.keyboard.press("PageDown")
    settle()
    yield from click(BASKET[0])
    page.keyboard.press("p")
    page.get_by_role("alert").get_by_text("suggestions.").wait_for()
    settle()
    for _ in range(6):
        page.keyboard.press("Shift+ArrowRight")
        page.wait_for_timeout(500)
        yield shot(550)
    for tab in ("masks", "imitation", "review"):
        page.locator(f"#tab-{tab}-button").click()
        page.wait_for_selector(f"#{tab} .cv[data-ready]")
        page.wait_for_timeout(4000)
        if tab == "imitation":
            page.keyboard.press("e")
            page.wait_for_timeout(2000)
        pointer[:] = -50, -50
        yield shot(2500)


if __name__ == "__main__":
    with crowd.server("--demo") as (_, url), chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(900_000)
        expect.set_options(timeout=900_000)
        page.goto(url)
        page.wait_for_selector(".cv[data-ready]")
        pictures, durations = zip(*record(page), strict=True)
    first, *rest = (picture.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3) for picture in pictures)
    first.save(Path(__file__).with_name("crossview.gif"), append_images=rest, duration=durations, loop=0)
