"""Impatient hands: an action changes what the person meant, and the page says what is so."""

import re
from contextlib import nullcontext
from itertools import product

import pytest
from playwright.sync_api import expect

from app.masks.rle import covers
from app.project import Mark
from app.workflows import takes
from benchmarks.browser import SESSION
from tests import scenes
from tests.browser.hands import (
    EGO,
    EXO,
    at,
    click,
    holding_an_edit,
    marked,
    on_frame,
    open_tab,
    paint,
    pane,
    pick,
    saved,
    stored,
    submit,
)
from tests.media_files import write_picture, write_video
from tests.scenes import photo_take, suggest_everywhere, video_take

pytestmark = pytest.mark.usefixtures("squares")


@pytest.fixture
def page(workspace, tmp_path, monkeypatch, url, new_page):
    scenes.stand_in(monkeypatch, "segmenter", scenes.SquareSam())
    photo_take(workspace, tmp_path)
    return new_page(url)


def names(workspace, take_id=1):
    with workspace.project.read() as reader:
        return [thing.name for thing in reader.objects(take_id)]


def test_keys_stay_in_a_dialog_that_shows_an_error_and_escape_closes_it(page, workspace):
    paint(page, EGO, (40, 40))
    marked(page, EXO, "suggested")
    before = stored(workspace)
    page.keyboard.press("Shift+T")
    page.locator(".cv-new").get_by_label("Name").fill("no files")
    page.get_by_role("button", name="Create", exact=True).click()
    expect(page.locator(".cv-new .cv-error")).to_contain_text("two files")
    for lose_focus in ("", "document.activeElement.blur()"):
        page.evaluate(lose_focus)
        for key in ("Enter", "Backspace", "Delete", "v"):
            page.keyboard.press(key)
    page.keyboard.press("Escape")
    expect(page.locator(".cv-new")).to_be_hidden()
    saved(page)
    assert stored(workspace) == before and len(names(workspace)) == 1


def test_after_a_jump_the_keys_are_shown_at_the_doubtful_view_and_act_there(workspace, tmp_path, url, new_page):
    videos = [write_video(tmp_path / f"{name}.mp4") for name in ("ego", "exo1", "exo2")]
    takes.create_take(workspace, "rig", videos[0], videos[1:], copy=False)
    suggest_everywhere(workspace, 1, 1, range(9), doubtful=lambda place: place[1:] == (3, 5))
    page = new_page(url)
    page.keyboard.press("ArrowDown")
    x, y = at(page, EGO, (20, 20))
    page.mouse.move(x, y)
    expect(pane(page, EGO).locator("[data-key=V]")).to_be_visible()
    expect(page.get_by_role("button", name="Accept this object")).to_be_visible()
    page.keyboard.press("q")
    on_frame(page, EGO, 5)
    page.mouse.move(x + 3, y)
    expect(pane(page, 2).locator(".cv-keys")).to_contain_text(re.compile("^thing 0.*V"))
    expect(page.locator("[data-key=V]:visible")).to_have_count(1)
    page.keyboard.press("v")
    marked(page, 2, "not_visible")
    assert [stored(workspace)[1, view, 5].mark for view in (1, 2)] == [Mark.SUGGESTED] * 2
    page.mouse.move(*at(page, EXO, (20, 20)))
    expect(pane(page, EXO).locator("[data-key=V]")).to_be_visible()


def test_a_name_typed_during_a_click_goes_to_the_clicked_object(page, workspace, tmp_path):
    sent = []
    page.on("request", lambda request: sent.append(request.url))
    for earlier, answered in product([False, True], ["while typing", "after Enter", "with an error"]):
        take_id = photo_take(workspace, tmp_path, name=f"{earlier} {answered}")
        page.evaluate(f"(take) => {SESSION}.open(take)", take_id)
        type_during_a_click(page, earlier, answered)
        expected = ["thing"] * earlier + ["paper"] * (answered != "with an error")
        assert names(workspace, take_id) == expected, (earlier, answered)
    assert not any(address.endswith("/propagate") for address in sent)


def type_during_a_click(page, earlier, answered):
    page.locator(".cv-toasts").evaluate("(toasts) => toasts.replaceChildren()")
    if earlier:
        click(page, EGO, (20, 20))
        expect(page.locator(".cv-label")).to_have_text("thing")
    with holding_an_edit(page) as held:
        click(page, EGO, (70, 40))
    page.keyboard.press("F2")
    page.keyboard.type("pa")
    if answered == "while typing":
        held[0].continue_()
        expect(page.locator(".cv-label")).to_have_count(1 + earlier)
    page.keyboard.type("per\n")
    if answered == "after Enter":
        held[0].continue_()
    elif answered == "with an error":
        held[0].fulfill(status=400, json={"error": "SAM failed."})
        expect(page.locator(".cv-failure")).to_contain_text("was not applied")
    saved(page)


def test_a_double_click_counts_once(page, workspace, tmp_path):
    for x in (20, 70):
        click(page, EGO, (x, 20))
    expect(page.locator(".cv-label")).to_have_count(2)
    page.get_by_role("button", name="Delete the object").first.dblclick(delay=60)
    saved(page)
    assert len(names(workspace)) == 1

    page.get_by_role("tab", name="Takes").click()
    page.get_by_role("button", name="New take", exact=True).click()
    page.get_by_label("From").locator("visible=true").select_option("paths")
    page.get_by_label("Ego paths").fill(str(write_picture(tmp_path / "new.jpg")))
    page.get_by_role("button", name="Add", exact=True).dblclick()
    expect(page.locator("#takes .cv-toasts")).to_have_text("Added take 2.")
    expect(page.locator(".cv-takes tbody tr")).to_have_count(2)


def test_leaving_out_a_file_keeps_the_chosen_ego_view(page, tmp_path):
    page.keyboard.press("Shift+T")
    page.locator(".cv-new [type=file]").set_input_files([write_picture(tmp_path / f"{name}.jpg") for name in "abc"])
    page.locator(".cv-files [type=checkbox]").last.check()
    page.get_by_role("button", name="Leave out a.jpg").click()
    page.get_by_role("button", name="Create", exact=True).click()
    expect(pane(page, EGO).locator(".cv-view-name")).to_have_text("c")


def test_an_export_says_what_it_holds_and_an_empty_one_is_not_downloaded(page):
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    page.keyboard.press("Control+e")
    page.keyboard.press("Enter")
    expect(page.locator(".cv-export .cv-error")).to_contain_text(re.compile("no", re.I))
    page.keyboard.press("Escape")
    paint(page, EGO, (40, 40))
    marked(page, EXO, "suggested")
    page.keyboard.press("Control+e")
    with page.expect_download():
        page.keyboard.press("Enter")
    expect(page.locator(".cv-export .cv-outcome")).to_contain_text(re.compile("1 mask.*Left out 1 suggested"))
    assert len(downloads) == 1


def test_a_take_that_is_changed_or_removed_elsewhere_says_so(page, workspace, tmp_path):
    paint(page, EGO, (40, 40))
    saved(page)
    takes.rename(workspace, 1, "renamed")
    takes.add_exos(workspace, 1, [write_picture(tmp_path / "more.jpg")], copy=False)
    expect(page.locator(".cv-take-name")).to_have_text("renamed")
    expect(page.locator(".cv-pane")).to_have_count(3)
    video_take(workspace, tmp_path)
    exporting = open_tab(page, "Import & export").locator(".cv-exporting")
    pick(exporting, "take", "renamed")
    expect(submit(exporting).get_by_role("link")).to_be_visible()

    with page.expect_response("**/api/take"):
        page.get_by_role("tab", name="Annotate").click()
    takes.set_removed(workspace, 1, True)
    page.get_by_role("button", name="Open another take").click()
    expect(page.locator(".cv-take-name")).to_have_text("video")

    open_tab(page, "Import & export")
    expect(submit(exporting).get_by_role("alert")).to_contain_text("renamed was removed")
    expect(exporting.get_by_role("link")).to_be_hidden()


def test_a_failure_is_reported_once_and_not_on_a_page_opened_later(page, workspace, url, new_page):
    def fail(text):
        def work(_):
            raise takes.UserError(text)

        workspace.jobs.start("Trying", work)

    fail("First.")
    expect(page.locator(".cv-failure")).to_contain_text("First.")
    later = new_page(url)
    fail("Second.")
    expect(later.locator(".cv-failure")).to_have_text(["Trying failed. Second."])


def test_keys_work_wherever_a_click_has_left_the_focus(page):
    paint(page, EGO, (20, 20))
    saved(page)
    for control, key, tool in [("#tab-annotate-button", "e", "erase"), (".cv-opacity", "b", "brush")]:
        page.locator(control).focus()
        page.keyboard.press(key)
        expect(pane(page, EGO).locator(".cv-surface")).to_have_attribute("data-tool", tool)
    page.locator("#tab-annotate-button").click()
    page.keyboard.press("Enter")
    expect(page.locator(".cv-standing")).to_have_text("done")


def test_the_brackets_work_on_a_russian_keyboard(page):
    size = page.locator(".cv-size + output")
    for key, code, shown in [("\u044a", "BracketRight", "16"), ("\u0445", "BracketLeft", "12")]:
        page.locator("#annotate .cv").dispatch_event("keydown", {"key": key, "code": code})
        expect(size).to_have_text(shown)


@pytest.mark.parametrize("is_drawing", [True, False], ids=["during the stroke", "before a key that is waiting"])
def test_a_late_undo_does_not_hand_a_stroke_to_another_object(page, workspace, is_drawing):
    for point in ((20, 20), (60, 40)):
        page.keyboard.press("n")
        paint(page, EGO, point)
        saved(page)
    paint(page, EGO, (70, 40))
    saved(page)
    page.keyboard.press("ArrowUp")
    with holding_an_edit(page) as held:
        page.keyboard.press("Control+z")
    page.mouse.move(*at(page, EGO, (20, 50)))
    if is_drawing:
        page.mouse.down()
    else:
        page.keyboard.press("m")
    with holding_an_edit(page) if not is_drawing else nullcontext([]) as later:
        held[0].continue_()
    expect(page.locator("#annotate .cv-toasts")).to_contain_text("Undid")
    expect(page.locator(".cv-objects .cv-row").first).to_have_attribute("aria-selected", "true")
    if not is_drawing:
        page.mouse.down()
    page.mouse.up()
    for route in later:
        route.continue_()
    saved(page)
    assert [covers(stored(workspace)[key, 1, 0].rle, (20, 50), (96, 64)) for key in (1, 2)] == [True, False]
