import random
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import pytest

from app.errors import UserError
from app.media import probe
from app.workflows.compare import analysis, display, edits, library, report, segments
from app.workflows.compare.operations import Editor
from app.workflows.compare.truth import accepted_timelines
from app.workflows.takes import add_view, set_removed
from model_zoo import ModelError
from model_zoo.imitation import KINDS, DemoStep
from tests.media_files import write_picture, write_video
from tests.procedures import STEPS, Reviewer, videos

OPEN, STIR, POUR, WIPE = 1, 2, 3, 4


@pytest.fixture
def person(workspace, tmp_path, scripted):
    return Reviewer(workspace, tmp_path)


def test_a_shared_boundary_moves_both_steps_and_a_free_one_stops_at_its_limit(person):
    person.do("move", OPEN, edge=1, times=(4, 0))
    person.do("move", WIPE, edge=1, times=(99, 0))
    person.do("move", POUR, side="demo_span", edge=0, times=(-5, 0))
    assert person.outline() == [
        ("ok", (0, 4), (0, 2)),
        ("missed", None, (2, 2.05)),
        ("wrong", (4, 6), (2.05, 6)),
        ("extra", (6, 8), None),
    ]


def test_splitting_and_merging_are_each_others_inverse_and_one_step_to_undo(person):
    before = person.outline()
    second = person.do("split", POUR, times=(4, 0)).selected
    assert person.outline()[2:4] == [("wrong", (3, 4), (3, 4)), ("wrong", (4, 6), (4, 6))]
    person.do("merge", POUR)
    assert person.outline() == before
    assert "Undid the merge" in person.do("undo").notice
    assert second in [each.id for each in person.segments()]
    person.do("redo")
    assert person.outline() == before
    with pytest.raises(UserError, match="Another step lies between"):
        person.do("merge", OPEN)


def test_a_missed_step_can_be_given_its_place(person):
    with pytest.raises(UserError, match="does not have this step"):
        person.do("kind", STIR, verdict="ok")
    person.do("add", STIR, times=(6.5, 9))
    assert person.outline()[-1] == ("ok", (7, 8), (2, 3))


def test_a_step_is_accepted_as_the_threshold_showed_it(person, workspace):
    shown = display.open_comparison(workspace, person.id)["steps"]
    assert [(step["below"], step["above"]) for step in shown[:2]] == [("ok", "wrong"), ("uncertain", "missed")]
    assert accepted_timelines(workspace) == []
    person.accept_all(threshold=0.85)
    assert [kind for kind, *_ in person.outline()] == ["ok", "missed", "ok", "uncertain"]
    (accepted,) = accepted_timelines(workspace)
    assert (accepted.truth.failed, [step.wrong for step in accepted.truth.steps]) == (True, [False, False])


def test_analysing_again_keeps_a_persons_steps_and_gives_them_to_every_imitation(person, workspace, tmp_path, scripted):
    person.do("move", WIPE, edge=1, times=(7.5, 0))
    person.do("text", POUR, text="pour  slowly")
    before = person.outline()
    analysis.analyse(workspace, person.id)
    assert person.outline() == before
    assert [each.accepted for each in person.segments()] == [False, False, False, True]

    (other,) = library.create(workspace, 1, [write_video(tmp_path / "again.mp4", 80, fps=10)])
    analysis.start(workspace, [other]).wait()
    assert scripted.given[0] == [DemoStep(0, 2), DemoStep(2, 3), DemoStep(3, 6)]
    assert scripted.given[-1] == [DemoStep(0, 2), DemoStep(2, 3), DemoStep(3, 6, "pour slowly")]


def test_a_video_that_the_detector_refuses_does_not_stop_the_others(workspace, tmp_path, scripted, monkeypatch):
    def encode(video, encode=scripted.encode):
        if video.duration < 4:
            raise ModelError("Too short for this detector.")
        return encode(video)

    monkeypatch.setattr(scripted, "encode", encode)
    shown, tried = videos(tmp_path)
    ids = library.create(workspace, shown, [write_video(tmp_path / "brief.mp4", 30, fps=10), tried])
    job = analysis.start(workspace, ids)
    with pytest.raises(UserError, match="Too short for this detector"):
        job.wait()
    assert [len(display.open_comparison(workspace, each)["steps"]) for each in ids] == [0, len(STEPS)]


def test_one_player_follows_the_other(person, workspace):
    def stand(**times):
        moment = display.show(workspace, display.PlayerRequest(comparison_id=person.id, side=96, **times))
        return moment.frames["span"], moment.frames["demo_span"]

    assert [stand(time=1), stand(time=4.5), stand(demo_time=4.5), stand(time=99)] == [
        (10, 15),
        (45, 45),
        (45, 45),
        (79, 59),
    ]
    person.do("move", OPEN, edge=1, times=(4, 0))
    assert stand(time=1) == (10, 5)


def test_an_edit_sent_twice_is_made_once(person, workspace):
    for kind, count in (("split", 5), ("undo", 4)):
        edit = edits.Edit(token=kind, comparison_id=person.id, kind=kind, step_id=OPEN, times=(1, 1))
        assert edits.apply(workspace, edit).selected == edits.apply(workspace, edit).selected
        assert len(person.segments()) == count


def test_no_edits_make_steps_overlap_or_leave_their_video():
    rng, lengths = random.Random(0), {"span": 8, "demo_span": 6}
    for _ in range(100):
        timeline = [segments.from_step(step, number, "model") for number, step in enumerate(STEPS)]
        for new_id in range(10, 30):
            editor, side = Editor(timeline, lengths, "me", rng.random(), new_id), rng.choice(segments.SIDES)
            segment, a, b = rng.choice(timeline), rng.uniform(-1, 9), rng.uniform(-1, 9)
            change, *arguments = rng.choice(
                [
                    (editor.move, side, rng.randrange(2), a),
                    (editor.split, {"span": a, "demo_span": b}, side),
                    (editor.merge, side),
                    (editor.place, a, b),
                    (editor.add, side, a, b),
                    (editor.set_kind, rng.choice(KINDS)),
                ]
            )
            with suppress(UserError):
                timeline, _ = change(segment, *arguments)
            assert len({each.id for each in segments.in_order(timeline)}) == len(timeline)
            for side, length in lengths.items():
                times = [0, *(time for span, _ in segments.along(timeline, side) for time in span), length]
                assert all(earlier <= later for earlier, later in pairwise(times))
            assert not any((s.kind == "missed" and s.span) or (s.kind == "extra" and s.demo_span) for s in timeline)


@pytest.mark.parametrize("bad", ["still", "short"])
def test_what_cannot_show_a_procedure_adds_nothing(workspace, tmp_path, bad):
    shown, tried = videos(tmp_path)
    path = write_picture(tmp_path / "a.jpg") if bad == "still" else write_video(tmp_path / "a.mp4", 30, fps=30)
    with pytest.raises(UserError, match=bad):
        library.create(workspace, shown, [tried, path])
    with workspace.project.read() as reader:
        assert reader.takes() == list(workspace.project.media.iterdir()) == []


def test_undo_stops_at_the_first_analysis_and_the_same_answer_again_keeps_redo(person, workspace):
    before = person.outline()
    assert not display.open_comparison(workspace, person.id)["undo"]
    person.do("delete", WIPE)
    assert [person.do("undo").notice for _ in range(2)] == ["Undid the deletion.", "There is nothing to undo."]
    analysis.analyse(workspace, person.id)
    assert (person.outline(), person.do("redo").notice) == (before, "Redid the deletion.")


def test_only_what_was_on_the_screen_is_accepted(person, workspace, monkeypatch):
    seen, before = person.shown()["revision"], person.outline()
    moved = [replace(STEPS[0], end=1), STEPS[1], replace(STEPS[2], start=1, end=4), replace(STEPS[3], start=4, end=5)]
    monkeypatch.setattr("tests.procedures.STEPS", moved)
    analysis.analyse(workspace, person.id)
    with pytest.raises(UserError, match="no longer in the timeline"):
        person.do("accept", WIPE, seen=seen)
    person.do("accept_all", shown=[OPEN, STIR, POUR, WIPE], seen=seen)
    assert person.outline() == before[:3] and all(each.accepted for each in person.segments())


def test_the_headline_follows_corrections(person, workspace):
    def headline():
        shown = display.open_comparison(workspace, person.id)["headline"]
        assert shown.replace("'", "&#x27;") in report.download(workspace, person.id, "html", 0.5)[1].decode()
        return shown

    assert headline() == "Error score 90% by scripted."
    person.do("accept", OPEN)
    assert headline() == "Error score 90%, that of the worst step. Accepted: 1 of 4."
    person.do("delete", STIR)
    assert headline().startswith("Error score 80%, ")
    for step in (POUR, WIPE):
        person.do("kind", step, verdict="ok")
    person.accept_all()
    assert headline() == "Error score 0%, that of the worst step. Accepted: 3 of 3."
    for _ in range(5):
        person.do("undo")
    assert headline() == "Error score 90% by scripted."


def test_uploading_its_videos_again_brings_a_removed_comparison_back(person, workspace, tmp_path):
    person.do("delete", WIPE)
    person.accept_all()
    before = person.outline()
    library.remove(workspace, person.id)
    set_removed(workspace, 2, True)
    shown, tried = ((tmp_path / f"{name}.mp4").rename(tmp_path / f"renamed {name}.mp4") for name in ("shown", "tried"))
    ids = library.create(workspace, shown, [write_video(tmp_path / "other.mp4", 81, fps=10), tried])
    analysis.start_on_new(workspace, ids)
    workspace.jobs.wait()
    assert (ids, person.outline()) == ([2, person.id], before)
    assert [each.comparison.name for each in accepted_timelines(workspace)] == ["jam"]
    assert len(list(workspace.project.media.rglob("*.mp4"))) == 3


def test_every_video_can_be_found_however_many_are_newer(workspace, tmp_path):
    video, photo = probe(videos(tmp_path)[0]), probe(write_picture(tmp_path / "a.jpg"))
    with workspace.project.write() as writer:
        for number in range(450):
            add_view(writer, writer.add_take(f"take {number}%"), "head", "ego", video if number < 230 else photo)
    newest, more = library.videos(workspace, None)
    assert (next(iter(newest.values())), more) == ("take 229% · head", True)
    assert library.videos(workspace, None, "E 0%") == ({1: "take 0% · head"}, False)


def test_the_page_is_not_told_to_start_an_analysis_that_is_running(workspace, tmp_path, scripted, monkeypatch):
    def encode(video, encode=scripted.encode):
        asked.append(display.open_comparison(workspace, None)["needs_analysis"])
        return encode(video)

    asked, (shown, tried) = [], videos(tmp_path)
    monkeypatch.setattr(scripted, "encode", encode)
    analysis.start(workspace, library.create(workspace, shown, [tried])).wait()
    assert asked == [False, False]


def test_only_a_comparison_that_never_had_a_timeline_needs_analysis(workspace, tmp_path, scripted):
    def needs_analysis():
        return display.open_comparison(workspace, comparison_id)["needs_analysis"]

    shown, tried = videos(tmp_path)
    [comparison_id] = library.create(workspace, shown, [tried])
    assert needs_analysis()
    analysis.start_on_new(workspace, [comparison_id])
    workspace.jobs.wait()
    assert not needs_analysis()

    [comparison_id] = library.create(workspace, shown, [write_video(tmp_path / "other.mp4", 81, fps=10)])
    for kind in ("add", "undo"):
        edits.apply(workspace, edits.Edit(token=kind, comparison_id=comparison_id, kind=kind, times=(1, 2)))
        assert not needs_analysis()
    analysis.start_on_new(workspace, [comparison_id])
    workspace.jobs.wait()
    left = display.open_comparison(workspace, comparison_id)
    assert left["steps"] == [] and left["redo"]
