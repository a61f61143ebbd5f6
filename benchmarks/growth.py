"""One take with a million masks, and one frame with 300 objects."""

import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from app.masks.rle import Rle, mask_to_rle
from app.project import Annotation, How, Place, State
from app.ui import server
from app.workflows.browse import table
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from app.workflows.viewer import bars, contact_sheet, moments, prefetch, summaries
from benchmarks.browser import chromium
from benchmarks.simulated.page import Page

OBJECTS, FRAMES = 50, 10_000
"""With two views, a million masks."""
CROWD, CROWD_FRAMES = 300, 8
ROWS_IN_SIGHT = range(1, 16)


def main(data: Path) -> None:
    sys.setswitchinterval(0.0005)  # As the server does.
    with tempfile.TemporaryDirectory() as temporary:
        with Workspace(Path(temporary, "million")) as workspace:
            million(workspace, Path(temporary))
        with Workspace(Path(temporary, "crowd")) as workspace:
            crowd(workspace, Path(temporary))


def million(workspace: Workspace, folder: Path) -> None:
    long, other = (_take(workspace, folder / name, count, (96, 54)) for name, count in [("a", FRAMES), ("b", 1)])
    disc = _ellipse((480, 270), (60, 60), (960, 540))
    _suggest(workspace, long, OBJECTS, FRAMES, lambda: disc)
    _suggest(workspace, other, 1, 1, lambda: disc)
    page, teammate = Page(workspace, long), Page(workspace.acting_as("teammate"), other)
    teammate.select(OBJECTS + 1)

    def finish(kind: str) -> None:
        page.edit(kind)
        page.wait()

    for kind in ("accept_range", "undo"):
        size, start = workspace.project.database.stat().st_size, time.perf_counter()
        editing = threading.Thread(target=finish, args=[kind])
        editing.start()
        saves = []
        while editing.is_alive():
            saves.append(_milliseconds(lambda: teammate.edit("name", text=str(time.time()))))
            time.sleep(0.1)
        grown = (workspace.project.database.stat().st_size - size) / 1e6
        print(
            f"{kind}: {time.perf_counter() - start:.1f} s, {grown:.0f} MB more on disk. "
            f"A teammate's saves: median {statistics.median(saves):.0f} ms, longest {max(saves):.0f} ms"
        )
    page_of = contact_sheet.SheetRequest(object_id=1, every=1, numbers=list(range(100, 148)))
    reads: dict[str, Callable[[], object]] = {
        "tracks of one second": lambda: bars.tracks(workspace, long, 100, 101, 800, ROWS_IN_SIGHT),
        "tracks of the whole take": lambda: bars.tracks(workspace, long, 0, FRAMES / 30, 800, ROWS_IN_SIGHT),
        "opening the take": lambda: summaries.open_take(workspace, long),
        "a moment of playing": lambda: moments.show(workspace, moments.MomentRequest(take_id=long, time=9, since=8)),
        "a contact sheet's page": lambda: (
            contact_sheet.index(workspace, page_of),
            contact_sheet.columns(workspace, page_of),
        ),
        "the Takes tab": lambda: table.table(workspace, table.Filter(), 0),
    }
    for name, read in reads.items():
        print(f"{name}: {statistics.median(_milliseconds(read) for _ in range(5)):.0f} ms")


def crowd(workspace: Workspace, folder: Path) -> None:
    size, rng = (1920, 1080), np.random.default_rng(0)
    take_id = _take(workspace, folder / "frames", CROWD_FRAMES, size)
    _suggest(
        workspace, take_id, CROWD, CROWD_FRAMES, lambda: _ellipse(rng.integers(size), rng.integers(15, 60, 2), size)
    )
    prepare, prefetch.prepare = prefetch.prepare, lambda *_: None
    blocks = server.launch(workspace)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(blocks.local_url)
        page.wait_for_selector(".cv[data-ready]")
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            page.wait_for_timeout(1500)
            return next(
                m["value"] for m in devtools.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration"
            )

        totals = [busy()]
        for _ in range(CROWD_FRAMES - 1):
            page.keyboard.press("ArrowRight")
            totals.append(busy())
        print(f"The browser, for {CROWD} objects in two views: {1000 * np.median(np.diff(totals)):.0f} ms")
    blocks.close(verbose=False)
    prefetch.prepare = prepare


def _take(workspace: Workspace, folder: Path, frames: int, size: tuple[int, int]) -> int:
    folder.mkdir()
    picture = cv2.imencode(".jpg", np.full((size[1], size[0], 3), 90, np.uint8))[1].tobytes()
    for frame in range(frames):
        (folder / f"{frame}.jpg").write_bytes(picture)
    return create_take(workspace, folder.name, folder, [folder], copy=False)


def _suggest(workspace: Workspace, take_id: int, objects: int, frames: int, shape: Callable[[], Rle]) -> None:
    with workspace.project.write() as writer:
        step, views = writer.begin_step(take_id, "benchmark", "set-up", undoable=False), writer.views(take_id)
        ids = [writer.add_object(step, f"object {number}") for number in range(objects)]
        places = (Place(key, view.id, frame) for key in ids for view in views for frame in range(frames))
        writer.put(step, ((at, Annotation(State.SUGGESTED, shape(), How.TRACKED, "benchmark")) for at in places))


def _ellipse(centre: object, axes: object, size: tuple[int, int]) -> Rle:
    mask = np.zeros(size[::-1], np.uint8)
    cv2.ellipse(mask, np.asarray(centre).tolist(), np.asarray(axes).tolist(), 30, 0, 360, 1, cv2.FILLED)
    return mask_to_rle(mask.view(bool))


def _milliseconds(act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    return 1000 * (time.perf_counter() - start)
