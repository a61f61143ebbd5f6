import csv
import io
import json
import random
from contextlib import suppress

import pytest

from app.errors import UserError
from app.formats import egome
from app.workflows.compare import analysis, display, library, report
from app.workflows.compare.edits import Edit, apply
from app.workflows.exporting import export
from app.workflows.importing import Importer
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from model_zoo.imitation import KINDS
from tests.datasets import captions
from tests.media_files import write_picture, write_video
from tests.procedures import Reviewer, videos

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
        assert len(display.open_comparison(other, None)["steps"]) == 3


def test_the_converted_form_is_read_from_either_of_its_files(workspace, tmp_path):
    folder = write_set(tmp_path / "EgoMe", WRONG)
    for video in egome.read_labels(folder / "Annotation/val.json"):
        (folder / f"val_{video.view.title()}_cap.json").write_text(json.dumps(captions([video])))
    Importer(workspace).from_path(folder / "val_Ego_cap.json")
    assert [step["kind"] for step in display.open_comparison(workspace, None)["steps"]] == ["ok", "wrong", "ok"]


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
    assert not told.takes and display.open_comparison(workspace, None) is None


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
    person.do("accept", 1)
    table, subtitles, page = (
        report.download(workspace, person.id, f, 0.5)[1].decode("utf-8-sig") for f in report.FORMATS
    )
    rows = list(csv.DictReader(io.StringIO(table)))
    assert (rows[0]["text"], rows[0]["state"]) == (f"'{HOSTILE}", "accepted")
    assert (rows[1]["kind"], rows[1]["start"], rows[1]["author"]) == ("missed", "", "scripted")
    assert subtitles.count("-->") == 4 and "<script" not in subtitles
    assert "00:00:03.000 --> 00:00:05.000\nmissed? (suggested, 0.90): stir" in subtitles
    assert "00:00:03.000\nok: =HYPERLINK" in subtitles and page.count("? (suggested, ") == 3
    assert "<script>alert" not in page and page.count("&lt;script&gt;alert") == 3


def timelines_of(workspace):
    """Return what a person sees of each comparison, but for who made it."""
    fields = ("kind", "span", "demo_span", "text", "demo_text", "accepted")
    opened = (display.open_comparison(workspace, each.id) for each in display.find(workspace, ""))
    return [
        (
            each["name"],
            [video["length"] for video in each["videos"].values()],
            [[step[name] for name in fields] for step in each["steps"]],
        )
        for each in opened
    ]


def edit_at_random(person, rng):
    for _ in range(6):
        kind = rng.choice(["move", "split", "merge", "add", "kind", "text"])
        times, text = (rng.uniform(0, 8), rng.uniform(0, 8)), rng.choice(["", "F: é", "same"])
        with suppress(UserError):
            person.do(kind, rng.choice(person.segments()).id, times=times, verdict=rng.choice(KINDS), text=text)


@pytest.mark.parametrize("seed", range(4))
def test_an_egome_export_comes_back_with_no_duplicate_and_whole_into_a_new_project(workspace, tmp_path, scripted, seed):
    rng, suggestions = random.Random(seed), seed % 2 == 0
    people = [Reviewer(workspace, tmp_path, name) for name in ("jam", "jam", "a False v1.2/é_ego")]
    for person in people:
        edit_at_random(person, rng)
        if not suggestions:
            person.accept_all()
    Importer(workspace).from_path(write_set(tmp_path / "EgoMe", SHORT))
    before = timelines_of(workspace)
    for out in ("out", "out.json"):
        export(workspace, tmp_path / out, "egome", suggestions=suggestions)
        told = Importer(workspace).from_path(tmp_path / out)
        assert (told.new_takes, told.unchanged, told.failures) == ([], 4, [])
    assert timelines_of(workspace) == before
    with Workspace(tmp_path / "other") as other:
        assert not Importer(other).from_path(tmp_path / "out").failures
        assert sorted(timelines_of(other), key=str) == sorted(before, key=str)
        assert Importer(other).from_path(tmp_path / "EgoMe").unchanged == 1
        export(other, tmp_path / "back.zip", "egome", suggestions=suggestions)
    assert Importer(workspace).from_path(tmp_path / "back.zip").unchanged == 4


def test_views_of_a_take_and_folders_of_frames_come_back_too(workspace, tmp_path, scripted):
    for number in range(0, 80, 10):
        write_picture(tmp_path / f"head/{number}.png")
    create_take(workspace, "both", tmp_path / "head", videos(tmp_path)[:1], copy=False, fps=10)
    (comparison,) = library.create(workspace, 2, [1])
    analysis.analyse(workspace, comparison)
    export(workspace, tmp_path / "out", "egome", suggestions=True)
    assert Importer(workspace).from_path(tmp_path / "out").unchanged == 1
    with Workspace(tmp_path / "other") as other:
        assert not Importer(other).from_path(tmp_path / "out").failures
        assert timelines_of(other) == timelines_of(workspace)


@pytest.mark.parametrize("suggestions", [False, True])
def test_steps_that_another_tool_changed_win_and_suggestions_stay_so(workspace, tmp_path, scripted, suggestions):
    person = Reviewer(workspace, tmp_path)
    person.do("accept", 1) if suggestions else person.accept_all()
    said = export(workspace, tmp_path / "out", "egome", suggestions=suggestions).lines()
    assert "Other tools see 1 missed step only as FALSE in a name." in said
    assert ("Included 3 steps that nobody has accepted." in said) == suggestions
    document = json.loads((file := tmp_path / "out/Annotation/total.json").read_bytes())
    document["annotations"]["jam_FALSE_ego.mp4"]["Fine-level"][0]["Step discription"] = "changed"
    file.write_text(json.dumps(document))
    with Workspace(tmp_path / "other") as other:
        Importer(other).from_path(tmp_path / "out")
        steps = display.open_comparison(other, None)["steps"]
    assert steps[0]["text"] == "changed" and {step["accepted"] for step in steps} == {not suggestions}


def test_a_slip_is_mended_a_blank_step_is_dropped_and_a_bad_pair_spoils_no_other(workspace, tmp_path):
    steps = [(0, 1.3, "Pick up the jug."), (1.25, 3, "F: Fill the bowl."), (0, 4, "  "), (3, 4, "Put it down.")]
    steps.append((4, 4, None))
    folder = write_set(tmp_path / "EgoMe", steps)
    spoilt = {
        name.replace("K_", "B_"): video for name, video in labels([(0, 2, "a"), (1, 3, "b")])["annotations"].items()
    }
    for file in (folder / "Annotation").iterdir():
        file.write_text(json.dumps({"annotations": spoilt | labels(steps)["annotations"]}))
    told = Importer(workspace).from_path(folder)
    (failure,) = told.failures
    assert "B_FALSE" in failure and "overlap" in failure
    assert "no description, dropped: 2" in (notes := " ".join(told.notes)) and "meet half way: 1" in notes
    spans = [step["span"] for step in display.open_comparison(workspace, None)["steps"]]
    assert spans == [(0, 1.275), (1.275, 3), (3, 4)]


def test_an_imported_timeline_is_not_undone(workspace, tmp_path):
    Importer(workspace).from_path(write_set(tmp_path / "EgoMe", WRONG))
    assert "nothing to undo" in apply(workspace, Edit(token="t", comparison_id=1, kind="undo")).notice
    assert len(display.open_comparison(workspace, None)["steps"]) == 3
