"""Twenty annotators on one server with the real models, and a click beside another person's long jobs."""

import os
import random
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from app.workflows.demo import samples
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from app.workflows.team import accounts
from benchmarks import crowd

PEOPLE = 20
SECONDS_BETWEEN_EDITS = 2.0
_OBJECTS = [(350, 340), (450, 110), (260, 190), (440, 230)]
_CLICKS = 16


@dataclass(frozen=True)
class Load:
    seconds: list[float]
    """What each save took."""
    strokes: int
    """Those that were reported as saved. Each is looked for in the store afterwards."""
    conflicts: int
    lost: int


def main(_: Path) -> None:
    seconds = float(os.environ.get("CROSSVIEW_BENCH_SECONDS", 600))
    with tempfile.TemporaryDirectory() as folder:
        make_project(Path(folder), PEOPLE)
        with crowd.server("--project", folder) as (process, url):
            _beside_long_jobs(url)
            load = edit_together(url, Path(folder), PEOPLE, round(seconds / SECONDS_BETWEEN_EDITS))
            middle, high, worst = np.percentile(load.seconds, [50, 95, 100]) * 1000
            print(f"{len(load.seconds):,} edits, {load.conflicts} crossed, {load.lost} lost")
            print(f"A save: median {middle:.0f} ms, 95th percentile {high:.0f} ms, worst {worst:.0f} ms")
            print(f"The server's memory: {process.memory_info().rss / 1e9:.2f} GB")


def make_project(folder: Path, people: int) -> None:
    """Take 1 is a video. Each two people share one of the others, whose pictures are all the same."""
    table = samples.FOLDER / "tidy_table"
    with Workspace(folder) as workspace:
        for number, kind in enumerate(["mp4", *["jpg"] * (people // 2)]):
            create_take(workspace, f"take {number}", table / f"wrist.{kind}", [table / f"overhead.{kind}"], copy=False)
        for number in range(people):
            accounts.add(workspace.project, f"person {number}", crowd.PASSWORD)


def edit_together(url: str, folder: Path, people: int, edits: int, pause: float = SECONDS_BETWEEN_EDITS) -> Load:
    """Each strokes their pair's object, now and then accepts, clears or undoes, and follows the news as a page does.

    Each makes `edits` edits, on average `pause` seconds apart.
    A stroke starts a match unless the other view is accepted, which is so about half the time.
    """
    team = [crowd.Person(url, f"person {number}") for number in range(people)]
    shared = {}
    # Someone of the next pair makes each object, so that no undo unmakes it.
    for take_id, founder in enumerate([*team[2::2], team[0]], 2):
        founder.open(take_id)
        shared[take_id] = founder.edit("brush", points=[_OBJECTS[0]], size=60)["selected"]
        founder.settle()
    for number, person in enumerate(team):
        person.open(2 + number // 2)
    over = threading.Event()

    def follow(person: crowd.Person) -> None:
        while not over.is_set():
            person.watch()

    def work(number: int) -> list[dict[str, Any]]:
        chance, person, outcomes = random.Random(number), team[number], []
        for _ in range(edits):
            time.sleep(chance.expovariate(1) * pause)
            kind = chance.choices(["brush", "erase", "accept", "clear", "undo"], [5, 2, 1, 1, 1])[0]
            points = [(chance.gauss(345, 25), chance.gauss(320, 40)) for _ in range(20)]
            view_id = person.views[kind == "clear"]["id"]
            outcome = person.edit(kind, view_id=view_id, object_id=shared[person.take_id], points=points, size=12)
            outcomes.append(outcome | {"kind": kind})
        return outcomes

    with ThreadPoolExecutor(2 * people) as pool:
        followers = [pool.submit(follow, person) for person in team]
        try:
            outcomes = [each for own in pool.map(work, range(people)) for each in own]
        finally:
            over.set()
        # One more change of each take ends the requests that are waiting for news.
        for person in team:
            person.edit("brush", points=[_OBJECTS[1]], size=12)
        for follower in followers:
            follower.result()
    strokes = [
        each for each in outcomes if each["kind"] in ("brush", "erase") and (each["conflict"] or not each["notice"])
    ]
    with Workspace(folder) as workspace, workspace.project.read() as reader:
        lost = sum(reader.step_by_token(each["token"]) is None for each in strokes)
    conflicts = sum(each["conflict"] for each in outcomes)
    return Load([each["seconds"] for each in outcomes], len(strokes), conflicts, lost)


def _beside_long_jobs(url: str) -> None:
    clicker, other = crowd.Person(url, "person 0"), crowd.Person(url, "person 1")
    clicker.open(2)
    other.open(1)
    other.edit("click", points=[_OBJECTS[0]])
    other.settle()

    def clicks() -> float:
        times = []
        for number in range(_CLICKS + 1):
            time.sleep(0.3 + random.Random(number).random() / 2)
            outcome = clicker.edit("click", points=[_OBJECTS[number % len(_OBJECTS)]])
            times.append(outcome["seconds"])
            clicker.settle(long_jobs_too=False)
            clicker.edit("delete", object_id=outcome["selected"])
        return statistics.median(times[1:]) * 1000

    idle = clicks()
    other.post("propagate", take_id=1)
    while not any(job["done"] for job in other.watch()):
        pass
    busy = clicks()
    other.versions["jobs"] = ""
    (job,) = (job for job in other.watch() if job["long"])
    other.post("cancel", job_id=job["id"])
    other.settle()
    print(f"A click: {idle:.0f} ms idle, {busy:.0f} ms while another person propagates ({busy / idle:.2f}x)")
