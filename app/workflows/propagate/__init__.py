"""Carries a person's masks, or a model's seeds, through time and across views."""

from app.workflows.propagate.corrections import after_correction
from app.workflows.propagate.origins import moved, seed
from app.workflows.propagate.whole_take import run, start, with_seeds

__all__ = ["after_correction", "moved", "run", "seed", "start", "with_seeds"]
