import json
import os
import subprocess
import sys

import pytest

from app.errors import UserError
from tests.reliability import fuzz
from tests.reliability.targets import TARGETS

READERS = dict.fromkeys(TARGETS, "Importer.from_path") | {
    "lzstrings": "lzstring.decompress",
    "run_lengths": "checked_rle",
    "segmentations": "read_segmentation",
    "png_masks": "png.read_labels",
    "footage": "probe",
    "timeline_results": "savax_results.read_results",
    "predictions": "import_run",
    "backups": "backup.restore",
}
"""The product's function behind each target, by its name in targets.py."""


@pytest.mark.parametrize("cases", [5, pytest.param(400, marks=pytest.mark.soak)])
def test_spoilt_files_are_read_or_refused_within_the_caps(tmp_path, cases):
    command = [sys.executable, "-m", "tests.reliability.fuzz", tmp_path, "0", str(cases)]
    # Each thread's buffers count against the cap on memory, however many cores there are.
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    ended = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | threads, timeout=3600)
    assert ended.returncode == 0, (tmp_path / "case.txt").read_text()
    print(outcomes := json.loads(ended.stdout))
    assert {name: set(counts) for name, counts in outcomes.items()} == {name: {"read", "refused"} for name in TARGETS}


@pytest.mark.parametrize("name", TARGETS)
def test_a_reader_that_only_refuses_fails(tmp_path, monkeypatch, name):
    read, files = fuzz.prepared(name, tmp_path)
    valid = {file: file.read_bytes() for file in files}

    def refuse(*_):
        raise UserError("Refused.")

    def refuse_any_change(file):
        return file.read_bytes() == valid[file] or refuse()

    monkeypatch.setattr(f"tests.reliability.targets.{READERS[name]}", refuse)
    with pytest.raises(UserError, match="Refused"):
        fuzz.fuzz(name, read, files, tmp_path, 0, 1)
    monkeypatch.setattr(fuzz, "EXTRA_CASES", 50)
    with pytest.raises(AssertionError, match="all spoilt files alike"):
        fuzz.fuzz(name, refuse_any_change, files, tmp_path, 0, 1)
    with pytest.raises(AssertionError, match="found nothing"):
        fuzz.fuzz(name, lambda _: None, files, tmp_path, 0, 1)
