"""Takes that a person has labelled, for tests of the Python API."""

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows.runtime.workspace import Workspace
from crossview import Candidate, Match
from tests.media_files import write_video
from tests.scenes import square

SHAPE = (64, 96)
CUP = square(SHAPE, 20, 40)


def label(project, take, labels):
    """`labels` has a mask, or None for not visible, by object, view and frame."""
    with Workspace(project.folder) as workspace, workspace.project.write() as writer:
        step, views = writer.begin_step(take.id, "ana", "brush"), {view.name: view.id for view in take.views()}
        ids = {name: writer.add_object(step, name, "ana") for name in dict.fromkeys(key[0] for key in labels)}
        for (name, view, frame), mask in labels.items():
            state, rle = (State.NOT_VISIBLE, None) if mask is None else (State.ACCEPTED, mask_to_rle(mask))
            writer.put(step, [(Place(ids[name], views[view], frame), Annotation(state, rle, How.DRAWN, "ana"))])


def labelled_take(project, folder, name, split=None, exo=SHAPE):
    """The cup is in both views at frames 0 and 30. The lid is only in the ego view, at frame 30."""
    shapes = {"ego": SHAPE, "cam01": exo}
    paths = [write_video(folder / name / f"{view}.mp4", 36, size=shape[::-1]) for view, shape in shapes.items()]
    take = project.add_take(*paths, name=name, split=split)
    cup = {("cup", view, frame): square(shape, 20, 40) for view, shape in shapes.items() for frame in (0, 30)}
    label(project, take, cup | {("lid", "ego", 30): square(SHAPE, 70, 40), ("lid", "cam01", 30): None})
    return take


class SamePlace:
    def match(self, query, mask, target):
        return Match(True, [Candidate(mask, 0.5)])
