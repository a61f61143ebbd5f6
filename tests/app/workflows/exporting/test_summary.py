import pytest

from app.errors import UserError
from app.project import How
from app.workflows.exporting import export
from app.workflows.takes import create_take, set_removed
from tests.datasets import put, ring
from tests.media_files import write_frames

MASK_FORMATS = ["coco", "png", "egoexo4d", "challenge", "objectrelator", "mp4"]


@pytest.fixture
def take(workspace, tmp_path):
    ego, exo = (write_frames(tmp_path / "in" / name, range(3)) for name in ("ego", "exo"))
    return create_take(workspace, "kitchen", ego, [exo], copy=False)


@pytest.mark.parametrize("format", MASK_FORMATS)
def test_an_empty_export_says_so_and_why(workspace, take, tmp_path, format):
    put(workspace, "cup", "ego", 0, ring(), How.TRACKED)
    summary = export(workspace, tmp_path / "out", format, pictures=False)
    assert summary.is_empty
    assert summary.lines() == [
        "Exported no masks of 1 take.",
        "Left out 1 suggested mask that nobody has accepted.",
        "Nothing is accepted in 1 take: kitchen.",
    ]


def test_a_removed_take_is_refused_by_name(workspace, take, tmp_path):
    set_removed(workspace, take, True)
    with pytest.raises(UserError, match="kitchen was removed"):
        export(workspace, tmp_path / "out", "coco", [take])
