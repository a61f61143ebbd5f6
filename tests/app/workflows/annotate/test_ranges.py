"""Ranges too long for one transaction."""

import random
from collections import Counter

import pytest

from app.project import Mark, State, Writer
from app.workflows import propagate
from app.workflows.annotate import history
from app.workflows.team import assignments
from app.workflows.viewer import bars
from tests.reliability.looking import sql
from tests.scenes import Person, suggest_everywhere, video_take


@pytest.fixture
def person(workspace, tmp_path, squares, monkeypatch):
    for module in ("app.project.undo", "app.workflows.annotate.ranges"):
        monkeypatch.setattr(f"{module}.BATCH", 7)
    take_id = video_take(workspace, tmp_path)
    suggest_everywhere(workspace, take_id, 2, range(25), doubtful=lambda place: place.frame == 9)
    return Person(workspace, take_id)


def stored(person):
    with person.workspace.project.read() as reader:
        return dict(reader.annotations(person.take_id))


def marks(person):
    return Counter(each.mark for each in stored(person).values())


def said(person):
    return [job.result for job in person.workspace.jobs.recent() if job.result][-1]


def between_batches(monkeypatch, act):
    """Call `act` with the number of each batch after the first, before its transaction."""
    from app.project import Project

    write, batches = Project.write, iter(range(1, 1000))

    def watched(project, after_others=False):
        if after_others:
            act(next(batches))
        return write(project)

    monkeypatch.setattr(Project, "write", watched)


def test_it_is_one_step_and_stores_no_pixels_again(person):
    def pixels():
        return sql(person.workspace.project.database, "SELECT sum(length(counts)) FROM revisions")

    before, size = stored(person), pixels()
    person.do("accept_range")
    accepted = stored(person)
    assert marks(person) == {Mark.ACCEPTED: 96, Mark.DOUBTFUL: 4} and pixels() == size
    assert [(each.rle, each.model) for each in accepted.values()] == [(each.rle, "m") for each in before.values()]
    assert said(person).startswith("Accepted 96 suggestions. 4 doubtful")
    assert person.do("undo").notice == "Undid the accepting of a range."
    assert stored(person) == before
    person.do("redo")
    assert stored(person) == accepted


def test_what_another_person_does_meanwhile_is_saved_and_stays(person, monkeypatch):
    ben = Person(person.workspace.acting_as("Ben"), person.take_id)
    ben.selected, ben.frames = 2, dict.fromkeys(ben.frames, 24)
    between_batches(monkeypatch, lambda batch: batch == 2 and ben.do("not_visible", 1, wait=False))
    person.do("accept_range")
    assert (ben.annotation(1).state, ben.annotation(1).author) == (State.NOT_VISIBLE, "Ben")
    assert marks(person)[Mark.ACCEPTED] == 95


def test_cancelling_says_how_far_it_came_and_undo_takes_that_back(person, monkeypatch):
    before, jobs = stored(person), person.workspace.jobs
    between_batches(monkeypatch, lambda batch: batch == 2 and jobs.running()[0].cancel())
    person.do("accept_range")
    assert said(person).startswith("Stopped part way. Accepted 21 suggestions.")
    assert marks(person)[Mark.ACCEPTED] == 21
    person.do("undo")
    assert stored(person) == before


def test_an_undo_that_was_cut_off_is_finished_when_the_page_sends_it_again(person, monkeypatch):
    before = stored(person)
    person.paint(5, 5)
    drawn = stored(person)
    person.selected = None
    person.do("clear_range")
    between_batches(monkeypatch, lambda batch: batch == 3 and 1 / 0)
    with pytest.raises(ZeroDivisionError):
        history.travel(person.workspace, person.edit("undo", token="sent twice"))
    for _ in range(2):
        person.do("undo", token="sent twice")
    assert stored(person) == drawn != before


def test_the_team_tabs_counts_follow_any_edits(person):
    chance, people = random.Random(1), [Person(person.workspace.acting_as(name), 1) for name in ("Ana", "Ben")]
    for _ in range(60):
        one = chance.choice(people)
        one.selected, one.frames = chance.choice([1, 2]), dict.fromkeys(one.frames, chance.randrange(25))
        kind = chance.choice(["accept", "not_visible", "clear", "accept_range", "clear_range", "undo", "undo", "redo"])
        start = chance.random()
        one.do(kind, chance.randrange(2), start=start, end=start + 0.3)
        progress, decided = assignments.progress(one.workspace), stored(one).values()
        authors = Counter(each.author for each in decided if each.state != State.SUGGESTED)
        assert {each["name"]: each["decided"] for each in progress.people if each["decided"]} == authors
        (take,) = progress.takes
        assert (take["decided"], take["doubtful"]) == (authors.total(), marks(one)[Mark.DOUBTFUL])
        assert take["decided"] + take["suggested"] + take["doubtful"] == len(decided)


def test_tracks_read_only_what_is_on_show(person, monkeypatch):
    read, marks = [], Writer.marks

    def counting(*arguments):
        found = marks(*arguments)
        read.extend(len(frames) for frames, _ in found.values())
        return found

    everything = bars.tracks(person.workspace, 1, 0.2, 0.4, 50)
    monkeypatch.setattr("app.project.Reader.marks", counting)
    assert bars.tracks(person.workspace, 1, 0.2, 0.4, 50, [2]) == {key: everything[key] for key in ("2:1", "2:2")}
    assert set("".join(everything.values())) == {"3", "5"} and sum(read) <= 14


def test_a_stretch_is_marked_not_visible_in_one_step_and_tracked_again_from_its_ends(person, monkeypatch):
    retracked = []
    monkeypatch.setattr(propagate, "after_correction", lambda workspace, step, *place: retracked.append(place))
    person.selected, person.frames = 1, dict.fromkeys(person.frames, 8)
    person.do("accept")
    before = stored(person)
    person.do("not_visible_range", start=5 / 25, end=14 / 25, views=[2])
    changed = {place: now for place, now in stored(person).items() if now != before[place]}
    assert list(changed) == [(1, 2, frame) for frame in range(5, 15) if frame != 8]
    assert {(now.mark, now.author) for now in changed.values()} == {(Mark.NOT_VISIBLE, person.workspace.author)}
    assert retracked == [(1, 2, 5), (1, 2, 14)]
    assert said(person) == "Marked 9 suggestions of “thing 0” as not visible."
    person.do("undo")
    assert stored(person) == before
