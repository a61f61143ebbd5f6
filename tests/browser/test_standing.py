"""The page says when its visit, or its login, is over, and an account stays in its folders."""

import pytest
from playwright.sync_api import expect

from app.ui import server
from app.workflows.team import accounts
from tests.app.ui.test_demo import visitors  # noqa: F401
from tests.browser.hands import EGO, open_tab, paint, saved, submit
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
    tab = open_tab(ana, "Import & export")
    importing, exporting = tab.locator(".cv-importing"), tab.locator(".cv-exporting")
    importing.locator("[name=source]").select_option("path")
    for folder, told in [("private", "--allow"), ("allowed", "Imported 1 new take")]:
        importing.get_by_label("Folder or file").fill(str(write_picture(tmp_path / folder / "ego.jpg")))
        expect(submit(importing)).to_contain_text(told)
    exporting.locator("[name=target]").select_option("folder")
    exporting.locator("[name=folder]").fill(str(tmp_path / "out"))
    expect(submit(exporting)).to_contain_text("--allow")
    assert not (tmp_path / "out").exists()
    paint(ben, EGO, (40, 40))
    saved(ben)
    expect(ben.locator(".cv-failure")).to_have_count(0)

    exporting.locator("[name=target]").select_option("download")
    address = submit(exporting).get_by_role("link").get_attribute("href")
    assert [each.request.get(address).status for each in (ana, ben)] == [200, 400]

    accounts.set_password(workspace.project, "Ana", "password")
    submit(exporting)
    expect(ana.locator("#standing")).to_contain_text("login has ended")
