"""The whole job on a real pair of photos, with the real models."""

import re

from playwright.sync_api import expect
from pycocotools.coco import COCO

from tests.browser.hands import EGO, EXO, click, marked, paint, painted, pane, saved
from tests.model_zoo.objectrelator.checkpoints import write_tiny
from tests.scenes import BASKET, CAN, HOLDER, sample_take

CORNER = (600, 440)


def test_click_match_correct_reload_and_export(workspace, url, new_page):
    workspace.models.choose(matcher="zeroshot")
    sample_take(workspace)
    page = new_page(url)
    # The second click is made while the first still waits for the models.
    click(page, EGO, HOLDER[EGO])
    click(page, EGO, CAN[EGO])
    expect(page.locator(".cv-objects .cv-row")).to_have_count(2)
    saved(page)
    marked(page, EXO, "suggested")
    assert painted(page, EGO, CAN[EGO]) and painted(page, EXO, CAN[EXO])
    expect(pane(page, EXO).locator(".cv-source")).to_contain_text("zeroshot")
    expect(page.get_by_label("Description")).to_have_value(re.compile(r"\w \w"))

    paint(page, EXO, CORNER)
    marked(page, EXO, "accepted")
    page.keyboard.press("F2")
    page.keyboard.type("soda can\n")
    saved(page)

    page.reload()
    marked(page, EXO, "accepted")
    assert painted(page, EXO, CORNER)
    expect(page.locator(".cv-name")).to_have_value("soda can")

    page.keyboard.press("Control+e")
    page.locator(".cv-export").get_by_label("With the labelled frames").uncheck()
    page.locator(".cv-export").get_by_label("partly labelled").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    coco = COCO(download.value.path())
    masks = [
        coco.annToMask(annotation) for annotation in coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["soda can"])))
    ]
    assert len(coco.anns) == 3, "the other object's match is only suggested"
    assert any(mask[CORNER[::-1]] and mask[CAN[EXO][::-1]] for mask in masks)


def test_a_wrong_match_is_repaired_and_two_matchers_are_compared(workspace, namer, url, new_page, tmp_path):
    workspace.models.choose(matcher="zeroshot", objectrelator=str(write_tiny(tmp_path / "tiny")))
    sample_take(workspace)
    page = new_page(url)
    click(page, EGO, CAN[EGO])
    marked(page, EXO, "suggested")

    page.keyboard.press("k")
    source = pane(page, EXO).locator(".cv-source")
    expect(source).to_contain_text(re.compile("untrained.*zeroshot"))
    page.keyboard.press("k")
    page.keyboard.press("Shift+M")
    expect(page.locator(".cv-why")).to_contain_text("objectrelator")
    expect(source).to_contain_text("untrained")
    expect(source).not_to_contain_text("zeroshot")

    click(page, EXO, BASKET[EXO])
    marked(page, EXO, "accepted")
    assert painted(page, EXO, BASKET[EXO]) and not painted(page, EXO, CAN[EXO])
