"""Exports, read by the tools that people train with."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from app.workflows.exporting import export
from tests.app.workflows.exporting import lab

pytestmark = pytest.mark.soak
READERS = Path(__file__).with_name("readers")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-q", "-r", READERS / "requirements.txt"], check=True)
    return folder / "bin/python"


@pytest.mark.parametrize(
    ("reader", "format", "polygons"),
    [
        ("datumaro", "coco", False),
        ("datumaro", "coco", True),
        ("supervision", "coco", False),
        ("supervision", "coco", True),
        ("supervision", "yolo", True),
    ],
)
def test_a_real_reader_finds_every_mask_with_its_class(workspace, tmp_path, python, reader, format, polygons):
    lab.build(workspace, tmp_path / "footage")
    export(workspace, tmp_path / "out", format, polygons=polygons)
    subprocess.run(
        [python, READERS / "reading.py", reader, format, tmp_path / "out", tmp_path / "read.npz"], check=True
    )
    found = [(*key.split("|")[:2], mask) for key, mask in np.load(tmp_path / "read.npz").items()]
    tray = lab.FILLED_TRAY if polygons else lab.TRAY
    expected = [("train", "cup", np.roll(lab.CUP, frame, 1)) for frame in (0, 2, 4)]
    expected += [("train", "tray", tray)] * 3 + [("val", lab.AWKWARD, lab.SPECK)]
    found.sort(key=lambda each: (*each[:2], np.flatnonzero(each[2])[0]))
    assert [each[:2] for each in found] == [each[:2] for each in expected]
    for (_, name, mask), (*_, truth) in zip(found, expected, strict=True):
        if not polygons or reader == "datumaro":
            assert (mask == truth).all()
            continue
        # supervision paints a polygon's edge too, and so YOLO's bridges.
        beyond = mask & ~binary_dilation(truth, np.ones((3, 3)))
        assert mask[truth].all() and beyond.sum() <= (30 if (format, name) == ("yolo", "cup") else 0)
