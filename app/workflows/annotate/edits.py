"""What a person can do to a take. Each edit says all that it depends on, so pages share no state."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StringConstraints

from app.workflows.runtime.ids import Id

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]
"""x and y in the upright picture. Pixel (0, 0) reaches from 0 to 1."""
Sight = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
"""x0, y0, x1, y1 of what a pane shows of a picture."""
SuggestedClasses = Annotated[dict[Id, Id], Field(max_length=100_000)]
"""The suggested class that was on show for each object. An edit that accepts its masks accepts that too."""


class BaseEdit(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    token: Annotated[str, StringConstraints(min_length=1, max_length=64)]
    """An edit that arrives twice with one token is made once."""
    take_id: Id
    frames: dict[Id, Id]
    """The frame that each view was showing."""
    view_id: Id
    object_id: Id | None = None
    """The selected object."""
    hidden: frozenset[Id] = frozenset()
    seen: Id = 2**62 - 1
    """The last revision that the page had shown. What others have written since is not what the person meant."""


class Prompt(BaseEdit):
    """Asks SAM. `add` and `remove` keep to the selected object; the others may start a new one."""

    kind: Literal["click", "box", "scribble", "add", "remove"]
    points: Annotated[list[Point], Field(min_length=1, max_length=20_000)]
    sight: Sight | None = None
    """Given when the view is zoomed in."""


class Stroke(BaseEdit):
    kind: Literal["brush", "erase"]
    points: Annotated[list[Point], Field(min_length=1, max_length=20_000)]
    size: Annotated[float, Field(gt=0, le=4000)]


class Polygon(BaseEdit):
    """`add` and `cut` keep to the selected object. `outline` may start a new one, as a click does."""

    kind: Literal["polygon"]
    points: Annotated[list[Point], Field(min_length=3, max_length=2000)]
    mode: Literal["outline", "add", "cut"] = "outline"


class Aimed(BaseEdit):
    only_here: bool = False
    """Otherwise `view_id` is only where the pointer was, and `targets.target` says which view is meant."""
    pointed: bool = True
    """False if the pointer was in no view, or had not moved since a jump."""


class Decision(Aimed):
    kind: Literal["accept", "not_visible", "clear", "rematch"]
    overrule: bool = False
    """With `not_visible`, a view's own button also replaces an accepted mask, which the key never does."""
    classes: SuggestedClasses = {}


class Pick(Aimed):
    """Takes another of a match's candidates, or another extent of a clicked mask."""

    kind: Literal["alternative", "extent"]
    by: Literal[-1, 1] = 1
    index: Id | None = None
    """A thumbnail in `view_id`, in place of `by`."""


class Range(BaseEdit):
    kind: Literal["accept_range", "clear_range", "not_visible_range"]
    start: float | None = None
    end: float | None = None
    views: frozenset[Id] | None = None
    """None is all."""
    looked_at: Annotated[list[Id], Field(max_length=100_000)] = []
    """The revisions of doubtful masks that the person has seen, and accepts with the rest."""
    classes: SuggestedClasses = {}


class Text(BaseEdit):
    kind: Literal["name", "description"]
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
    was: Annotated[str | None, StringConstraints(max_length=4000)] = None
    """The text that was on show when the typing began."""


class Restore(BaseEdit):
    """Brings back an earlier version of the selected object's mask in this view."""

    kind: Literal["restore"]
    revision: Id


class Classing(BaseEdit):
    kind: Literal["class"]
    class_id: Id | None


class Valuing(BaseEdit):
    """Gives an attribute a value, over a span or else for the whole object. With `value_id`, changes that one."""

    kind: Literal["value"]
    attribute_id: Id
    value: StrictBool | Annotated[str, StringConstraints(max_length=2000)] | None = None
    """None keeps what `value_id` has."""
    span: tuple[float, float] | None = None
    value_id: Id | None = None


class Unvaluing(BaseEdit):
    kind: Literal["drop_value"]
    value_id: Id


class Merge(BaseEdit):
    """Another object becomes part of the selected one."""

    kind: Literal["merge"]
    other_id: Id
    keep: Literal["own", "other", "both"] | None = None
    """Whose mask stays where both have one. Without it, such a merge is refused."""


class Stretch(BaseEdit):
    span: tuple[float, float] | None = None
    only_here: bool = False
    """In `view_id` alone."""


class Split(Stretch):
    """Without a span, from the frames on show to the end."""

    kind: Literal["split"]


class Swap(Stretch):
    """Without a span, from the frames on show to the end."""

    kind: Literal["swap"]
    other_id: Id


class Cleaning(Stretch):
    """Along the track, or its span; or else in the frames on show."""

    kind: Literal["clean"]
    along_track: bool = False
    holes: Annotated[float, Field(ge=0, le=100)] = 0.2
    specks: Annotated[float, Field(ge=0, le=1)] = 0.1
    """The largest hole and speck that go, as shares of the mask's area and of its largest piece."""


class Plain(BaseEdit):
    kind: Literal["delete", "undo", "redo"]


Drawing = Prompt | Stroke | Polygon
Wording = Text | Classing | Valuing | Unvaluing
Repair = Merge | Split | Swap | Cleaning
Edit = Annotated[Drawing | Decision | Pick | Range | Wording | Repair | Restore | Plain, Field(discriminator="kind")]
