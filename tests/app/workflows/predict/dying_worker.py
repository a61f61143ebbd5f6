"""`python -m tests.app.workflows.predict.dying_worker LOG ARGUMENTS...` runs `crossview ARGUMENTS...`.

The first Ray worker to be given a batch is killed with the batch in hand. LOG gets a line for each batch that is begun.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from app.cli import main
from app.workflows.predict import cluster

LOG = Path(sys.argv.pop(1))


def work(batch, *models):
    with LOG.open("a") as log:
        print(batch.take_id, file=log)
    with suppress(FileExistsError):
        LOG.with_suffix(".killed").touch(exist_ok=False)
        os.kill(os.getpid(), signal.SIGKILL)
    # A worker imports the module afresh, so this is the real one.
    return cluster._work(batch, *models)


cluster._work = work
main()
