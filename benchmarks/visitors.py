"""A demo's memory and disk after 200 visitors who upload, click, and look at 2,000 frames between them."""

import os
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub.constants import HF_HOME

from app.workflows.demo import samples
from app.workflows.demo.visit import bytes_in
from benchmarks import crowd

_UPLOADS_EVERY = 4
_ENCODES_EVERY = 5


@dataclass(frozen=True)
class Use:
    start_seconds: float
    first_clicks: list[float]
    memory: list[int]
    """Bytes, after each visitor. So is `disk`."""
    disk: list[int]


def main(_: Path) -> None:
    use = visit(200, 10)
    print(f"Ready after {use.start_seconds:.0f} s")
    print(f"A visitor's first click to its match: median {statistics.median(use.first_clicks) * 1000:.0f} ms, ", end="")
    print(f"worst {max(use.first_clicks) * 1000:.0f} ms")
    for name, sizes in (("Memory", use.memory), ("Disk", use.disk)):
        print(f"{name} after 1, 100 and 200 visitors:", *(f"{sizes[n] / 1e6:,.0f} MB" for n in (0, 99, 199)))


def visit(visitors: int, frames_each: int) -> Use:
    """Some upload two videos, and some have a new frame encoded. A place is made for each at once."""
    videos = [
        (field, (f"{name}.mp4", (samples.FOLDER / f"tidy_table/{name}.mp4").read_bytes()))
        for field, name in (("ego", "wrist"), ("exos", "overhead"))
    ]
    with tempfile.TemporaryDirectory() as cache:
        variables = {"XDG_CACHE_HOME": cache, "HF_HOME": HF_HOME, "CROSSVIEW_DEMO_LIMITS": '{"safe_idle_seconds": 0}'}
        begun = time.monotonic()
        with crowd.server("--demo", env=os.environ | variables) as (process, url):
            crowd.Person(url).http.close()
            use = Use(time.monotonic() - begun, [], [], [])
            for number in range(visitors):
                person = crowd.Person(url)
                person.open(1)
                start = time.perf_counter()
                person.edit("click", points=[(350, 340)])
                while any(job["label"] == "Matching" for job in person.watch()):
                    pass
                use.first_clicks.append(time.perf_counter() - start)
                uploads = number % _UPLOADS_EVERY == 0
                person.open(person.http.post("crossview/api/upload", files=videos).json() if uploads else 2)
                for frame in range(frames_each):
                    person.look((number * frames_each + frame + 1) % 209 / 30, side=480 + number)
                if number % _ENCODES_EVERY == 0:
                    person.edit("click", points=[(260, 190)])
                person.settle()
                person.http.close()
                use.memory.append(process.memory_info().rss)
                use.disk.append(bytes_in(Path(cache)))
            return use
