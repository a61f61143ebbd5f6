import json
import random
import sqlite3
from contextlib import closing
from dataclasses import asdict, replace

import pytest

from app.project import Project
from app.project.comparisons import Comparisons
from app.project.migrations import migrate
from app.project.segments import Segment

VIEW = "INSERT INTO views VALUES (?, 1, ?, 'ego', 'a.mp4', 8, 8, 9, 0, '{}', x'')"


def timeline(count):
    return [Segment(n, "ok", (n, n + 1), (n, n + 1), f"step {n}", "model", False, "model", 0.1) for n in range(count)]


class Snapshots:
    """A history of whole timelines, as format 4 stored it."""

    def __init__(self):
        self.rows = []

    def having(self, status):
        return [row for row in self.rows if row["status"] == status]

    def at(self, as_of=10**9):
        return next((row["timeline"] for row in reversed(self.having("done")) if row["id"] <= as_of), [])

    def act(self, action, rng):
        """Return the new timeline of an edit."""
        if action == "edit":
            now = self.at()
            for row in self.having("undone"):
                row["status"] = "dropped"
            kept = [each for each in now if rng.random() > 0.15]
            after = [replace(s, text=rng.choice("abç"), accepted=True) if rng.random() < 0.3 else s for s in kept]
            # As in the editor, a deleted step's id may be used again.
            first = after[-1].id + 1 if after else 0
            after += timeline(first + rng.randrange(3))[first:]
        else:
            row = self.having("done")[-1] if action == "undo" else self.having("undone")[0]
            row["status"], after = "undone" if action == "undo" else "done", []
        status = "done" if action == "edit" else "note"
        self.rows.append({"id": len(self.rows) + 1, "status": status, "label": action, "timeline": after})
        return after

    def choose(self, rng):
        return rng.choice(["edit"] + ["undo"] * (len(self.having("done")) > 1) + ["redo"] * bool(self.having("undone")))


def stored_by_format_4(folder, *statements):
    folder.mkdir()
    migrate(folder / "project.sqlite", "4")
    with closing(sqlite3.connect(folder / "project.sqlite")) as connection, connection:
        connection.execute("INSERT INTO takes VALUES (1, 'take', NULL, NULL, 0, '{}')")
        connection.executemany(VIEW, [(n, f"view {n}") for n in range(1, 5)])
        pairs = [(1, 1, 2), (2, 1, 3), (3, 4, 3)]
        connection.executemany("INSERT INTO comparisons VALUES (?, 'jam', ?, ?, 0, '{}')", pairs)
        for statement, rows in statements:
            connection.executemany(statement, rows)
    return closing(Project(folder))


def revisions(rows, comparison_id=1):
    """Each was made at the time that is its id."""
    values = [
        (row["id"], comparison_id, row["label"], row["status"], json.dumps(list(map(asdict, row["timeline"]))))
        for row in rows
    ]
    return "INSERT INTO timeline_revisions VALUES (?1, ?2, 'ann', ?3, ?4, 't' || ?1, NULL, ?1, ?5)", values


@pytest.mark.parametrize("seed", range(6))
def test_every_revision_reads_as_it_was_through_an_upgrade_undo_and_redo(tmp_path, seed):
    rng, whole = random.Random(seed), Snapshots()
    for _ in range(10 * seed):
        whole.act(whole.choose(rng), rng)
    with stored_by_format_4(tmp_path / "old", revisions(whole.rows)) as project, project.write() as writer:
        store = Comparisons(writer)
        for number in range(40):
            earlier = rng.randrange(len(whole.rows) + 1)
            now, then = ([replace(each, step_id=None) for each in store.segments(1, at)] for at in (None, earlier))
            assert (now, then) == (whole.at(), whole.at(earlier))
            reachable = [(row["id"], row["status"]) for row in whole.having("done") + whole.having("undone")]
            assert [(each.id, each.status) for each in store.history(1, None)] == reachable[::-1]
            after = whole.act(action := whole.choose(rng), rng)
            if action == "edit":
                store.revise(1, after, "ann", action)
            else:
                store.travel(1, (store.to_undo if action == "undo" else store.to_redo)(1), "ann", f"n{number}")
        assert store.segments(2) == []


def test_accepting_steps_one_by_one_takes_room_in_proportion_to_them(tmp_path):
    def used(writer):
        return writer.connection.exec_driver_sql("SELECT * FROM pragma_page_count, pragma_page_size").one()

    with stored_by_format_4(tmp_path / "old") as project, project.write() as writer:
        store, steps = Comparisons(writer), timeline(200)
        store.revise(1, steps, "model", "analysis")
        before, size = used(writer)
        for number, step in enumerate(steps):
            steps[number] = replace(step, accepted=True)
            store.revise(1, steps, "ann", "accept")
        assert store.segments(1) == steps
        assert (used(writer)[0] - before) * size < 500 * len(steps)


def test_an_upgrade_tells_which_detections_had_been_given_a_persons_steps(tmp_path):
    accepted = {"id": 10, "status": "done", "label": "accept", "timeline": [replace(timeline(1)[0], accepted=True)]}
    made = [(1, "zeroshot (a)", 9), (1, "zeroshot (b)", 11), (1, "savax (a)", 11), (2, "other", 11), (3, "other", 11)]
    detections = "INSERT INTO detections VALUES (?, ?, ?, '{}')", made
    with stored_by_format_4(tmp_path / "old", revisions([accepted]), detections) as project, project.read() as reader:
        found = reader.connection.exec_driver_sql("SELECT comparison_id, detector, created, guided FROM detections")
        assert {row[:3]: row.guided for row in found} == dict(zip(made, [0, 1, 0, 1, 0], strict=True))


def test_an_upgrade_makes_the_last_corrected_timelines_steps_the_procedure_and_changes_no_timeline(tmp_path):
    first = [replace(each, accepted=True) for each in timeline(3)]
    second = [replace(first[0], text="renamed", author="ann"), *timeline(3)[1:2], replace(first[2], demo_span=(2.5, 3))]
    rows = [
        {"id": n, "status": "done", "label": "accept", "timeline": each} for n, each in enumerate([first, second], 1)
    ]
    unaccepted = [{"id": 3, "status": "done", "label": "analysis", "timeline": timeline(2)}]
    stored = revisions(rows[:1], 1), revisions(rows[1:], 2), revisions(unaccepted, 3)
    with stored_by_format_4(tmp_path / "old", *stored) as project, project.read() as reader:
        store = Comparisons(reader)
        assert store.procedure(1) == store.procedure(2) and not store.procedure(3).steps
        assert [(step.span, step.text) for step in store.procedure(1).steps] == [(s.demo_span, s.text) for s in second]
        for number, (before, joined) in enumerate([(first, [None, 2, None]), (second, [1, 2, 3])], 1):
            assert store.segments(number) == [replace(s, step_id=step) for s, step in zip(before, joined, strict=True)]


def test_an_upgrade_does_not_take_a_models_guess_at_a_name_for_a_persons_words(tmp_path):
    steps = [replace(timeline(1)[0], accepted=True, author="ann"), *timeline(2)[1:]]
    stored = revisions([{"id": 1, "status": "done", "label": "accept", "timeline": steps}])
    with stored_by_format_4(tmp_path / "old", stored) as project, project.write() as writer:
        store = Comparisons(writer)
        named = [(step.text, step.named_by) for step in store.procedure(1).steps]
        assert named == [("step 0", None), ("step 1", "model")]
        for step_id in 1, 2:
            store.procedures(1).name(step_id, "Stir the jam", "writer", final=True)
        assert [each.text for each in store.segments(1)] == ["step 0", "Stir the jam"]


def test_an_upgrade_forgets_only_the_scores_against_accepted_predictions(tmp_path):
    labels = [("drawn", None), ("accepted", None), ("accepted_in_range", None), ("imported", None)]
    labels.append(("imported", json.dumps({"made_by": {"how": "accepted"}})))
    revision = (
        "INSERT INTO revisions (step_id, object_id, view_id, frame, created, how, extra) VALUES (1, 1, 1, 0, 0, ?, ?)"
    )
    case = (
        "INSERT INTO cases (run_id, take_id, object_id, query_view_id, query_frame, query_revision, target_view_id, "
        "target_frame, scored_revision) VALUES (1, 1, 1, 1, 0, 1, 2, 0, ?)"
    )
    statements = [
        ("INSERT INTO objects VALUES (1, 1, 'cup', NULL, '', NULL, 0, '{}')", [()]),
        ("INSERT INTO steps (take_id, author, label, status, created) VALUES (1, 'ann', 'accept', 'done', 0)", [()]),
        ("INSERT INTO runs VALUES (1, 'first', 'model', '{}', '[]', 0)", [()]),
        (revision, labels),
        (case, [(number,) for number in range(6)]),
    ]
    with stored_by_format_4(tmp_path / "old", *statements) as project, project.read() as reader:
        scored = reader.connection.exec_driver_sql("SELECT scored_revision FROM cases ORDER BY id").scalars().all()
    assert scored == [0, 1, None, None, 4, None]
