"""Scoring beside a plain version of the official method, and the Evaluate tab with 100,000 cases."""

import random
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from app.formats.challenge import scored_size
from app.formats.png import read_masks
from app.masks.rle import Rle, mask_to_rle
from app.project.cases import Answer
from app.project.runs import Runs
from app.ui import server
from app.workflows.evaluate import measures, table
from app.workflows.importing import Importer
from app.workflows.predict.questions import Options, questions_of
from app.workflows.runtime.workspace import Workspace
from benchmarks import plain_measures
from benchmarks.browser import chromium

CASES = 100_000
_UNTIL_SHOWN = """async (changes) => {
  const root = document.querySelector("#review .cv");
  const start = performance.now();
  root.session.narrow(changes, { run: "large" });
  await new Promise((done) => root.session.addEventListener("cases", done, { once: true }));
  const first = [0, 1, 2].map((index) => root.querySelector(`.cv-card[data-index="${index}"] img`));
  await Promise.all(first.map((picture) => picture.decode()));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""
_CHANGES: list[dict[str, str]] = [
    {"sort": "score"},
    {"failure": "wrong object"},
    {"sort": "size", "direction": "exo-ego"},
    {"text": "0003"},
    {"sort": "object", "reverse": "true"},
    {"score_min": "0.4", "score_max": "0.6"},
    {"camera": "exo2"},
]


def main(data: Path) -> None:
    _scoring(data)
    with tempfile.TemporaryDirectory() as temporary, Workspace(Path(temporary)) as workspace:
        _make_run(workspace, data)
        _browsing(workspace)


def _scoring(data: Path) -> None:
    """The robot set's masks at Ego-Exo4D's sizes. Predictions are the truth, displaced, or one in five another mask."""
    masks = [mask for path in sorted(data.glob("pairs/droid/*/*.png")) for mask in read_masks(path).values()]
    rng = np.random.default_rng(0)
    for name, (height, width) in {"exo": (2160, 3840), "ego": (1408, 1408)}.items():
        pairs = []
        for mask in masks:
            guess = (
                masks[rng.integers(len(masks))]
                if rng.random() < 0.2
                else np.roll(mask, rng.integers(-3, 4, 2).tolist(), (0, 1))
            )
            pairs.append((_stretched(mask, height, width), _stretched(guess, *scored_size(height, width))))
        rates, figures = [], []
        for measure in (plain_measures.measure, measures.measure):
            start = time.perf_counter()
            figures.append(np.array([measure(*pair)[:3] for pair in pairs]))
            rates.append(len(pairs) / (time.perf_counter() - start))
        gap = abs(figures[0] - figures[1]).max()
        print(f"Scoring {name} masks, {width}x{height}: {rates[1]:,.0f} a second, plain {rates[0]:,.0f}", end="")
        print(f" ({rates[1] / rates[0]:.1f}x); the figures differ by at most {gap:.0e}")


def _stretched(mask: np.ndarray, height: int, width: int) -> Rle:
    return mask_to_rle(cv2.resize(mask.astype(np.float32), (width, height)) > 0.5)


def _make_run(workspace: Workspace, data: Path) -> None:
    """The robot set's questions, repeated, each answered with a random mask of its picture. No model runs."""
    takes, rng = Importer(workspace).from_path(data / "pairs/droid").new_takes, random.Random(0)
    with workspace.project.write() as writer:
        store = Runs(writer)
        run = store.add("large", {"file": "random answers"})
        asked = {take: questions_of(workspace, writer, take, Options(scored_only=True)) for take in takes}
        repeats = CASES // sum(map(len, asked.values())) + 1
        for take, questions in asked.items():
            store.ask(run.id, questions * repeats)
            labels = [(place.view_id, label.rle) for place, label in writer.annotations(take) if label.rle]
            answers = {}
            for case, question in store.questions(run.id, take).items():
                mask, score = rng.choice([rle for view, rle in labels if view == question.target_view_id]), rng.random()
                answers[case] = Answer(score > 0.1, score, [(mask, score)], "random answers")
            store.answer(run.id, answers)
    start = time.perf_counter()
    count = len(table.load(workspace, "large").cases)
    print(f"Scoring and storing {count:,} cases: {time.perf_counter() - start:.1f} s")


def _browsing(workspace: Workspace) -> None:
    blocks = server.launch(workspace)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.route("**/api/{prepare,matcher}", lambda route: route.abort())
        page.goto(f"{blocks.local_url}#review?run=large")
        page.wait_for_selector("#review .cv-charts .main-svg", timeout=120_000)
        times = []
        for changes in _CHANGES:
            page.wait_for_timeout(1500)
            times.append(page.evaluate(_UNTIL_SHOWN, changes))
        print(f"A filter or sort to a row of thumbnails: {statistics.median(times):.0f} ms, at most {max(times):.0f}")
        page.evaluate(_UNTIL_SHOWN, {})
        devtools, used = page.context.new_cdp_session(page), []
        page.mouse.move(400, 400)
        for screens in (20, 180):
            for _ in range(screens):
                page.mouse.wheel(0, 700)
                page.wait_for_timeout(40)
            devtools.send("HeapProfiler.collectGarbage")
            heap = devtools.send("Runtime.getHeapUsage")
            used.append((heap["usedSize"] + heap["embedderHeapUsedSize"]) / 1e6)
        print(f"The page's heap after scrolling 20 screens: {used[0]:.0f} MB; after 200: {used[1]:.0f} MB")
    blocks.server.force_exit = True
    blocks.close(verbose=False)
