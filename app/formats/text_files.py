"""Reads the small text and YAML files that come with data sets."""

from pathlib import Path
from typing import Any

import yaml

from app.errors import UserError

MAX_BYTES = 16 << 20


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is past the limit of {MAX_BYTES >> 20} MB for a text file.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_yaml(path: Path) -> Any:
    """Every value stays text, so that a class called `no` or `007` keeps its name."""
    try:
        return yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
