import shutil
import threading
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect
from pycocotools.coco import COCO

from app.workflows.importing import plain
from app.workflows.viewer import prefetch
from model_zoo.runtime.priority import give_way
from tests.datasets import ring, write_coco
from tests.media_files import write_picture


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    monkeypatch.setattr(prefetch, "prepare", lambda *_: None)


def open_tab(page):
    page.get_by_role("tab", name="Import & export").click()
    return page.locator("#tab-import")


def test_an_uploaded_archive_is_reported_and_downloads_again(page, workspace, tmp_path):
    write_coco(tmp_path / "set", {"a.jpg": [("<b>mug", ring())], "b.jpg": [("pan", ring())], "<i>.jpg": []})
    (tmp_path / "set" / "<i>.jpg").unlink()
    tab = open_tab(page)
    tab.locator("#import-files input[type=file]").set_input_files(
        shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set")
    )
    expect(tab.locator("#import-files")).to_contain_text("KB")
    tab.locator("#import-start").click()
    expect(tab.locator("#import-told")).to_contain_text("Imported 2 new takes and 2 masks. Skipped 1.")
    expect(tab.locator("#import-told")).to_contain_text("<i>.jpg is not in")

    tab.get_by_label("Takes", exact=True).click()
    page.get_by_role("option", name="a (#1)").click()
    page.keyboard.press("Escape")
    tab.locator("#export-start").click()
    expect(tab.locator("#export-told")).to_contain_text("Exported 1 mask and 1 picture of 1 take.")
    with page.expect_download() as download:
        tab.locator("#export-file a[download]").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "out")
    coco = COCO(tmp_path / "out" / "annotations.json")
    assert np.array_equal(coco.annToMask(coco.anns[1]), ring())
    assert coco.cats[coco.anns[1]["category_id"]]["name"] == "<b>mug"

    tab.get_by_label("PNG masks").check()
    tab.get_by_label("With the labelled frames").uncheck()
    tab.get_by_label("Folder on disk").check()
    tab.get_by_label("Folder to export to").fill(f'"{tmp_path / "pngs"}"')
    tab.locator("#export-start").click()
    expect(tab.locator("#export-told")).to_contain_text(f"It is in {tmp_path / 'pngs'}.")
    assert len(list((tmp_path / "pngs").rglob("*.png"))) == 1

    tab.get_by_role("button", name="Open the first new take").click()
    expect(page.locator("#tab-annotate")).to_be_visible()


def test_an_import_by_path_says_what_is_wrong_and_can_be_cancelled(page, workspace, tmp_path, monkeypatch):
    def stall(*_):
        while True:
            give_way()
            threading.Event().wait(0.02)

    monkeypatch.setattr(plain, "add_masks", stall)
    tab = open_tab(page)
    tab.get_by_label("Path on disk", exact=True).check()
    tab.get_by_label("Folder or file to import").fill(str(tmp_path / "take"))
    tab.locator("#import-start").click()
    expect(tab.locator("#import-told [role=alert]")).to_contain_text("take does not exist")

    write_picture(tmp_path / "take" / "ego.jpg")
    tab.locator("#import-start").click()
    expect(tab.locator("#import-told progress")).to_be_visible()
    tab.locator("#import-cancel").click()
    expect(tab.locator("#import-told")).to_have_text("Cancelled.")
    expect(tab.locator("#import-start")).to_be_enabled()
    with workspace.project.read() as reader:
        assert not reader.takes()
