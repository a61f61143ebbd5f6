import re

import pytest
from playwright.sync_api import expect

from app.project import State
from tests.browser.hands import EXO, marked, paint, stored
from tests.runs import labelled_takes, predict

pytestmark = pytest.mark.usefixtures("squares")


def review_tab(page):
    page.wait_for_selector("#review .cv[data-ready]")
    return page.locator("#review")


def test_a_run_is_made_filtered_shared_and_corrected(workspace, tmp_path, url, new_page):
    labelled_takes(workspace, tmp_path)
    page = new_page(url)
    page.get_by_role("tab", name="Review").click()
    tab = review_tab(page)
    tab.get_by_role("button", name="Make a run").click()
    tab.locator(".cv-new [name=direction]").select_option("ego-exo")
    tab.locator(".cv-new [name=name]").fill("a & <b>")
    page.keyboard.press("Enter")
    expect(tab.locator(".cv-card")).to_have_count(10)
    expect(tab.locator(".cv-scores")).to_contain_text("37.5")
    page.wait_for_function("document.querySelector('.cv-card img').naturalWidth > 0")

    bar = tab.locator(".cv-charts > div").nth(1).locator(".point path").nth(2).bounding_box()
    page.mouse.click(bar["x"] + 20, bar["y"] + bar["height"] / 2)
    expect(tab.locator(".cv-card b")).to_have_text(["wrong object"] * 2)
    expect(page).to_have_url(re.compile("failure=wrong"))

    page = new_page(page.url)
    tab = review_tab(page)
    expect(tab.locator(".cv-card")).to_have_count(2)
    page.keyboard.press("w")
    expect(tab.locator(".cv-alternatives button")).to_have_text(["0.90", "0.65", "0.40"])
    page.keyboard.press("t")
    page.keyboard.type("look-alike\n")
    page.keyboard.press("o")
    expect(page.get_by_text("Shift+R returns to Review.")).to_be_visible()
    marked(page, EXO, "accepted")
    paint(page, EXO, (5, 10))
    page.keyboard.press("Shift+R")
    expect(tab.locator(".cv-case strong")).to_have_text("1 of 1: wrong object")
    page.keyboard.press("Backspace")
    tab.get_by_label("Search").fill("look-alike")
    expect(tab.locator(".cv-card")).to_have_count(1)
    expect(tab.locator(".cv-card [data-verdict]")).to_have_text("incomplete mask")


def test_a_large_screen_gets_a_sharper_picture_of_a_case(workspace, tmp_path, url, new_page):
    labelled_takes(workspace, tmp_path)
    predict(workspace)
    page = new_page(f"{url}#review?run=first", viewport={"width": 2560, "height": 1440}, device_scale_factor=2)
    tab = review_tab(page)
    page.keyboard.press("Enter")
    expect(tab.locator(".cv-large")).to_have_js_property("naturalHeight", 1200)


def test_the_queue_is_worked_by_keyboard(workspace, tmp_path, url, new_page):
    labelled_takes(workspace, tmp_path, ["kitchen"], truths={}, unlabelled="abc")
    predict(workspace)
    page = new_page(f"{url}#review?run=first&view=queue")
    tab = review_tab(page)
    for key, title in [("Enter", "1 of 3: a"), ("Enter", "1 of 2: b"), ("v", "1 of 1: c"), ("Control+z", "1 of 2: b")]:
        page.keyboard.press(key)
        expect(tab.locator(".cv-case strong")).to_have_text(title)
    page.keyboard.press("v")
    expect(tab.get_by_role("button", name="Queue 1")).to_be_visible()
    states = {place.object_id: label.state for place, label in stored(workspace).items() if place.view_id == 2}
    assert states == {1: State.ACCEPTED, 2: State.NOT_VISIBLE}
