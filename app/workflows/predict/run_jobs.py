"""Makes a run, or goes on with one. Only this process writes to the project."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby

from app.errors import UserError
from app.formats.words import counted
from app.masks.rle import Rle
from app.project import How, Reader, State
from app.project.cases import Answer, Question, Run
from app.project.runs import Runs
from app.workflows.evaluate import doubt
from app.workflows.evaluate.scores import rescore
from app.workflows.predict import cluster
from app.workflows.predict.batches import Ask, Batch, Done, predict
from app.workflows.predict.questions import (
    SUGGESTIONS,
    Options,
    chosen_takes,
    questions_of,
    remarks_on_unpaired,
    run_name,
)
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.streams import side_by_side
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.pairs import phrase_of
from model_zoo import Matcher
from model_zoo.kinds import AUTO, Spec
from model_zoo.registry import MATCHERS, TRACKERS

_MOMENTS_AT_ONCE = 4
_MOMENTS_TO_PROPAGATE = 15
_WAS_COMPLETE = "It was complete already, so nothing was predicted. To ask again, choose another name."


def start(workspace: Workspace, name: str, options: Options | None, ray: str | None = None, new: bool = False) -> Job:
    """Unless it is to be `new`, a run that exists goes on from where it stopped, with its own `options` or None."""
    name = run_name(name)
    with workspace.project.read() as reader:
        earlier = Runs(reader).find(name)
    if earlier and not new and not earlier.imported and options in (None, Options(**earlier.options)):
        run = earlier
    # One that never began, as after a mistyped checkpoint, has nothing to lose.
    elif earlier and (earlier.model or _jobs(workspace, name)):
        cause = f"There is a run called {name} already" if new else f"The run {name} was made in another way"
        raise UserError(f"{cause}. Choose another name, or delete it.")
    else:
        run = _create(workspace, name, options or Options(), in_place_of=earlier)
    options = Options(**run.options)

    def work(job: Job) -> str:
        with workspace.project.read() as reader:
            waiting = Runs(reader).unanswered(run.id)
        total, failures, model = sum(waiting.values()), {}, run.model
        job.progress(0, total)
        batches = (batch for take in waiting for batch in _batches(workspace, run, take) if take not in failures)
        for done in _predict_all(workspace, options, batches, ray) if waiting else ():
            if model not in (None, done.model):
                raise UserError(f"The run {run.name} was begun with {model}, not {done.model}. Choose another name.")
            model = done.model
            if done.error:
                failures[done.take_id] = done.error
            with workspace.project.write() as writer:
                # The run may have been deleted meanwhile.
                Runs(writer).get(run.name)
                Runs(writer).answer(run.id, done.answers)
                Runs(writer).update(run.id, model=model)
            job.progress(job.done + done.asked, total)
        told = finish(workspace, run, failures, lambda _: job.progress(total, total))
        return f"{told} {_WAS_COMPLETE}" if run is earlier and not waiting else told

    return workspace.jobs.start(f"Predicting {run.name}", work, key=("predict", run.name))


def finish(workspace: Workspace, run: Run, failures: dict[int, str], progress: Callable[[int], None]) -> str:
    """Add what needs a take's answers together, score the run, and say how it went."""
    with workspace.project.read() as reader:
        takes = {take.id: take.name for take in Runs(reader).takes(run.id)}
        unasked = [] if run.imported else remarks_on_unpaired(reader, Options(**run.options))
    count = 0
    for take_id in takes:
        with workspace.project.write() as writer:
            store = Runs(writer)
            questions = store.questions(run.id, take_id)
            answers = store.answers_in(run.id, take_id)
            steady = doubt.steadiness(questions, answers)
            store.set_fields(run.id, [{"case": case, "steadiness": value} for case, value in steady.items()])
        count += len(answers)
        progress(0)
    skipped = [f"Skipped {takes.get(take_id, 'a removed take')}: {error}" for take_id, error in failures.items()]
    if not run.imported:
        with workspace.project.write() as writer:
            Runs(writer).update(run.id, remarks=skipped + unasked)
    rescore(workspace, run, progress)
    return "\n".join([" ".join([f"The run {run.name} has {counted(count, 'prediction')}.", *unasked]), *skipped])


def delete(workspace: Workspace, name: str) -> None:
    workspace.require_admin("delete a run")
    for job in _jobs(workspace, name):
        job.cancel()
    with workspace.project.write() as writer:
        Runs(writer).delete(Runs(writer).get(name).id)


def _jobs(workspace: Workspace, name: str) -> list[Job]:
    return [job for job in workspace.jobs.running() if job.key == ("predict", name)]


def _create(workspace: Workspace, name: str, options: Options, in_place_of: Run | None) -> Run:
    if options.matcher not in (AUTO, SUGGESTIONS):
        MATCHERS.get(options.matcher)
    with workspace.project.read() as reader:
        questions = [
            q for take in chosen_takes(reader, options) for q in questions_of(workspace, reader, take.id, options)
        ]
    if not questions:
        needed = "a suggestion for its object" if options.matcher == SUGGESTIONS else "both an ego and an exo view"
        raise UserError(f"There is nothing to predict: no chosen take has an accepted mask and {needed}.")
    with workspace.project.write() as writer:
        if in_place_of and Runs(writer).find(name) == in_place_of:
            Runs(writer).delete(in_place_of.id)
        run = Runs(writer).add(name, options.model_dump())
        Runs(writer).ask(run.id, questions)
        if options.matcher == SUGGESTIONS:
            for take_id in {question.take_id for question in questions}:
                Runs(writer).answer(run.id, _suggestions(writer, run, take_id))
            Runs(writer).update(run.id, model="the project's suggestions")
    return run


def _suggestions(reader: Reader, run: Run, take_id: int) -> dict[int, Answer]:
    stored, answers = dict(reader.annotations(take_id)), {}
    for case_id, question in Runs(reader).questions(run.id, take_id).items():
        if found := stored.get(question.target):
            # A mask that was only copied from a person's, since nothing moved, has no score and little doubt.
            score = float(found.how == How.TRACKED) if found.score is None else found.score
            others = [(Rle.from_coco(each), each["score"]) for each in found.extra.get("alternatives", ())]
            masks = others or ([(found.rle, score)] if found.rle else [])
            # A tracker's score for a hidden object says how sure it is of that.
            score = 1 - score if found.rle is None and found.how == How.TRACKED else score
            answers[case_id] = Answer(found.rle is not None, score, masks, found.model or found.author)
    return answers


def _batches(workspace: Workspace, run: Run, take_id: int) -> Iterator[Batch]:
    options = Options(**run.options)
    with workspace.project.read() as reader:
        questions, views = Runs(reader).questions(run.id, take_id, unanswered=True), reader.views(take_id)
        texts = {thing.id: phrase_of(thing) for thing in reader.objects(take_id)}
    clips, roles = {view.id: workspace.clip(view) for view in views}, {view.id: view.role for view in views}

    def moment(case_id: int) -> tuple[int, int]:
        """The ego frame, and then the exo view: all questions about a pair of pictures come together."""
        question = questions[case_id]
        if roles[question.query_view_id] == "ego":
            return question.query_frame, question.target_view_id
        return question.target_frame, question.query_view_id

    live = sorted((case_id for case_id in questions if questions[case_id].object_id in texts), key=moment)
    moments = [list(group) for _, group in groupby(live, lambda case_id: moment(case_id)[0])]
    size = _MOMENTS_TO_PROPAGATE if options.propagate else _MOMENTS_AT_ONCE
    for first in range(0, len(moments), size):
        case_ids = chain.from_iterable(moments[first : first + size])
        with workspace.project.read() as reader:
            asks = [_ask(reader, case_id, questions[case_id], texts, options) for case_id in case_ids]
        yield Batch(take_id, clips, asks, workspace.project.cache)


def _ask(reader: Reader, case_id: int, question: Question, texts: dict[int, str], options: Options) -> Ask:
    asked, truth = reader.revision(question.query_revision), reader.annotation(question.target)
    unlabelled = truth is None or truth.state == State.SUGGESTED
    return Ask(
        case_id,
        question.object_id,
        query=(question.query_view_id, question.query_frame),
        mask=asked.rle if asked else None,
        target=(question.target_view_id, question.target_frame),
        text=texts[question.object_id],
        round_trip=unlabelled if options.round_trip is None else options.round_trip,
    )


def matcher_for(workspace: Workspace, options: Options) -> Matcher:
    spec = _matcher_spec(workspace, options)
    return spec.load() if options.checkpoint else workspace.models.matcher(spec.kinds[0].name)


def _matcher_spec(workspace: Workspace, options: Options) -> Spec[Matcher]:
    models, choices = workspace.models, workspace.models.choices
    if options.checkpoint:
        return replace(MATCHERS.spec(options.matcher, options.checkpoint, choices.device), segmenter=choices.segmenter)
    return models.as_chosen(MATCHERS.spec(models.matcher_in_use()[0] if options.matcher == AUTO else options.matcher))


def _predict_all(workspace: Workspace, options: Options, batches: Iterable[Batch], ray: str | None) -> Iterator[Done]:
    if ray:
        tracking = workspace.models.as_chosen(TRACKERS.spec()) if options.propagate else None
        return cluster.spread(ray, batches, _matcher_spec(workspace, options), tracking)
    matcher, tracker = matcher_for(workspace, options), workspace.models.tracker() if options.propagate else None
    work = partial(predict, matcher=matcher, tracker=tracker)
    return side_by_side(workspace, work, batches, matcher.parallel)
