from playwright.sync_api import expect

from app.ui import server
from app.workflows.team import accounts
from tests.browser.hands import EGO, click, drag, holding_an_edit, on_frame, paint, painted, saved
from tests.scenes import photo_take, video_take
from tests.servers import proxy, running


def log_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill("password")
    page.keyboard.press("Enter")
    on_frame(page, EGO, 0)
    return page


def test_two_people_behind_a_prefix_log_in_cross_each_other_and_share_out_takes(
    workspace, tmp_path, squares, new_page, cheap_passwords
):
    for name in ("first", "<i>second</i>"):
        photo_take(workspace, tmp_path, name=name.replace("/", ""))
    for name in ("Ana", "Ben"):
        accounts.add(workspace.project, name, "password")
    with running(server.launch(workspace, root_path="/tools/cv")) as url, proxy(url, "/tools/cv") as address:
        ana, ben = (log_in(new_page(f"{address}/tools/cv", ready=False), name) for name in ("Ana", "Ben"))
        paint(ana, EGO, (10, 10), (20, 10))
        ben.locator(".cv-objects .cv-row").click()

        with holding_an_edit(ben) as held:
            ben.keyboard.press("e")
            drag(ben, EGO, (20, 10), (20, 30))
        paint(ana, EGO, (20, 30), (80, 30))
        saved(ana)
        held[0].continue_()
        expect(ben.locator(".cv-toasts .cv-failure")).to_contain_text("Ana had just edited the same part")
        expect(ana.locator(".cv-toasts .cv-failure")).to_contain_text("Ben edited the same part")
        assert painted(ben, EGO, (75, 30)) and not painted(ben, EGO, (20, 30))
        ben.keyboard.press("Shift+H")
        versions = ben.locator(".cv-history section").first.locator("button")
        expect(versions.locator("b")).to_have_text(["Ben", "Ana", "Ana"])
        versions.nth(1).click()
        saved(ben)
        assert painted(ben, EGO, (20, 30))

        ben.keyboard.press("Shift+D")
        expect(ana.get_by_label("The take's status")).to_have_value("done")
        ana.get_by_role("tab", name="Takes").click()
        second = ana.locator(".cv-takes tbody tr").nth(1)
        second.get_by_label("assignee").select_option(label="Ben")
        cells = "Anaadmin - 1 - - Benannotator 1 - - 1".replace("-", "\N{EN DASH}").split()
        expect(ana.locator(".cv-people tbody td")).to_have_text(cells)
        second.get_by_role("button", name="<i>second<i>").click()
        expect(ana.locator(".cv-progress span")).to_have_text("Ben")

        accounts.set_password(workspace.project, "Ben", "password")
        paint(ben, EGO, (40, 55), (50, 55))
        expect(ben.locator(".cv-saved")).to_contain_text("not logged in")
        ben.get_by_role("button", name="Log in").click()
        log_in(ben, "Ben").wait_for_selector(".cv[data-ready]")
        saved(ben)
        assert painted(ben, EGO, (45, 55))
        ben.get_by_role("button", name="Log out").click()
        expect(ben.get_by_label("Password")).to_be_visible()


def test_a_take_is_sent_back_mended_by_keyboard_approved_and_reopened(
    workspace, tmp_path, squares, new_page, cheap_passwords, url
):
    photo_take(workspace, tmp_path, name="first")
    video_take(workspace, tmp_path)
    accounts.add(workspace.project, "Ben", "password", "reviewer")
    accounts.add(workspace.project, "Ana", "password")
    ana = log_in(new_page(f"{url}#annotate?take=2", ready=False), "Ana")
    status = ana.get_by_label("The take's status")
    expect(ana.get_by_role("tab", name="Models")).to_be_hidden()
    paint(ana, EGO, (20, 20))
    ana.keyboard.press("Shift+G")
    expect(ana.locator(".cv-failure")).to_contain_text("Only a reviewer")
    ana.keyboard.press("Shift+D")

    ben = log_in(new_page(url, ready=False), "Ben")
    ben.get_by_role("button", name="1 to review").click()
    ben.locator(".cv-objects .cv-row").click()
    for _ in range(3):
        ben.keyboard.press("ArrowRight")
    on_frame(ben, EGO, 3)
    ben.keyboard.press("Shift+N")
    click(ben, EGO, (30, 30))
    ben.keyboard.type("<b>Missed</b> here")
    ben.get_by_role("button", name="Send back").dblclick()
    expect(status).to_have_value("sent back")

    ana = log_in(new_page(url, ready=False), "Ana")
    expect(ana.locator("#sent-back button")).to_be_focused()
    ana.keyboard.press("Enter")
    on_frame(ana, EGO, 3)
    expect(ana.locator(".cv-threads [aria-current=true] p")).to_have_text("Ben <b>Missed</b> here")
    paint(ana, EGO, (30, 30))
    ana.keyboard.press("Shift+W")
    ana.keyboard.type("Added")
    ana.keyboard.press("Enter")
    expect(ben.locator(".cv-threads")).to_contain_text("Ana Added")
    ana.keyboard.press("Shift+K")
    expect(ben.locator(".cv-threads")).to_contain_text("Resolved by Ana")
    ana.keyboard.press("Shift+D")
    ben.get_by_role("button", name="Approve").click()
    expect(status).to_have_value("reviewed")
    ana.keyboard.press("Control+z")
    expect(status).to_have_value("in progress")
