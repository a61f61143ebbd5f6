"""What the hub's cache on this machine holds of a model. Nothing here makes a request."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.hf_api import RepoFile

from model_zoo.runtime.weights.needed_files import needed_files


def begun(name: str) -> list[Path]:
    """Return the model's snapshots, whole or not, newest first."""
    # Not only the one that `main` points to: another program may have begun to download a newer one.
    repository = Path(constants.HF_HUB_CACHE).expanduser() / f"models--{name.replace('/', '--')}"
    return sorted(repository.glob("snapshots/" + "[0-9a-f]" * 40), key=lambda path: -path.stat().st_mtime)


def listing(name: str, snapshot: Path) -> list[RepoFile]:
    """Return the sizes and checksums that the hub gave for the needed files, or nothing if they were not kept."""
    with suppress(errors.CachedRepoTreeNotFoundError):
        files = {file.path: file for file in hub.get_cached_repo_tree(name, revision=snapshot.name)}
        return [files[path] for path in needed_files(files)]
    return []


def has_size(snapshot: Path, file: RepoFile) -> bool:
    path = snapshot / file.path
    return path.is_file() and path.stat().st_size == file.size


def has_checksum(snapshot: Path, file: RepoFile) -> bool:
    # The kept listing gives git object ids only. A large file's id is that of its Git LFS pointer.
    def digest(start: Any) -> str:
        with (snapshot / file.path).open("rb") as stream:
            return hashlib.file_digest(stream, lambda: start).hexdigest()

    def git_object(size: int, data: bytes = b"") -> Any:
        return hashlib.sha1(b"blob %d\0" % size + data, usedforsecurity=False)

    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest(hashlib.sha256())}\nsize {file.size}\n"
    as_pointer = git_object(len(pointer), pointer.encode()).hexdigest()
    return file.blob_id == as_pointer or file.blob_id == digest(git_object(file.size))


def whole(name: str) -> Path | None:
    for snapshot in begun(name):
        if (files := listing(name, snapshot)) and all(has_size(snapshot, file) for file in files):
            return snapshot
    return None


def unlisted(name: str) -> Path | None:
    """Find a copy that `from_pretrained` cached: it keeps no listing, so only the weights can be counted."""
    for snapshot in begun(name):
        names = needed_files([path.name for path in snapshot.iterdir() if path.is_file()])
        if "config.json" in names and not listing(name, snapshot):
            shards = re.findall(r"-of-(\d+)", " ".join(names))
            if not shards or len(shards) == int(shards[0]):
                return snapshot
    return None
