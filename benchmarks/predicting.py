"""`crossview predict` on every second scene of the robot set, beside the published baseline on the same scenes.

The baseline is `yardstick.py`, looked for in `tools/` beside the data folder. Each is timed as a whole process.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

from app.workflows.evaluate import table
from app.workflows.importing import Importer
from app.workflows.runtime.workspace import Workspace


def main(data: Path) -> None:
    baseline = data.parent / "tools/yardstick.py"
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(shutil.copytree(data / "pairs/droid", Path(folder) / "pairs")) / "pairs.json"
        rows = json.loads(listing.read_bytes())
        scenes = sorted({row["scene"] for row in rows})[::2]
        listing.chmod(0o600)
        listing.write_text(json.dumps([row for row in rows if row["scene"] in scenes]))
        seconds, cases = predict(listing)
        masks = cases["iou"].dropna()
        print(f"predict: {len(masks)} cases with a mask and {len(cases) - len(masks)} without in {seconds:.0f} s,")
        print(f"  {len(masks) / seconds:.2f} with a mask a second, IoU {100 * masks.mean():.1f}", flush=True)
        if baseline.exists():
            seconds, printed = _timed(baseline, listing)
            count, *_, iou = printed.rpartition(": ")[2].split()
            print(f"baseline: {count} cases in {seconds:.0f} s, {int(count) / seconds:.2f} a second, IoU {iou}")


def predict(listing: Path, *options: str) -> tuple[float, pd.DataFrame]:
    """Return the command's seconds and the run's cases."""
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        Importer(workspace).from_path(listing)
        command = "-m", "app.cli", "predict", "--project", folder, "--matcher", "zeroshot", "--scored-only"
        seconds, _ = _timed(*command, "--run", "timed", *options)
        return seconds, table.load(workspace, "timed").cases


def _timed(*arguments: Any) -> tuple[float, str]:
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, *arguments], text=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, printed
