"""Rehearses a Space: `python app.py`, not installed, behind a path prefix and inside another site's frame."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from gradio_client import Client, handle_file
from playwright.sync_api import expect

from app.masks.rle import Rle, covers
from app.workflows.demo import publication, samples
from tests.browser.conftest import PATIENCE
from tests.browser.hands import EGO, EXO, click, marked, on_frame, painted, pane
from tests.model_zoo.describer.tiny import write_llava
from tests.model_zoo.objectrelator.checkpoints import write_tiny
from tests.scenes import BASKET, CAN, HOLDER, OVERHEAD, WRIST
from tests.servers import Handler, listening, proxy, serving


@pytest.fixture
def space(tmp_path):
    """The files that `crossview publish` sends, and the options that run a command among them."""
    for name, path in publication.files().items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "space" / name)
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    variables = {"SYSTEM": "spaces", "SPACE_ID": "someone/crossview", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    variables["HF_HOME"] = os.environ.get("HF_HOME", str(cache / "huggingface"))
    return {"cwd": tmp_path / "space", "env": os.environ | variables}


@pytest.fixture
def outer(browser):
    """On a Space, Gradio's own scripts ask the hub for fonts and details. Here they get no answer."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE)
        context.route(re.compile("^https:"), lambda route: route.abort())
        yield context.new_page()


def clean_python(space):
    subprocess.run([sys.executable, "-m", "venv", space["cwd"].parent / "venv"], check=True)
    python = space["cwd"].parent / "venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", "requirements.txt"], cwd=space["cwd"], check=True)
    return python


@pytest.mark.parametrize("environment", ["this", pytest.param("clean", marks=pytest.mark.soak)])
def test_a_visitor_finds_something_real_in_each_tab_and_the_api_answers(environment, space, outer):
    python = clean_python(space) if environment == "clean" else sys.executable
    command = [python, "app.py", "--host", "127.0.0.1", "--root-path", "/spaces/crossview"]
    with serving(command, **space) as url, proxy(url, "/spaces/crossview") as address:
        outer.goto(f"{address.replace('127.0.0.1', 'localhost')}/framed")
        page = outer.frames[1]
        page.mouse = outer.mouse
        page.wait_for_selector(".cv[data-ready]", timeout=900_000)
        on_frame(page, EGO, 0)
        click(page, EGO, CAN[0])
        marked(page, EXO, "suggested")
        assert painted(page, EXO, CAN[1])

        page.get_by_role("tab", name="Imitation").click()
        page.wait_for_selector("#imitation .cv[data-ready]")
        comparison = page.locator("#imitation .cv").evaluate("(root) => root.session.comparison")
        assert "cut together" in comparison["name"] and " by zeroshot" in comparison["headline"]
        assert "out_of_order" in [step["kind"] for step in comparison["steps"]]
        expect(page.locator(".cv-footage")).to_contain_text("CaptainCook4D")
        page.get_by_role("tab", name="Evaluate").click()
        expect(page.locator(".cv-card img").first).to_have_js_property("complete", True)
        assert page.locator(".cv-card img").first.evaluate("(image) => image.naturalWidth") > 0
        expect(page.locator(".cv-scores")).to_contain_text("zeroshot")

        client = Client(f"{address}/spaces/crossview/", verbose=False)
        found = client.predict(handle_file(WRIST), handle_file(OVERHEAD), point=CAN[0], api_name="/match")
        assert found["visible"] and covers(Rle.from_coco(found["candidates"][0]["mask"]), CAN[1], (640, 480))
        if environment == "clean":
            videos = (handle_file(samples.FOLDER / f"imitation/{name}.mp4") for name in ("demonstration", "imitation"))
            assert "missed" in [step["kind"] for step in client.predict(*videos, api_name="/compare")["steps"]]


# The real `spaces` package forks and pickles. Only its last step, which needs a GPU, is left out.
ON_ZERO_GPU = """
import runpy, spaces.zero.torch
from app.workflows.demo import samples
from app.workflows.demo import showcase

spaces.zero.torch.init = lambda uuid: None
spaces.zero.torch.move = lambda callback: None
showcase.build = lambda host, tell: samples.add_samples(host, copy=False)
runpy.run_path("app.py", run_name="__main__")
"""


def test_zerogpu_runs_in_a_forked_worker_on_the_visitors_quota_and_the_cpu_takes_over(space, tmp_path, outer):
    charged, workers, quota = [], set(), [True]

    class Scheduler(Handler):
        def do_POST(self):
            route, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
            if route == "/allow":
                workers.add(query["pid"])
            if route != "/schedule":
                return self.reply(200)
            if not quota[0]:
                return self.reply(429, b'{"left": 1, "wait": 3600}')
            charged.append(query.get("token"))
            return self.reply(200, b'{"idle": false, "nvidiaIndex": 0, "nvidiaUUID": "x", "allowToken": "x"}')

    models = {
        "objectrelator": write_tiny(tmp_path / "tiny"),
        "describer": write_llava(tmp_path / "llava"),
        "device": "cpu",
    }
    (tmp_path / "cgroup").write_text("0::/space\n")
    with listening(Scheduler) as scheduler:
        space["env"] |= {
            "SPACES_ZERO_GPU": "true",
            "SPACES_ZERO_DEVICE_API_URL": scheduler,
            "ZEROGPU_OFFLOAD_DIR": str(tmp_path / "offload"),
            "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": str(tmp_path / "nothing"),
            "ZEROGPU_PROC_SELF_CGROUP_PATH": str(tmp_path / "cgroup"),
            "CROSSVIEW_DEMO_MODELS": json.dumps(models, default=str),
        }
        command, token = [sys.executable, "-c", ON_ZERO_GPU, "--host", "127.0.0.1"], "e30.e30.visitor"
        with serving(command, **space) as url, proxy(url, "", {"X-IP-Token": token}) as address:
            page = outer
            page.goto(address)
            expect(page.locator(".cv-jobs")).to_contain_text("Encoding")
            expect(page.locator(".cv[data-busy]")).to_have_count(0)
            assert not charged

            click(page, EGO, CAN[0])
            expect(pane(page, EXO).locator(".cv-source")).to_contain_text("objectrelator")
            expect(page.locator(".cv-credit")).to_contain_text("llava")
            expect(page.locator(".cv[data-busy]")).to_have_count(0)
            assert charged == [token] and len(workers) == 1

            found = Client(address, verbose=False).predict(
                handle_file(WRIST), handle_file(OVERHEAD), point=BASKET[0], api_name="/match"
            )
            assert found["matcher"] == "objectrelator"

            quota[0] = False
            click(page, EGO, HOLDER[0])
            expect(pane(page, EXO).locator(".cv-source")).to_contain_text("zeroshot")
            assert painted(page, EXO, HOLDER[1])
            expect(page.locator(".cv-why")).to_contain_text("quota")
