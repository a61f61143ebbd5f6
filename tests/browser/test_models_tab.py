import re
import threading

import pytest
from playwright.sync_api import expect

from app.workflows.runtime.models import Choices
from model_zoo.runtime import weights
from tests.browser import hands
from tests.model_zoo.cards import install_cards
from tests.model_zoo.describer.tiny import write_llava
from tests.model_zoo.hub import mock_hub

SAM = "facebook/sam2.1-hiera-small"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with mock_hub(monkeypatch, tmp_path / "cache") as hub:
        yield hub


def open_tab(page):
    expect(hands.open_tab(page, "Models")).to_contain_text("The matcher is zeroshot")
    return page.locator("#models .cv-task")


def press(page, name):
    page.locator("#models").get_by_role("button", name=name, exact=True).click()


def download(page, row):
    expect(page.get_by_role("button", name="Use these")).to_be_enabled()
    row.get_by_role("button", name="Download").click()


def test_a_model_is_downloaded_with_progress(page, hub, workspace):
    told = open_tab(page)
    row = page.locator(".cv-shelf tr").filter(has_text=SAM)
    expect(row).to_contain_text(re.compile(r"184 MB.*Apache-2\.0.*not downloaded", re.DOTALL))
    hub.status = 500
    download(page, row)
    expect(told.get_by_role("alert")).to_contain_text(f"crossview models fetch {SAM}")

    hub.status, hub.models[SAM] = None, {"config.json": b"{}", "model.safetensors": b"w" * 25_000_000}
    seen = threading.Event()
    workspace.changes.listeners.add(lambda: any(job.done > 1000 for job in workspace.jobs.running()) and seen.wait())
    download(page, row)
    try:
        expect(told).to_contain_text(re.compile(rf"Downloading {SAM} \(25 MB\): [1-9]\d%"))
    finally:
        seen.set()
    expect(told.get_by_role("status")).to_have_text(f"{SAM} is downloaded.")
    expect(row).not_to_contain_text("not downloaded")
    assert weights.is_cached(SAM)


def test_a_wrong_choice_changes_nothing_and_a_right_one_is_kept(page, workspace, tmp_path):
    told, field = open_tab(page), page.locator("#models [name=describer]")
    page.locator("#models [name=matcher]").select_option("zeroshot")
    field.fill("/no/<b>such</b>")
    press(page, "Use these")
    expect(told.get_by_role("alert")).to_contain_text("There is no folder '/no/<b>such</b>'")
    assert workspace.models.choices == Choices()

    folder = str(write_llava(tmp_path / "llava"))
    field.fill(folder)
    press(page, "Use these")
    expect(told.get_by_role("status")).to_contain_text("Saved.")
    expect(page.locator(".cv-machine")).to_contain_text("You chose it.")
    assert workspace.models.choices == Choices(matcher="zeroshot", describer=folder)
    page.reload()
    open_tab(page)
    expect(field).to_have_value(folder)


def test_the_light_head_is_fitted_and_undone(page, workspace, monkeypatch):
    told, undo = open_tab(page), page.get_by_role("button", name="Undo learning")
    expect(undo).to_be_disabled()
    press(page, "Learn from my corrections")
    expect(told.get_by_role("alert")).to_contain_text("Too few pairs")

    def fit(*_):
        workspace.models.choose(head="head")
        return "It is better."

    monkeypatch.setattr("app.workflows.train.zeroshot._train", fit)
    press(page, "Learn from my corrections")
    expect(told.get_by_role("status")).to_have_text("It is better.")
    expect(page.locator(".cv-machine")).to_contain_text("with your adapter")
    expect(page.get_by_role("button", name="Use these")).to_be_in_viewport(ratio=1)
    workspace.models.choose(head="a teammate's")
    undo.click()
    expect(told.get_by_role("alert")).to_contain_text("somebody has set the head")
    assert workspace.models.choices.head
    undo.click()
    expect(told).to_contain_text("no longer uses an adapter")
    expect(undo).to_be_disabled()


def test_a_tab_opened_earlier_keeps_what_a_teammate_has_chosen_since(page, workspace, tmp_path):
    told, field = open_tab(page), page.locator("#models [name=describer]")
    matcher = page.locator("#models [name=matcher]")
    mine, theirs = (str(write_llava(tmp_path / name)) for name in ("mine", "theirs"))
    workspace.models.choose(describer=theirs)
    matcher.select_option("zeroshot")
    press(page, "Use these")
    expect(told.get_by_role("status")).to_contain_text("Saved.")
    assert workspace.models.choices == Choices(matcher="zeroshot", describer=theirs)
    expect(field).to_have_value(theirs)

    workspace.models.choose(matcher="auto", describer=None)
    field.fill(mine)
    press(page, "Use these")
    expect(told.get_by_role("alert")).to_contain_text("somebody has set the describer to default")
    expect(matcher).to_have_value("auto")
    expect(field).to_have_value(mine)
    press(page, "Use these")
    expect(told.get_by_role("status")).to_contain_text("Saved.")
    assert workspace.models.choices == Choices(describer=mine)


def test_a_large_card_is_asked_about_llava(page, hub, monkeypatch):
    llava = "llava-hf/llava-1.5-7b-hf"
    hub.models[llava] = {"config.json": b"{}", "model.safetensors": b"w"}
    install_cards(monkeypatch, (8, 9), free=40e9)
    told, offer = open_tab(page), page.locator(".cv-offer")
    expect(offer).to_contain_text("about 14.1 GB")
    hub.stalled.add("model.safetensors")
    press(page, "Download and use it")
    expect(told).to_contain_text(f"Downloading {llava}")
    expect(told.get_by_role("button", name="Cancel")).to_be_in_viewport(ratio=1)
    told.get_by_role("button", name="Cancel").click()
    expect(told).to_contain_text("was stopped")
    assert not weights.is_cached(llava)
    hub.stalled.clear()
    press(page, "Download and use it")
    expect(told).to_contain_text("It describes objects from now on.")
    expect(offer).to_be_hidden()
