import threading
from types import SimpleNamespace

import pytest

from app.errors import UserError
from app.project import StepUndone
from app.workflows.runtime import jobs as jobs_module
from app.workflows.runtime.jobs import Jobs
from model_zoo import ModelError
from model_zoo.runtime.priority import Urgency, current_urgency

STUCK_SECONDS = 60
"""Only turns a hang into a failure."""


class Held:
    """Work that stops half way until it is let go, and then reports progress once more."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, job):
        self.thread = threading.current_thread()
        job.progress(1, 4)
        self.reached.set()
        assert self.opened.wait(STUCK_SECONDS)
        job.progress(4, 4)
        return "Done."


@pytest.fixture
def changes():
    return []


@pytest.fixture
def jobs(changes):
    jobs = Jobs(lambda: changes.append("changed"))
    yield jobs
    jobs.close()


@pytest.fixture
def hold(jobs):
    """Start a job, and return it with its work once that is half way."""
    held = []

    def hold(through=jobs, **options):
        held.append(work := Held())
        job = through.start("Working", work, **options)
        assert work.reached.wait(STUCK_SECONDS)
        return job, work

    yield hold
    for work in held:
        work.opened.set()


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(jobs_module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def raising(error):
    def work(_):
        raise error

    return work


def test_work_runs_on_another_thread_at_its_urgency(jobs):
    job = jobs.start("Matching", lambda _: (threading.get_ident(), current_urgency()), Urgency.MATCH)
    assert job.wait(STUCK_SECONDS)
    assert job.result[0] != threading.get_ident() and job.result[1] == Urgency.MATCH


def test_the_start_the_progress_and_the_end_are_each_announced(jobs, hold, changes):
    job, work = hold()
    assert jobs.running() == [job] and not job.wait(0)
    assert (job.done, job.total, len(changes)) == (1, 4, 2)
    work.opened.set()
    work.thread.join()
    assert (job.result, job.cancelled, len(changes), jobs.running()) == ("Done.", False, 4, [])


def test_the_time_left_follows_the_pace_so_far(jobs, clock):
    with jobs.showing("Downloading") as job:
        for clock.now, done, total, left in [(0, 0, 4, None), (5, 1, None, None), (10, 1, 4, 30), (10, 5, 4, 0)]:
            job.progress(done, total)
            assert job.seconds_left == left


def test_the_time_left_does_not_count_the_wait_before_the_work_began(jobs, clock):
    with jobs.showing("Analysing") as job:
        for clock.now, done in (20, 0), (50, 0), (52, 1):
            job.progress(done, 11)
        assert job.seconds_left == 20


def test_a_cancelled_job_stops_at_its_next_progress(jobs, hold):
    (job, work), (other, _) = hold(), hold()
    jobs.cancel(job.id)
    work.opened.set()
    assert job.wait(STUCK_SECONDS) and job.cancelled and job.result is None
    assert jobs.running() == [other] and not other.cancelled


def test_only_its_owner_can_cancel_a_job_that_everyone_sees(jobs, hold):
    ana, ben = jobs.owned_by("Ana"), jobs.owned_by("Ben")
    job, _ = hold(ana)
    assert job.owner == "Ana" and ben.running() == jobs.running() == [job]
    ben.cancel(job.id)
    jobs.cancel(job.id)
    assert not job.cancelled
    ana.cancel(job.id)
    assert job.cancelled


def test_a_new_job_replaces_only_one_with_the_same_key(hold):
    started = [hold(key=key)[0] for key in ("cup", "pan", None, None, "cup")]
    assert [job.cancelled for job in started] == [True, False, False, False, False]


@pytest.mark.parametrize(("kind", "is_logged"), [(UserError, False), (ModelError, False), (KeyError, True)])
def test_an_error_reaches_whoever_waits_and_only_a_bug_is_logged(jobs, caplog, kind, is_logged):
    job = jobs.start("Exporting", raising(kind("no room")))
    with pytest.raises(kind, match="no room"):
        job.wait(STUCK_SECONDS)
    assert ("Exporting failed" in caplog.text) == is_logged and not jobs.running()


def test_work_for_an_undone_step_is_cancelled_and_no_error(jobs):
    job = jobs.start("Tracking", raising(StepUndone()))
    assert job.wait(STUCK_SECONDS) and job.cancelled


def test_an_ended_job_is_listed_for_a_while_and_only_if_it_has_something_to_say(jobs, clock):
    for label, work in [("said", lambda _: "Done."), ("failed", raising(UserError("No."))), ("silent", lambda _: 7)]:
        jobs.start(label, work)
        jobs.wait()
    for clock.now, expected in [(59, ["said", "failed", "next"]), (61, ["next"])]:
        with jobs.showing("next"):
            assert [job.label for job in jobs.recent()] == expected


def test_work_of_the_calling_thread_is_listed_until_it_ends_even_by_an_error(jobs):
    with pytest.raises(UserError), jobs.showing("Loading") as job:
        assert jobs.running() == [job]
        raise UserError("No such model.")
    assert not jobs.running()


def test_waiting_includes_the_jobs_that_jobs_start(jobs, monkeypatch):
    noticed = {"Matching": threading.Event(), "Describing": threading.Event()}
    running = jobs.running

    def notice():
        """Each job goes on only once the waiting thread has seen it."""
        found = running()
        if threading.current_thread() is threading.main_thread():
            for job in found:
                noticed[job.label].set()
        return found

    def match(_):
        noticed["Matching"].wait(STUCK_SECONDS)
        return jobs.start("Describing", lambda _: noticed["Describing"].wait(STUCK_SECONDS))

    monkeypatch.setattr(jobs, "running", notice)
    matching = jobs.start("Matching", match)
    jobs.wait()
    assert matching.result.result is True


def test_closing_stops_what_runs_and_starts_nothing_more(jobs):
    begun, late = threading.Event(), []

    def endless(job):
        begun.set()
        while True:
            job.progress(0, None)

    job = jobs.start("Tracking", endless)
    assert begun.wait(STUCK_SECONDS)
    jobs.close()
    assert job.cancelled and job.wait(0)
    with pytest.raises(UserError, match="has been closed"):
        jobs.owned_by("Ana").start("Late", late.append).wait(0)
    assert late == []
