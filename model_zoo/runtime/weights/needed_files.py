"""Which of a repository's files are needed to load its model."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

_WEIGHT_FORMATS = (
    r"model\.safetensors",
    r"model-\d+-of-\d+\.safetensors",
    r"pytorch_model\.bin",
    r"pytorch_model-\d+-of-\d+\.bin",
)


def needed_files(names: Collection[str]) -> list[str]:
    """Pick, from a repository's paths, one copy of the weights and the settings and tokenizer that go with it."""
    paths = [PurePosixPath(name) for name in names]
    weights = [path for path in paths if any(re.fullmatch(form, path.name) for form in _WEIGHT_FORMATS)]
    if not weights:
        return []
    root = PurePosixPath()
    folder = max(
        (path.parent for path in weights),
        key=lambda folder: (folder == root, [int(step) for step in re.findall(r"checkpoint-(\d+)", str(folder))]),
    )
    chosen = next(
        files
        for form in _WEIGHT_FORMATS
        if (files := [path for path in weights if path.parent == folder and re.fullmatch(form, path.name)])
    )
    index = re.sub(r"-\d+-of-\d+(.*)", r"\1.index.json", chosen[0].name)
    suffixes = {".json", ".txt", ".jinja"} | (set() if folder / "tokenizer.json" in paths else {".model"})
    small = [
        path
        for path in paths
        if (path.parent == folder or (path.parent == root and path.name != "config.json"))
        and path.suffix in suffixes
        and path.name != "trainer_state.json"
        and (path.name == index or not path.name.endswith(".index.json"))
    ]
    return [str(path) for path in small + chosen]
