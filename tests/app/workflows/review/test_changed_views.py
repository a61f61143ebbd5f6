"""A run outlives changes to the views that it was made on."""

import pytest

from app.workflows import takes
from app.workflows.review import gallery
from tests.runs import TRUTHS, labelled_takes, predict
from tests.scenes import Person

EVERY = gallery.Filter(run="first")


def cases(workspace):
    return gallery.page(workspace, EVERY, 0, 100)["cases"]


@pytest.mark.parametrize("view", [0, 1])
def test_a_removed_views_cases_leave_review_until_it_is_restored(workspace, tmp_path, squares, view):
    labelled_takes(workspace, tmp_path)
    predict(workspace)
    before, name = cases(workspace), Person(workspace, 1).views[view].name
    takes.set_view_removed(workspace, 1, name, True)
    assert {case["take"] for case in cases(workspace)} == {"garage"}
    predict(workspace, "second")
    assert len(gallery.selected(workspace, gallery.Filter(run="second"))) == len(TRUTHS)
    takes.set_view_removed(workspace, 1, name, False)
    assert cases(workspace) == before
