import pytest
from playwright.sync_api import expect

from app.workflows.viewer import prefetch
from tests import studio
from tests.browser.hands import marked, paint, pane
from tests.browser.test_takes_tab import open_tab, press
from tests.studio import CUP

CAMERAS = [*studio.cameras(2), studio.camera_at((3.5, 0.3, 1.5), aim=(9, 0, 1))]
IS_DRAWN_AT = """([view, point]) => {
    const { pane } = document.querySelectorAll(".cv-pane")[view];
    const [x, y] = pane.viewport.toPane(point).map((value) => Math.floor(value * devicePixelRatio));
    return pane.lines.getContext("2d").getImageData(x, y, 1, 1).data[3] > 0;
}"""


@pytest.mark.usefixtures("squares")
def test_an_uploaded_calibration_draws_the_epipolar_line(url, new_page, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(prefetch, "prepare", lambda *_: None)
    _, file = studio.photographed_take(workspace, tmp_path, CAMERAS)
    page = new_page(url)
    expect(page.locator(".cv-cameras")).to_have_text("Cameras: unknown")
    tab = open_tab(page)
    tab.get_by_role("button", name="Settings").click()
    tab.get_by_label("A calibration's files").set_input_files(file)
    expect(tab.locator(".cv-calibration")).to_have_text("Calibrated by rig.json: cam0, cam1, cam2.")
    press(tab, "Annotate it")
    expect(page.locator(".cv-cameras")).to_have_text("Cameras: calibrated")

    paint(page, 0, studio.pixel(CAMERAS[0], CUP))
    marked(page, 2, "suggested_not_visible")
    expect(pane(page, 2).locator(".cv-held")).to_contain_text("Out of view")
    page.keyboard.press("c")
    page.wait_for_function(IS_DRAWN_AT, arg=[1, studio.pixel(CAMERAS[1], CUP)])
    assert not page.evaluate(IS_DRAWN_AT, [1, studio.pixel(CAMERAS[1], (0, 0, 2))])

    open_tab(page).get_by_role("button", name="Settings").click()
    press(tab, "Remove calibration")
    press(tab, "Annotate it")
    expect(page.locator(".cv-cameras")).to_have_text("Cameras: unknown")
    expect(pane(page, 2).locator(".cv-held")).to_be_empty()
