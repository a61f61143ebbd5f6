"""Carries a person's masks through time and across views, in the background."""

from app.workflows.propagate.corrections import after_correction
from app.workflows.propagate.whole_take import start

__all__ = ["after_correction", "start"]
