"""What a person does and sees on the page. Points are in the pictures' own pixels."""

from contextlib import contextmanager

from playwright.sync_api import expect

from benchmarks.browser import ON_SCREEN

EGO, EXO = 0, 1


def pane(page, view):
    return page.locator(".cv-pane").nth(view)


def at(page, view, point):
    """Return where a point of the picture is on the screen."""
    return pane(page, view).evaluate(ON_SCREEN, list(point))


def click(page, view, point, **options):
    page.mouse.click(*at(page, view, point), **options)


def drag(page, view, *points):
    page.mouse.move(*at(page, view, points[0]))
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*at(page, view, point), steps=3)
    page.mouse.up()


def paint(page, view, *points):
    page.keyboard.press("b")
    drag(page, view, *points)


def painted(page, view, point):
    """Say whether the selected object's mask is drawn over a point."""
    return all_painted(page, view, [point])[0]


def all_painted(page, view, points):
    script = """({ pane }, points) => points.map((point) => {
        const [x, y] = pane.viewport.toPane(point).map((value) => Math.floor(value * devicePixelRatio));
        return pane.paint.getContext("2d").getImageData(x, y, 1, 1).data[3] > 128;
    })"""
    return pane(page, view).evaluate(script, [list(point) for point in points])


@contextmanager
def holding_an_edit(page):
    """Keep the first edit that is made inside from the server. Afterwards its route is in the list."""
    held = []
    page.route("**/api/edit", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/edit"):
        yield held
    while not held:
        page.evaluate("0")  # Playwright calls handlers only while it is being called itself.


def saved(page):
    expect(page.locator("#annotate .cv-saved")).to_have_attribute("data-state", "saved")


def marked(page, view, mark):
    expect(pane(page, view)).to_have_attribute("data-mark", mark)


def on_frame(page, view, frame):
    expect(pane(page, view)).to_have_attribute("data-frame", str(frame))


def stored(workspace, take_id=1):
    with workspace.project.read() as reader:
        return dict(reader.annotations(take_id))


def open_tab(page, label):
    page.get_by_role("tab", name=label, exact=True).click()
    expect(page.get_by_role("tab", name=label, exact=True)).to_have_attribute("aria-selected", "true")
    tab = page.locator(".tabitem:visible .cv[data-ready]")
    tab.wait_for()
    return tab


def pick(form, noun, name):
    form.get_by_role("button", name=f"Choose a {noun}").click()
    form.page.keyboard.type(name)
    form.page.keyboard.press("Enter")
    expect(form.locator(".cv-picked").last).to_have_text(name)


def submit(form):
    """Return where the form will say how it went."""
    form.locator(".cv-primary.cv-starts").first.click()
    return form.locator(".cv-task")
