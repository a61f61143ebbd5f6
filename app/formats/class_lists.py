"""Lists of classes: a name to a line, COCO's categories, or YOLO's `data.yaml`."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from app.errors import UserError
from app.formats import json_stream
from app.formats.coco import Category
from app.formats.json_stream import checked
from app.formats.manifest import DEFINITIONS, ClassInfo, Definitions
from app.formats.names import tidy
from app.formats.text_files import read_text, read_yaml

YAML_SUFFIXES = {".yaml", ".yml"}
_NOT_CLASSES = {"", "__ignore__", "_background_", "__background__"}
"""LabelMe's and torchvision's lists open with these."""


class _YoloNames(BaseModel):
    names: list[str] | dict[Annotated[int, Field(ge=0, lt=1 << 53)], str]


def read_class_list(path: Path) -> Definitions:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise UserError(f"{path} is not a file.")
    if suffix == ".json":
        listed = _of_coco(path)
    elif suffix in YAML_SUFFIXES:
        listed = Definitions(classes=yolo_classes(path))
    elif suffix in (".txt", ".names", ""):
        listed = Definitions(classes=named(read_text(path).splitlines()))
    else:
        raise UserError(
            f"{path} is not a list of classes. Give a .txt with a name to a line, COCO's JSON or a data.yaml."
        )
    if not listed.classes:
        raise UserError(f"{path} lists no classes.")
    return listed


def named(lines: list[str]) -> list[ClassInfo]:
    return [ClassInfo(name=name) for name in map(tidy, lines) if name not in _NOT_CLASSES]


def yolo_classes(path: Path) -> list[ClassInfo]:
    names = checked(read_yaml(path) or {}, _YoloNames, path).names
    numbered = enumerate(names) if isinstance(names, list) else sorted(names.items())
    return [ClassInfo(id=number, name=tidy(name)) for number, name in numbered]


def _of_coco(path: Path) -> Definitions:
    """Crossview's own exports also have colours, keys and attributes."""
    if own := next(json_stream.items(path, DEFINITIONS), None):
        return checked(own, Definitions, f"{path}: {DEFINITIONS}")
    rows = next(json_stream.items(path, "categories"), None) or []
    return Definitions(classes=[each.to_class() for each in checked(rows, list[Category], f"{path}: categories")])
