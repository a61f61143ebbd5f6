from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.hands import EGO, on_frame
from tests.procedures import SPILT, Cook, Reviewer, videos

pytestmark = pytest.mark.usefixtures("squares", "scripted")
HOSTILE = '<img src=x onerror="throw 1"> é'


def open_tab(page):
    page.get_by_role("tab", name="Imitation").click()
    page.wait_for_selector("#imitation .cv[data-ready]")
    return page.locator("#imitation")


def showing(tab, demonstration, imitation):
    for side, frame in (("demo_span", demonstration), ("span", imitation)):
        expect(tab.locator(f".cv-pane[data-side={side}]")).to_have_attribute("data-frame", str(frame))


def kinds(tab, *expected):
    expect(tab.locator(".cv-lane[data-side=span] .cv-step b")).to_contain_text(list(expected))


@contextmanager
def saving(tab):
    yield
    expect(tab.locator(".cv-saved")).to_have_attribute("data-state", "saved")


def test_two_uploads_give_a_timeline_to_move_through(page, tmp_path):
    tab = open_tab(page)
    tab.get_by_role("button", name="Choose the videos").click()
    for label, path in zip(("Demonstration video", "Imitation videos"), videos(tmp_path), strict=True):
        tab.get_by_label(label).set_input_files(path)
    tab.get_by_role("button", name="Compare", exact=True).click()
    kinds(tab, "ok", "wrong", "extra")
    expect(tab.locator(".cv-bands path")).to_have_count(2)
    expect(tab.locator(".cv-chart .scatterlayer .trace")).to_have_count(1)
    expect(tab.locator(".cv-verdict")).to_contain_text("by scripted")

    tab.locator(".cv-lane[data-side=demo_span] .cv-step", has_text="pour").click()
    showing(tab, 40, 50)
    expect(tab.locator(".cv-reason")).to_have_text(SPILT.reason)
    expect(tab.locator(".cv-pane[data-zoomed=true][data-outlines='1']")).to_have_count(2)
    page.keyboard.press("ArrowRight")
    expect(tab.locator(".cv-pane[data-zoomed=false][data-outlines='0']")).to_have_count(2)
    page.keyboard.press("Shift+E")
    expect(tab.get_by_label("Step text")).to_have_value("stir")
    page.keyboard.press("Space")
    showing(tab, 29, 30)
    page.keyboard.type("...")
    kinds(tab, "ok", "ok", "extra")
    tab.locator(".cv-step", has_text="wipe").click()
    showing(tab, 59, 65)
    page.keyboard.press("o")
    on_frame(page, EGO, 65)

    open_tab(page)
    page.keyboard.press("Space")
    showing(tab, 59, 79)


def test_corrections_are_saved_undone_and_exported(workspace, tmp_path, url, new_page):
    person = Reviewer(workspace, tmp_path)
    page = new_page(url)
    tab = open_tab(page)
    lane = tab.locator(".cv-lane[data-side=span]").bounding_box()

    def drag(start, end):
        page.mouse.move(lane["x"] + lane["width"] * start / 8, lane["y"] + 20)
        page.mouse.down()
        page.mouse.move(lane["x"] + lane["width"] * end / 8, lane["y"] + 20, steps=3)
        page.mouse.up()

    with saving(tab):
        drag(2.98, 2)
        page.keyboard.press("2")
        page.keyboard.press("F2")
        page.keyboard.type(f"{HOSTILE}\n")
        drag(7.3, 7.9)
    first, *_, last = person.segments()
    assert (first.kind, first.span, first.text) == ("wrong", pytest.approx((0, 2), abs=0.02), HOSTILE)
    assert (last.kind, last.span) == ("extra", pytest.approx((7.3, 7.9), abs=0.02))

    page.reload()
    open_tab(page)
    expect(tab.locator(".cv-step span").first).to_have_text(HOSTILE)
    page.keyboard.press("Control+z")
    kinds(tab, "wrong", "wrong", "extra")
    page.keyboard.press("Control+e")
    with page.expect_download() as download:
        tab.get_by_role("button", name="Download").click()
    download.value.save_as(tmp_path / "report.html")
    report = page.context.new_page()
    requests = []
    report.on("request", lambda request: requests.append(request.url))
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator(".scatterlayer .trace")).to_have_count(1)
    expect(report.locator("td", has_text=HOSTILE)).to_have_count(1)
    assert not [address for address in requests if address.startswith("http")]


def test_impatience_an_error_and_a_removal_lose_nothing(workspace, tmp_path, url, new_page):
    person = Reviewer(workspace, tmp_path)
    page = new_page(url)
    page.on("dialog", lambda dialog: dialog.accept())
    tab = open_tab(page)
    expect(tab.get_by_role("button", name="Undo")).to_be_disabled()
    tab.locator(".cv-lane[data-side=span] .cv-step", has_text="pour").click()
    page.keyboard.press("Shift+T")
    tab.locator(".cv-video-search").fill("SHOW")
    expect(tab.locator("[name=imitation] option")).to_have_text(["Upload a video", "shown"])
    for side in ("demonstration", "imitation"):
        tab.locator(f"[name={side}]").select_option(label="shown")
    tab.get_by_role("button", name="Compare", exact=True).click()
    expect(tab.locator(".cv-new .cv-error")).to_contain_text("another video")
    for key in ("Delete", "Backspace", "Escape"):
        page.keyboard.press(key)
    expect(tab.locator(".cv-new")).to_be_hidden()

    page.wait_for_function("document.activeElement.matches('.cv')")
    page.keyboard.press("1")
    expect(tab.locator(".cv-verdict")).to_contain_text("Accepted: 1 of 4")
    page.keyboard.press("Shift+Delete")
    tab.get_by_role("button", name="Choose the videos").click()
    tab.get_by_label("Demonstration video").set_input_files(tmp_path / "shown.mp4")
    tab.get_by_label("Imitation videos").set_input_files(tmp_path / "tried.mp4")
    tab.get_by_role("button", name="Compare", exact=True).click()
    expect(tab.locator(".cv-take-name")).to_have_text("jam")
    assert [each.kind for each in person.segments()] == ["ok", "missed", "ok", "extra"]


def test_a_pin_and_quick_keys_make_a_timeline(workspace, tmp_path, url, new_page, lettered):
    cook = Cook(workspace, tmp_path, "abcd", "axcd")
    page = new_page(url)
    tab = open_tab(page)
    tab.locator(".cv-lane[data-side=demo_span] .cv-step").nth(0).click()
    for name, time in (("demonstration", "4"), ("imitation", "10")):
        tab.get_by_label(f"Move the {name} alone").fill(time)
    showing(tab, 8, 20)
    tab.get_by_role("button", name="Pin", exact=True).click()
    expect(tab.locator(".cv-drew-on")).to_contain_text("1 pin")
    assert cook.step("b").span[0] <= 10 < cook.step("b").span[1]
    tab.locator(".cv-pin").hover()
    tab.get_by_role("button", name="Remove this pin").click()
    expect(tab.locator(".cv-drew-on")).not_to_contain_text("pin")
    for demo_time, time in ("4", "7"), ("7", "4"):
        tab.get_by_label("Move the demonstration alone").fill(demo_time)
        tab.get_by_label("Move the imitation alone").fill(time)
        page.keyboard.press("p")
    expect(tab.locator(".cv-drew-on")).to_contain_text("2 pins")
    left, right = (pin.bounding_box() for pin in tab.locator(".cv-pin").all())
    assert left["x"] + left["width"] < right["x"], "pins that cross do not hide each other"
    with saving(tab):
        page.keyboard.press("Shift+P")
        page.keyboard.press("Shift+P")
    expect(tab.locator(".cv-drew-on")).not_to_contain_text("pin")
    workspace.jobs.wait()

    step = tab.locator(f".cv-lane[data-side=demo_span] [data-id='{cook.step('b').id}']")
    with saving(tab):
        step.drag_to(tab.locator(f".cv-lane[data-side=span] [data-id='{cook.step('c').id}']"))
    workspace.jobs.wait()
    expect(tab.locator(".cv-drew-on")).to_contain_text("1 accepted step")
    assert cook.step("b").accepted and cook.step("b").span == pytest.approx((6, 9), abs=0.6)
    shown = {each.id: each.span for each in cook.segments()}
    with saving(tab):
        for _ in shown:
            page.keyboard.press("Enter")
    assert {each.id: each.span for each in cook.segments() if each.accepted} == shown


def test_a_step_that_is_placed_before_its_picture_has_come_is_still_shown(workspace, tmp_path, url, new_page):
    person = Reviewer(workspace, tmp_path)
    page = new_page(url)
    tab = open_tab(page)
    showing(tab, 0, 0)
    held, lane = [], tab.locator(".cv-lane[data-side=span]").bounding_box()
    page.route("**/imitation/moment", lambda route: held.append(route), times=1)
    with page.expect_request("**/imitation/moment"):
        tab.locator(".cv-lane[data-side=demo_span] .cv-step", has_text="stir").click()
    page.keyboard.down("Shift")
    for time, then in (7.2, page.mouse.down), (7.8, page.mouse.up):
        page.mouse.move(lane["x"] + lane["width"] * time / 8, lane["y"] + 20)
        then()
    expect(tab.locator(".cv-verdict")).to_contain_text("Accepted: 1 of")
    held[0].continue_()
    showing(tab, 25, 78)
    assert next(each for each in person.segments() if each.accepted).span == pytest.approx((7.2, 7.8), abs=0.02)


def test_a_procedure_is_typed_ordered_imported_and_undone(workspace, tmp_path, url, new_page):
    person = Reviewer(workspace, tmp_path)
    page = new_page(url)
    tab = open_tab(page)
    steps = tab.locator(".cv-lane[data-side=demo_span] .cv-step span")
    tab.get_by_role("button", name="Procedure").click()
    tab.get_by_role("button", name="Clear").click()
    page.keyboard.type(f"{HOSTILE}\nsalt\npepper\n")
    tab.get_by_label("Order of step 3").select_option("only")
    page.keyboard.type("9")
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator(".cv-procedure .cv-error")).to_contain_text("Step 3: the step is to come after step 9")
    tab.get_by_label("Order of step 3").select_option("any")
    tab.get_by_role("button", name="Save").click()
    expect(steps).to_have_text([HOSTILE, "salt", "pepper"])
    assert [step.after for step in person.procedure().demo_steps()] == [None, None, (0,)]

    page.wait_for_function("document.activeElement.matches('.cv')")
    page.keyboard.press("Shift+S")
    with page.expect_download() as download:
        tab.get_by_role("button", name="Export WebVTT").click()
    download.value.save_as(tmp_path / "steps.vtt")
    tab.get_by_role("button", name="Cancel").click()
    tab.get_by_role("button", name="Undo").click()
    expect(steps).to_have_text(["open the jar", "stir", "pour"])
    tab.get_by_role("button", name="Procedure").click()
    tab.get_by_label("File of steps").set_input_files(tmp_path / "steps.vtt")
    expect(tab.get_by_label("Order of step 3")).to_have_value("any")
    tab.get_by_role("button", name="Save").click()
    expect(steps).to_have_text([HOSTILE, "salt", "pepper"])
