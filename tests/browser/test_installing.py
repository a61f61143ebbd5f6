"""Each way of getting Crossview runs outside the checkout. The dependencies are this environment's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.browser.hands import EGO, on_frame
from tests.servers import serving

ROOT = Path(__file__).parents[2]
PACKAGES = ("crossview", "app", "model_zoo", "assets")


def files_in(folder):
    found = (path for package in PACKAGES for path in (folder / package).rglob("*"))
    # TypeScript's declarations are only for `make lint`.
    shipped = (path for path in found if path.is_file() and not path.name.endswith((".pyc", ".d.ts")))
    return {path.relative_to(folder): path.read_bytes() for path in shipped}


def assert_has_the_api(folder, **options):
    printed = subprocess.check_output([sys.executable, "-c", "import crossview; print(crossview.__file__)"], **options)
    assert Path(printed.decode().strip()) == folder / "crossview/__init__.py"
    assert (folder / "crossview/py.typed").exists()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    shutil.copytree(ROOT / "docs", folder / "docs")
    for name in ("app.py", "pyproject.toml", "requirements.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Source"]):
        subprocess.run([*git, *command], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("way", [pytest.param("wheel", marks=pytest.mark.soak), "git URL"])
def test_an_installed_copy_is_whole_and_serves_and_matches(way, source, tmp_path, new_page):
    pip, wanted = [sys.executable, "-m", "pip", "-q"], f"git+{source.as_uri()}"
    if way == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
        (wanted,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wanted], check=True)
    assert files_in(site) == files_in(source)

    crossview, options = site / "bin/crossview", {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    with serving([crossview, "--project", "project"], **options) as url:
        on_frame(new_page(url), EGO, 0)
        assert "<h1>Annotating" in httpx.get(f"{url}crossview/manual/docs/annotating.md", trust_env=False).text
    pictures = [site / f"assets/tidy_table/{name}.jpg" for name in ("wrist", "overhead")]
    printed = subprocess.check_output([crossview, "match", *pictures, "--point", "350,340", "--json"], **options)
    assert json.loads(printed)["visible"]
    assert_has_the_api(site, **options)


def test_app_py_serves_the_samples_and_keeps_the_project_out_of_the_checkout(source, tmp_path, new_page):
    before = set(source.iterdir())
    with serving([sys.executable, source / "app.py"], cwd=source) as url:
        on_frame(new_page(url), EGO, 0)
    assert_has_the_api(source, cwd=source)
    assert set(source.iterdir()) == before
