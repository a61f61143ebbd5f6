"""What holds across the tabs: the address, the grid of masks, and access for everyone."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.workflows import classes
from tests import runs
from tests.browser.hands import EGO, on_frame, open_tab, stored
from tests.scenes import video_take


@pytest.fixture
def page(workspace, tmp_path, squares, url, new_page):
    runs.labelled_takes(workspace, tmp_path)
    video_take(workspace, tmp_path)
    classes.add(workspace, ["cup", "pan"])
    return new_page(url)


def test_a_link_shows_the_same_thing_and_back_returns(page, url, new_page):
    page.locator(".cv-objects .cv-row").nth(1).click()
    for take in (2, 3):
        page.keyboard.press("PageDown")
        expect(page).to_have_url(re.compile(f"take={take}"))
    on_frame(page, EGO, 0)
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile(r"time=0\.\d"))
    on_frame(new_page(page.url), EGO, 1)
    open_tab(page, "Takes")
    expect(new_page(page.url).locator(".cv-takes tbody tr")).to_have_count(3)
    for take in (3, 2, 1):
        page.go_back()
        expect(page).to_have_url(re.compile(f"annotate.take={take}"))
    expect(page.locator(".cv-name")).to_have_value("incomplete mask")
    page.go_forward()
    expect(page.locator("#annotate .cv-take-name")).to_have_text("garage")
    on_frame(new_page(f"{url}#nowhere?take=x&time=NaN"), EGO, 0)


def test_masks_of_two_takes_are_rejected_reclassed_and_restored(page, workspace):
    before = [stored(workspace, take) for take in (1, 2)]
    open_tab(page, "Masks")
    tiles = page.locator(".cv-grid [role=option]")
    expect(page.locator(".cv-grid [data-picture]")).to_have_count(18)
    tiles.nth(8).click()
    tiles.nth(9).click(modifiers=["Shift"])
    page.keyboard.press("Backspace")
    expect(page.locator(".cv-grid [data-mark=gone]")).to_have_count(2)
    assert [len(stored(workspace, take)) for take in (1, 2)] == [9, 9]
    page.keyboard.press("Control+z")
    expect(page.locator(".cv-grid [data-mark=gone]")).to_have_count(0)
    assert [stored(workspace, take) for take in (1, 2)] == before
    tiles.first.click()
    page.keyboard.press("2")
    expect(tiles.first.locator("p")).to_have_text("pan")
    page.locator("#masks [name=class]").select_option(label="pan")
    expect(tiles).to_have_count(1)
    tiles.first.dblclick()
    expect(page.locator(".cv-name")).to_have_value("right")


def test_on_a_phone_a_link_reaches_the_last_tab(workspace, url, new_page):
    page = new_page(f"{url}#review", viewport={"width": 340, "height": 700}, has_touch=True, is_mobile=True)
    expect(page.locator("#review .cv[data-ready]")).to_be_visible()
    page.evaluate("location.hash = 'import'")
    expect(page.get_by_role("button", name="Export", exact=True)).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize("theme", ["light", pytest.param("dark", marks=pytest.mark.soak)])
def test_axe_finds_no_serious_fault_on_any_tab(page, workspace, theme):
    runs.predict(workspace)
    page.emulate_media(color_scheme=theme)
    page.locator(".cv-objects .cv-row").first.click()
    faults = set()
    for label in (
        "Annotate",
        "Takes",
        "Masks",
        "Classes",
        "Pre-label",
        "Import & export",
        "Imitation",
        "Evaluate",
        "Models",
    ):
        open_tab(page, label)
        for each in Axe().run(page).response["violations"]:
            if each["impact"] in ("serious", "critical"):
                faults |= {f"{label}: {each['id']}: {node['html'][:130]}" for node in each["nodes"][:3]}
    assert not faults, "\n".join(sorted(faults))
