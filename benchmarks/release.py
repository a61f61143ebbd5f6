"""Runs Python in a checkout of the release, so that a benchmark can time it beside this one."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE = "479a548"
HERE = Path(__file__).parents[1]


@contextmanager
def checkout(commit: str = RELEASE) -> Iterator[Path]:
    archive = subprocess.check_output(["git", "archive", commit], cwd=HERE)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        yield Path(folder)


def python(code: Path, *arguments: str | Path) -> str:
    """Return what `python ARGUMENTS` prints, with the packages of the checkout `code`, in which it runs."""
    # Without -P, a script's neighbours would hide the modules of the same name.
    command = [sys.executable, "-P", *arguments]
    return subprocess.check_output(command, cwd=code, env=os.environ | {"PYTHONPATH": str(code)}, text=True)
