import csv
import io
import json
import subprocess
import sys
from collections import Counter
from unittest.mock import Mock
from urllib.parse import parse_qsl

import cv2
import numpy as np
import pytest

from app.errors import UserError
from app.project import How, State
from app.project.runs import Runs
from app.workflows.evaluate import challenge_files, run_report, table
from app.workflows.exporting import export
from app.workflows.importing.imported_runs import import_run
from app.workflows.predict import run_jobs
from app.workflows.predict.questions import Options
from app.workflows.review import decisions, gallery, reports
from app.workflows.takes import set_split
from model_zoo import ModelError
from tests.app.workflows.propagate.world import RED, ColourMatcher, ColourTracker, World, box
from tests.model_zoo.objectrelator.checkpoints import write_tiny
from tests.runs import TRUTHS, label, labelled_takes, predict
from tests.scenes import Person, photo_take, stand_in

HOSTILE = "=1+1 <script>alert(1)</script>"


@pytest.fixture
def labelled(workspace, tmp_path, squares):
    labelled_takes(workspace, tmp_path, unlabelled=["unlabelled"])


def listed(workspace, run="first", **wanted):
    return gallery.page(workspace, gallery.Filter(run=run, **wanted), 0, 100)["cases"]


def decide(workspace, case, kind, **fields):
    edit = {"token": f"{kind}{case['id']}", "case_id": case["id"], "revision": case["scored_revision"], **fields}
    return decisions.apply(workspace, decisions.Edit(kind=kind, **edit))


def test_each_failure_gets_its_name_and_the_worst_come_first(workspace, labelled, squares):
    predict(workspace)
    cases = listed(workspace, take="kitchen")
    assert {case["object"]: case["failure"] or "right" for case in cases} == {name: name for name in TRUTHS}
    assert (cases[0]["iou"] or 0, cases[-1]["object"]) == (0, "right")
    assert [case["object"] for case in listed(workspace, text="GARAGE spilled")] == ["spilled mask"]
    assert len(listed(workspace, iou_min=0.2, iou_max=0.3)) == 4
    assert {case["object"] for case in listed(workspace, view="labels")} == TRUTHS.keys() - {"right"}

    squares.visible = False
    predict(workspace, "second")
    changes = {
        case["object"]: (case["failure"], case["change"]) for case in listed(workspace, "second", against="first")
    }
    assert (changes["right"], changes["predicted though not visible"]) == (("missed", "broke"), ("", "fixed"))
    assert "2 fixed and 2 broke" in run_report.of_run(workspace, "second", "first").all_remarks()[0]


def test_a_run_that_never_began_gives_up_its_name(workspace, labelled, squares, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ModelError):
        patch.setattr("model_zoo.load_matcher", Mock(side_effect=ModelError("There is no such folder.")))
        predict(workspace, checkpoint="mistyped")
    assert predict(workspace) == "The run first has 12 predictions."
    assert "complete already, so nothing was predicted" in predict(workspace)
    with pytest.raises(UserError, match="There is a run called first already"):
        run_jobs.start(workspace, "first", Options(direction="ego-exo"), new=True)
    with pytest.raises(UserError, match="a suggestion for its object"):
        predict(workspace, "second", matcher="suggestions")


def test_a_bad_take_is_listed_counts_as_wrong_and_is_taken_up_later(workspace, tmp_path, labelled, squares):
    (tmp_path / "kitchen").rename(tmp_path / "away")
    assert "Skipped kitchen" in predict(workspace)
    partial = run_report.of_run(workspace, "first")
    assert "5 missing predictions" in " ".join(partial.all_remarks())
    (tmp_path / "away").rename(tmp_path / "kitchen")
    squares.texts.clear()
    assert predict(workspace) == "The run first has 12 predictions."
    assert len(squares.texts) == 7, "only the kitchen, with one round trip for its unlabelled object"
    whole = run_report.of_run(workspace, "first")
    assert whole.all_remarks() == []
    assert whole.official()["ego-exo"]["iou"] == pytest.approx(2 * partial.official()["ego-exo"]["iou"])
    with pytest.raises(UserError, match="made in another way"):
        predict(workspace, direction="both")


def test_scores_follow_a_correction_and_a_models_own_masks_are_kept_apart(workspace, labelled):
    predict(workspace)
    before = run_report.of_run(workspace, "first").official()
    waiting = listed(workspace, view="queue")[0]
    decide(workspace, waiting, "accept")
    assert len(listed(workspace, view="queue")) == 1
    after = run_report.of_run(workspace, "first")
    assert after.official() == before and "Left out 1 prediction accepted unedited" in after.all_remarks()[0]

    decide(workspace, waiting, "undo", undoes=f"accept{waiting['id']}")
    assert decide(workspace, waiting, "fix", choice=1)["place"]["selected"] == waiting["object_id"]
    person = Person(workspace, waiting["take_id"])
    person.selected = waiting["object_id"]
    assert (person.annotation(1).state, person.annotation(1).extra["choice"]) == (State.SUGGESTED, 1)
    person.paint(80, 50, 1)
    assert [case["failure"] for case in listed(workspace, object="unlabelled")] == ["wrong object"]
    with pytest.raises(UserError, match="labelled meanwhile"):
        decide(workspace, waiting, "not_visible")
    assert person.annotation(1).how == How.DRAWN


def test_the_projects_own_suggestions_can_be_queued(workspace, tmp_path, squares):
    person = Person(workspace, photo_take(workspace, tmp_path))
    person.paint(40, 30)
    predict(workspace, matcher="suggestions")
    (case,) = listed(workspace, view="queue")
    decide(workspace, case, "accept", choice=2)
    assert person.annotation(1).state == State.ACCEPTED and person.mask(1)[5, 40]


def test_a_submission_scores_the_same_from_files_and_as_an_imported_run(workspace, tmp_path, labelled):
    predict(workspace, direction="both")
    export(workspace, tmp_path / "truth.json", "challenge")
    assert export(workspace, tmp_path / "guess.json", "challenge", run="first").notes == []
    expected = run_report.of_run(workspace, "first").official()
    assert (
        run_report.Evaluation(*challenge_files.score_files(tmp_path / "truth.json", tmp_path / "guess.json")).official()
        == expected
    )
    assert (
        import_run(workspace, tmp_path / "guess.json", "again", None, lambda *_: None)
        == "The run again has 20 predictions."
    )
    assert run_report.of_run(workspace, "again").official() == expected

    submission = json.loads((tmp_path / "guess.json").read_bytes())
    for block in submission.values():
        block["results"]["elsewhere"] = block["results"].popitem()[1]
    (tmp_path / "guess.json").write_text(json.dumps(submission))
    for take_id in (1, 2):
        set_split(workspace, take_id, "val")
    told = import_run(workspace, tmp_path / "guess.json", "half", None, lambda *_: None)
    assert "unknown takes, not scored: 2, such as elsewhere" in told and "counted as wrong: 1, such as garage" in told
    assert run_report.of_run(workspace, "half").official()["ego-exo"]["iou"] == pytest.approx(
        expected["ego-exo"]["iou"] / 2
    )


def test_coco_results_import_by_the_ids_of_an_export(workspace, tmp_path, labelled):
    export(workspace, tmp_path / "ids.json", "coco")
    rows = json.loads((tmp_path / "ids.json").read_bytes())["annotations"]
    results = [{key: row[key] for key in ("image_id", "category_id", "segmentation")} | {"score": 0.9} for row in rows]
    results[-1]["score"] = float("nan")
    (tmp_path / "results.json").write_text(json.dumps([*results, results[0] | {"image_id": 99}]))
    with pytest.raises(UserError, match="need the COCO file"):
        import_run(workspace, tmp_path / "results.json", "coco", None, lambda *_: None)
    told = import_run(workspace, tmp_path / "results.json", "coco", tmp_path / "ids.json", lambda *_: None)
    assert "NaN or missing, counted as wrong: 1" in told and "such as image 99" in told
    scores = run_report.of_run(workspace, "coco").official()
    assert (scores["exo-ego"]["iou"], scores["ego-exo"]["iou"]) == pytest.approx((1, 7 / 8))


def test_a_decision_made_while_the_run_is_being_scored_is_scored_too(workspace, tmp_path, squares, monkeypatch):
    label(workspace, photo_take(workspace, tmp_path), {"cup": TRUTHS["right"]})
    predict(workspace)
    case, rescore = listed(workspace)[0], table.rescore

    def interrupted(*given):
        rescore(*given)
        monkeypatch.setattr(table, "rescore", rescore)
        decide(workspace, case, "not_visible", revision=case["scored_revision"])

    monkeypatch.setattr(table, "rescore", interrupted)
    workspace.changes.record()
    listed(workspace)
    assert listed(workspace)[0]["truth"] == "hidden"


def test_two_notes_typed_at_once_are_both_kept(workspace, tmp_path, squares):
    label(workspace, photo_take(workspace, tmp_path), {"cup": TRUTHS["right"]})
    predict(workspace)
    case = listed(workspace)[0]
    for tags, note in [("blur", "hers"), ("dark", "his"), ("dark", "his")]:
        decide(workspace, case, "note", tags=tags, note=note, was=("", ""))
    assert (listed(workspace)[0]["tags"], listed(workspace)[0]["note"]) == ("dark, blur", "hers | his")
    decide(workspace, case, "note", was=("dark, blur", "hers | his"))
    assert not listed(workspace)[0]["note"]


def test_exports_hold_the_filtered_cases_and_keep_text_as_text(workspace, tmp_path, squares):
    label(workspace, photo_take(workspace, tmp_path), {HOSTILE: TRUTHS["spilled mask"], "cup": TRUTHS["right"]})
    predict(workspace)
    decide(workspace, listed(workspace)[0], "note", tags=" blur,, blur ,@dark", note=HOSTILE)
    wanted = gallery.Filter(run="first", text="blur")
    (row,) = csv.DictReader(io.StringIO(reports.write(workspace, wanted, "csv").decode("utf-8-sig")))
    assert (row["object"], row["note"], row["tags"]) == (f"'{HOSTILE}", f"'{HOSTILE}", "blur, @dark")
    page = reports.write(workspace, wanted, "html").decode()
    assert "<script>alert" not in page and page.count("<figure>") == 1
    figure = cv2.imdecode(np.frombuffer(reports.write(workspace, wanted, "png"), np.uint8), cv2.IMREAD_COLOR_RGB)
    assert all((figure[:300] == colour).all(axis=2).any() for colour in [(86, 180, 233), (230, 159, 0)])


def test_propagation_asks_the_matcher_about_a_few_frames_and_tracks_the_others(workspace, tmp_path, monkeypatch):
    workspace.models.choose(matcher="zeroshot")
    matcher = stand_in(monkeypatch, "matcher", ColourMatcher())
    tracker = stand_in(monkeypatch, "tracker", ColourTracker())
    world = World(workspace, tmp_path, *([[(RED, start + n, 10)] for n in range(12)] for start in (5, 20)))
    for frame in range(12):
        world.say(frame, box(5 + frame))
        world.say(frame, box(20 + frame), view=1)
    predict(workspace, propagate=True)
    cases = table.load(workspace, "first").cases
    assert cases["model"].value_counts().to_dict() == {tracker.name: 7, matcher.name: 5}
    assert (cases["iou"] > 0.99).all() and (cases["steadiness"] > 0.7).all()


def test_a_filter_by_truth_does_not_hide_the_queue_and_any_other_is_owned_up_to(workspace, labelled):
    predict(workspace)
    wanted = gallery.Filter(run="first", view="queue", failure="missed", iou_max=0.5, size_class="tiny")
    assert (
        gallery.page(workspace, wanted, 0, 10)["count"]
        == gallery.overview(workspace, wanted, "take")["counts"]["queue"]
        == 2
    )
    hidden = gallery.page(workspace, gallery.Filter(run="first", view="queue", text="no such"), 0, 10)
    assert (hidden["count"], hidden["unfiltered"]) == (0, 2)
    assert reports.lines(workspace, wanted, "csv") == [
        "Exported 2 predictions of first.",
        "Left out 10 predictions outside this view or filter.",
    ]


def test_a_link_that_is_cut_off_anywhere_shows_the_run(workspace, labelled):
    predict(workspace)
    link = (
        "run=first&against=first&view=labels&direction=ego-exo&failure=wrong+object&iou_max=1e-1&sort=take&reverse=true"
    )
    listing = gallery.runs(workspace)
    for end in range(len(link) + 1):
        address = dict(parse_qsl(link[:end], keep_blank_values=True))
        usable, said = gallery.usable(listing, address)
        assert gallery.page(workspace, gallery.Filter(**usable), 0, 1)["count"]
        assert said or usable == address or not address.get("run")
    assert usable == address


def test_a_decision_is_undone_after_other_work_on_its_take_but_not_over_a_correction(workspace, tmp_path, squares):
    label(workspace, take_id := photo_take(workspace, tmp_path), {}, "abc")
    predict(workspace)
    first, second, third = listed(workspace, view="queue")
    person = Person(workspace, take_id)
    for case in (first, second):
        decide(workspace, case, "accept")
    decide(workspace, third, "fix")
    with workspace.project.read() as reader:
        assert reader.step_to_undo(take_id, workspace.author).object_id == second["object_id"]
    person.selected = second["object_id"]
    person.paint(80, 50, 1)
    with pytest.raises(UserError, match="changed since"):
        decide(workspace, second, "undo", undoes=f"accept{second['id']}")
    decide(workspace, first, "undo", undoes=f"accept{first['id']}")
    assert [case["object"] for case in listed(workspace, view="queue")] == ["a", "c"] and person.mask(1)[50, 80]


def test_a_take_with_no_ego_view_is_named_and_its_suggestions_can_be_queued(workspace, tmp_path, labelled):
    person = Person(workspace, photo_take(workspace, tmp_path, name="fixed cameras"))
    person.paint(40, 30)
    with workspace.project.write() as writer:
        writer.update_view(person.views[0].id, role="exo")
    assert "1 take with no ego view or no exo view: fixed cameras." in predict(workspace)
    predict(workspace, "queued", matcher="suggestions")
    assert [case["take"] for case in listed(workspace, "queued", view="queue")] == ["fixed cameras"]


def test_ray_gives_the_same_answers_even_when_a_worker_is_killed(workspace, tmp_path):
    labelled_takes(workspace, tmp_path, names=[f"take{n}" for n in range(4)], truths={"cup": TRUTHS["right"]})
    options = {"matcher": "objectrelator", "checkpoint": str(write_tiny(tmp_path / "tiny"))}
    predict(workspace, "alone", **options)
    command = [sys.executable, "-m", "tests.app.workflows.predict.dying_worker", tmp_path / "begun.txt", "predict"]
    command += ["--project", workspace.project.folder, "--run=spread", "--ray=local", "--direction=ego-exo"]
    subprocess.run([*command, *(f"--{name}={value}" for name, value in options.items())], check=True)
    begun = Counter((tmp_path / "begun.txt").read_text().split())
    assert sorted(begun.values()) == [1, 1, 1, 2]
    with workspace.project.read() as reader:
        alone, spread = (
            Runs(reader).answers(table.load(workspace, name).cases["id"].tolist()) for name in ("alone", "spread")
        )
    assert len(alone) == 4
    for ours, theirs in zip(alone.values(), spread.values(), strict=True):
        assert (ours.visible, ours.mask, ours.score) == (
            theirs.visible,
            theirs.mask,
            pytest.approx(theirs.score, abs=1e-5),
        )
