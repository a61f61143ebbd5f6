import sys

import pytest
from playwright.sync_api import expect

from app.masks.rle import mask_to_rle
from model_zoo import register_matcher
from tests.browser.hands import EGO, EXO, marked, paint, stored
from tests.plugins import IN_EXO, NAME, answers, install, red_take

POST = """([route, body]) => fetch(`crossview/api/${route}`, {
    method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body),
}).then((response) => response.text())"""


@pytest.fixture
def workspace(workspace, plugins):
    install(plugins, **{"<b>broken": "gone:Away"})
    register_matcher(NAME)
    red_take(workspace, plugins)
    return workspace


def test_a_plug_in_matches_and_predicts_and_the_page_cannot_name_code(workspace, squares, plugins, url, new_page):
    workspace.models.choose(matcher="spy:Colours")
    page = new_page(url)
    menu, failures = page.locator(".cv-matcher"), page.locator(".cv-failure")
    page.get_by_role("button", name="Models").click()
    labels = ["auto", "zeroshot", "ObjectRelator", NAME, "<b>broken", "spy:Colours (missing)"]
    expect(menu.locator("option")).to_have_text(labels)
    expect(page.locator(".cv-why")).to_contain_text("was not given")

    menu.select_option("zeroshot")
    expect(page.locator(".cv-why")).to_contain_text("Matcher: zeroshot")
    page.keyboard.press("Shift+M")
    expect(menu).to_have_value(NAME)
    paint(page, EGO, (20, 20), (21, 20))
    marked(page, EXO, "suggested")
    found = stored(workspace)[1, 2, 0]
    assert (found.model, found.rle) == (NAME, mask_to_rle(IN_EXO))

    page.keyboard.press("Shift+M")
    expect(failures.last).to_contain_text("The matcher <b>broken could not be imported")
    expect(menu).to_have_value(NAME)

    assert str(plugins) in sys.path
    for request in [
        ["matcher", {"use": "spy:Colours"}],
        ["review/predict", {"name": "x", "options": {"matcher": "spy:Colours"}}],
    ]:
        assert "was not given" in page.evaluate(POST, request)

    page.get_by_role("tab", name="Evaluate").click()
    tab = page.locator("#review")
    tab.get_by_role("button", name="Make a run").click()
    tab.locator(".cv-new [name=matcher]").select_option(NAME)
    tab.locator(".cv-new [name=name]").fill("mine")
    page.keyboard.press("Enter")
    tab.get_by_role("button", name="Unlabelled 1").click()
    expect(tab.locator(".cv-card")).to_have_count(1)
    workspace.jobs.wait()
    assert answers(workspace, "mine") == [(NAME, True)]

    page.get_by_role("tab", name="Models").click()
    expect(page.locator(".cv-machine")).to_contain_text(f"The matcher is {NAME}")
    page.locator("#models [name=matcher]").evaluate(
        "menu => menu.add(new Option('spy:Colours', 'spy:Colours', true, true))"
    )
    page.get_by_role("button", name="Use these").click()
    expect(page.locator("#models .cv-task")).to_contain_text("was not given")
    assert not (plugins / "imported").exists()
