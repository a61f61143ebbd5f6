"""Each command from a cold start, on a small and a large project, and a person's saves beside an import."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from app.workflows import annotate
from app.workflows.annotate.edits import Stroke
from app.workflows.demo import samples
from app.workflows.runtime.workspace import Workspace
from benchmarks import scale

_COMMAND = [sys.executable, "-m", "app.cli"]
_TAKES = (2, 100)


def main(data: Path) -> None:
    masks = scale.shapes(data, scale.SIZES[0])
    with tempfile.TemporaryDirectory() as temporary:
        small, large = (_times(scale.fill(Path(temporary, str(takes)), masks, takes)) for takes in _TAKES)
        print(f"{'Seconds':<28}", *(f"{takes * 1000:>8,} masks" for takes in _TAKES))
        for name in small:
            print(f"{name:<28}{small[name]:>15.2f}{large[name]:>15.2f}")
        _saves_beside_an_import(Path(temporary, str(_TAKES[-1])))
    photos = [samples.FOLDER / f"shelf/{name}.jpg" for name in ("left", "front")]
    for more in ([], ["--no-describe"]):
        print(" ".join(["match", *more]), f"{_seconds('match', *photos, '--point', '400,320', *more):.1f} s")


def _times(project: Path) -> dict[str, float]:
    folder = project.parent
    commands: dict[str, list[Any]] = {
        "takes list": ["takes", "list", "--json"],
        "users progress": ["users", "progress", "--json"],
        "export coco": ["export", folder / "coco", "--format", "coco", "--no-pictures"],
        "backup": ["backup", folder / "backup.zip"],
    }
    times = {name: _seconds(*words, "--project", project) for name, words in commands.items()}
    times["restore"] = _seconds("restore", folder / "backup.zip", "--project", folder / "restored")
    times["import coco"] = _seconds(*_import(folder), "--project", folder / "imported")
    return times


def _import(folder: Path) -> list[Any]:
    return ["import", folder / "coco", "--media", folder / "footage"]


def _seconds(*arguments: Any) -> float:
    start = time.perf_counter()
    subprocess.run([*_COMMAND, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def _saves_beside_an_import(folder: Path) -> None:
    times: list[float] = []
    with Workspace(folder / "shared") as workspace:
        samples.add_samples(workspace, copy=False)
        command = [*_COMMAND, *_import(folder), "--project", folder / "shared"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as importing:
            while importing.poll() is None:
                # With one view on show there is nothing to match.
                where: dict[str, Any] = {"take_id": 1, "view_id": 1, "frames": {1: 0}, "object_id": 1}
                stroke = Stroke(kind="brush", token=str(len(times)), points=[(len(times) % 600, 99)], size=9, **where)
                start = time.perf_counter()
                annotate.apply(workspace, stroke)
                times.append(time.perf_counter() - start)
                time.sleep(0.1)
    middle, high, worst = np.percentile(times, [50, 95, 100]) * 1000
    print(f"A save beside that import: median {middle:.0f} ms, 95th percentile {high:.0f} ms, worst {worst:.0f} ms")
