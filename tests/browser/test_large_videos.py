"""Videos that are slow to seek in, before they have reduced copies."""

import pytest
from playwright.sync_api import expect

from app.media import proxies, source
from app.project import State
from app.workflows.takes import create_take
from app.workflows.viewer import reduced_copies
from benchmarks.browser import SESSION
from tests.browser.hands import EGO, EXO, marked, on_frame, paint, pane, stored
from tests.media_files import write_video

pytestmark = pytest.mark.usefixtures("squares")


@pytest.fixture
def page(workspace, tmp_path, url, new_page, monkeypatch):
    monkeypatch.setattr(proxies, "_LARGE", 0)
    monkeypatch.setattr(source, "_QUICK_PIXELS", 0)
    monkeypatch.setattr(reduced_copies, "speed_up", lambda *_: None)
    keyframes = {"g": "20", "sc_threshold": "0"}
    ego, exo = (write_video(tmp_path / f"{name}.mp4", 90, options=keyframes) for name in ("ego", "exo"))
    create_take(workspace, "large", ego, [exo], copy=False)
    opened = new_page(url)
    on_frame(opened, EXO, 0)
    return opened


def seek_and_hold_the_catching_up(page, frame):
    held = []

    def hold(route):
        return route.continue_() if held or route.request.post_data_json["rough"] else held.append(route)

    page.route("**/api/moment", hold)
    page.evaluate(f"void {SESSION}.seek({frame} / 30)")
    while not held:
        page.evaluate("0")
    return held[0]


@pytest.mark.parametrize(("view", "frame"), [(EGO, 55), (EXO, 40)])
def test_a_lagging_view_says_so_and_a_stroke_lands_on_the_frame_under_it(workspace, page, view, frame):
    catching_up = seek_and_hold_the_catching_up(page, 55)
    on_frame(page, EGO, 55)
    on_frame(page, EXO, 40)
    expect(pane(page, EXO).locator(".cv-held")).to_have_text("0.5 s behind")
    paint(page, view, (20, 40))
    catching_up.continue_()
    marked(page, 1 - view, "suggested")
    for each in (EGO, EXO):
        on_frame(page, each, frame)
    expect(pane(page, EXO).locator(".cv-held")).to_be_empty()
    states = {place[1:]: mask.state for place, mask in stored(workspace).items()}
    assert states == {(1 + view, frame): State.ACCEPTED, (2 - view, frame): State.SUGGESTED}
