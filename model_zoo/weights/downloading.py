"""Downloads a model from the hub, with progress, and says in one line why that failed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import httpx
from tqdm import tqdm

from model_zoo import catalog
from model_zoo.errors import ModelError
from model_zoo.weights import Report, snapshots
from model_zoo.weights.picking import needed_files

# The environment comes too late if another library imported the client first.
constants.HF_HUB_DISABLE_TELEMETRY = True

CONNECT_SECONDS = 8
FAILURES = OSError, RuntimeError, httpx.HTTPError


def download(name: str, repair: bool, report: Report | None) -> Path:
    """Fetch the needed files that the cache lacks. It may raise one of `FAILURES`."""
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
    with _progress(name, sum(file.size for file in missing), report) as show:
        done = 0
        for file in missing:
            counter = _counter(show, done, done + file.size)
            damaged = (snapshot / file.path).exists()
            hub.hf_hub_download(name, file.path, revision=snapshot.name, force_download=damaged, tqdm_class=counter)
            done += file.size
            show(done)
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


def _counter(show: Callable[[int], Any], start: int, end: int) -> Any:
    """Make the bar class that the hub's client tells about one file. It counts bytes received and written apart."""

    class Counter(tqdm):
        written = received = 0

        def __init__(self, **_: Any) -> None:
            super().__init__(disable=True)

        def update(self, written: int = 0, received: int = 0) -> None:
            self.written += written
            self.received += received
            show(min(start + max(self.written, self.received), end))

        def update_transfer(self, count: int) -> None:
            self.update(received=count)

        def set_transfer_postfix_str(self, *_: Any, **__: Any) -> None:
            pass

    return Counter


def explain(name: str, error: Exception) -> str:
    entry = catalog.find(name)
    model = f"{name} ({entry.size})" if entry else name
    command = f"`crossview models fetch {name}`"
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError) or status == 403:
        return (
            f"The hub refused {model}. If it is gated, accept its terms there and run `hf auth login`, then {command}."
        )
    if status in (401, 404):
        return f"{name} is neither a folder nor a model on the hub. If it is private, run `hf auth login` first."
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return f"Cannot save {model} in {constants.HF_HUB_CACHE}: {error.strerror}. Fix that, then run {command}."
    state = "is not downloaded whole" if snapshots.begun(name) else "is not downloaded"
    return f"{model} {state}, and the hub cannot be reached. With a network, run {command}."
