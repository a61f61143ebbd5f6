"""How many bad results are flagged and how many good ones, with each clip left out of the fit in turn.

It prints the weights for `model_zoo/doubt/weights.json`. One take is never fitted on. For options, run
`python -m benchmarks.flags --help`.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from app.workflows.runtime.workspace import Workspace
from benchmarks import flag_cases, release, whole_takes
from benchmarks.flag_cases import Judged
from benchmarks.flag_fit import fit
from benchmarks.takes.scores import BAD_IOU
from benchmarks.takes.truth import NAMES, Take
from model_zoo.doubt import judge

HELD_OUT = "cmu_bike08_2"
_CLEARLY_GOOD_IOU = 0.75
_CHANCES = 0, 0.05, 0.15, 0.3, 0.5, 0.75, 1


def main(data: Path, names: Sequence[str] = NAMES, keep: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tracks = list(gather(data, [Take(data, name) for name in names], keep or Path(scratch)))
    report(left_out(tracks))
    print(json.dumps(asdict(fit([track for track in tracks if track.case.clip != HELD_OUT]))))


def gather(data: Path, takes: list[Take], folder: Path) -> Iterator[Judged]:
    """Projects that are already in the folder are only read."""
    singles = [case for take in takes for case in flag_cases.single_views(take)]
    for case in (*flag_cases.clips(data), *singles, *flag_cases.robots(data)):
        is_new = not (folder / case.name).exists()
        with Workspace(folder / case.name) as workspace:
            if is_new:
                flag_cases.track(workspace, case)
            yield from flag_cases.judged(workspace, case)
    for take in takes:
        if not (folder / take.name).exists():
            whole_takes.propagate(release.HERE, take, folder / take.name)
        with Workspace(folder / take.name) as workspace:
            yield from flag_cases.judged(workspace, flag_cases.whole_take(take))


def left_out(tracks: Sequence[Judged]) -> pd.DataFrame:
    """Return a row for each result whose truth is known, as judged by weights that never saw its clip."""
    clips = {track.case.clip for track in tracks}
    weights = {clip: fit([track for track in tracks if track.case.clip not in (clip, HELD_OUT)]) for clip in clips}
    tables = []
    for number, track in enumerate(tracks):
        verdicts = judge(track.trail, weights[track.case.clip])
        columns = {
            "clip": track.case.clip,
            "kind": "tracked" if track.case.given else "whole take",
            "track": number,
            "stretch": ndimage.label(verdicts.doubtful)[0],
            "masked": track.trail.visible,
            "overlap": track.overlaps,
            "bad": track.overlaps < BAD_IOU,
            "chance": verdicts.chances,
            "flagged": verdicts.doubtful,
        }
        tables.append(pd.DataFrame(columns)[track.known])
    return pd.concat(tables)


def report(results: pd.DataFrame) -> None:
    print('| Clip | Flagged: bad masks | Good masks | Wrong "not visible" | Right "not visible" |\n' + "|---" * 5 + "|")
    groups = [(f"{clip}, {kind}", some) for (clip, kind), some in results.groupby(["clip", "kind"], sort=False)]
    for name, some in (*groups, ("All", results)):
        parts = [some[(some["masked"] == masked) & (some["bad"] == bad)] for masked in (1, 0) for bad in (1, 0)]
        print(f"| {name} | {' | '.join(_share(part['flagged']) for part in parts)} |")
    print("\n| Chance given | Mean | Bad results |\n|---|---|---|")
    for span, some in results.groupby(pd.cut(results["chance"], _CHANCES), observed=True):
        print(f"| {span} | {some['chance'].mean():.0%} | {_share(some['bad'])} |")
    clear = results[results["masked"] & (results["overlap"] >= _CLEARLY_GOOD_IOU)]
    print(f"\nFlagged masks with an IoU of {_CLEARLY_GOOD_IOU} or more: {_share(clear['flagged'])}")
    stretches = results[results["flagged"]].groupby(["track", "stretch"])["bad"].any()
    print(f"Flagged stretches that hold a bad result: {_share(stretches)}\n")


def _share(flags: "pd.Series[bool]") -> str:
    return f"{np.count_nonzero(flags)} of {len(flags)} ({flags.mean():.0%})" if len(flags) else "none"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--takes", nargs="*", choices=NAMES, default=NAMES)
    parser.add_argument("--keep", type=Path, help="a folder for the projects, which a later run reads again")
    options = parser.parse_args()
    main(options.data, options.takes, options.keep)
