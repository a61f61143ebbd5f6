import re

import pytest
from playwright.sync_api import expect

from app.project import How, State
from tests.browser.hands import EXO, marked, paint, stored
from tests.runs import labelled_takes, predict

pytestmark = pytest.mark.usefixtures("squares")


def review_tab(page):
    page.wait_for_selector("#review .cv[data-ready]")
    return page.locator("#review")


def test_a_run_is_made_filtered_shared_and_corrected(workspace, tmp_path, url, new_page):
    labelled_takes(workspace, tmp_path)
    page = new_page(url)
    page.get_by_role("tab", name="Evaluate").click()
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
    expect(tab.locator(".cv-alternatives button")).to_have_text(["90%", "65%", "40%"])
    page.keyboard.press("t")
    page.keyboard.type("look-alike\n")
    page.keyboard.press("o")
    expect(page.get_by_text("Shift+R returns to Evaluate.")).to_be_visible()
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


def looked_at(tab, title):
    expect(tab.locator(".cv-case strong")).to_have_text(title)
    expect(tab.locator(".cv-case")).to_have_attribute("data-picture", "seen")


def decided(workspace):
    found = stored(workspace).items()
    return {place.object_id: label.state for place, label in found if place.view_id == 2 and label.how != How.IMPORTED}


def test_the_queue_is_worked_by_keyboard(workspace, tmp_path, url, new_page):
    labelled_takes(workspace, tmp_path, ["kitchen"], truths={}, unlabelled="abc")
    predict(workspace)
    page = new_page(f"{url}#review?run=first&failure=missed&view=queue")
    tab = review_tab(page)
    for key, title in [("Enter", "1 of 3: a"), ("Enter", "1 of 2: b"), ("v", "1 of 1: c")]:
        page.keyboard.press(key)
        looked_at(tab, title)
    page.keyboard.press("o")
    expect(page.get_by_text("Shift+R returns to Evaluate.")).to_be_visible()
    page.keyboard.press("Shift+R")
    expect(tab.locator(".cv")).to_be_focused()
    page.keyboard.press("Control+z")
    looked_at(tab, "1 of 2: b")
    page.keyboard.press("v")
    expect(tab.get_by_role("button", name="Unlabelled 1")).to_be_visible()
    assert decided(workspace) == {1: State.ACCEPTED, 2: State.NOT_VISIBLE, 3: State.SUGGESTED}


def test_no_decision_reaches_a_case_that_was_not_on_the_screen(workspace, tmp_path, url, new_page):
    labelled_takes(workspace, tmp_path, ["kitchen"])
    predict(workspace)
    page = new_page(f"{url}#review?run=first&view=labels")
    tab = review_tab(page)
    title = tab.locator(".cv-case strong")

    def press_at_once(*keys):
        press = "key => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
        page.evaluate(f"keys => keys.forEach({press})", keys)

    press_at_once("Enter", "Enter")
    looked_at(tab, re.compile("1 of 4"))
    tab.get_by_role("button", name="Accept").dblclick()
    looked_at(tab, re.compile("1 of 3"))
    press_at_once("Enter", "Enter", "v")
    looked_at(tab, re.compile("1 of 2"))

    page.route("**/review/picture?*choice=*", lambda route: route.abort())
    press_at_once("a", "Enter")
    expect(tab.locator(".cv-case")).to_have_attribute("data-picture", "coming")
    page.keyboard.press("Enter")
    expect(tab.get_by_text("Nothing was decided")).to_be_visible()
    expect(tab.locator(".cv-saved")).to_have_attribute("data-state", "saved")
    expect(title).to_contain_text("1 of 2")
    assert len(decided(workspace)) == 2


def test_a_cut_off_link_an_old_name_and_a_download_each_say_what_happened(workspace, tmp_path, url, new_page):
    labelled_takes(workspace, tmp_path, unlabelled=["cup"])
    predict(workspace, direction="both")
    page = new_page(f"{url}#review?run=first&text=nowhere&view=queue&sort=wo")
    tab = review_tab(page)
    expect(tab.get_by_text("sort=wo")).to_be_visible()
    expect(tab.locator(".cv-gallery .cv-empty")).to_contain_text("The filter hides all of this view's predictions (2)")
    page.keyboard.press("Backspace")
    expect(tab.locator(".cv-card")).to_have_count(2)

    page.keyboard.press("Enter")
    looked_at(tab, "1 of 2: cup")
    page.keyboard.press("Shift+T")
    tab.locator(".cv-new [name=name]").fill("first")
    tab.get_by_role("button", name="Start").click()
    expect(tab.locator(".cv-new .cv-error")).to_contain_text("There is a run called first already")
    for key in ("v", "Backspace", "Escape"):
        page.keyboard.press(key)
    expect(tab.locator(".cv-new")).to_be_hidden()

    expect(tab.locator(".cv")).to_be_focused()
    page.keyboard.press("Control+e")
    with page.expect_download():
        tab.get_by_role("button", name="Download").click()
    expect(tab.locator(".cv-export")).to_contain_text("Exported 2 predictions of first.Left out 18 predictions")
    assert not decided(workspace)
