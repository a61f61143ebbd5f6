import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.hands import EGO, EXO, at, marked, on_frame, paint, painted, pane, saved, stored
from tests.media_files import number_in
from tests.scenes import video_take

pytestmark = pytest.mark.usefixtures("squares")


@pytest.fixture
def page(workspace, tmp_path, url, new_page):
    video_take(workspace, tmp_path)
    return new_page(url)


def number_shown(page, view):
    (left, top), (right, bottom) = at(page, view, (0, 0)), at(page, view, (96, 64))
    shot = page.screenshot(clip={"x": left, "y": top, "width": right - left, "height": bottom - top})
    return number_in(np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")))


def step_to(page, frame):
    for _ in range(frame):
        page.keyboard.press("ArrowRight")
    on_frame(page, EGO, frame)


def test_stepping_scrubbing_and_playing_move_all_views(page):
    step_to(page, 12)
    assert [number_shown(page, view) for view in (EGO, EXO)] == [12, 10]
    page.locator(".cv-scrubber").click(position={"x": 1, "y": 10})
    on_frame(page, EGO, 0)
    page.keyboard.press("Space")
    on_frame(page, EGO, 29)
    assert [number_shown(page, view) for view in (EGO, EXO)] == [29, 24]
    page.keyboard.press("l")
    expect(page.locator(".cv-pane:visible")).to_have_count(1)


def test_the_zoom_and_the_frame_stay_through_a_step_and_a_reload(page):
    page.mouse.move(*at(page, EGO, (20, 20)))
    page.keyboard.type("+++")
    page.mouse.wheel(0, -50)
    page.wait_for_function("document.querySelector('.cv-pane').pane.viewport.zoom > 8")
    where = at(page, EGO, (45, 30))
    step_to(page, 1)
    assert at(page, EGO, (45, 30)) == where
    page.reload()
    on_frame(page, EGO, 1)
    assert at(page, EGO, (45, 30)) == pytest.approx(where)


def test_undo_and_jumps_go_to_the_frame_of_the_mask(page):
    step_to(page, 6)
    paint(page, EGO, (20, 40))
    marked(page, EXO, "suggested")
    for key, frame in [("Home", 0), ("j", 6), ("u", 7), ("Control+z", 6)]:
        page.keyboard.press(key)
        on_frame(page, EGO, frame)
    assert not painted(page, EGO, (20, 40))


def test_two_browsers_on_different_frames_do_not_see_each_others_strokes(workspace, page, url, new_page):
    other = new_page(url)
    step_to(other, 9)
    for y in (20, 50):
        for browser, x in ((page, 20), (other, 70)):
            paint(browser, EGO, (x, y))
            saved(browser)
    assert [painted(page, EGO, (x, y)) for x in (20, 70) for y in (20, 50)] == [True, True, False, False]
    assert [painted(other, EGO, (x, y)) for x in (20, 70) for y in (20, 50)] == [False, False, True, True]
    assert [place for place in stored(workspace) if place.view_id == 1] == [(1, 1, 0), (2, 1, 9)]


def test_a_moved_video_says_so_in_its_pane(page, tmp_path):
    (tmp_path / "exo.mp4").rename(tmp_path / "moved.mp4")
    step_to(page, 3)
    expect(pane(page, EXO).locator(".cv-message")).to_contain_text("exo.mp4 has been moved")


def test_quick_skips_add_up_while_the_pictures_are_late(workspace, tmp_path, url, new_page):
    video_take(workspace, tmp_path, (60, 10), (60, 10))
    page, held = new_page(url), []
    on_frame(page, EGO, 0)
    page.route("**/api/moment", lambda route: held.append(route), times=1)
    for key in ["Shift+ArrowRight"] * 5 + ["Shift+ArrowLeft"]:
        page.keyboard.press(key)
    while not held:
        page.evaluate("0")
    held[0].continue_()
    on_frame(page, EGO, 40)
