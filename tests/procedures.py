"""A comparison for tests, and a detector that stands in where a test is about something else."""

import itertools

import numpy as np

from app.project.comparisons import Comparisons
from app.workflows.compare import analysis, edits, library, segments
from model_zoo.imitation import Detector, Features, Step, Timeline
from tests.media_files import write_video

STEPS = [
    Step("ok", 0, 3, 0, 2, 0.1, "open the jar"),
    Step("missed", None, None, 2, 3, 0.9, "stir"),
    Step("wrong", 3, 6, 3, 6, 0.6, "pour"),
    Step("extra", 6, 7, None, None, 0.8, "wipe"),
]
_tokens = itertools.count()


class Scripted(Detector):
    name = encoding = "scripted"
    takes_steps = True

    def __init__(self):
        self.given = []

    def encode(self, video):
        return Features(video.duration, {"nothing": np.zeros(1)})

    def _compare(self, demonstration, imitation, steps, guidance):
        self.given.append(steps)
        return Timeline(self.name, 0.9, STEPS, [0, 1, 3, 6, 8], [0.1, 0.1, 0.6, 0.8, 0], [0, 1.5, 3, 6, 6])


def videos(folder):
    """A demonstration of 6 s and an imitation of 8 s, at 10 frames a second."""
    return [write_video(folder / f"{name}.mp4", count, fps=10) for name, count in (("shown", 60), ("tried", 80))]


class Reviewer:
    """Analyses a new comparison, and edits its timeline."""

    def __init__(self, workspace, folder, name="jam"):
        shown, tried = videos(folder)
        self.workspace, (self.id,) = workspace, library.create(workspace, shown, [tried], name)
        analysis.analyse(workspace, self.id)

    def do(self, kind, step_id=None, **fields):
        edit = edits.Edit(token=f"e{next(_tokens)}", comparison_id=self.id, kind=kind, step_id=step_id, **fields)
        return edits.apply(self.workspace, edit)

    def accept_all(self, **fields):
        return self.do("accept_all", shown=[each.id for each in self.segments()], **fields)

    def segments(self):
        with self.workspace.project.read() as reader:
            return segments.in_order(Comparisons(reader).segments(self.id))

    def outline(self):
        return [(each.kind, each.span, each.demo_span) for each in self.segments()]
