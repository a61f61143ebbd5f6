"""Steps as subtitles: WebVTT, and SubRip, which reads the same."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from app.formats.step_lists.entries import MAX_TEXT, Entry
from app.formats.step_lists.lines import split_after, with_after
from app.formats.step_lists.listing import StepList, entries_to_list
from app.formats.step_lists.times import to_seconds
from app.formats.timelines import VERDICT, cues_to_vtt
from model_zoo.imitation import DemoStep
from model_zoo.imitation.detector import MOST_STEPS

_TIMING = re.compile(r"\s*(\S*?)\s*-->\s*(\S*)")
_TAG = re.compile(r"</?[a-zA-Z\d][^<>]*>")


def cues_to_list(text: str) -> StepList:
    entries = list(islice(_cues(text), MOST_STEPS + 1))
    verdicts = [found for entry in entries if (found := VERDICT.match(entry.text))]
    if len(verdicts) < len(entries):
        return entries_to_list([_with_order(entry) for entry in entries])
    steps = [
        replace(entry, text=entry.text[verdict.end() :], kind=verdict["kind"].replace(" ", "_"))
        for entry, verdict in zip(entries, verdicts, strict=True)
    ]
    note = "These subtitles hold an imitation's times. For its demonstration's, use the timeline's CSV or JSON."
    return entries_to_list(steps, [note])


def steps_to_cues(steps: Sequence[DemoStep]) -> bytes:
    """Take steps in order of time."""
    return cues_to_vtt([(step.start, step.end, with_after(step)) for step in steps])


def _cues(text: str) -> Iterator[Entry]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if "-->" not in line or not (timing := _TIMING.match(line[:MAX_TEXT])):
            continue
        end = number
        while end < len(lines) and lines[end].strip() and "-->" not in lines[end]:
            end += 1
        words = html.unescape(_TAG.sub("", " ".join(lines[number:end])[: 10 * MAX_TEXT]))
        where = f"Line {number}"
        yield Entry(where, words.strip(), to_seconds(timing[1], where), to_seconds(timing[2], where))


def _with_order(entry: Entry) -> Entry:
    text, after = split_after(entry.text, entry.where)
    return replace(entry, text=text, after=after)
