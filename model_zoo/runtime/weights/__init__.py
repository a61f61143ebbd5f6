"""Finds a model's files, downloading them on first use. A source is a hub name or a local folder.

Importing this package is quick: the hub's client is imported when a hub name is first looked up.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from model_zoo import catalog
from model_zoo.errors import ModelError
from model_zoo.runtime.priority import resting

Report = Callable[[str, int, int], None]
"""Takes the source, the bytes downloaded so far and the bytes to download."""

_HUB_NAME = re.compile(r"\w([\w.-]*\w)?/\w([\w.-]*\w)?", re.ASCII)
_report: ContextVar[Report | None] = ContextVar("report", default=None)


@contextmanager
def reporting(callback: Report) -> Iterator[None]:
    """Send the progress of this thread's downloads to `callback` too. It may raise, to stop one."""
    token = _report.set(callback)
    try:
        yield
    finally:
        _report.reset(token)


def fetch(source: str | Path, repair: bool = False) -> Path:
    """Return the folder that holds `source`. A model that is cached whole is used without a network request.

    With `repair`, cached files are read through, and those that differ from the hub's are downloaded again.
    """
    if folder := local_folder(source):
        return folder
    from model_zoo.runtime.weights import downloads, failures, snapshots

    name = str(source)
    if (folder := snapshots.whole(name)) and not (repair and damaged_files(name)):
        return folder
    try:
        with resting():
            return downloads.download(name, repair, _report.get())
    except failures.FAILURES as error:
        if folder := snapshots.unlisted(name):
            return folder
        raise ModelError(failures.explain(name, error)) from error


def is_cached(source: str | Path) -> bool:
    """Say, without a network request, whether `fetch` would work offline."""
    from model_zoo.runtime.weights import snapshots

    try:
        return bool(local_folder(source) or snapshots.whole(str(source)) or snapshots.unlisted(str(source)))
    except ModelError:
        return False


def to_path(source: str | Path) -> Path:
    """Expand a leading `~`. An unknown user's is left, to be reported as any missing path is: pathlib would raise."""
    return Path(os.path.expanduser(source))  # noqa: PTH111


def is_hub_name(source: str | Path) -> bool:
    """Say whether `source` is looked up on the hub. A folder of that name comes first, as does a slip in typing one."""
    name = str(source)
    if os.path.exists(name):  # noqa: PTH110 (pathlib raises on overlong names)
        return False
    could_be = isinstance(source, str) and _HUB_NAME.fullmatch(name) and not re.search(r"--|\.\.|[^/]{97}", name)
    return bool(catalog.find(name) or (could_be and not Path(name).parent.is_dir()))


def local_folder(source: str | Path) -> Path | None:
    """Return `source` if it is a folder and None if it is a hub name. Anything else is an error."""
    if is_hub_name(source):
        return None
    name = str(source)
    path = to_path(name)
    if name and os.path.isdir(path):  # noqa: PTH112
        return path
    if os.path.isfile(path):  # noqa: PTH113
        raise ModelError(f"{name!r} is a file. Give the folder that holds the model's config.json and weights.")
    raise ModelError(f"There is no folder {name!r}. Give a model's folder, or a hub name in the form owner/model.")


def damaged_files(source: str | Path) -> list[str] | None:
    """Name the cached files whose checksum is not the hub's. None if there are no checksums to compare with."""
    from model_zoo.runtime.weights import snapshots

    folder = None if local_folder(source) else snapshots.whole(str(source))
    if folder is None:
        return None
    return [file.path for file in snapshots.listing(str(source), folder) if not snapshots.has_checksum(folder, file)]
