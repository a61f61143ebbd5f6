"""How soon the Masks tab shows its first crops at a million masks, and the Takes tab its rows."""

import statistics
import tempfile
from pathlib import Path

from app.ui import server
from app.workflows.runtime.workspace import Workspace
from benchmarks.browser import chromium
from benchmarks.scale import SIZES, fill, shapes

TAKES = 1000
_SHOW = """async ([hash, drawn]) => {
  const before = document.querySelector(drawn), start = performance.now();
  location.hash = hash;
  while ([before, null].includes(document.querySelector(drawn))) await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""
_CROP, _ROW = ".cv-grid [data-picture]", ".cv-takes tbody tr"
_LINKS = {
    "Opening the Masks tab": (["masks"], _CROP),
    "Another take's masks": ([f"masks?take={number}" for number in range(100, 1000, 200)], _CROP),
    "Another filter": ([f"masks?name={number}" for number in range(5)], _CROP),
    "Odd objects first": ([f"masks?name={number}&show=odd" for number in range(3)], _CROP),
    "Opening the Takes tab": (["takes"], _ROW),
}


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        project = fill(Path(temporary), shapes(data, SIZES[0]), TAKES)
        with Workspace(project) as workspace, chromium() as browser:
            blocks = server.launch(workspace)
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            # No model is to load beside the measurement.
            page.route("**/api/prepare", lambda route: route.abort())
            page.goto(blocks.local_url)
            page.wait_for_selector(".cv[data-ready]")
            for name, (links, drawn) in _LINKS.items():
                times = []
                for link in links:
                    page.wait_for_timeout(1500)
                    times.append(page.evaluate(_SHOW, [link, drawn]))
                print(f"{name:<26}{statistics.median(times):>6.0f} ms")
            blocks.close()
