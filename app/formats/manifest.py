"""What Crossview adds to its exports, so that they say who made each mask and import back as the same takes."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from app.formats.calibration import CameraInfo

Frame = Annotated[int, Field(ge=0, lt=1 << 40)]
Split = Literal["train", "val", "test"]
DEFINITIONS = "crossview"
"""The top-level key of a file's `Definitions`. A project with no classes or attributes writes none."""


def _if_any(default: Any = None) -> Any:
    """A field that is written only if it says something."""
    return Field(default=default, exclude_if=lambda value: value == default)


class ClassInfo(BaseModel):
    id: Annotated[int, Field(ge=0, lt=1 << 53)] | None = None
    """A plain list of names has none."""
    name: str
    supercategory: str = ""
    colour: Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")] | None = None
    key: Annotated[str, Field(pattern="^[0-9]$")] | None = _if_any()
    extra: dict[str, Any] = _if_any({})
    """An imported category's other fields."""


class AttributeInfo(BaseModel):
    name: str
    kind: Literal["choice", "flag", "text"]
    choices: list[str] = []
    classes: list[str] = []
    """The names of those that it is offered for. With none, it is for every object."""


class Definitions(BaseModel):
    """A project's lists. Objects refer to them by name, since another project may give them other ids."""

    classes: list[ClassInfo] = []
    attributes: list[AttributeInfo] = []


class ValueInfo(BaseModel):
    attribute: str
    value: Any
    start: FiniteFloat | None = _if_any()
    end: FiniteFloat | None = _if_any()
    """Seconds of the take, both included. They are None for a value of the whole object."""
    view: str | None = _if_any()
    """The `ViewInfo.name` of the one view that it holds in. None is all."""
    author: str

    @model_validator(mode="after")
    def _is_a_span(self) -> Self:
        if (self.start is None) != (self.end is None) or (self.start or 0) > (self.end or 0):
            raise ValueError("a span needs a start, and an end that is not before it")
        return self


class Provenance(BaseModel, frozen=True):
    state: Literal["suggested", "accepted", "not_visible"]
    how: str
    author: str
    """The person, the imported file, or the model."""
    model: str | None = None
    """The model whose pixels these are, or that helped to draw them."""
    score: FiniteFloat | None = None
    doubtful: bool = False
    """Of a suggestion."""


class ObjectInfo(BaseModel):
    id: int
    key: str
    """Stays the same through renaming, export and import."""
    name: str
    description: str = ""
    named_by: str | None = None
    described_by: str | None = None
    class_name: str | None = _if_any()
    classed_by: str | None = _if_any()
    """The person, the imported file, or the model."""
    class_suggested: bool = _if_any(False)
    prelabelled: bool = _if_any(False)
    attributes: list[ValueInfo] = _if_any([])
    """Oldest first: where two hold at once, the later one counts."""


class ViewInfo(BaseModel):
    name: str
    role: Literal["ego", "exo"]
    offset: FiniteFloat = 0.0
    fps: Annotated[float, Field(gt=0, le=10_000)] | None = None
    pictures: str | None = None
    """The exported picture, or the folder of exported frames."""
    source: str = ""
    """The name of the view's own file or folder."""
    fingerprint: str | None = None
    """Of that file or folder."""
    frames: dict[Frame, Frame] | None = None
    """If the export renumbers them, the view's own frame for each of its numbers."""
    camera: CameraInfo | None = _if_any()


class TakeInfo(BaseModel):
    uid: str
    name: str
    split: Split | None = None
    views: list[ViewInfo]
    objects: list[ObjectInfo]
