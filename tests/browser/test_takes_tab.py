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
    return page.locator("#tab-takes")


def press(tab, button, told):
    tab.get_by_role("button", name=button, exact=True).click()
    expect(tab.locator("#takes-told")).to_contain_text(told)


def upload(tab, box, files, shown):
    tab.locator(f"#{box} input[type=file]").set_input_files(files)
    expect(tab.locator(f"#{box} .file-preview")).to_contain_text(shown)


def test_takes_are_made_from_uploads_edited_and_opened(page, workspace, tmp_path):
    tab = open_tab(page)
    tab.get_by_role("tab", name="New take").click()
    (tmp_path / "broken.mp4").write_text("no")
    upload(tab, "new-ego-files", write_video(tmp_path / "head.mp4"), "head")
    upload(tab, "new-exo-files", tmp_path / "broken.mp4", "broken")
    tab.get_by_label("Name of the take").fill(NAME)
    press(tab, "Create take", "broken.mp4 is cut off, damaged or not a video")
    expect(tab.get_by_role("alert")).to_have_text(re.compile("^broken"))
    tab.locator("#new-exo-files").get_by_label("Clear").click()
    upload(tab, "new-exo-files", [write_video(tmp_path / "side.mp4"), write_picture(tmp_path / "top.jpg")], "top")
    press(tab, "Create take", "Added take 1")
    expect(tab.locator("#takes-table")).to_contain_text(NAME)

    tab.get_by_label("Offset").fill("5")
    tab.get_by_label("Unit").click()
    page.get_by_role("option", name="frames").click()
    press(tab, "Set offset", "The offset is saved")
    tab.get_by_role("combobox", name="Split").click()
    page.get_by_role("option", name="val").click()
    expect(tab.locator("#takes-told")).to_contain_text("The split is now val")
    press(tab, "Remove", "Removed")
    expect(tab.locator("#takes-count")).to_have_text("No takes")
    press(tab, "Restore", "Restored")
    listed = takes.describe_take(workspace, 1)
    assert (listed.take.name, listed.take.split) == (NAME, "val")
    assert [(view.name, round(view.offset * 30)) for view in listed.views] == [("head", 5), ("side", 0), ("top", 0)]
    assert all(view.path.is_relative_to(workspace.project.media) for view in listed.views)

    tab.get_by_role("tab", name="New take").click()
    tab.get_by_text("Frame folders").locator("visible=true").click()
    upload(tab, "new-ego-folder", write_frames(tmp_path / "frames", [0, 30, 60]), "60")
    press(tab, "Create take", "Added take 2")
    assert workspace.clip(takes.describe_take(workspace, 2).views[0]).frames.tolist() == [0, 30, 60]
    tab.get_by_role("button", name="Open in Correspond").click()
    expect(page.locator("#tab-correspond")).to_be_visible()
    page.wait_for_function("document.querySelector('#correspond .cv').session.take?.id === 2")


def test_one_take_among_many_is_found_renamed_and_relinked(page, workspace, tmp_path):
    clip = probe(write_video(tmp_path / "old/cam.mp4"))
    with workspace.project.write() as writer:
        for number in range(1000):
            takes.add_view(writer, writer.add_take(f"take {number:03}"), "cam", "ego", clip)
    (tmp_path / "old").rename(tmp_path / "new")
    tab = open_tab(page)
    count = tab.locator("#takes-count")
    expect(count).to_have_text("Takes 1 to 50 of 1,000")
    tab.get_by_role("button", name="Next").click()
    expect(count).to_have_text("Takes 51 to 100 of 1,000")
    tab.get_by_placeholder("Search by name").fill("KE 777")
    expect(count).to_have_text("Takes 1 to 1 of 1")
    tab.get_by_text("1 missing").last.click()
    name = tab.get_by_role("textbox", name=re.compile("^Name"))
    expect(name).to_have_value("take 777")
    tab.get_by_label("File (missing").fill(f'"{tmp_path / "new/cam.mp4"}"')
    press(tab, "Relink", "Relinked.")
    name.fill("take 777, again")
    press(tab, "Rename", "Renamed.")
    listed = takes.describe_take(workspace, 778)
    assert (listed.take.name, listed.missing) == ("take 777, again", [])

    tab.get_by_role("tab", name="New take").click()
    tab.get_by_text("Paths on disk").locator("visible=true").click()
    tab.get_by_label("Ego path").fill(str(tmp_path / "<b>new/cam.mp4"))
    press(tab, "Create take", "<b>new/cam.mp4 does not exist")
    tab.get_by_label("Ego path").fill(str(tmp_path / "new/cam.mp4"))
    press(tab, "Create take", "Added take 1001")
    assert takes.describe_take(workspace, 1001).views[0].path == tmp_path / "new/cam.mp4"
