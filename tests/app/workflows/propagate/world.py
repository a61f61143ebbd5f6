"""Takes of coloured squares, and a tracker and a matcher that go by colour, so that every result is known."""

import threading
from types import SimpleNamespace

import cv2
import numpy as np

from app.masks.rle import mask_to_rle, rle_to_mask
from app.project import Annotation, How, Place, State
from app.workflows import propagate
from app.workflows.takes import create_take
from model_zoo import Candidate, Match, Matcher
from model_zoo.runtime.priority import give_way
from tests.media_files import write_picture
from tests.scenes import square

SHAPE = 48, 160
RED, GREEN = (255, 0, 0), (0, 255, 0)


def box(x, y=10):
    return square(SHAPE, x, y, 6)


def number_of(picture):
    """Return the view's index and the frame, which are written in the corner."""
    return int(picture[0, 0, 2]), int(picture[0, 1, 2])


def blobs(picture, colour):
    count, labels = cv2.connectedComponents((picture == colour).all(-1).view(np.uint8))
    return [labels == label for label in range(1, count)]


def centre(mask):
    return np.argwhere(mask).mean(0)


class ColourTracker:
    """Moves to the nearest square of the object's colour, if that is within `reach` of where it last was."""

    name = "colours"

    def __init__(self):
        self.steps, self.reach, self.on_step = [], 25, lambda view, frame: None
        self.batches = []

    def encode(self, image):
        return image

    def start(self, image, mask):
        return _Track(self, image[mask][0], centre(mask))

    def step_all(self, tracks, frame):
        return self.step_each(tracks, [frame] * len(tracks))

    def step_each(self, tracks, frames):
        self.batches.append([number_of(frame) for frame in frames])
        return [track.step(frame) for track, frame in zip(tracks, frames, strict=True)]


class _Track:
    def __init__(self, tracker, colour, place):
        self.tracker, self.colour, self.place = tracker, colour, place

    def replay(self, frame, mask):
        if mask is not None:
            self.place = centre(mask)

    teach = replay

    def step(self, frame):
        self.tracker.on_step(*number_of(frame))
        give_way()
        self.tracker.steps.append(number_of(frame))
        near = [(np.linalg.norm(centre(mask) - self.place), mask) for mask in blobs(frame, self.colour)]
        distance, mask = min(near, key=lambda entry: entry[0], default=(np.inf, None))
        mask = mask if distance <= self.tracker.reach else None
        self.replay(frame, mask)
        doubtful = mask is not None and distance > 12
        evidence = {"doubted": float(doubtful)}
        return SimpleNamespace(mask=mask, score=0.5 if doubtful else 0.9, doubtful=bool(doubtful), evidence=evidence)


class ColourMatcher(Matcher):
    """Prefers the upper square of the colour, except in frames where a query from view 0 has it `fooled`."""

    name = "colour matcher"

    def __init__(self):
        self.asked, self.fooled = [], set()

    def prepare(self, image):
        pass

    def _match(self, query, mask, target, text):
        self.asked.append(number_of(target))
        fooled = number_of(target) in self.fooled and number_of(query)[0] == 0
        found = sorted(blobs(target, query[mask][0]), key=lambda blob: centre(blob)[0], reverse=fooled)
        scores = (0.95 if fooled else 0.8, 0.1)
        candidates = [Candidate(*pair) for pair in zip(found, scores, strict=False)]
        return Match(bool(found), candidates or [Candidate(box(0), 0.1)])


class Gate:
    """Holds the tracker up at one frame, once."""

    def __init__(self, tracker, view, frame):
        self.reached, self.opened = threading.Event(), threading.Event()

        def on_step(*at):
            if at == (view, frame) and not self.reached.is_set():
                self.reached.set()
                assert self.opened.wait(60)

        tracker.on_step = on_step


class World:
    """Each view is a list of frames, and each frame a list of (colour, x, y)."""

    def __init__(self, workspace, folder, *views, fps=10):
        for index, frames in enumerate(views):
            for number, things in enumerate(frames):
                picture = np.zeros((*SHAPE, 3), np.uint8)
                picture[0, :2, 2] = index, number
                for colour, x, y in things:
                    picture[box(x, y)] = colour
                write_picture(folder / f"view{index}" / f"{number}.png", picture)
        paths = [folder / f"view{index}" for index in range(len(views))]
        self.workspace, self.take = workspace, create_take(workspace, "squares", paths[0], paths[1:], False, fps)
        with workspace.project.write() as writer:
            self.views = writer.views(self.take)
            step = writer.begin_step(self.take, "setup", "objects", undoable=False)
            self.objects = [writer.add_object(step, name) for name in ("first", "second")]

    def say(self, frame, mask, view=0, thing=0, how=How.DRAWN, state=None):
        """Write as a person does: a mask, None for "not visible", or "clear". Return the step."""
        annotation = None
        if not isinstance(mask, str):
            state = state or (State.NOT_VISIBLE if mask is None else State.ACCEPTED)
            annotation = Annotation(state, None if mask is None else mask_to_rle(mask), how, "someone")
        with self.workspace.project.write() as writer:
            step = writer.begin_step(self.take, self.workspace.author, "edit")
            writer.put(step, [(Place(self.objects[thing], self.views[view].id, frame), annotation)])
        return step

    def propose(self, frame, mask, view=0, thing=0, score=0.9):
        """Write a seed, as pre-labelling does. Return the step."""
        place = Place(self.objects[thing], self.views[view].id, frame)
        with self.workspace.project.write() as writer:
            step = writer.begin_step(self.take, self.workspace.author, "pre-labelling")
            writer.put(step, [(place, propagate.seed(mask_to_rle(mask), "finder", score))])
        return step

    def annotations(self, view=0, thing=0):
        with self.workspace.project.read() as reader:
            found = reader.annotations(self.take, self.objects[thing], self.views[view].id)
            return {place.frame: annotation for place, annotation in found}

    def places(self, view=0, thing=0):
        """Return each annotated frame's top left corner as (x, y), or None where the object is not visible."""
        return {
            frame: found.rle and tuple(np.argwhere(rle_to_mask(found.rle))[0][::-1].tolist())
            for frame, found in self.annotations(view, thing).items()
        }
