"""The network's size and behaviour. A checkpoint records them, and is run with them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

Fusion = Literal["bi", "exo2ego", "ego2exo", "mean", "ego_only"]


class Settings(BaseModel):
    """The defaults are the paper's network without the faults of its released code."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    aligned: bool = False
    """It judges the steps that the alignment found, `queries` at a time, in place of reading two whole videos."""
    feature_width: PositiveInt = 512
    """Features that are not `width` wide pass through one more linear layer."""
    width: int = Field(default=512, gt=0, multiple_of=16)
    heads: PositiveInt = 4
    """Of the samplers, the view embedding and the fusion."""
    transformer_heads: PositiveInt = 8
    queries: PositiveInt = 20
    dictionary: int = Field(default=64, gt=1)
    words: PositiveInt = 4721
    dropout: float = Field(default=0.1, ge=0, le=0.25)
    """The captioner's is four times this."""
    max_rows: PositiveInt = 200
    row_stride: PositiveInt = 1

    sampler: bool = True
    keep: float = Field(default=0.9, gt=0, le=1)
    view_embedding: bool = True
    view_strength: float = 1.0
    view_levels: bool = True
    """Embed the view again on each level of the pyramid."""
    level_strength: float = 0.25
    fusion: Fusion = "bi"
    """exo2ego: only the imitation attends to the demonstration. mean: neither attends."""

    frequencies: int = Field(default=8, gt=0, le=32)
    erased_levels: bool = False
    padding_counts: bool = False
    fuse_by_position: bool = False

    @property
    def blind(self) -> bool:
        """Whether nothing that the videos show reaches the transformer."""
        return self.erased_levels and self.view_embedding and self.view_levels

    @property
    def faults(self) -> list[str]:
        present = {
            "it erases the video before its transformer": self.blind,
            "its time code is partly rounding noise": self.frequencies > 16,
            "its results depend on the other videos of a batch": self.padding_counts,
            "it adds the two videos' rows without aligning them": self.fuse_by_position,
        }
        return [fault for fault, found in present.items() if found]


ALIGNED = Settings(
    aligned=True, width=32, heads=2, transformer_heads=4, max_rows=10_800, sampler=False, view_embedding=False
)
"""It reads a few numbers a row, which need neither width nor a view. Three hours keep a row a second."""
