"""Stepping, seeking and playing 1080p video: against OpenCV's reader, and in the page with three views and masks."""

import random
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import av
import cv2
import numpy as np

from app.masks.rle import mask_to_rle
from app.media import FrameReader, probe
from app.media.encoder import write_mp4
from app.media.picture import shrink
from app.project import Annotation, How, Place, State
from app.ui import server
from app.workflows import takes
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer import prefetch, reduced_copies
from benchmarks.browser import chromium

FRAMES = 750
SIDE = 960
_IN_THE_PAGE = """async (seeks) => {
  const { session } = document.querySelector("#annotate .cv");
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  const panes = [...document.querySelectorAll("#annotate [data-frame]")];
  async function paint(act, frame) {
    const start = performance.now();
    act();
    while (!panes.every((pane) => pane.dataset.frame === String(frame))) {
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    }
    const took = performance.now() - start;
    await sleep(Math.max(100 - took, 0));
    return took;
  }
  const times = { seek: [], forwards: [], backwards: [] };
  for (const frame of seeks) times.seek.push(await paint(() => session.seek(frame / 30), frame));
  for (const [way, start, step] of [["forwards", 300, 1], ["backwards", 700, -1]]) {
    await paint(() => session.seek(start / 30), start);
    for (let n = 1; n <= 40; n++) times[way].push(await paint(() => session.step(step), start + n * step));
  }
  await paint(() => session.seek(0), 0);
  const painted = new Set();
  const watcher = new MutationObserver(() => painted.add(panes[0].dataset.frame));
  watcher.observe(panes[0], { attributeFilter: ["data-frame"] });
  session.play();
  await sleep(5000);
  session.playing = false;
  watcher.disconnect();
  return { ...times, rate: painted.size / 5, pace: Number(panes[0].dataset.frame) / 30 / 5 };
}"""


def main(data: Path) -> None:
    source = sorted(data.glob("videos/tidy_table/*/cam_left_wrist.mp4"))[-1]
    print("Milliseconds are the median (and the 90th percentile).")
    with tempfile.TemporaryDirectory() as temporary:
        for keyframes in (30, 250):
            video = _make_video(source, Path(temporary, f"{keyframes}.mp4"), keyframes)
            print(f"\n1920x1080 H.264 at 8 Mbit/s, a keyframe every {keyframes} frames")
            _against_opencv(video)
            _in_the_page(video, Path(temporary, str(keyframes)))
        _index_an_hour(Path(temporary))


def _index_an_hour(folder: Path) -> None:
    """The picture is blank to keep the file small; only its tables and its two ends are read."""
    blank = np.zeros((2160, 3840, 3), np.uint8)
    write_mp4(folder / "run.mp4", [blank] * 30, (3840, 2160), 30, {"preset": "ultrafast", "bf": "2"})
    hour = _repeated(_repeated(folder / "run.mp4", folder / "minute.mp4", 60), folder / "hour.mp4", 60)
    start = time.perf_counter()
    frames = len(probe(hour).frames)
    print(f"\nIndexing an hour of 4K ({frames:,} frames): {time.perf_counter() - start:.2f} s")


def _make_video(source: Path, path: Path, keyframes: int) -> Path:
    """Tile real footage, so that every pixel has detail, and repeat one run from a keyframe to the next."""
    clip, run = probe(source), path.with_name("run.mp4")
    with closing(FrameReader()) as reader:
        tiled = (np.tile(cv2.resize(reader.read(clip, 50 + n), (640, 360)), (3, 3, 1)) for n in range(keyframes))
        write_mp4(run, tiled, (1920, 1080), 30, {"preset": "veryfast", "b": "8M", "x264-params": "scenecut=0"})
    return _repeated(run, path, FRAMES // keyframes)


def _repeated(run: Path, path: Path, times: int) -> Path:
    with av.open(str(path), "w") as output:
        for repeat in range(times):
            with av.open(str(run)) as container:
                stream = container.streams.video[0]
                copy = output.streams.video[0] if repeat else output.add_stream_from_template(stream)
                shift = repeat * (stream.duration or 0)
                for packet in container.demux(stream):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, copy
                        output.mux(packet)
    return path


def _against_opencv(video: Path) -> None:
    print(f"  {'One view, to a JPEG':<34}{'Crossview':>14}{'OpenCV':>14}")
    walks = {
        "seek": random.Random(0).sample(range(FRAMES), 12),
        "forwards": range(300, 340),
        "backwards": range(640, 615, -1),
    }
    for name, frames in walks.items():
        with closing(FrameReader()) as reader:
            ours = _timed(partial(reader.preview, probe(video), max_side=SIDE), frames)
        theirs = _timed(partial(_opencv_preview, cv2.VideoCapture(str(video))), frames)
        print(f"  {name:<34}{_summary(ours):>14}{_summary(theirs):>14}")


def _opencv_preview(capture: Any, frame: int) -> None:
    if capture.get(cv2.CAP_PROP_POS_FRAMES) != frame:
        capture.set(cv2.CAP_PROP_POS_FRAMES, frame)
    cv2.imencode(".jpg", shrink(capture.read()[1], (SIDE, SIDE * 9 // 16)), [cv2.IMWRITE_JPEG_QUALITY, 88])


def _timed(show: Callable[[int], Any], frames: Sequence[int]) -> list[float]:
    """Ask for frames at up to 30 a second, as a held key does. The first is not counted."""
    times = []
    for frame in frames:
        start = time.perf_counter()
        show(frame)
        times.append((time.perf_counter() - start) * 1000)
        time.sleep(max(1 / 30 - times[-1] / 1000, 0))
    return times[1:]


def _in_the_page(video: Path, folder: Path) -> None:
    print(f"  {'Three views, to paint':<22}{'seek':>12}{'forwards':>14}{'backwards':>14}   playing")
    # The models' own benchmarks cover encoding ahead.
    with Workspace(folder) as workspace, mock.patch.object(prefetch, "prepare"), chromium() as browser:
        ego, *exos = (Path(shutil.copy(video, folder / f"{name}.mp4")) for name in ("ego", "exo1", "exo2"))
        # The same file three times would share one reduced copy.
        for number, exo in enumerate(exos, 1):
            exo.write_bytes(exo.read_bytes() + b"\0\0\0\x08free" * number)
        views = _labelled_take(workspace, ego, exos)
        blocks = server.launch(workspace)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(blocks.local_url)
        page.wait_for_selector("#annotate [data-frame='0']", timeout=120_000)
        _report("just opened", page.evaluate(_IN_THE_PAGE, random.Random(1).sample(range(1, FRAMES), 12)))
        start = time.perf_counter()
        reduced_copies.speed_up(workspace, views, 0)
        if workspace.jobs.running():
            workspace.jobs.wait()
            label = f"after {time.perf_counter() - start:.0f} s idle"
            _report(label, page.evaluate(_IN_THE_PAGE, random.Random(2).sample(range(1, FRAMES), 12)))
        page.close()
        blocks.close(verbose=False)


def _labelled_take(workspace: Workspace, ego: Path, exos: list[Path]) -> list[Any]:
    take_id = takes.create_take(workspace, "Benchmark", ego, exos, copy=False)
    blank = np.zeros((1080, 1920), np.uint8)
    discs = [mask_to_rle(cv2.circle(blank.copy(), (300 + 25 * n, 540), 150, (1,), -1) > 0) for n in range(50)]
    with workspace.project.write() as writer:
        views, step = writer.views(take_id), writer.begin_step(take_id, "benchmark", "Draw")
        for ahead_by in (0, 25):
            thing = writer.add_object(step, "disc")
            masks = [
                Annotation(State.ACCEPTED, discs[(n + ahead_by) % 50], How.DRAWN, "benchmark") for n in range(FRAMES)
            ]
            writer.put(step, ((Place(thing, view.id, n), mask) for view in views for n, mask in enumerate(masks)))
    return views


def _report(label: str, result: dict[str, Any]) -> None:
    seek, forwards, backwards = (_summary(result[name]) for name in ("seek", "forwards", "backwards"))
    playing = f"{result['rate']:.0f} frames a second at {result['pace']:.2f}x real time"
    print(f"  {label:<22}{seek:>12}{forwards:>14}{backwards:>14}   {playing}", flush=True)


def _summary(times: list[float]) -> str:
    return f"{np.median(times):.1f} ({np.percentile(times, 90):.0f})"
