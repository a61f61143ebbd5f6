"""What Crossview adds to its exports, so that they say who made each mask and import back as the same takes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat

from app.formats.calibration import CameraInfo

Frame = Annotated[int, Field(ge=0, lt=1 << 40)]
Split = Literal["train", "val", "test"]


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
    camera: CameraInfo | None = Field(default=None, exclude_if=lambda camera: camera is None)


class TakeInfo(BaseModel):
    uid: str
    name: str
    split: Split | None = None
    views: list[ViewInfo]
    objects: list[ObjectInfo]
