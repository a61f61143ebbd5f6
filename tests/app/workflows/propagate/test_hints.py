import numpy as np
import pytest

from tests.scenes import Person, photo_take, video_take

EGO, EXO, THIRD = 0, 1, 2


@pytest.fixture
def given(squares, monkeypatch):
    """The hints of each match."""
    seen = []

    def match_with(*arguments):
        seen.append(arguments[-1])
        return squares._match(*arguments[:-1])

    monkeypatch.setattr(squares, "uses_hints", True)
    monkeypatch.setattr(squares, "_match_with", match_with)
    return seen


def go_to(person, frame):
    person.frames = dict.fromkeys(person.frames, frame)


def test_the_nearest_correction_in_the_target_view_is_the_first_example(workspace, tmp_path, given):
    person = Person(workspace, video_take(workspace, tmp_path, (30, 30), (30, 30)))
    corrections = {}
    for frame in (2, 12, 28):
        go_to(person, frame)
        person.paint(40, 30, EXO, size=4 + frame)
        corrections[frame] = person.mask(EXO)
    go_to(person, 15)
    person.paint(10, 10)
    ((picture, mask),) = given[-1].examples
    assert np.array_equal(mask, corrections[12])
    assert np.array_equal(picture, workspace.picture(person.views[EXO], 12))


def test_accepted_masks_are_hints_and_suggestions_are_not(workspace, tmp_path, given):
    person = Person(workspace, photo_take(workspace, tmp_path, exos=2))
    person.paint(40, 30)
    assert len(given) == 2 and not any(hints.examples or hints.taken for hints in given)
    person.paint(60, 40, THIRD)
    corrected = person.mask(THIRD)
    person.paint(42, 30)
    assert [np.array_equal(mask, corrected) for _, mask in given[-1].examples] == [True]

    person.selected = None
    given.clear()
    person.paint(10, 10)
    assert [np.array_equal(mask, corrected) for hints in given for mask in hints.taken] == [True]
    assert not any(hints.examples for hints in given)
