"""The list of classes and the attributes' definitions."""

import pytest

from app.errors import UserError
from app.project.classes import class_list
from app.workflows import classes
from app.workflows.classes import attributes, listing
from app.workflows.exporting import export
from tests import labels
from tests.datasets import imported, load, ring, save, write_coco
from tests.labels import add_track
from tests.scenes import Person, photo_take


def listed(workspace):
    with workspace.project.read() as reader:
        return [(each.id, each.name) for each in class_list(reader)]


def classed(workspace, take_id=1):
    with workspace.project.read() as reader:
        known = class_list(reader)
        return [
            (each.name, (own := known.of(each)) and own.name, each.class_suggested) for each in reader.objects(take_id)
        ]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "\ufeff__ignore__\r\n cup \r\n\r\nno\r\n007", [(1, "cup"), (2, "no"), (3, "007")]),
        ("data.yaml", "names: [cup, no, 007]", [(0, "cup"), (1, "no"), (2, "007")]),
        ("data.yml", "names:\n  5: 'a: b'\n  2: cup", [(2, "cup"), (5, "a: b")]),
        ("a.json", '{"images": [], "categories": [{"id": 90, "name": "cup"}]}', [(90, "cup")]),
    ],
)
def test_a_list_is_imported_with_its_ids_and_again_changes_nothing(workspace, tmp_path, name, text, expected):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert len(classes.import_list(workspace, tmp_path / name).new) == len(expected)
    assert classes.import_list(workspace, tmp_path / name).lines()[0].startswith("Added 0 classes. The list already")
    assert listed(workspace) == expected


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.txt", "cup\nplate\nCUP", "two classes called “cup”"),
        ("a.json", '{"categories": [{"id": 1, "name": "a"}, {"id": 1, "name": "b"}]}', "id 1 to both “a” and “b”"),
        ("a.yaml", "names: [a", "not valid YAML"),
        ("a.yaml", "nc: 3", "names is missing"),
        ("a.txt", "\n", "lists no classes"),
        ("a.csv", "id,name", "not a list of classes"),
    ],
)
def test_a_bad_list_is_refused_whole(workspace, tmp_path, name, text, said):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=said):
        classes.import_list(workspace, tmp_path / name)
    assert not listed(workspace)


def test_names_and_ids_stay_distinct(workspace, tmp_path):
    classes.add(workspace, ["cup", "plate"])
    for attempt, said in (
        (lambda: classes.add(workspace, ["knife", "Cup"]), "already has the class “cup”"),
        (lambda: classes.add(workspace, ["knife"], class_id=2), "that of the class “plate”"),
        (lambda: classes.edit(workspace, "plate", name="CUP"), "already has the class “cup”"),
    ):
        with pytest.raises(UserError, match=said):
            attempt()
    added = classes.import_list(workspace, save(tmp_path / "a.json", {"categories": [{"id": 1, "name": "knife"}]}))
    assert "knife got other ids" in added.lines()[1]
    assert listed(workspace) == [(1, "cup"), (2, "plate"), (3, "knife")]


def test_a_key_belongs_to_one_class(workspace):
    classes.add(workspace, ["cup", "plate"])
    classes.edit(workspace, "plate", key="1", colour="AABBCC")
    rows = listing.in_use(workspace)["classes"]
    assert [each["key"] for each in rows] == [None, "1"] and rows[1]["colour"] == "#aabbcc"


def test_a_first_list_keeps_the_ids_of_earlier_exports_and_classes_the_objects(workspace, tmp_path, squares):
    person = Person(workspace, photo_take(workspace, tmp_path))
    person.paint(20, 20)
    add_track(workspace, 1, "Cup", 40, "a")
    export(workspace, tmp_path / "before.json", "coco")
    before = {row["name"].lower(): row["id"] for row in load(tmp_path / "before.json")["categories"]}
    classes.add(workspace, ["plate", "thing", "cup"])
    assert {name: number for number, name in listed(workspace)} == before | {"plate": 3}
    assert classed(workspace) == [("thing", "thing", True), ("Cup", "cup", False)]


def test_a_class_in_use_needs_a_choice_and_loses_nothing(workspace, tmp_path):
    add_track(workspace, photo_take(workspace, tmp_path), "cup", 10, "a")
    classes.add(workspace, ["cup", "mug"])
    with pytest.raises(UserError, match="class of 1 object"):
        classes.remove(workspace, "cup")
    classes.remove(workspace, "cup", unclass=True)
    assert classed(workspace) == [("cup", None, False)]
    classes.add(workspace, ["plate", "cup"])
    assert listed(workspace) == [(1, "cup"), (2, "mug"), (3, "plate")]
    assert classed(workspace) == [("cup", "cup", False)]
    classes.remove(workspace, "cup", move_to="mug")
    assert classed(workspace) == [("mug", "mug", False)]


def test_a_renamed_class_is_still_found_by_the_files_that_use_its_old_name(workspace, tmp_path):
    imported(workspace, write_coco(tmp_path / "a", {"a.png": [("cup", ring())]}), classes=True)
    classes.edit(workspace, "cup", name="mug")
    imported(workspace, write_coco(tmp_path / "b", {"b.png": [("cup", ring())]}))
    assert listed(workspace) == [(0, "mug")]
    assert classed(workspace) + classed(workspace, 2) == [("mug", "mug", False), ("cup", "mug", False)]


def test_a_choice_in_use_stays_and_a_removed_attribute_comes_back_with_its_values(workspace, tmp_path, squares):
    labels.define(workspace)
    person = Person(workspace, photo_take(workspace, tmp_path))
    person.do("value", object_id=add_track(workspace, 1, "cup", 10, "a"), attribute_id=labels.HELD, value="left hand")
    with pytest.raises(UserError, match="“left hand” is in use"):
        attributes.edit(workspace, "held by", choices=["right hand"])
    with pytest.raises(UserError, match="already has the attribute"):
        attributes.add(workspace, "Held By", "flag")
    attributes.edit(workspace, "held by", choices=["left hand", "both"])
    attributes.set_removed(workspace, "held by", True)
    assert not labels.values(workspace)
    attributes.set_removed(workspace, "held by", False)
    assert labels.values(workspace) == [(1, "left hand")]
