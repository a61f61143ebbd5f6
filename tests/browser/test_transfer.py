import shutil
import threading
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect
from pycocotools.coco import COCO

from app.workflows.importing import plain
from app.workflows.takes import create_take
from app.workflows.viewer import prefetch
from model_zoo.runtime.priority import give_way
from tests.browser.hands import open_tab, pick, submit
from tests.datasets import ring, write_coco
from tests.media_files import write_picture


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    monkeypatch.setattr(prefetch, "prepare", lambda *_: None)


def forms(page):
    tab = open_tab(page, "Import & export")
    return tab.locator(".cv-importing"), tab.locator(".cv-exporting")


def test_an_uploaded_archive_is_reported_and_downloads_again(page, workspace, tmp_path):
    write_coco(tmp_path / "set", {"a.jpg": [("<b>mug", ring())], "b.jpg": [("pan", ring())], "<i>.jpg": []})
    (tmp_path / "set" / "<i>.jpg").unlink()
    importing, exporting = forms(page)
    expect(submit(importing).get_by_role("alert")).to_contain_text("Choose an archive")
    importing.locator("[type=file]").set_input_files(shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set"))
    expect(importing).to_contain_text("set.zip, 0.1 MB")
    expect(submit(importing)).to_contain_text("Imported 2 new takes and 2 masks. Skipped 1.")
    expect(importing).to_contain_text("<i>.jpg is not in")

    pick(exporting, "take", "a")
    with page.expect_download() as download:
        expect(submit(exporting)).to_contain_text("Exported 1 mask and 1 picture of 1 take.")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "out")
    coco = COCO(tmp_path / "out" / "annotations.json")
    assert np.array_equal(coco.annToMask(coco.anns[1]), ring())
    assert coco.cats[coco.anns[1]["category_id"]]["name"] == "<b>mug"

    exporting.locator(".cv-picked").click()
    pick(exporting, "class", "pan")
    exporting.get_by_label("Format").select_option(label="PNG masks")
    expect(exporting.get_by_label("Polygons")).to_be_disabled()
    exporting.get_by_label("The labelled frames").uncheck()
    exporting.locator("[name=target]").select_option("folder")
    exporting.locator("[name=folder]").fill(f'"{tmp_path / "pngs"}"')
    expect(submit(exporting)).to_contain_text(f"It is in {tmp_path / 'pngs'}.")
    assert ["pan" in path.parent.name for path in (tmp_path / "pngs").rglob("*.png")] == [True]

    importing.get_by_role("button", name="Open the first new take").click()
    expect(page.locator("#tab-annotate")).to_be_visible()


def test_an_import_by_path_says_what_is_wrong_outlives_a_reload_and_can_be_cancelled(
    page, workspace, tmp_path, monkeypatch
):
    def stall(*_):
        while True:
            give_way()
            threading.Event().wait(0.02)

    monkeypatch.setattr(plain, "add_masks", stall)
    importing, _ = forms(page)
    importing.locator("[name=source]").select_option("path")
    importing.get_by_label("Folder or file").fill(str(tmp_path / "take"))
    expect(submit(importing).get_by_role("alert")).to_contain_text("take does not exist")

    write_picture(tmp_path / "take" / "ego.jpg")
    importing.get_by_role("button", name="Import").dblclick()
    told = importing.locator(".cv-task")
    expect(told).to_contain_text("0 takes and 0 masks so far")
    page.reload()
    told.get_by_role("button", name="Cancel").click()
    expect(told.get_by_role("status")).to_have_text("Cancelled.")
    expect(importing.get_by_role("button", name="Import")).to_be_enabled()
    assert not workspace.jobs.running()
    with workspace.project.read() as reader:
        assert not reader.takes()


def test_the_ticked_takes_are_handed_to_the_forms(page, workspace, tmp_path):
    for name in ("one", "two", "three"):
        create_take(workspace, name, write_picture(tmp_path / f"{name}.jpg"), [], copy=False)
    ticks = open_tab(page, "Takes").get_by_label("Choose", exact=True)
    ticks.nth(0).check(), ticks.nth(2).check()
    for button, tab in [("Export…", "#import"), ("Pre-label…", "#prelabel")]:
        page.get_by_role("button", name=button).click()
        expect(page.locator(f"{tab} .cv-picked")).to_have_text(["one", "three"])
        page.go_back()
