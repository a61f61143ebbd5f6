import json
import shutil

from tests.app.workflows.prelabel import stand_ins
from tests.app.workflows.propagate.world import ColourTracker, World, box
from tests.scenes import stand_in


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


def test_propagate_and_prelabel_go_on_past_a_bad_take(crossview, workspace, tmp_path, monkeypatch, namer):
    workspace.models.choose(matcher="zeroshot")
    stand_in(monkeypatch, "tracker", ColourTracker()), stand_ins.install(monkeypatch)
    worlds = [World(workspace, tmp_path / name, stand_ins.EGO, fps=1) for name in ("gone", "good", "bare")]
    for world in worlds[:2]:
        world.say(0, box(36, 22))
    shutil.rmtree(tmp_path / "gone")
    status, out, error = crossview("propagate", "--all")
    assert status == 1 and out.startswith("Made 4 suggestions in 1 take. Passed over 1 take") and "gone" in error
    status, out, error = crossview("prelabel")
    assert status == 1 and out.startswith("Pre-labelled 2 takes: 2 new objects") and "same command" in error
