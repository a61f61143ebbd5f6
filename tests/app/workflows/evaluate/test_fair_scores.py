"""No score counts a model's own answer, or what it was told, and none blames it for a mask's size."""

import json
from dataclasses import replace

import pytest

from app.masks.rle import Rle
from app.masks.run_lengths import resample
from app.workflows.compare import analysis, library
from app.workflows.compare.truth import accepted_timelines
from app.workflows.evaluate import challenge_files, run_report, table
from app.workflows.exporting import export
from app.workflows.importing.imported_runs import import_run
from app.workflows.review import timelines
from app.workflows.runtime.progress import unwatched
from model_zoo.imitation import UNGUIDED
from tests.app.workflows.predict.test_runs import decide, listed
from tests.procedures import STEPS, Reviewer, videos
from tests.runs import TRUTHS, label, labelled_takes, predict
from tests.scenes import photo_take


def origins(workspace, run):
    return table.load(workspace, run).cases.set_index("object")["origin"].to_dict()


def round_trip(workspace, folder, run, name):
    export(workspace, folder / "guess.json", "challenge", run=run)
    import_run(workspace, folder / "guess.json", name, None, unwatched)


@pytest.mark.parametrize("visible", [True, False])
def test_only_the_answer_that_was_accepted_is_left_out_also_from_a_file(workspace, tmp_path, squares, visible):
    label(workspace, photo_take(workspace, tmp_path), {}, ["agreed", "overruled", "denied"])
    squares.visible = visible
    predict(workspace)
    round_trip(workspace, tmp_path, "first", "before")
    cases = {case["object"]: case for case in listed(workspace, view="queue")}
    decide(workspace, cases["agreed"], "accept")
    decide(workspace, cases["overruled"], "accept", choice=1)
    decide(workspace, cases["denied"], "not_visible")
    round_trip(workspace, tmp_path, "first", "after")
    for run in ("first", "before", "after"):
        assert origins(workspace, run) == {"agreed": "own", "overruled": "person", "denied": "person"}

    squares.visible = not visible
    predict(workspace, "other")
    assert set(origins(workspace, "other").values()) == {"person"}
    compared = run_report.of_run(workspace, "other", "first")
    assert compared.difference()["cases"] == 1 and "Not compared: 1 prediction" in " ".join(compared.all_remarks())


def test_accepting_the_mask_of_an_answer_that_said_not_visible_overrules_it(workspace, tmp_path, squares):
    label(workspace, photo_take(workspace, tmp_path), {}, ["cup"])
    squares.visible = False
    predict(workspace)
    decide(workspace, listed(workspace, view="queue")[0], "accept", choice=0)
    assert run_report.of_run(workspace, "first").failures() == {"missed": 1}


def test_another_files_not_visible_is_not_taken_for_the_accepted_one(workspace, tmp_path, squares):
    label(workspace, photo_take(workspace, tmp_path), {}, ["cup"])
    squares.visible = False
    predict(workspace)
    round_trip(workspace, tmp_path, "first", "one")
    decide(workspace, listed(workspace, "one", view="queue")[0], "accept")
    rewrite(tmp_path / "guess.json", lambda entry: entry.update(confidence=0.123))
    import_run(workspace, tmp_path / "guess.json", "another", None, unwatched)
    assert [origins(workspace, run)["cup"] for run in ("one", "another")] == ["own", "person"]


def rewrite(path, change):
    submission = json.loads(path.read_bytes())
    for take in submission["ego-exo"]["results"].values():
        for frames in (frames for pairs in take["masks"].values() for frames in pairs.values()):
            for entry in frames.values():
                change(entry)
    path.write_text(json.dumps(submission))


@pytest.mark.parametrize(("size", "fits"), [((640, 960), True), ((467, 700), True), ((700, 700), False)])
def test_masks_of_the_right_proportions_are_resized_and_either_kind_is_told_once(
    workspace, tmp_path, squares, size, fits
):
    labelled_takes(workspace, tmp_path)
    predict(workspace)
    truth, guess = tmp_path / "truth.json", tmp_path / "guess.json"
    export(workspace, truth, "challenge")
    export(workspace, guess, "challenge", run="first")
    rewrite(guess, lambda entry: entry.update(pred_mask=resample(Rle.from_coco(entry["pred_mask"]), *size).to_coco()))
    if not fits:
        # So that something is usable.
        rewrite(guess, lambda entry: entry.update(confidence=0))
    import_run(workspace, guess, "resized", None, unwatched)
    for found in (
        run_report.Evaluation(*challenge_files.score_files(truth, guess)),
        run_report.of_run(workspace, "resized"),
    ):
        (remark,) = found.all_remarks()
        assert ("server would refuse: 8, such as" if fits else "proportions than their picture, counted") in remark
        assert found.official()["ego-exo"]["iou"] == pytest.approx(0.375 * fits, abs=0.02)


def test_timelines_are_scored_against_corrections_but_not_against_themselves(workspace, tmp_path, scripted):
    untouched, corrected, overruled = (
        Reviewer(workspace, tmp_path, name) for name in ("same", "corrected", "overruled")
    )
    untouched.do("text", 1, text="other words")
    untouched.accept_all()
    corrected.do("kind", 4, verdict="ok")
    corrected.accept_all()
    found = timelines.review(workspace, "scripted")
    assert ([pair["name"] for pair in found["pairs"]], found["own"]) == (["corrected"], 1)
    assert found["scores"].mean_auprc_error == pytest.approx(0.5) and found["chart"]
    assert "3 of 3 accepted steps kept the detector's own bounds" in found["remarks"][1]
    overruled.accept_all(threshold=0.7)
    assert timelines.review(workspace, "scripted")["count"] == 2


def test_a_timeline_that_shifted_as_it_was_accepted_is_still_the_detectors(workspace, tmp_path, scripted, monkeypatch):
    person = Reviewer(workspace, tmp_path)
    monkeypatch.setattr("tests.procedures.STEPS", [*STEPS[:3], replace(STEPS[3], end=7.5)])
    person.do("accept", 1)
    person.accept_all()
    assert person.outline()[-1] == ("extra", (6, 7.5), None)
    assert timelines.review(workspace, "scripted")["own"] == 1


def test_a_timeline_still_follows_edits_after_it_was_scored(workspace, tmp_path, scripted):
    person = Reviewer(workspace, tmp_path)
    person.accept_all()
    timelines.analyse_all(workspace).wait()
    person.do("undo")
    person.do("accept", 1)
    assert len(scripted.guidance[-1].accepted) == 1


def test_the_detector_is_scored_only_where_it_was_given_no_steps(workspace, tmp_path, scripted):
    person = Reviewer(workspace, tmp_path)
    person.do("move", 1, edge=1, times=(2, 0))
    person.accept_all()
    unaided = timelines.review(workspace, "scripted")["scores"]

    def copy_the_truth(shown, tried, steps, guidance, compare=scripted._compare):
        found, truth = compare(shown, tried, steps, guidance), guidance.accepted
        return replace(found, steps=[replace(step, error_score=0.3) for step in truth]) if truth else found

    scripted._compare = copy_the_truth
    analysis.analyse(workspace, person.id)
    assert scripted.given[-1] and timelines.review(workspace, "scripted")["scores"] == unaided

    (other,) = library.create(workspace, 1, [videos(tmp_path)[1]])
    analysis.analyse(workspace, other)
    person.id = other
    person.do("delete", 4)
    person.accept_all()
    found = timelines.review(workspace, "scripted")
    assert found["count"] == 1 and "1 pair for which it was given a person's steps" in found["remarks"][0]

    scripted.given.clear()
    timelines.analyse_all(workspace).wait()
    assert (scripted.given, scripted.guidance[-2:]) == ([[], []], [UNGUIDED, UNGUIDED])
    assert timelines.review(workspace, "scripted")["count"] == len(accepted_timelines(workspace)) == 2


def test_an_image_that_the_model_was_never_given_does_not_count_against_it(workspace, tmp_path, squares):
    labelled_takes(workspace, tmp_path, truths={"cup": TRUTHS["right"]}, unlabelled=["lid"])
    predict(workspace)
    # The kitchen's exo picture gets a suggestion, and so is only partly labelled.
    decide(workspace, listed(workspace, view="queue", take="kitchen")[0], "fix")
    export(workspace, tmp_path / "ids.json", "coco")
    rows = json.loads((tmp_path / "ids.json").read_bytes())["annotations"]
    (tmp_path / "results.json").write_text(json.dumps([row | {"score": 0.9} for row in rows]))
    told = import_run(workspace, tmp_path / "results.json", "coco", tmp_path / "ids.json", unwatched)
    assert "does not list, not scored: 1, such as cup in kitchen" in told
    assert run_report.of_run(workspace, "coco").official()["ego-exo"]["iou"] == pytest.approx(1)
