"""The page says when its visit, or its login, is over, and an account stays in its folders."""

import pytest
from playwright.sync_api import expect

from app.ui import server
from app.workflows.team import accounts
from tests.app.ui.test_demo import visitors  # noqa: F401
from tests.browser.hands import EGO, paint, saved
from tests.browser.test_team import log_in
from tests.media_files import write_picture
from tests.scenes import photo_take
from tests.servers import running

pytestmark = pytest.mark.usefixtures("squares", "cheap_passwords")


def test_a_visitor_is_told_that_work_is_temporary_and_when_it_has_gone(visitors, workspace, new_page):  # noqa: F811
    with running(server.launch_demo(visitors)) as url:
        page = new_page(url)
        expect(page.get_by_role("note")).to_contain_text("temporary")
        paint(page, EGO, (40, 40))
        expect(page.locator("#annotate .cv-saved")).to_have_text("Saved for this visit")
        (visit,) = visitors._visits.values()
        visit.jobs.wait()
        visitors._visits.clear()
        visit.changes.record()
        expect(page.locator("#standing")).to_contain_text("has ended, and its work was deleted")
        expect(page.locator("#annotate .cv-saved")).to_have_attribute("data-state", "unsaved")
        page.get_by_role("button", name="Start again").click()
        expect(page.get_by_role("note")).to_contain_text("Your last visit has expired")
        paint(page, EGO, (40, 40))
        saved(page)
        visit.close()


def test_accounts_keep_to_their_folders_and_their_own_errors(workspace, tmp_path, url, new_page):
    photo_take(workspace, tmp_path)
    for name in ("Ana", "Ben"):
        accounts.add(workspace.project, name, "password")
    workspace.allowed_folders.append(tmp_path / "allowed")
    ana, ben = (log_in(new_page(url, ready=False), name) for name in ("Ana", "Ben"))
    ana.get_by_role("tab", name="Import & export").click()
    ana.get_by_label("Path on disk", exact=True).check()
    for folder, told in [("private", "--allow"), ("allowed", "Imported 1 new take")]:
        ana.get_by_label("Folder or file to import").fill(str(write_picture(tmp_path / folder / "ego.jpg")))
        ana.locator("#import-start").click()
        expect(ana.locator("#import-told")).to_contain_text(told)
    ana.get_by_label("Folder on disk").check()
    ana.get_by_label("Folder to export to").fill(str(tmp_path / "out"))
    ana.locator("#export-start").click()
    expect(ana.locator("#export-told")).to_contain_text("--allow")
    assert not (tmp_path / "out").exists()
    paint(ben, EGO, (40, 40))
    saved(ben)
    expect(ben.locator(".cv-failure")).to_have_count(0)

    accounts.set_password(workspace.project, "Ana", "password")
    ana.locator("#export-start").click()
    expect(ana.locator("#standing")).to_contain_text("login has ended")
