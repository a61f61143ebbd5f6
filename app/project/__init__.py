"""The store: takes, views, objects, masks and their history, in one SQLite file."""

from app.project.health import StorageError
from app.project.project import Project, default_folder
from app.project.reader import Reader
from app.project.records import (
    Annotation,
    How,
    Mark,
    Place,
    Role,
    Split,
    State,
    Take,
    TakeObject,
    UndoStep,
    Version,
    View,
)
from app.project.writer import StepUndone, Writer

__all__ = [
    "Annotation",
    "How",
    "Mark",
    "Place",
    "Project",
    "Reader",
    "Role",
    "Split",
    "State",
    "StepUndone",
    "StorageError",
    "Take",
    "TakeObject",
    "UndoStep",
    "Version",
    "View",
    "Writer",
    "default_folder",
]
