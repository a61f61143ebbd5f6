"""How soon a new visitor to the demo, with an empty browser, has a matched object on the screen."""

import statistics
from pathlib import Path

from benchmarks import crowd
from benchmarks.browser import ON_SCREEN, chromium

VISITORS = 5
_CAN = 350, 340


def main(_: Path) -> None:
    with crowd.server("--demo") as (_process, url), chromium() as browser:
        crowd.Person(url).http.close()
        times = []
        for _visitor in range(VISITORS):
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(url)
            ego = page.wait_for_selector('.cv[data-ready] .cv-pane[data-frame="0"]')
            assert ego
            shown = page.evaluate("performance.now()")
            page.mouse.click(*ego.evaluate(ON_SCREEN, _CAN))
            page.wait_for_function("document.querySelector('.cv-pane[data-mark=suggested]')")
            times.append((shown, page.evaluate("performance.now()")))
            page.close()
    pictures, match = (statistics.median(each) / 1000 for each in zip(*times, strict=True))
    print(f"From asking for the page: its pictures {pictures:.2f} s, and one click's match {match:.2f} s")
