import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from app.masks.rle import mask_to_rle, rle_to_mask
from app.project import Annotation, How, Place, State
from tests.browser.hands import EGO, EXO, all_painted, at, click, drag, marked, paint, painted, pane, saved, stored
from tests.media_files import write_picture
from tests.scenes import photo_take, square

pytestmark = pytest.mark.usefixtures("squares")


def test_the_corners_of_a_letterboxed_picture_are_its_corner_pixels(workspace, tmp_path, url, new_page):
    photo_take(workspace, tmp_path, (200, 50))
    page = new_page(url, device_scale_factor=2)
    page.keyboard.type("b" + "[" * 12)
    box = pane(page, EGO).locator(".cv-surface").bounding_box()
    height = box["width"] / 4
    top = box["y"] + (box["height"] - height) / 2
    for x in (box["x"] + 1, box["x"] + box["width"] - 1):
        for y in (top + 1, top + height - 1):
            page.mouse.click(x, y)
    saved(page)
    assert np.argwhere(rle_to_mask(stored(workspace)[1, 1, 0].rle)).tolist() == [[0, 0], [0, 199], [49, 0], [49, 199]]


def test_masks_are_drawn_exactly_and_in_place_whatever_their_resolution(workspace, tmp_path, url, new_page):
    take_id = photo_take(workspace, tmp_path, (960, 540))
    cells = np.random.default_rng(0).random((9, 16)) < 0.5
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, "file", "import")
        mask = Annotation(State.ACCEPTED, mask_to_rle(np.kron(cells, np.ones((240, 240), bool))), How.IMPORTED, "file")
        writer.put(step, [(Place(writer.add_object(step, "noise"), 1, 0), mask)])
    page = new_page(url)
    page.keyboard.press("ArrowDown")
    points = [(60 * x + 5, 60 * y + 55) for y in range(9) for x in range(16)]
    assert all_painted(page, EGO, points) == cells.ravel().tolist()


def test_strokes_show_before_the_server_answers_and_survive_a_change_of_tab(workspace, tmp_path, url, new_page):
    photo_take(workspace, tmp_path)
    page, held = new_page(url), []
    page.route("**/api/edit", lambda route: held.append(route))
    paint(page, EGO, (20, 30), (70, 30))
    page.keyboard.press("e")
    drag(page, EGO, (45, 30))
    expect(page.locator(".cv-saved")).to_have_text("Saving…")
    page.get_by_role("tab", name="Takes").click()
    page.get_by_role("tab", name="Annotate").click()
    assert [painted(page, EGO, (x, 30)) for x in (20, 45, 70)] == [True, False, True]
    assert stored(workspace) == {}
    page.unroute("**/api/edit")
    saved(page)
    assert rle_to_mask(stored(workspace)[1, 1, 0].rle)[30, [20, 45, 70]].tolist() == [True, False, True]

    for expected in ([True, True, True], [False, False, False]):
        page.keyboard.press("Control+z")
        saved(page)
        assert [painted(page, EGO, (x, 30)) for x in (20, 45, 70)] == expected


def test_deciding_by_keyboard(workspace, tmp_path, url, new_page):
    photo_take(workspace, tmp_path)
    page = new_page(url)
    paint(page, EGO, (40, 40))
    marked(page, EXO, "suggested")
    thumbnails = pane(page, EXO).locator(".cv-alternatives button")
    expect(thumbnails).to_have_count(3)
    page.keyboard.press("a")
    expect(thumbnails.nth(1)).to_have_attribute("aria-pressed", "true")
    assert painted(page, EXO, (25, 10)) and not painted(page, EXO, (5, 10))
    for key, mark in [("v", "not_visible"), ("Control+z", "suggested"), ("Enter", "accepted")]:
        page.keyboard.press(key)
        marked(page, EXO, mark)

    page.keyboard.press("h")
    assert not painted(page, EGO, (40, 40))
    page.keyboard.press("Delete")
    expect(page.locator(".cv-objects .cv-row")).to_have_count(0)

    page.keyboard.press("?")
    keys = page.locator(".cv-help kbd").all_inner_texts()
    assert len(keys) == len(set(keys)) > page.locator(".cv [data-action]").count()


def test_a_finger_paints_and_two_fingers_zoom(workspace, tmp_path, url, new_page):
    photo_take(workspace, tmp_path)
    page = new_page(url, has_touch=True)
    page.get_by_role("button", name="Brush").tap()
    devtools = page.context.new_cdp_session(page)

    def touch(kind, *points):
        fingers = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
        devtools.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})

    touch("Start", at(page, EGO, (10, 10)))
    touch("Move", at(page, EGO, (30, 10)))
    touch("End")
    marked(page, EGO, "accepted")
    before = stored(workspace)[1, 1, 0]
    x, y = at(page, EGO, (48, 32))
    touch("Start", (x - 40, y), (x + 40, y))
    touch("Move", (x - 120, y), (x + 120, y))
    touch("End")
    page.wait_for_function("document.querySelector('.cv-pane').pane.viewport.zoom > 2.9")
    saved(page)
    assert stored(workspace)[1, 1, 0] == before

    for kind, point in [("mousePressed", (44, 32)), ("mouseMoved", (52, 32)), ("mouseReleased", (52, 32))]:
        x, y = at(page, EGO, point)
        pen = {"pointerType": "pen", "button": "left", "buttons": int(kind != "mouseReleased"), "clickCount": 1}
        devtools.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **pen})
    saved(page)
    assert rle_to_mask(stored(workspace)[1, 1, 0].rle)[[10, 32], [20, 48]].all()


def test_browser_memory_stays_flat_over_200_strokes_on_a_4k_picture(workspace, tmp_path, url, new_page):
    photo_take(workspace, tmp_path, (3840, 2160), exos=1)
    page = new_page(url)
    devtools = page.context.new_cdp_session(page)
    paint(page, EXO, (10, 10))
    left, top = at(page, EGO, (0, 0))

    def memory_after(rows):
        for row in rows:
            for column in range(20):
                page.mouse.click(left + 20 + 30 * column, top + 20 + 30 * row)
        saved(page)
        devtools.send("HeapProfiler.collectGarbage")
        usage = devtools.send("Runtime.getHeapUsage")
        return sum(usage[part] for part in ("usedSize", "embedderHeapUsedSize", "backingStorageSize"))

    early = memory_after(range(2))
    assert memory_after(range(2, 10)) - early < 8 << 20
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.includes(':edit:')).length") == 0


def test_two_dropped_photos_start_a_take_and_names_stay_text(workspace, tmp_path, page):
    name = '<img src=x onerror="throw 1"> café/"1"'
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = write_picture(tmp_path / "côté.JPG", exif=exif).read_bytes()
    script = """(files) => {
        const transfer = new DataTransfer();
        for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
    }"""

    def drop(*files):
        transfer = page.evaluate_handle(script, [(file, list(content)) for file, content in files])
        page.dispatch_event(".cv", "drop", {"dataTransfer": transfer})
        page.keyboard.type(f"{name}\n")

    drop(("room.jpg", turned), ("cut.jpg", turned[:-200]))
    expect(page.locator(".cv-new .cv-error")).to_contain_text("cut.jpg")
    with workspace.project.read() as reader:
        assert reader.takes() == []
    page.keyboard.press("Escape")
    drop(("côté.JPG", turned), ("ego <b>.jpg", turned))
    expect(page.locator(".cv-take-name")).to_have_text(name)
    expect(pane(page, EXO).locator(".cv-view-name")).to_have_text("côté")
    expect(pane(page, EGO)).to_have_attribute("data-frame", "0")

    page.keyboard.press("b")
    click(page, EGO, (30, 90))
    marked(page, EXO, "suggested")
    assert rle_to_mask(stored(workspace)[1, 1, 0].rle).shape == (96, 64)
    page.keyboard.press("F2")
    page.keyboard.type(f"{name}\n")
    expect(page.locator(".cv-label")).to_have_text(name)


def test_the_names_of_close_objects_hide_neither_each_other_nor_the_objects(page):
    corners = [(90, 60), (90, 76), (104, 68)]
    rles = [mask_to_rle(square((200, 300), x, y, 10)).to_coco() for x, y in corners]
    rles.append(mask_to_rle(np.zeros((200, 300), bool)).to_coco())
    script = """async (rles) => {
        const { drawTags } = await import("./crossview/static/tags.js");
        const [context, boxes] = [document.createElement("canvas").getContext("2d"), []];
        context.fillRect = (...box) => boxes.push(box);
        const layer = { context, view: { width: 300, height: 200 }, scale: 1 };
        drawTags(layer, rles.map((rle) => ({ rle, colour: "red", text: "a cup", always: true })));
        // Unless it is pointed at, an object gets no tag that is larger than itself.
        drawTags(layer, [{ rle: rles[0], colour: "red", text: "a cup" }]);
        return boxes;
    }"""
    covered, tags = np.zeros((200, 300), int), np.rint(page.evaluate(script, rles)).astype(int).tolist()
    for x, y, width, height in tags + [[*corner, 10, 10] for corner in corners]:
        covered[y : y + height, x : x + width] += 1
    assert len(tags) == 3 and covered.max() == 1
