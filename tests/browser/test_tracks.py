"""A take that is labelled once a second."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from app.project import Mark, Place, State
from benchmarks.browser import SESSION
from tests.browser.hands import EGO, EXO, marked, on_frame, painted, pane, saved, stored
from tests.scenes import suggest_everywhere, video_take

pytestmark = pytest.mark.usefixtures("squares")


@pytest.fixture
def page(workspace, tmp_path, url, new_page):
    """Labelled from second 2 to 18, and doubtful in exo at 5 and 16."""
    take_id = video_take(workspace, tmp_path, (200, 10), (200, 10))
    doubtful = [(1, 2, 50), (1, 2, 160)]
    suggest_everywhere(workspace, take_id, 1, range(20, 190, 10), doubtful=doubtful.__contains__)
    opened = new_page(url)
    on_frame(opened, EGO, 20)
    opened.keyboard.press("ArrowDown")
    marked(opened, EGO, "suggested")
    return opened


def across(page, time):
    return page.locator(".cv-scrubber").bounding_box()["width"] * (time + 0.1) / 20.1


def test_a_track_is_a_bar_and_the_scrubber_snaps_to_its_labels(page):
    opacities = """(xs) => {
        const lanes = document.querySelector(".cv-tracks canvas");
        const row = (x) => lanes.getContext("2d").getImageData(x - 5, 0.75 * lanes.height, 10, 1).data;
        const inked = (x) => row(x).filter((value, index) => index % 4 === 3 && value === 255).length;
        const look = (x) => ["none", "striped", "solid"][Math.ceil(inked(x) / 9)];
        return inked(xs[1]) && xs.map(look);
    }"""
    places = [across(page, time) for time in (1, 3.5, 4.7, 5.3, 5.7, 19)]
    looks = page.wait_for_function(opacities, arg=places).json_value()
    assert looks == [
        "none",
        "striped",
        "solid",
        "solid",
        "striped",
        "none",
    ]
    beside = {"x": across(page, 7.3), "y": 10}
    page.locator(".cv-scrubber").click(position=beside)
    on_frame(page, EGO, 70)
    page.locator(".cv-scrubber").click(position=beside, modifiers=["Alt"])
    on_frame(page, EGO, 73)


def test_a_held_mask_says_so_and_no_key_reaches_it_or_the_frame_on_its_way(workspace, page):
    held = []

    def hold_once_between_labels(route):
        if round(10 * route.request.post_data_json.get("since", 0)) % 10 and not held:
            return held.append(route)
        return route.continue_()

    page.route("**/api/moment", hold_once_between_labels)
    page.keyboard.press("Space")
    while not held:
        page.evaluate("0")
    frame = int(pane(page, EGO).get_attribute("data-frame"))
    expect(pane(page, EGO).locator(".cv-held")).to_contain_text("held from frame")
    assert not painted(page, EGO, (35, 35))
    marked(page, EGO, "")
    page.keyboard.press("Enter")
    expect(page.locator(".cv-toasts")).to_contain_text("no suggestion here")
    expect(pane(page, EGO).locator(".cv-held")).to_be_empty()
    held[0].continue_()
    page.evaluate(f"{SESSION}.refresh()")
    on_frame(page, EGO, frame)
    page.keyboard.press("v")
    saved(page)
    assert [place.frame for place, mask in stored(workspace).items() if mask.state != State.SUGGESTED] == [frame]


def test_playing_goes_at_the_chosen_speed(page):
    for _ in range(3):
        page.keyboard.press("Shift+Space")
    expect(page.get_by_label("Playback speed")).to_have_value("8")
    page.evaluate("() => { performance.now = () => window.passed ?? 0; }")
    page.keyboard.press("Space")
    page.evaluate("new Promise((resolve) => setTimeout(resolve)).then(() => { window.passed = 1000; })")
    on_frame(page, EXO, 100)


def tile(page, second, view):
    return page.locator(f"#cv-tile-{second}-{view}")


def open_sheet(page):
    page.keyboard.press("y")
    drawn(page, 2)


def drawn(page, second):
    expect(tile(page, second, EXO)).to_have_attribute("data-picture", "sharp")
    expect(page.locator(".cv-sheet [role=gridcell]:not([data-picture], [data-mark=''])")).to_have_count(0)


def seconds(workspace, view, mark):
    return [at.frame // 10 for at, mask in stored(workspace).items() if (at.view_id, mask.mark) == (view + 1, mark)]


def test_the_sheet_accepts_and_rejects_a_stretch_by_mouse_in_one_step_each(workspace, page):
    before = stored(workspace)
    open_sheet(page)
    tile(page, 6, EXO).drag_to(tile(page, 4, EXO))
    page.locator(".cv-sheet .cv-primary").click()
    expect(tile(page, 5, EXO)).to_have_attribute("data-mark", "accepted")
    assert [seconds(workspace, view, Mark.ACCEPTED) for view in (EGO, EXO)] == [[], [4, 5, 6]]
    page.get_by_role("columnheader", name="0:06").click()
    page.get_by_role("columnheader", name="0:08").click(modifiers=["Shift"])
    page.get_by_role("button", name="Reject").click()
    expect(tile(page, 8, EXO)).to_have_attribute("data-mark", "")
    assert before.keys() - stored(workspace).keys() == {(1, 1, 60), (1, 1, 70), (1, 1, 80), (1, 2, 70), (1, 2, 80)}
    for _ in range(2):
        page.keyboard.press("Control+z")
    expect(tile(page, 5, EXO)).to_have_attribute("data-mark", "doubtful")
    assert stored(workspace) == before
    tile(page, 9, EXO).dblclick()
    on_frame(page, EXO, 90)
    expect(page.locator(".cv-sheet")).to_be_hidden()


def test_the_sheets_keys_accept_nothing_unseen_and_no_doubtful_mask_in_passing(workspace, page):
    held = []
    page.route("**/api/sheet/crops", lambda route: held.append(route), times=1)
    page.keyboard.press("y")
    expect(tile(page, 2, EGO)).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".cv-sheet [role=status]")).to_contain_text("have not been on show")
    while not held:
        page.evaluate("0")
    held[0].abort()
    expect(page.locator(".cv-sheet [role=status]")).to_contain_text("does not answer")
    page.keyboard.press("ArrowDown")
    drawn(page, 2)
    page.keyboard.type("+++")
    expect(page.locator(".cv-sheet output")).to_have_text("1 / 5")
    drawn(page, 2)
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".cv-sheet [role=status]")).to_contain_text("1 doubtful left")
    assert seconds(workspace, EXO, Mark.ACCEPTED) == [2, 3, 4]
    drawn(page, 6)
    for key, second, view in [("Home", 2, EGO), ("q", 5, EXO), ("q", 16, EXO)]:
        page.keyboard.press(key)
        expect(tile(page, second, view)).to_have_attribute("aria-selected", "true")
    drawn(page, 16)
    page.keyboard.press("Enter")
    expect(tile(page, 16, EXO)).to_have_attribute("data-mark", "accepted")
    assert seconds(workspace, EXO, Mark.DOUBTFUL) == [5]


def test_the_sheet_selects_the_longest_doubt_first_and_marks_it_not_visible(workspace, page):
    with workspace.project.write() as writer:
        doubted = replace(writer.annotation(Place(1, 2, 160)), extra={"doubt": {"reason": "it grew", "settles": 2}})
        writer.put(writer.begin_step(1, "model", "set-up"), [(Place(1, 2, frame), doubted) for frame in (70, 80, 90)])
    open_sheet(page)
    expect(page.locator(".cv-sheet header small")).to_contain_text("5 doubtful in 3 stretches")
    page.keyboard.press("q")
    expect(page.locator("[role=gridcell][aria-selected=true]")).to_have_text(["?it grew", "?", "?"])
    page.keyboard.press("v")
    expect(tile(page, 9, EXO)).to_have_attribute("data-mark", "not_visible")
    assert [seconds(workspace, view, Mark.NOT_VISIBLE) for view in (EGO, EXO)] == [[], [7, 8, 9]]
