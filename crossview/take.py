"""A take, and its views, objects and masks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from numpy.typing import ArrayLike, NDArray

from app import project as store
from app.project.attributes import AttributeValues, attributes_of
from app.project.classes import ClassList, class_list
from app.workflows import takes
from app.workflows.runtime.console import follow
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.masks import TakeMasks, Wanted, checked_frame
from crossview.paths import AnyPath, to_path
from crossview.results import Pictured
from model_zoo import arrays

if TYPE_CHECKING:
    from app.workflows.annotate.model_masks import Suggested


@dataclass(frozen=True)
class View:
    """One camera of a take: a video, a folder of frames or a photo."""

    name: str
    role: Literal["ego", "exo"]
    path: Path
    width: int
    height: int
    frames: NDArray[Any] = field(repr=False, compare=False)
    """The frame numbers that it has, ascending. A folder's need not start at 0 or follow one another."""
    times: NDArray[Any] = field(repr=False, compare=False)
    """The take's time, in seconds, at each of `frames`."""
    id: int = field(repr=False)


@dataclass(frozen=True)
class Object:
    """One thing that is followed through a take's views. Two may share a name."""

    name: str
    description: str
    id: int
    class_name: str | None = None
    """Of its accepted class."""
    suggested_class: str | None = None


@dataclass(frozen=True)
class ObjectClass:
    id: int
    """As in COCO exports."""
    name: str
    supercategory: str
    colour: str
    key: str | None


@dataclass(frozen=True)
class Attribute:
    """One value of an attribute: for the whole object, or from `start` to `end`, in the take's seconds."""

    object: Object
    name: str
    value: Any
    start: float | None
    end: float | None
    author: str


@dataclass(frozen=True)
class Cameras:
    """What is known of how a take's cameras stand."""

    origin: Literal["calibrated", "estimated", "unknown"]
    views: list[str]
    """The names of those whose geometry is used."""
    notes: list[str]
    """Which were left out, and why."""


class Mask:
    """What is known of one object in one frame of one view."""

    __slots__ = ("_index", "_masks", "object")

    def __init__(self, object: Object, masks: TakeMasks, index: int) -> None:
        self.object, self._masks, self._index = object, masks, index

    @property
    def view(self) -> str:
        return self._masks.views[self._masks.columns.view_id[self._index]].name

    @property
    def frame(self) -> int:
        return self._masks.columns.frame[self._index]

    @property
    def array(self) -> arrays.Mask:
        """H x W bool, at the size of the view's frames; empty if not visible. Each use decodes a new array."""
        return self._masks.array(self._index)

    @property
    def rle(self) -> dict[str, Any] | None:
        """COCO RLE, at the resolution at which it is stored; None if not visible."""
        return rle.to_coco() if (rle := self._masks.rle(self._index)) else None

    @property
    def visible(self) -> bool:
        return self._masks.rle(self._index) is not None

    @property
    def state(self) -> str:
        """`accepted`, `suggested` or `not_visible`."""
        return self._masks.columns.state[self._index]

    @property
    def author(self) -> str:
        """The person, the imported file, or the model."""
        return self._masks.columns.author[self._index]

    @property
    def model(self) -> str | None:
        """The model whose pixels these are, or that helped to draw them."""
        return self._masks.columns.model[self._index]

    @property
    def score(self) -> float | None:
        return self._masks.columns.score[self._index]

    def __repr__(self) -> str:
        return f"Mask({self.object.name!r}, {self.view!r}, frame={self.frame}, state={self.state!r})"


class Suggestion(NamedTuple):
    """One mask for `Take.suggest_many`. A plain tuple of the same values will do."""

    object: str | Object
    view: str
    frame: int
    array: ArrayLike
    score: float | None = None


@dataclass(frozen=True)
class Take(Pictured):
    """One recording, from one or more cameras. Each method reads the project as it is at that moment."""

    name: str
    split: Literal["train", "val", "test"] | None
    id: int
    _workspace: Workspace = field(repr=False)

    def views(self) -> list[View]:
        """Return its views, ego first."""
        return [self.view(view.name) for view in takes.describe_take(self._workspace, self.id).views]

    def view(self, name: str) -> View:
        view = self._view(name)
        clip = self._workspace.clip(view)
        size = view.width, view.height
        return View(view.name, view.role, view.path, *size, clip.frames.copy(), clip.times + view.offset, view.id)

    def objects(self) -> list[Object]:
        with self._workspace.project.read() as reader:
            things = reader.objects(self.id)
        return list(self._objects(things).values())

    def attributes(self) -> list[Attribute]:
        """Return its objects' values, oldest first. Within a span, the span's value holds."""
        with self._workspace.project.read() as reader:
            things, values = reader.objects(self.id), AttributeValues(reader).of_take(self.id)
            names = {each.id: each.name for each in attributes_of(reader)}
        objects = self._objects(things)
        return [
            Attribute(objects[each.object_id], names[each.attribute_id], each.value, each.start, each.end, each.author)
            for each in values
        ]

    def frame(self, view: str, frame: int) -> arrays.Image:
        """Return one of the view's own frames: H x W x 3 uint8, upright RGB."""
        found = self._view(view)
        return self._workspace.picture(found, checked_frame(self._workspace, found, frame))

    def masks(
        self, state: Wanted = "accepted", *, object: str | Object | None = None, view: str | None = None
    ) -> list[Mask]:
        """Return its masks in order of object, view and frame. Pixels are decoded only by `Mask.array`."""
        found = TakeMasks(self._workspace, self.id, state, None if object is None else _key(object), view)
        objects = self._objects(found.objects)
        return [Mask(objects[object_id], found, index) for index, object_id in enumerate(found.columns.object_id)]

    def suggest(
        self, object: str | Object, view: str, frame: int, array: ArrayLike, *, model: str, score: float | None = None
    ) -> bool:
        """Add a model's mask for a person to review, and the object if its name is new.

        `array` is H x W, of bool or of 0 and 1, at any resolution with the frames' proportions. An empty one suggests
        that the object is not visible. `score` runs from 0 to 1.

        Return False, and leave the frame as it is, if a person or an imported file has labelled it.
        """
        return not self.suggest_many([Suggestion(object, view, frame, array, score)], model=model).refused

    def suggest_many(self, masks: Iterable[Suggestion | tuple[Any, ...]], *, model: str) -> "Suggested":
        """Like `suggest`, but far quicker. If one is bad, none is stored. A generator's arrays are not kept."""
        from app.workflows.annotate import model_masks

        given = (model_masks.Given(_key(each.object), *each[1:]) for each in (Suggestion(*each) for each in masks))
        return model_masks.suggest(self._workspace, self.id, given, model)

    def propagate(
        self,
        *objects: str | Object,
        every: float | None = None,
        start: float | None = None,
        end: float | None = None,
        progress: Progress | None = None,
    ) -> str:
        """Carry the accepted masks of these objects, or of all, through time and to the other views, as suggestions.

        Times are seconds; by default it labels every frame. After a stop, call it again to go on.
        """
        from app.workflows import propagate

        ids = takes.find_objects(self._workspace, self.id, [_key(each) for each in objects])
        return follow(propagate.start(self._workspace, self.id, ids, every, start, end), progress)

    def cameras(self) -> Cameras:
        return self._cameras([])

    def calibrate(self, *files: AnyPath) -> Cameras:
        """Use a `calibration.json`, or Ego-Exo4D's files for this take, in place of any earlier calibration."""
        from app.workflows.geometry import calibration

        return self._cameras(calibration.calibrate(self._workspace, self.id, [to_path(file) for file in files]))

    def estimate_cameras(self, *, progress: Progress | None = None) -> Cameras:
        """Estimate the fixed cameras from the videos and the accepted masks. It is an error if nothing fits."""
        from app.workflows.geometry import estimates

        follow(estimates.start_anew(self._workspace, self.id), progress)
        return self.cameras()

    def remove_calibration(self) -> None:
        """Forget the imported calibration or, if there is none, the estimate."""
        from app.workflows.geometry import calibration

        calibration.remove_calibration(self._workspace, self.id)

    def picture(self, time: float | None = None) -> arrays.Image:
        """Draw its views and masks at so many seconds; by default, when the most views have a mask."""
        from app.workflows.viewer import stills

        return stills.take_picture(self._workspace, self.id, time)

    def _objects(self, things: list[store.TakeObject]) -> dict[int, Object]:
        ids, classes = {thing.class_id for thing in things} - {None}, ClassList(())
        if ids:
            with self._workspace.project.read() as reader:
                classes = class_list(reader, ids)
        objects = {}
        for thing in things:
            name = own.name if (own := classes.of(thing)) else None
            said = (None, name) if thing.class_suggested else (name, None)
            objects[thing.id] = Object(thing.name, thing.description, thing.id, *said)
        return objects

    def _cameras(self, notes: list[str]) -> Cameras:
        from app.workflows.geometry import status_of

        status = status_of(self._workspace, self.id)
        names = [view.name for view in self.views() if status.rig and view.id in status.rig.cameras]
        return Cameras(status.origin, names, [*notes, status.warning] if status.warning else notes)

    def _view(self, name: str) -> store.View:
        return takes.find_view(takes.describe_take(self._workspace, self.id), name)


def _key(object: str | Object) -> str | int:
    return object.id if isinstance(object, Object) else object
