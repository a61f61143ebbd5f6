"""A comparison for tests, and detectors that stand in where a test is about something else."""

import itertools
from dataclasses import replace

import numpy as np

from app.formats.step_lists import read_step_list
from app.project.comparisons import Comparisons
from app.workflows.compare import analysis, display, edits, library, procedures, segments
from model_zoo.imitation import DemoStep, Detector, Evidence, Features, Step, Timeline
from model_zoo.imitation.verdicts.differences import Outlines
from model_zoo.imitation.zeroshot import ZeroShot
from tests.media_files import write_video

SPILT = Evidence("More is spilt than shown.", 5, 4, (0.5, 0.5, 1, 1), (0, 0, 0.5, 0.5))
STEPS = [
    Step("ok", 0, 3, 0, 2, 0.1, "open the jar"),
    Step("missed", None, None, 2, 3, 0.9, "stir"),
    Step("wrong", 3, 6, 3, 6, 0.6, "pour", SPILT),
    Step("extra", 6, 7, None, None, 0.8, "wipe"),
]
_tokens = itertools.count()


class Scripted(Detector):
    """It answers each step as `STEPS` has the middle of it, whatever else it is told."""

    name = encoding = "scripted"

    def __init__(self):
        self.given, self.guidance = [], []

    def encode(self, video):
        return Features(video.duration, {"nothing": np.zeros(1)})

    def find_steps(self, demonstration, texts=()):
        edges = np.linspace(0, demonstration.duration, len(texts) + 1).tolist()
        typed = [DemoStep(*span, text) for span, text in zip(itertools.pairwise(edges), texts, strict=True)]
        return typed or [DemoStep(step.demo_start, step.demo_end, step.text) for step in STEPS if step.demo_end]

    def _compare(self, demonstration, imitation, steps, guidance):
        self.given.append(steps)
        self.guidance.append(guidance)
        unused, found = [step for step in STEPS if step.demo_end], []
        for step in steps or self.find_steps(demonstration):
            like = next((s for s in unused if s.demo_start <= (step.start + step.end) / 2 < s.demo_end), None)
            unused = [each for each in unused if each is not like]
            found.append(replace(like or replace(STEPS[1], text=""), demo_start=step.start, demo_end=step.end))
        found += [step for step in STEPS if not step.demo_end]
        return Timeline(self.name, 0.9, found, [0, 1, 3, 6, 8], [0.1, 0.1, 0.6, 0.8, 0], [0, 1.5, 3, 6, 6])


def triangles(load, picture, demo_picture):
    return Outlines([[(0, 0), (1, 0), (0.5, 1)]], [[(0, 0), (1, 0), (0.5, 1)]])


class Letters:
    """Encodes a video by its name. Each letter is a step of three seconds, and a hyphen looks like no step."""

    name = encoding = "letters"

    def __init__(self):
        self.seen = []

    def encode(self, video):
        self.seen.append(video.path.stem)
        looks = [np.random.default_rng(ord(letter)).normal(size=32) for letter in video.path.stem for _ in range(6)]
        noise = np.random.default_rng(list(video.path.stem.encode())).normal(0, 0.4, (len(looks), 32))
        return Features(video.duration, {"rows": (looks + noise).astype(np.float32)})


def letter_detector():
    """The real detector, on videos that `spelt` writes."""
    return ZeroShot(Letters())


def spelt(folder, letters):
    return write_video(folder / f"{letters}.mp4", 6 * len(letters), fps=2)


def videos(folder):
    """A demonstration of 6 s and an imitation of 8 s, at 10 frames a second."""
    return [write_video(folder / f"{name}.mp4", count, fps=10) for name, count in (("shown", 60), ("tried", 80))]


class Reviewer:
    """Analyses a new comparison, and edits its timeline."""

    def __init__(self, workspace, folder, name="jam", pair=None):
        shown, tried = pair or videos(folder)
        self.workspace, (self.id,) = workspace, library.create(workspace, shown, [tried], name)
        analysis.analyse(workspace, self.id)

    def do(self, kind, step_id=None, **fields):
        """Return once the suggestions have followed."""
        edit = edits.Edit(token=f"e{next(_tokens)}", comparison_id=self.id, kind=kind, step_id=step_id, **fields)
        outcome = edits.apply(self.workspace, edit)
        self.workspace.jobs.wait()
        assert not [job.error for job in self.workspace.jobs.recent() if job.error]
        return outcome

    def shown(self):
        return display.open_comparison(self.workspace, self.id)

    def procedure(self):
        with self.workspace.project.read() as reader:
            return Comparisons(reader).procedure(self.id)

    def accept_all(self, **fields):
        return self.do("accept_all", shown=[each.id for each in self.segments()], **fields)

    def segments(self):
        with self.workspace.project.read() as reader:
            return segments.in_order(Comparisons(reader).segments(self.id))

    def outline(self):
        return [(each.kind, each.span, each.demo_span) for each in self.segments()]


class Cook(Reviewer):
    """Compares two spelt videos. Unless told otherwise, it types each of the demonstration's letters as a step."""

    def __init__(self, workspace, folder, shown, tried, typed=True):
        self.folder, source = folder, spelt(folder / "shown", shown) if isinstance(shown, str) else shown
        super().__init__(workspace, folder, tried, (source, spelt(folder, tried)))
        if typed:
            self.give([procedures.Row(start=str(3 * number), text=letter) for number, letter in enumerate(shown)])

    def beside(self, tried):
        return Cook(self.workspace, self.folder, self.shown()["videos"]["demo_span"]["view_id"], tried, typed=False)

    def give(self, steps):
        listed = read_step_list(steps) if isinstance(steps, str) else procedures.rows_to_list(steps)
        notes = procedures.give(self.workspace, self.id, listed)
        self.workspace.jobs.wait()
        return notes

    def rows(self):
        return procedures.rows_of(self.procedure())

    def step(self, text):
        return next(each for each in self.segments() if each.text == text)

    def kinds(self):
        return {each.text: each.kind for each in self.segments() if each.demo_span}
