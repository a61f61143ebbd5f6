import json


def test_classes_and_attributes_are_edited_and_listed(crossview, tmp_path):
    (tmp_path / "data.yaml").write_text("names: [cup, plate]")
    assert crossview("classes", "import", tmp_path / "data.yaml")[:2] == (0, "Added 2 classes.\n")
    assert crossview("classes", "add", "knife", "--id", 7, "--supercategory", "tool")[0] == 0
    assert crossview("classes", "edit", "0", "--name", "mug")[0] == 0
    assert crossview("classes", "remove", "plate")[0] == 0
    assert crossview("attributes", "add", "held by", "choice", "--choice", "left", "--class", "knife")[0] == 0
    rows = json.loads(crossview("classes", "--json")[1])
    assert [(row["id"], row["name"], row["supercategory"]) for row in rows] == [(0, "mug", ""), (7, "knife", "tool")]
    assert json.loads(crossview("attributes", "--json")[1])[0]["class_ids"] == [7]
    assert crossview("classes", "remove", "spoon") == (1, "", "crossview: This project has no class “spoon”.\n")
