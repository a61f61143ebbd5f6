"""Carries a person's masks, or a model's seeds, through time and across views."""

from app.workflows.propagate.corrections import after_correction
from app.workflows.propagate.origins import moved, renumbered, seed
from app.workflows.propagate.whole_take import Schedule, run, start, with_seeds

__all__ = ["Schedule", "after_correction", "moved", "renumbered", "run", "seed", "start", "with_seeds"]
