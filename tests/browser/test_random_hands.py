"""Somebody presses keys and draws at random, well ahead of a slow server."""

import random
import time

import pytest

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows import annotate
from benchmarks.browser import SESSION
from tests.browser.hands import EGO, drag, on_frame, saved, stored
from tests.scenes import square, video_take

KEYS = "b b e Enter v a w m n h Backspace Delete Shift+F Escape ArrowUp ArrowDown ArrowDown ArrowLeft ArrowRight j"
KEYS += " Control+z Control+z Control+y l Shift+L"
WATCH = f"""() => {{
    const {{ outbox }} = {SESSION}, push = outbox.push.bind(outbox);
    window.shown = {{}};
    const onShow = () => ({{
        name: document.querySelector(".cv-objects [aria-selected=true] .cv-label")?.textContent,
        frames: [...document.querySelectorAll(".cv-pane:not([hidden])")].map((pane) => [
            pane.pane.view.id, Number(pane.dataset.frame),
        ]),
    }});
    // A stroke's target is what it began on. A late answer may change the page before it ends.
    let pressed;
    addEventListener("pointerdown", () => (pressed = onShow()), true);
    outbox.push = (edit, selection) => {{
        window.shown[edit.token] = edit.points ? pressed : onShow();
        push(edit, selection);
    }};
}}"""


def accepted(workspace):
    return {place: own.rle for place, own in stored(workspace).items() if own.how == How.IMPORTED}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(1, 10))])
def test_only_what_is_on_show_changes_and_all_can_be_undone(
    workspace, tmp_path, squares, url, new_page, monkeypatch, seed
):
    video_take(workspace, tmp_path)
    with workspace.project.write() as writer:
        step = writer.begin_step(1, "labels.json", "import", undoable=False)
        names = {writer.add_object(step, name, "labels.json"): name for name in ("cup", "pan", "lid")}
        for key in names:
            label = Annotation(State.ACCEPTED, mask_to_rle(square((64, 96), 20 * key, 20)), How.IMPORTED, "labels.json")
            writer.put(step, [(Place(key, view, frame), label) for view in (1, 2) for frame in range(6)])
    start, apply, lost = stored(workspace), annotate.apply, []
    hands, delays = random.Random(seed), random.Random(seed)

    def slowly(own, edit):
        time.sleep(delays.choice([0, 0, 0.05, 0.2]))
        before, outcome = accepted(workspace), apply(own, edit)
        lost.extend((edit, place) for place in before.keys() - accepted(workspace).keys())
        return outcome

    monkeypatch.setattr(annotate, "apply", slowly)
    page = new_page(url)
    on_frame(page, EGO, 0)
    page.evaluate(WATCH)
    page.keyboard.press("b")
    for _ in range(150):
        if hands.random() < 0.8:
            page.keyboard.press(hands.choice(KEYS.split()))
        elif page.locator(".cv-pane").nth(view := hands.randrange(2)).is_visible():
            drag(page, view, *((hands.uniform(5, 90), hands.uniform(5, 60)) for _ in range(2)))
    saved(page)
    shown = page.evaluate("window.shown")
    assert lost
    for edit, (key, view, frame) in (each for each in lost if each[0].kind not in ("undo", "redo")):
        assert shown[edit.token].get("name") == names[key], edit
        assert edit.kind == "delete" or [view, frame] in shown[edit.token]["frames"], edit

    monkeypatch.setattr(annotate, "apply", apply)
    while page.evaluate(f"{SESSION}.contents.undo"):
        page.keyboard.press("Control+z")
        page.evaluate(f"{SESSION}.outbox.drained()")
    workspace.jobs.wait()
    assert stored(workspace) == start
