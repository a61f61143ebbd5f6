from tests.datasets import load, ring, write_coco


def test_import_then_export(crossview, tmp_path):
    write_coco(tmp_path / "set", {"a.jpg": [("cup", ring())], "b.jpg": [("pan", ring())]})
    assert crossview("import", tmp_path / "set") == (0, "Imported 2 new takes and 2 masks.\n", "")
    assert crossview("export", tmp_path / "b.json", "--format", "coco", "--take", "b")[0] == 0
    assert [image["file_name"] for image in load(tmp_path / "b.json")["images"]] == ["b.jpg"]


def test_mistakes_get_one_line(crossview, tmp_path):
    file = write_coco(tmp_path / "set", {"a.jpg": [("cup", ring())], "b.jpg": []})
    (tmp_path / "set/b.jpg").unlink()
    assert crossview("runs") == (0, "No runs.\n", "") and crossview("backup", tmp_path / "backup.zip")[0] == 0
    for arguments, cause in [
        (("export", tmp_path / "out"), "no takes"),
        (("import", tmp_path / "nowhere"), "does not exist"),
        (("import", tmp_path / "nowhere.json", "--run", "a"), "Cannot read"),
        (("import", tmp_path / "backup.zip"), "crossview restore"),
        (("import", file), "b.jpg is not in"),
        (("export", file), "will not be overwritten"),
        (("export", tmp_path / "out", "--format", "voc"), "Choose from coco"),
        (("export", tmp_path / "out.json", "--format", "png"), "Give a folder"),
    ]:
        status, _, error = crossview(*arguments)
        assert status == 1 and cause in error and error.count("\n") == 1


def test_export_prints_what_it_left_out_and_replaces_other_takes_only_if_asked(crossview, tmp_path):
    write_coco(tmp_path / "set", {"a.jpg": [("cup", ring())], "b.jpg": []})
    crossview("import", tmp_path / "set")
    assert crossview("export", tmp_path / "out")[1].splitlines()[:2] == [
        "Exported 1 mask and 2 pictures of 2 takes.",
        "Nothing is accepted in 1 take: b.",
    ]
    assert crossview("export", tmp_path / "out", "--take", "b")[0] == 1
    status, told, _ = crossview("export", tmp_path / "out", "--take", "b", "--replace", "--partial")
    assert status == 0 and told.startswith("Exported no masks")
