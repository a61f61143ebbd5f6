import re

import pytest
from playwright.sync_api import expect

from app.media import probe
from app.workflows import takes
from app.workflows.viewer import prefetch
from tests.media_files import write_frames, write_picture, write_video

NAME = "<img src=x onerror=alert(1)> Café"


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    monkeypatch.setattr(prefetch, "prepare", lambda *_: None)


def open_tab(page):
    page.get_by_role("tab", name="Takes").click()
    page.wait_for_selector("#takes .cv[data-ready]")
    return page.locator("#takes")


def press(tab, button):
    tab.get_by_role("button", name=button, exact=True).locator("visible=true").last.click()


def enter(tab, label, text, told):
    tab.get_by_label(label, exact=True).locator("visible=true").fill(text)
    tab.page.keyboard.press("Enter")
    expect(tab.locator(".cv-editor")).to_contain_text(told)


def test_takes_are_made_from_uploads_edited_and_opened(page, workspace, tmp_path):
    tab = open_tab(page)
    press(tab, "New take")
    (tmp_path / "broken.mp4").write_text("no")
    tab.get_by_label("Ego files").set_input_files(write_video(tmp_path / "head.mp4"))
    tab.get_by_label("Exo files").set_input_files(tmp_path / "broken.mp4")
    tab.get_by_label("Name of the take").fill(NAME)
    press(tab, "Add")
    expect(tab.locator(".cv-footage .cv-error")).to_have_text(re.compile("^broken.mp4 is cut off"))
    tab.get_by_label("Exo files").set_input_files(
        [write_video(tmp_path / "side.mp4"), write_picture(tmp_path / "top.jpg")]
    )
    press(tab, "Add")
    expect(tab.locator(".cv-takes")).to_contain_text(NAME)
    page.wait_for_function("document.querySelector('.cv-takes img').naturalWidth")

    tab.get_by_role("button", name="Settings").click()
    tab.locator(".cv-unit").select_option("frames")
    enter(tab, "Offset of head", "5", "The offset is saved")
    press(tab, "Remove top")
    press(tab, "Restore top")
    expect(tab.get_by_label("Role of top")).to_have_value("exo")
    press(tab, "Close")
    tab.locator(".cv-all").check()
    tab.get_by_label("Put them in the split").select_option(label="val")
    expect(tab.locator(".cv-takes")).to_contain_text("val")
    press(tab, "Remove")
    expect(tab.locator(".cv-count")).to_have_text("No takes")
    tab.get_by_label("Removed").check()
    tab.get_by_label("Choose", exact=True).check()
    press(tab, "Restore")
    expect(tab.locator(".cv-toasts")).to_have_text("Restored.")
    listed = takes.describe_take(workspace, 1)
    assert (listed.take.name, listed.take.split, listed.take.removed) == (NAME, "val", False)
    assert [(view.name, round(view.offset * 30)) for view in listed.views] == [("head", 5), ("side", 0), ("top", 0)]
    assert all(view.path.is_relative_to(workspace.project.media) for view in listed.views)

    press(tab, "New take")
    tab.locator("[name=source]").select_option("folders")
    tab.get_by_label("Ego files").set_input_files(write_frames(tmp_path / "frames", [0, 30, 60]))
    press(tab, "Add")
    tab.locator(".cv-take").nth(1).click()
    assert workspace.clip(takes.describe_take(workspace, 2).views[0]).frames.tolist() == [0, 30, 60]
    expect(page).to_have_url(re.compile(r"#annotate\?take=2"))


def test_one_take_among_many_is_found_renamed_and_relinked(page, workspace, tmp_path):
    clip = probe(write_video(tmp_path / "old/cam.mp4"))
    with workspace.project.write() as writer:
        for number in range(1000):
            takes.add_view(writer, writer.add_take(f"take {number:03}"), "cam", "ego", clip)
    (tmp_path / "old").rename(tmp_path / "new")
    tab = open_tab(page)
    count = tab.locator(".cv-count")
    expect(count).to_have_text("1 to 50 of 1,000")
    press(tab, "Next")
    expect(count).to_have_text("51 to 100 of 1,000")
    tab.get_by_placeholder("Search by name").fill("KE 777")
    expect(count).to_have_text("1 to 1 of 1")
    expect(tab.locator(".cv-takes")).to_contain_text("1 missing")
    tab.get_by_role("button", name="Settings").click()
    name = tab.locator(".cv-rename input")
    name.fill("take 777, again")
    enter(tab, "File of cam", str(tmp_path / "<b>new/cam.mp4"), "<b>new/cam.mp4 does not exist")
    enter(tab, "File of cam", f'"{tmp_path / "new/cam.mp4"}"', "Relinked.")
    press(tab, "Rename")
    expect(tab.locator(".cv-takes")).to_contain_text("take 777, again")
    assert not takes.describe_take(workspace, 778).missing
