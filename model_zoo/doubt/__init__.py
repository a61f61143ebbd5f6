"""Says how likely each mask of a track is to be bad: to have an IoU under 0.5, or to be wrongly called not visible."""

from model_zoo.doubt.trail import Extent, Recorder, Step, Trail
from model_zoo.doubt.verdicts import Verdicts, Weights, judge

__all__ = ["Extent", "Recorder", "Step", "Trail", "Verdicts", "Weights", "judge"]
