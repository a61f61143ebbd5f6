import socket
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from app.masks.rle import rle_to_mask
from tests.browser.hands import EGO, paint, painted, saved, stored
from tests.scenes import photo_take

SERVE_WITHOUT_MODELS = """
import pytest
from app.cli import main
from tests import scenes

for role, model in {"segmenter": scenes.NoSam(), "matcher": scenes.Squares(), "describer": scenes.Namer()}.items():
    scenes.stand_in(pytest.MonkeyPatch(), role, model)
main()
"""


@pytest.fixture
def serve(workspace, tmp_path):
    """Starts a server in a process of its own, always at the same address."""
    workspace.models.choose(matcher="zeroshot")
    photo_take(workspace, tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    servers = []

    def start():
        command = [sys.executable, "-c", SERVE_WITHOUT_MODELS, "--project", workspace.project.folder, f"--port={port}"]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]))
        servers[-1].url = servers[-1].stdout.readline().split()[3]
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def row(workspace):
    return rle_to_mask(stored(workspace)[1, 1, 0].rle)[30, [10, 40, 70]].tolist()


def test_edits_outlive_a_killed_server_and_a_closed_page(workspace, serve, new_page):
    server = serve()
    page = new_page(server.url)
    paint(page, EGO, (10, 30))
    saved(page)
    server.kill()
    server.wait()
    assert row(workspace) == [True, False, False]

    paint(page, EGO, (40, 30))
    expect(page.locator(".cv-saved")).to_contain_text("Not saved")
    assert painted(page, EGO, (40, 30))
    serve()
    saved(page)
    assert row(workspace) == [True, True, False]

    page.route("**/api/edit", lambda route: route.abort())
    paint(page, EGO, (70, 30))
    expect(page.locator(".cv-saved")).to_contain_text("Not saved")
    page.keyboard.press("F2")
    page.keyboard.type("half typed")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("about:blank")
    later = page.context.new_page()
    later.goto(server.url)
    expect(later.locator(".cv-label")).to_have_text("half typed")
    assert row(workspace) == [True, True, True]


def test_an_edit_whose_answer_is_lost_is_made_once(workspace, squares, tmp_path, url, new_page):
    photo_take(workspace, tmp_path)
    page = new_page(url)
    page.route("**/api/edit", lambda route: (route.fetch(), route.abort()), times=1)
    paint(page, EGO, (10, 30))
    paint(page, EGO, (40, 30))
    saved(page)
    expect(page.locator(".cv-objects .cv-row")).to_have_count(1)
    assert row(workspace) == [True, True, False]
