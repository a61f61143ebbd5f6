"""Takes and edits for tests of annotating, and models that stand in where a test is about something else."""

import itertools
import threading

import numpy as np
from pydantic import TypeAdapter

import model_zoo
from app.masks.rle import mask_to_rle, rle_to_mask
from app.project import Annotation, How, Place, State
from app.workflows import annotate
from app.workflows.annotate.edits import Edit
from app.workflows.demo import samples
from app.workflows.takes import create_take
from model_zoo import Candidate, Match, Matcher
from model_zoo.describer import Classifier, Description
from model_zoo.kinds import Spec
from tests.media_files import write_picture, write_video

WRIST, OVERHEAD = samples.FOLDER / "tidy_table/wrist.jpg", samples.FOLDER / "tidy_table/overhead.jpg"
CAN, HOLDER, BASKET = ((350, 340), (85, 285)), ((450, 110), (325, 155)), ((260, 190), (150, 150))
"""A point of each object in the wrist view, and one in the overhead view."""

_tokens = itertools.count()


def square(shape, x, y, side=10):
    mask = np.zeros(shape[:2], bool)
    mask[y : y + side, x : x + side] = True
    return mask


class Squares(Matcher):
    """Offers three squares, and only while its gate is open."""

    name = "squares"

    def __init__(self):
        self.gate, self.asked, self.texts, self.visible = threading.Event(), threading.Event(), [], True
        self.gate.set()

    def prepare(self, image):
        pass

    def match_at(self, query, mask, target, point):
        return SquareSam().click(target, point)

    def _match(self, query, mask, target, text):
        self.texts.append(text)
        self.asked.set()
        self.gate.wait()
        return Match(self.visible, [Candidate(square(target.shape, 20 * n, 5), 0.9 - n / 4) for n in range(3)])


class Namer(Classifier):
    """To it, an object looks like its colour, and a class like any colour that its name holds."""

    name = "namer"
    nouns = ("red thing", "green thing", "blue thing")
    noun_rows = 10 * np.eye(3, dtype=np.float32)

    def __init__(self):
        self.gate = threading.Event()
        self.gate.set()

    def _describe(self, image, mask):
        self.gate.wait()
        return Description("thing", "A small thing.")

    def look(self, sights):
        colour = np.sum([image[mask].mean(0) + 1 for image, mask in sights], 0, np.float32)
        return colour / np.linalg.norm(colour)

    def name_rows(self, names):
        return np.array([[12 * (word in name) for word in ("red", "green", "blue")] for name in names], np.float32)


class SquareSam:
    """Answers a click with the square around it."""

    name = "square"

    def prepare(self, image):
        pass

    def click(self, image, point):
        return [Candidate(square(image.shape, point[0] - 4, point[1] - 4, 8), 0.9)]

    def add_part(self, image, mask, points):
        return mask | self.click(image, points[0])[0].mask


class NoSam:
    name = "none"

    def prepare(self, image):
        pass


def stand_in(monkeypatch, role, model):
    """Have `model` be whatever is loaded for the role, by the public function or by a project."""
    real = Spec.load
    monkeypatch.setattr(model_zoo, f"load_{role}", lambda *_, **__: model)

    def load(spec):
        replaced = spec.family == role and not spec.kinds[0].is_plugin
        return getattr(model_zoo, f"load_{role}")() if replaced else real(spec)

    monkeypatch.setattr(Spec, "load", load)
    return model


def sample_take(workspace):
    return create_take(workspace, "table", WRIST, [OVERHEAD], copy=False)


def photo_take(workspace, folder, size=(96, 64), exos=1, name="photos"):
    pixels = np.full((size[1], size[0], 3), 90, np.uint8)
    paths = [write_picture(folder / name / f"{view}.png", pixels) for view in ["ego", *range(exos)]]
    return create_take(workspace, name, paths[0], paths[1:], copy=False)


def suggest_everywhere(workspace, take_id, objects, frames, rle=None, doubtful=lambda place: False):
    """Add objects with a tracked suggestion on these frames of every view, and return their ids."""
    with workspace.project.write() as writer:
        step, views = writer.begin_step(take_id, "set-up", "set-up", undoable=False), writer.views(take_id)
        ids = [writer.add_object(step, f"thing {number}", "set-up") for number in range(objects)]
        rle = rle or mask_to_rle(square((views[0].height, views[0].width), 30, 30))
        sure, unsure = (Annotation(State.SUGGESTED, rle, How.TRACKED, "m", "m", 0.9, flag) for flag in (False, True))
        places = (Place(key, view.id, frame) for key in ids for view in views for frame in frames)
        writer.put(step, ((place, unsure if doubtful(place) else sure) for place in places))
    return ids


def video_take(workspace, folder, ego=(30, 30), exo=(25, 25)):
    """Each view is a number of frames and a rate."""
    paths = [write_video(folder / f"{name}.mp4", n, fps=fps) for name, (n, fps) in {"ego": ego, "exo": exo}.items()]
    return create_take(workspace, "video", paths[0], paths[1:], copy=False)


class Person:
    """Edits one take as a page does, keeping the selection."""

    def __init__(self, workspace, take_id):
        self.workspace, self.take_id, self.selected = workspace, take_id, None
        with workspace.project.read() as reader:
            self.views = reader.views(take_id)
        self.frames = {view.id: 0 for view in self.views}

    def edit(self, kind, view=0, **fields):
        context = {"token": f"t{next(_tokens)}", "take_id": self.take_id, "frames": self.frames}
        context |= {"view_id": self.views[view].id, "object_id": self.selected}
        return TypeAdapter(Edit).validate_python({"kind": kind, **context, **fields})

    def do(self, kind, view=0, wait=True, **fields):
        outcome = annotate.apply(self.workspace, self.edit(kind, view, **fields))
        self.selected = outcome.selected
        if wait:
            self.workspace.jobs.wait()
            for job in self.workspace.jobs.recent():
                job.wait()
        return outcome

    def paint(self, x, y, view=0, size=8, **fields):
        return self.do("brush", view, points=[(x, y)], size=size, **fields)

    def place(self, view, object_id=None):
        return Place(object_id or self.selected, self.views[view].id, self.frames[self.views[view].id])

    def annotation(self, view, object_id=None):
        with self.workspace.project.read() as reader:
            return reader.annotation(self.place(view, object_id))

    def mask(self, view, object_id=None):
        return rle_to_mask(self.annotation(view, object_id).rle)

    def objects(self):
        with self.workspace.project.read() as reader:
            return reader.objects(self.take_id)
