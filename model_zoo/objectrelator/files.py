"""Finds the files of a checkpoint in the authors' layout, without importing any model code."""

import json
import re
from pathlib import Path
from typing import Any

from model_zoo import catalog
from model_zoo.errors import ModelError
from model_zoo.runtime import weights
from model_zoo.runtime.weights.needed_files import needed_files

DEFAULT = catalog.default_source("objectrelator", "cpu")
MODEL_TYPE = "llava_phi"


def weight_files(root: Path) -> list[Path]:
    """Return the weights in `root`, or else those in its highest-numbered `checkpoint-N` folder."""
    present = [path.relative_to(root).as_posix() for form in ("*", "checkpoint-*/*") for path in root.glob(form)]
    found = sorted(root / name for name in needed_files(present) if name.endswith((".safetensors", ".bin")))
    if not found:
        raise ModelError(f"{root} holds no weights. Give the folder with ObjectRelator's config.json and safetensors.")
    if shard := re.fullmatch(r"(.*)-(\d+)(-of-(\d+)\.\w+)", found[0].name):
        for number in range(1, int(shard[4]) + 1):
            path = found[0].with_name(f"{shard[1]}-{number:0{len(shard[2])}}{shard[3]}")
            if not path.is_file():
                raise ModelError(f"{path} is missing. Download the checkpoint again.")
    return found


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.json"
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise ModelError(f"{path} is missing or damaged. It must lie beside the weights.") from None


def is_objectrelator(checkpoint: str | Path) -> bool:
    """Go by the checkpoint's config.json if that is on this machine, and else by its name. Nothing is downloaded."""
    if not weights.is_cached(checkpoint):
        return "objectrelator" in str(checkpoint).lower()
    root = weights.fetch(checkpoint)
    for folder in (root, *root.glob("checkpoint-*")):
        try:
            return read_config(folder).get("model_type") == MODEL_TYPE
        except ModelError:
            continue
    return False
