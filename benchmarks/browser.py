"""Starts the Chromium that is installed, for benchmarks and tests."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

SESSION = "document.querySelector('#annotate .cv').session"
"""The Annotate tab's state, in a script."""
ON_SCREEN = """({ pane }, point) => {
    const { left, top } = pane.surface.getBoundingClientRect();
    const [x, y] = pane.viewport.toPane(point);
    return [left + x, top + y];
}"""
"""A script that takes a pane's element and a point of its picture, and returns where that is on the screen."""
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# With no GPU, Chromium would emulate one, on the cores that the server needs.
_NO_GPU = ["--disable-gpu", "--disable-gpu-rasterization", "--disable-software-rasterizer"]


@contextmanager
def chromium() -> Iterator[Browser]:
    """`CHROMIUM` names the program where it is not on the PATH. Without either, Playwright's own is used."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET + _NO_GPU)
        yield browser
        browser.close()
