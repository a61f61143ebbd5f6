"""Downloads a model from the hub, with progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from tqdm import tqdm

from model_zoo.errors import ModelError
from model_zoo.runtime import process
from model_zoo.runtime.weights import Report, snapshots
from model_zoo.runtime.weights.needed_files import needed_files
from model_zoo.runtime.weights.transfer import transfer

process.for_downloads()

CONNECT_SECONDS = 8


def download(name: str, repair: bool, report: Report | None) -> Path:
    """Fetch the needed files that the cache lacks. It may raise one of `failures.FAILURES`."""
    # The one request that takes a time limit goes first, so that a dead network fails quickly.
    names = needed_files([file.rfilename for file in hub.model_info(name, timeout=CONNECT_SECONDS).siblings or []])
    if not names:
        raise ModelError(f"{name} on the hub holds no weights in safetensors or PyTorch form.")
    # Asking for one small file makes the hub's client keep the listing.
    silent: Any = partial(tqdm, disable=True)
    snapshot = Path(hub.snapshot_download(name, allow_patterns=names[:1], tqdm_class=silent))
    missing = [
        file
        for file in snapshots.listing(name, snapshot)
        if not snapshots.has_size(snapshot, file) or (repair and not snapshots.has_checksum(snapshot, file))
    ]
    sizes = {file.path: file.size for file in missing}
    with _progress(name, sum(sizes.values()), report) as show:
        transfer(name, snapshot, sizes, show)
    return snapshot


@contextmanager
def _progress(name: str, total: int, report: Report | None) -> Iterator[Callable[[int], Any]]:
    pause = 0.2 if sys.stderr.isatty() else 10
    with tqdm(desc=f"Downloading {name}", total=total, unit="B", unit_scale=True, mininterval=pause) as bar:

        def show(done: int) -> None:
            bar.update(done - bar.n)
            if report:
                report(name, done, total)

        show(0)
        yield show
