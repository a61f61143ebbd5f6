"""Classes, attributes, repairs and the queue, in Annotate."""

import pytest
from playwright.sync_api import expect

from app.masks.rle import rle_to_mask
from app.project import Place, State
from tests import labels
from tests.browser.hands import EGO, click, marked, on_frame, saved, stored
from tests.labels import CUP, KNIFE, PLATE, add_track, suggest_class, values
from tests.scenes import photo_take, video_take

pytestmark = pytest.mark.usefixtures("squares")


@pytest.fixture
def page(workspace, tmp_path, url, new_page):
    """Eight seconds, with two objects whose tracks overlap in the third."""
    labels.define(workspace)
    take_id = video_take(workspace, tmp_path, (9, 1), (9, 1))
    add_track(workspace, take_id, "left", 10, "aaa")
    add_track(workspace, take_id, "right", 40, "..aaaaaaa")
    opened = new_page(url)
    on_frame(opened, EGO, 0)
    opened.keyboard.press("ArrowDown")
    marked(opened, EGO, "accepted")
    return opened


def objects(workspace, take_id=1):
    with workspace.project.read() as reader:
        return [(each.name, each.class_id, each.class_suggested) for each in reader.objects(take_id)]


def drag_along(page, lane, start, end):
    box = lane.bounding_box()
    first, last = (box["x"] + box["width"] * (time + 0.5) / 9 for time in (start, end))
    page.mouse.move(first, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(last, box["y"] + 10, steps=4)
    page.mouse.up()


def test_a_class_is_chosen_by_key_or_name_and_a_span_is_drawn_and_dragged(workspace, page):
    shown = page.locator(".cv-inspector .cv-class")
    expect(page.locator(".cv-spans")).to_have_count(2)
    page.keyboard.press("2")
    expect(shown).to_have_text("<b>plate")
    for typed in ("knfe", "KNI"):
        page.keyboard.press("/")
        page.keyboard.type(typed)
        page.keyboard.press("Enter")
        if typed == "knfe":
            page.keyboard.press("Escape")
    expect(shown).to_have_text("knife")
    assert objects(workspace)[0] == ("left", KNIFE, False)

    lane = page.locator(".cv-spans").first
    drag_along(page, lane, 3, 7)
    expect(page.locator("dialog.cv-value [name=value]")).to_be_focused()
    page.keyboard.press("Enter")
    expect(lane.locator(".cv-span[data-id]")).to_have_text("left hand")
    assert values(workspace) == [(1, "left hand", 3, 7)]
    drag_along(page, lane, 5, 3)
    saved(page)
    assert values(workspace) == [(1, "left hand", 1, 5)]

    lane.locator(".cv-span").click()
    page.locator("dialog.cv-value [name=end]").fill("0.5")
    page.keyboard.press("Enter")
    expect(page.locator("dialog.cv-value .cv-error")).to_contain_text("cannot end")
    page.keyboard.press("Escape")
    page.keyboard.press("Control+z")
    expect(lane.locator(".cv-span")).to_have_attribute(
        "title", f"held by: left hand, 0:03.00\N{EN DASH}0:07.00, by {workspace.author}"
    )


def test_a_merge_asks_whose_mask_to_keep_and_a_polygon_adds_to_it(workspace, page):
    page.keyboard.press("Shift+X")
    dialog = page.locator("dialog.cv-repair")
    expect(dialog.locator(".cv-overlap")).to_contain_text("Both have a mask in 2 frames")
    dialog.locator(".cv-primary").click()
    expect(dialog.locator(".cv-error")).to_contain_text("Choose whose to keep")
    dialog.locator("[name=keep]").select_option("both")
    dialog.locator(".cv-primary").click()
    expect(page.locator(".cv-toasts")).to_contain_text("Merged “right” into “left”")
    assert len(stored(workspace)) == 18

    page.keyboard.press("Shift+B")
    for corner in (15, 35), (80, 10), (5, 5), (80, 55):
        click(page, EGO, corner)
        if corner == (5, 5):
            page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    saved(page)
    mask = rle_to_mask(stored(workspace)[Place(1, 1, 0)].rle)
    assert mask[35, 70] and not mask[10, 30]
    assert len(objects(workspace)) == 1


def test_the_page_opens_on_what_was_prelabelled_and_goes_from_take_to_take(workspace, tmp_path, url, new_page):
    labels.define(workspace)
    photos, video = photo_take(workspace, tmp_path), video_take(workspace, tmp_path, (3, 1), (3, 1))
    for take_id, name, kinds in (photos, "cup", "s"), (photos, "shadow", "s"), (video, "plate", "sss"):
        object_id = add_track(workspace, take_id, name, 10, kinds)
        suggest_class(workspace, object_id, PLATE if name == "plate" else CUP, extra={"prelabelled": True})
    page = new_page(url)
    bar, name = page.locator(".cv-queue"), page.locator(".cv-name")
    expect(bar).to_contain_text("3 objects in 2 takes")

    def press(key, then):
        expect(bar).not_to_have_attribute("aria-busy", "true")
        page.keyboard.press(key)
        expect(name).to_have_value(then)

    expect(name).to_have_value("cup")
    press("Control+Enter", "shadow")
    press("Control+Backspace", "plate")
    expect(page.locator("dialog.cv-sheet")).to_be_visible()
    press("Control+z", "shadow")
    press("Control+Backspace", "plate")
    expect(page.locator(".cv-sheet [role=gridcell] canvas")).to_have_count(6)
    expect(page.locator(".cv-sheet [role=gridcell][data-picture]")).to_have_count(6)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".cv-toasts")).to_contain_text("No object has suggestions")
    assert objects(workspace, photos) + objects(workspace, video) == [("cup", CUP, False), ("plate", PLATE, False)]
    assert {each.state for each in stored(workspace, video).values()} == {State.ACCEPTED}
