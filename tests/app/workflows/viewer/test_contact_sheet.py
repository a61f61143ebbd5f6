import io
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from app.masks.rle import mask_to_rle
from app.project import Mark
from app.workflows.takes import create_take, set_offset
from app.workflows.viewer import contact_sheet
from app.workflows.viewer.contact_sheet import CropRequest, SheetRequest
from tests.media_files import write_picture
from tests.scenes import Person, square, suggest_everywhere, video_take


def sheet(workspace, every=1):
    index = contact_sheet.index(workspace, SheetRequest(object_id=1, every=every))
    return index, contact_sheet.columns(workspace, SheetRequest(object_id=1, every=every, numbers=index.numbers))


@pytest.mark.parametrize("every", [1, 0.2, None])
def test_each_label_is_in_one_column_whose_range_decides_no_other(workspace, tmp_path, every):
    person = Person(workspace, video_take(workspace, tmp_path, (50, 30), (50, Fraction(30000, 1001))))
    set_offset(workspace, person.views[1].id, -0.7)
    suggest_everywhere(workspace, 1, 1, range(50))
    left = 100
    for column in sheet(workspace, every)[1]:
        person.do("clear_range", start=column.start, end=column.end)
        left -= sum(1 + cell.others for cell in column.cells)
        assert column.cells and sheet(workspace, 100)[0].counts["suggested"] == left
    assert left == 0


def test_a_doubtful_label_stands_for_its_column_and_only_that_one_can_be_accepted(workspace, tmp_path):
    person = Person(workspace, video_take(workspace, tmp_path, (30, 10), (30, 10)))
    suggest_everywhere(workspace, 1, 1, range(30), doubtful=lambda place: place[1:] in [(2, 6), (2, 12)])
    index, (_, column, *_) = sheet(workspace)
    assert [(cell.frame, cell.others) for cell in column.cells] == [(10, 9), (12, 9)]
    assert [(doubt.view_id, doubt.first, doubt.last) for doubt in index.doubts] == [(2, 1, 1), (2, 1, 1)]
    person.do("accept_range", start=column.start, end=column.end, views=[2], looked_at=[column.cells[1].revision])
    with workspace.project.read() as reader:
        accepted = [place[1:] for place, _ in reader.annotations(1, marks=[Mark.ACCEPTED])]
    assert accepted == [(2, frame) for frame in range(5, 15) if frame != 6]


@pytest.mark.parametrize(("x", "y", "side"), [(1000, 500, 12), (0, 1188, 12), (600, 300, 400)])
def test_a_crop_enlarges_the_object_and_lies_under_a_mask_of_another_resolution(workspace, tmp_path, x, y, side):
    picture = write_picture(tmp_path / "a.png", np.dstack([255 * square((1200, 1600), x, y, side).view(np.uint8)] * 3))
    create_take(workspace, "a", picture, [], copy=False)
    suggest_everywhere(workspace, 1, 1, [0], mask_to_rle(square((600, 800), x // 2, y // 2, side // 2)))
    [cell] = sheet(workspace)[1][0].cells
    wanted = [vars(cell), vars(cell) | {"frame": 7}]
    pictures, blurred, errors = contact_sheet.crops(workspace, CropRequest(crops=wanted, side=128, rough=True))
    left, top, right, bottom = Image.open(io.BytesIO(pictures[0])).convert("L").point(lambda v: v > 127).getbbox()
    zoom = 128 / cell.window.width
    expected = zoom * (np.array([x, y, x + side, y + side]) - cell.window[:2] * 2)
    assert [left, top, right, bottom] == pytest.approx(expected, abs=1) and right - left >= 48
    assert not blurred and "has no frame 7" in errors[1]
