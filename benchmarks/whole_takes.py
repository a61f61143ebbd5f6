"""Propagation through whole takes of people, by this checkout and by the release.

Each imports the take, is given the ego masks of one frame, and labels every second in all five cameras. The seconds are
the propagation's alone, in a new process, with the tracker and the matcher loaded beforehand. `benchmarks.takes` has
the truth and the measures. For options, run `python -m benchmarks.whole_takes --help`.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import release
from benchmarks.takes import scores, sheets
from benchmarks.takes.truth import FRAME_RATE, NAMES, Take

_SCRIPT = Path(__file__).parent / "takes/timed_propagation.py"
_TIMES = "seconds.json"


def main(data: Path, names: Sequence[str] = NAMES, released: Sequence[str] = NAMES, keep: Path | None = None) -> None:
    takes = [Take(data, name) for name in names]
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        for take in takes:
            propagate(release.HERE, take, folder / "checkout" / take.name)
            if take.name in released:
                with release.checkout() as code:
                    propagate(code, take, folder / "release" / take.name)
        report(takes, [folder / "checkout", folder / "release"], keep)


def create_project(code: Path, take: Take, project: Path) -> None:
    project.mkdir(parents=True)
    release.python(code, "-m", "app.cli", "import", take.folder, "--project", project)


def propagate(code: Path, take: Take, project: Path) -> None:
    project = project.resolve()
    create_project(code, take, project)
    with tempfile.TemporaryDirectory() as folder:
        masks = Path(folder, "given.npz")
        np.savez(masks, allow_pickle=False, **take.given)
        printed = release.python(code, _SCRIPT, project, take.name, str(take.start * FRAME_RATE), masks)
    (project / _TIMES).write_text(printed.splitlines()[-1], encoding="utf-8")


def report(takes: list[Take], folders: list[Path], out: Path | None) -> None:
    """Each folder holds projects that are named after their takes."""
    scored = []
    for take in takes:
        for folder in folders:
            if not (project := folder / take.name).exists():
                continue
            if (project / _TIMES).exists():
                times = json.loads((project / _TIMES).read_bytes())
                print(f"{take.name}, {folder.name}: {times['seconds']:.0f} s, {times['processor']:.0f} s of processor")
            found = scores.results(project, take)
            scored += [row | {"code": folder.name} for row in scores.rows(take, found)]
            if out:
                sheets.draw(take, found, out / "sheets" / folder.name)
    table = pd.DataFrame(scored)
    scores.report(table)
    if out:
        table.to_csv(out / "scores.csv", index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--takes", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--release", nargs="*", choices=NAMES, default=NAMES, help="the takes that it runs, or none")
    parser.add_argument("--keep", type=Path, help="a new folder for the projects, contact sheets and every score")
    parser.add_argument("--score", nargs="+", type=Path, help="only score these folders' projects, named as the takes")
    options = parser.parse_args()
    if options.score:
        report([Take(options.data, name) for name in options.takes], options.score, options.keep)
    else:
        main(options.data, options.takes, options.release, options.keep)
