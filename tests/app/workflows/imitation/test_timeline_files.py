import csv
import io
import json

import pytest

from app.errors import UserError
from app.formats import egome
from app.workflows.exporting import export
from app.workflows.imitation import report, viewing
from app.workflows.imitation.editing import Edit, apply
from app.workflows.importing import Importer
from app.workflows.workspace import Workspace
from tests.datasets import captions
from tests.media_files import write_video
from tests.procedures import Reviewer

HOSTILE = '=HYPERLINK("x") <script>alert(1)</script> --> café, "a"'


def labels(ego_steps):
    def video(view, steps):
        listed = [
            {"Step order": order, "Step timestamp": times, "Step discription": text}
            for order, (*times, text) in enumerate(steps, 1)
        ]
        return {"View": view, "Duration": 4.0, "Split": "val", "Scene": "kitchen", "Fine-level": listed}

    shown = [(0, 1, "Pick up the jug."), (1, 2.5, "Fill the cup."), (2.5, 4, "Put it down.")]
    return {"annotations": {"K_FALSE_ego.mp4": video("Ego", ego_steps), "K_FALSE_exo.mp4": video("Exo", shown)}}


def write_set(folder, ego_steps):
    for view in ("ego", "exo"):
        write_video(folder / f"Video/K_FALSE_{view}.mp4", 40, fps=10)
    (folder / "Annotation").mkdir(exist_ok=True)
    for name in ("val", "total"):
        (folder / f"Annotation/{name}.json").write_text(json.dumps(labels(ego_steps)), encoding="utf-8-sig")
    return folder


WRONG = [(0, 1.25, "Pick up the jug."), (1.25, 3, "F: Fill the bowl."), (3, 4, "Put it down.")]
SHORT = [(0, 2, "Pick up the jug."), (2, 4, "Put it down.")]


@pytest.mark.parametrize(("steps", "given"), [(WRONG, ""), (SHORT, "Annotation/val.json")])
def test_egome_comes_out_as_it_went_in_and_imports_once(workspace, tmp_path, steps, given):
    folder = write_set(tmp_path / "EgoMe", steps)
    assert len(Importer(workspace).from_path(folder / given).new_takes) == 1
    assert Importer(workspace).from_path(folder / given).unchanged == 1
    export(workspace, tmp_path / "out", "egome")
    before, after = (egome.read_labels(root / "Annotation/val.json") for root in (folder, tmp_path / "out"))
    assert [(v.key, v.duration, v.steps, v.extra["Scene"]) for v in after] == [
        (v.key, v.duration, v.steps, "kitchen") for v in before
    ]
    with Workspace(tmp_path / "other") as other:
        assert not Importer(other).from_path(tmp_path / "out").failed
        assert len(viewing.open_comparison(other, None)["steps"]) == 3


def test_the_converted_form_is_read_from_either_of_its_files(workspace, tmp_path):
    folder = write_set(tmp_path / "EgoMe", WRONG)
    for video in egome.read_labels(folder / "Annotation/val.json"):
        (folder / f"val_{video.view.title()}_cap.json").write_text(json.dumps(captions([video])))
    Importer(workspace).from_path(folder / "val_Ego_cap.json")
    assert [step["kind"] for step in viewing.open_comparison(workspace, None)["steps"]] == ["ok", "wrong", "ok"]


def test_importing_again_keeps_a_correction(workspace, tmp_path):
    folder = write_set(tmp_path / "EgoMe", WRONG)
    Importer(workspace).from_path(folder)
    apply(workspace, Edit(token="t", comparison_id=1, kind="kind", step_id=2, verdict="ok"))
    assert "kept a person's timeline" in "".join(Importer(workspace).from_path(folder).notes)
    export(workspace, tmp_path / "out.json", "egome")
    assert not any(video.failed for video in egome.read_labels(tmp_path / "out.json"))


@pytest.mark.parametrize(
    ("steps", "message"),
    [([(0, 2, "a"), (1, 3, "b")], "overlap"), ([(2, 1, "a")], "reversed"), ([(60, 61, "a")], "after the video's end")],
)
def test_bad_times_are_named_and_nothing_is_stored(workspace, tmp_path, steps, message):
    told = Importer(workspace).from_path(write_set(tmp_path / "EgoMe", steps))
    assert message in told.failures[0] and ".json" in told.failures[0]
    assert not told.takes and viewing.open_comparison(workspace, None) is None


def test_a_cut_off_label_file_does_not_let_the_videos_in_bare(workspace, tmp_path):
    folder = write_set(tmp_path / "EgoMe", WRONG)
    for file in (folder / "Annotation").iterdir():
        file.write_bytes(file.read_bytes()[:60])
    told = Importer(workspace).from_path(folder)
    assert "is not valid JSON" in told.failures[0] and not told.takes


def test_only_accepted_timelines_are_exported_unless_suggestions_are_asked_for(workspace, tmp_path, scripted):
    person = Reviewer(workspace, tmp_path, "a/b")
    with pytest.raises(UserError, match="1 comparison whose steps are not all accepted"):
        export(workspace, tmp_path / "out.json", "egome")
    assert str(export(workspace, tmp_path / "out", "timelines", suggestions=True)) == "Exported 1 timeline."
    assert sorted(path.name for path in (tmp_path / "out").glob("a*")) == ["a_b.csv", "a_b.html", "a_b.vtt"]
    person.accept_all()
    export(workspace, tmp_path / "out.json", "egome")
    ego, exo = egome.read_labels(tmp_path / "out.json")
    assert (ego.failed, [step.wrong for step in ego.steps], len(exo.steps)) == (True, [False, True, True], 3)


def test_step_text_stays_text(workspace, tmp_path, scripted):
    person = Reviewer(workspace, tmp_path, HOSTILE)
    person.do("text", 1, text=HOSTILE)
    table, subtitles, page = (
        report.download(workspace, person.id, f, 0.5)[1].decode("utf-8-sig") for f in report.FORMATS
    )
    rows = list(csv.DictReader(io.StringIO(table)))
    assert (rows[0]["text"], rows[0]["state"]) == (f"'{HOSTILE}", "accepted")
    assert (rows[1]["kind"], rows[1]["start"], rows[1]["author"]) == ("missed", "", "scripted")
    assert subtitles.count("-->") == 4 and "<script" not in subtitles
    assert "00:00:03.000 --> 00:00:05.000\nmissed: stir" in subtitles
    assert "<script>alert" not in page and page.count("&lt;script&gt;alert") == 3
