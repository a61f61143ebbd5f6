import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.media_files import write_picture

ROOT = Path(__file__).parents[3]
SOURCES = [path for package in ("app", "crossview", "model_zoo") for path in (ROOT / package).rglob("*.py")]
SETTINGS = r"""
    os\.environ\[.*\]\s*=[^=] | environ\.(setdefault|update|pop) | putenv | \bgc\.\w+ | sys\.set\w+ | malloc_trim
    | warnings\.\w*filter | \.reconfigure\( | MAX_IMAGE_PIXELS | LOAD_TRUNCATED_IMAGES | register_\w+_opener
    | cv2\.(ocl\.)?set(NumThreads|Use\w+) | torch\.(set_\w+|use_deterministic\w+) | python_native
    | torch\.backends\.[\w.]+\s*=[^=] | logging\.(set_verbosity|disable|basicConfig) | constants\.\w+\s*=[^=]
"""
PRIVATE_NAMES = r"torch[\w.]*\._[a-zA-Z] | from\ torch.*\ import\ (.*\ )?_"


@pytest.mark.parametrize(("pattern", "home"), [(SETTINGS, "process.py"), (PRIVATE_NAMES, "private_names.py")])
def test_each_stays_in_its_one_module(pattern, home):
    found = {path for path in SOURCES if re.search(pattern, path.read_text(encoding="utf-8"), re.VERBOSE)}
    assert found == {ROOT / "model_zoo/runtime" / home}


def test_a_program_that_opens_a_project_and_reads_a_picture_keeps_its_settings(tmp_path):
    program = """
import gc, os, sys, warnings
from pathlib import Path
import cv2, PIL.Image

def settings():
    own = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    errors = [each for each in warnings.filters if each[0] == "error"]
    return own, errors, gc.get_threshold(), sys.getswitchinterval(), PIL.Image.MAX_IMAGE_PIXELS, cv2.getNumThreads()

before = settings()
import crossview, app.media
crossview.open(Path(sys.argv[1]).with_name("project")).close()
assert app.media.read_picture(Path(sys.argv[1])).shape == (64, 96, 3)
assert settings() == before and "torch" not in sys.modules
"""
    # A bare environment, or this process's own settings would hide the same ones there.
    command = [sys.executable, "-c", program, write_picture(tmp_path / "a.heic")]
    result = subprocess.run(command, cwd=ROOT, env={}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
