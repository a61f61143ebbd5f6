"""The Classes tab, and pre-labelling from the page."""

import pytest
from playwright.sync_api import expect

from app.workflows import classes
from app.workflows.classes import listing
from tests.app.workflows.prelabel import stand_ins
from tests.app.workflows.prelabel.stand_ins import EGO, EXO
from tests.app.workflows.propagate.world import ColourMatcher, ColourTracker, World
from tests.browser.hands import open_tab, submit
from tests.labels import add_track
from tests.scenes import photo_take, stand_in


def test_classes_are_pasted_imported_edited_and_removed(workspace, tmp_path, squares, url, new_page):
    add_track(workspace, photo_take(workspace, tmp_path), "cup", 10, "a")
    page = new_page(url)
    tab = open_tab(page, "Classes")
    rows, dialog = tab.locator(".cv-class-table tbody tr"), tab.locator("dialog[open]")
    expect(tab.locator(".cv-no-classes")).to_be_visible()
    tab.get_by_role("button", name="Add classes").click()
    dialog.get_by_label("Names").fill("cup\n<b>mug\nCup")
    dialog.locator(".cv-primary").click()
    expect(dialog.locator(".cv-error")).to_contain_text("two classes called “cup”")
    dialog.get_by_label("Names").fill("cup\n<b>mug")
    dialog.locator(".cv-primary").click()
    (tmp_path / "many.txt").write_text("\n".join(f"thing {number}" for number in range(1200)))
    expect(rows).to_have_count(2)
    tab.locator("[type=file]").set_input_files(tmp_path / "many.txt")
    expect(tab.locator(".cv-count")).to_have_text("1 to 100 of 1,202")

    name = rows.nth(1).get_by_label("Class", exact=True)
    name.fill("CUP")
    name.press("Enter")
    expect(tab.locator(".cv-toasts")).to_contain_text("already has the class “cup”")
    expect(name).to_have_value("<b>mug")
    rows.first.get_by_label("Remove").click()
    dialog.get_by_label("Their new class").select_option(label="<b>mug")
    dialog.locator(".cv-primary").click()
    expect(rows.first.get_by_label("Class", exact=True)).to_have_value("<b>mug")

    tab.get_by_role("button", name="Add attribute").click()
    dialog.get_by_label("Name").fill("held by")
    dialog.get_by_label("Choices").fill("left\nright\n")
    dialog.locator(".cv-primary").click()
    expect(tab.locator(".cv-attribute-table tbody")).to_contain_text("left, right")
    assert listing.whole(workspace)["classes"][0]["objects"] == 1
    expect(open_tab(page, "Annotate").locator(".cv-objects")).to_contain_text("<b>mug")


@pytest.mark.parametrize("from_tab", [False, True])
def test_a_button_prelabels_and_the_queue_opens_on_it(workspace, tmp_path, monkeypatch, namer, url, new_page, from_tab):
    monkeypatch.setattr("app.workflows.viewer.prefetch.prepare", lambda *_: None)
    workspace.models.choose(matcher="zeroshot")
    stand_in(monkeypatch, "tracker", ColourTracker()), stand_in(monkeypatch, "matcher", ColourMatcher())
    stand_ins.install(monkeypatch)
    World(workspace, tmp_path, EGO, EXO, fps=1)
    classes.add(workspace, ["red cup"])
    page = new_page(url)
    if from_tab:
        tab = open_tab(page, "Pre-label")
        submit(tab)
        expect(tab.locator("table")).to_contain_text("1 new object and 10 suggestions")
        page.reload()  # The queue must not open behind this tab.
        tab.get_by_role("button", name="Go through 1 object with suggestions").click()
    else:
        page.locator("#tab-annotate").get_by_role("button", name="Pre-label").click()
        expect(page.locator("#tab-annotate .cv-toasts")).to_contain_text("1 new object and 10 suggestions")
        page.keyboard.press("Shift+Y")
    expect(page.locator(".cv-name")).to_have_value("red cup")
