import sys

from playwright.sync_api import expect

from tests.browser.conftest import browser, new_page  # noqa: F401
from tests.browser.hands import EXO, marked, on_frame, painted
from tests.crossview.labels import CUP
from tests.media_files import write_picture
from tests.servers import serving


def test_an_open_page_shows_a_suggestion_and_the_program_sees_it_accepted(project, tmp_path, new_page):  # noqa: F811
    take = project.add_take(*(write_picture(tmp_path / f"{view}.png") for view in ("ego", "cam01")))
    with serving([sys.executable, "-m", "app.cli", "serve", "--project", project.folder]) as url:
        on_frame(page := new_page(url), EXO, 0)
        take.suggest("teacup", "cam01", 0, CUP, model="mine", score=0.8)
        page.get_by_text("teacup").first.click()
        marked(page, EXO, "suggested")
        assert painted(page, EXO, (25, 45)) and not painted(page, EXO, (70, 45))
        page.keyboard.press("Enter")
        marked(page, EXO, "accepted")
        expect(page.locator(".cv-saved")).to_have_attribute("data-state", "saved")
    assert [(mask.object.name, mask.model) for mask in take.masks()] == [("teacup", "mine")]
    assert not take.suggest("teacup", "cam01", 0, ~CUP, model="mine")
