"""EgoMe's label files. Each pair becomes a take with both videos, and a comparison with its timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats import egome
from app.project import Writer
from app.project.comparisons import Comparisons, Segment
from app.workflows.compare import length_of, require_procedure
from app.workflows.identity import derived_uid
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.session import Session

_LATE_SECONDS = 1


def egome_takes(session: Session, files: Sequence[Path]) -> Iterator[Found]:
    """The files are read together: the two views may be in separate ones, and `total.json` repeats the others."""
    videos: dict[str, egome.Video] = {}
    sources: dict[str, Path] = {}
    for file in files:
        for video in egome.read_labels(file):
            earlier = videos.get(video.key)
            if earlier and earlier.steps != video.steps:
                raise UserError(f"{sources[video.key]} and {file} give {video.key} different steps.")
            videos[video.key] = replace(earlier, extra=video.extra | earlier.extra) if earlier else video
            sources.setdefault(video.key, file)
    for remark in egome.remarks(videos.values()):
        session.report.note(remark)
    pairs = egome.pair_up(videos.values())
    session.expected += len(pairs)
    for shown, tried in pairs:
        yield tried.pair, partial(_take, session, sources[tried.key], shown, tried)


def _take(session: Session, source: Path, shown: egome.Video, tried: egome.Video) -> Draft:
    split: Any = tried.split
    draft = Draft(session, derived_uid("egome", tried.pair), tried.pair, source, split)
    for video in (tried, shown):
        view = draft.add_named_view(video.view, video.view, session.tree.locate(source.parent, video.file))
        if view is None:
            raise UserError(f"{source} names {video.file}, which is not there. Give its folder as the media folder.")
        require_procedure(view.clip)
        if late := [step for step in video.steps if step.start > length_of(view.clip) + _LATE_SECONDS]:
            raise UserError(f"{source}: a step of {video.key} starts at {late[0].start:g} s, after the video's end.")
    draft.finish = partial(_store, draft, shown, tried)
    return draft


def _store(draft: Draft, shown: egome.Video, tried: egome.Video, writer: Writer, views: dict[str, int]) -> bool:
    store, segments = Comparisons(writer), _segments(shown, tried, draft.author)
    extra = {
        "egome": {video.view: {"duration": video.duration, "fields": video.extra} for video in (shown, tried)},
        "failed_somewhere": tried.failed and not any(step.wrong for step in tried.steps),
    }
    earlier = [each for each in store.of_demonstration(views["exo"]) if each.imitation_id == views["ego"]]
    comparison_id = earlier[0].id if earlier else store.add(draft.name, views["exo"], views["ego"], extra)
    stored = store.segments(comparison_id)
    if [replace(each, author=draft.author) for each in stored] == segments:
        return False
    if any(revision.label not in ("import", "analysis") for revision in store.history(comparison_id, None)):
        draft.notes[f"{draft.name}: kept a person's timeline in place of the file's."] += 1
        return False
    store.update(comparison_id, extra=extra)
    store.revise(comparison_id, segments, draft.author, "import")
    return True


def _segments(shown: egome.Video, tried: egome.Video, author: str) -> list[Segment]:
    """The format does not say which step answers which. Equal texts are joined, and equally long runs between them."""
    shown_texts, tried_texts = ([step.text.casefold() for step in video.steps] for video in (shown, tried))
    joined: list[tuple[Any, Any]] = []
    if len(shown.steps) == len(tried.steps):
        joined += zip(shown.steps, tried.steps, strict=True)
    else:
        for _, a, a_end, b, b_end in SequenceMatcher(None, shown_texts, tried_texts, autojunk=False).get_opcodes():
            theirs, own = shown.steps[a:a_end], tried.steps[b:b_end]
            unjoined = [(step, None) for step in theirs] + [(None, step) for step in own]
            joined += zip(theirs, own, strict=True) if len(theirs) == len(own) else unjoined
    return [
        Segment(
            number,
            "uncertain" if own is None else "wrong" if own.wrong else "ok",
            own and (own.start, own.end),
            theirs and (theirs.start, theirs.end),
            (own or theirs).text,
            author,
            accepted=True,
            demo_text=theirs and theirs.text,
        )
        for number, (theirs, own) in enumerate(joined, 1)
    ]
