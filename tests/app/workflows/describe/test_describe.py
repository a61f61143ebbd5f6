"""Classes from the describer. The stand-in goes by colour."""

import numpy as np
import pytest

from app.workflows import classes
from app.workflows.takes import create_take
from model_zoo.describer import Describer, phrases
from model_zoo.describer.teaching import Examples, class_logits
from tests.media_files import write_picture
from tests.scenes import Person

RED, GREEN = (200, 0, 0), (0, 200, 0)


@pytest.fixture
def person(workspace, tmp_path, squares):
    """The ego view is red on the left and green on the right. The exo view is green."""
    squares.visible = False
    ego = np.repeat(np.uint8([[RED, GREEN]]), 48, 1).repeat(64, 0)
    paths = write_picture(tmp_path / "ego.png", ego), write_picture(tmp_path / "exo.png", ego[:, [-1] * 96])
    classes.add(workspace, ["red cup", "green tray", "part 17"])
    return Person(workspace, create_take(workspace, "two", paths[0], paths[1:], copy=False))


def new_object(person, x, y):
    person.selected = None
    person.paint(x, y)


def said(person):
    return [(each.name, each.class_id, each.class_suggested, each.classed_by) for each in person.objects()]


def test_a_guess_is_a_suggestion_and_a_correction_teaches_at_once(workspace, person):
    for x, y in (10, 10), (80, 10), (10, 40):
        new_object(person, x, y)
    assert said(person) == [
        ("red cup", 1, True, "namer"),
        ("green tray", 2, True, "namer"),
        ("red cup", 1, True, "namer"),
    ]
    person.do("class", class_id=3)
    new_object(person, 30, 25)
    assert [each[1:3] for each in said(person)] == [(3, True), (2, True), (3, False), (3, True)]
    for _ in range(2):
        person.do("undo")
    new_object(person, 30, 50)
    assert said(person)[-1][1] == 1


def test_a_further_view_counts_but_never_against_a_person(workspace, person):
    new_object(person, 45, 10)
    assert said(person)[0][1] == 1
    person.paint(50, 30, view=1)
    assert said(person)[0][:2] == ("green tray", 2)
    new_object(person, 45, 40)
    person.do("class", class_id=3)
    person.do("name", text="mine")
    person.paint(50, 50, view=1)
    assert said(person)[1] == ("mine", 3, False, workspace.author)


def test_a_language_model_betters_the_description_afterwards(workspace, person, monkeypatch):
    class Author(Describer):
        name = "author"

        def _describe(self, image, mask):
            raise AssertionError

        def write_sentence(self, image, mask, name):
            return phrases.placed(name, "on the stove. It is hot.")

    monkeypatch.setattr(workspace.models, "has_step_writer", lambda: True)
    monkeypatch.setattr(workspace.models, "step_writer", Author)
    new_object(person, 10, 10)
    assert [(each.description, each.described_by) for each in person.objects()] == [("A thing on the stove.", "author")]
    assert phrases.placed("egg", "in the center of the image.") == phrases.placed("egg", "white.") == ""


def test_an_example_that_the_names_get_right_changes_nothing():
    looks = np.float32([[1, 0, 0], [0.8, 0.6, 0]])
    names = np.float32([[20, -20, 0], [0, 20, 0]])
    assert (class_logits(looks[1], names, Examples(looks[:1], np.array([0]))) == names @ looks[1]).all()
