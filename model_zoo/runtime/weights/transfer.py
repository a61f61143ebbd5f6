"""Downloads files in a process of their own. The hub's client offers no way to stop one Xet download, but that."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import psutil
from huggingface_hub import constants
from tqdm import tqdm

from model_zoo.errors import ModelError
from model_zoo.runtime.weights.failures import FAILURES, explain

_PULSE_SECONDS = 0.2


def transfer(name: str, snapshot: Path, sizes: dict[str, int], show: Callable[[int], Any]) -> None:
    """Fetch the files in `sizes`. `show` gets the bytes done, also while the network stalls, and may raise to stop."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "HF_ENDPOINT": constants.ENDPOINT,
        "HF_HUB_CACHE": constants.HF_HUB_CACHE,
    }
    command = [sys.executable, "-P", "-m", __name__, name, str(snapshot), json.dumps(sizes)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment) as worker:
        try:
            for news in map(json.loads, worker.stdout or ()):
                if isinstance(news, str):
                    raise ModelError(news)
                show(news)
        except BaseException:
            _stop(worker)
            raise
    if worker.returncode:
        raise ModelError(f"The download of {name} broke off. Run `crossview models fetch {name}`.")


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    """Also delete the part of a file that it leaves, which no later download would take up."""
    written = []
    with suppress(psutil.Error):
        process = psutil.Process(worker.pid)
        process.suspend()
        written = [Path(file.path) for file in process.open_files() if file.path.endswith(".incomplete")]
    worker.kill()
    worker.wait()
    for path in written:
        path.unlink(missing_ok=True)


class _Worker:
    """Each line of its output is JSON: the bytes done so far, or why it failed."""

    def __init__(self) -> None:
        self._done = 0
        self._writing = threading.Lock()

    def run(self, name: str, snapshot: Path, sizes: dict[str, int]) -> None:
        threading.Thread(target=self._pulse, daemon=True).start()
        try:
            for path, size in sizes.items():
                end, damaged = self._done + size, (snapshot / path).exists()
                counter = _counter(self._advance, self._done, end)
                hub.hf_hub_download(name, path, revision=snapshot.name, force_download=damaged, tqdm_class=counter)
                self._advance(end)
        except FAILURES as error:
            self._tell(explain(name, error))

    def _advance(self, done: int) -> None:
        self._done = done
        self._tell()

    def _pulse(self) -> None:
        while True:
            time.sleep(_PULSE_SECONDS)
            self._tell()

    def _tell(self, failure: str | None = None) -> None:
        with self._writing:
            try:
                os.write(sys.stdout.fileno(), json.dumps(failure or self._done).encode() + b"\n")
            except OSError:
                os._exit(1)  # Whoever asked has been killed.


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


if __name__ == "__main__":
    # Ctrl+C reaches both processes, and the other one reports it.
    with suppress(KeyboardInterrupt):
        _Worker().run(sys.argv[1], Path(sys.argv[2]), json.loads(sys.argv[3]))
        sys.exit(0)
    sys.exit(1)
