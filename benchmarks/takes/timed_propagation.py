"""`timed_propagation.py PROJECT TAKE FRAME MASKS.npz` labels the ego frame, propagates, and prints the seconds as JSON.

It also runs in the release's checkout, so it uses only what both have.
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np

from app.project import Annotation, How, Place, State
from app.workflows import propagate, takes

try:
    from app.masks.rle import mask_to_rle
    from app.workflows.runtime.workspace import Workspace
except ImportError:
    # Where the release has them.
    mask_to_rle = import_module("app.rle").mask_to_rle
    Workspace = import_module("app.workflows.workspace").Workspace  # type: ignore[misc]


def run(project: str, name: str, frame: str, masks: str) -> None:
    with Workspace(Path(project)) as workspace:
        found = takes.find_take(workspace, name)
        take_id, ego = found.take.id, found.views[0]
        with workspace.project.write() as writer:
            ids = {thing.name: thing.id for thing in writer.objects(take_id)}
            step = writer.begin_step(take_id, "benchmark", "labels")
            for thing, mask in np.load(masks).items():
                if thing not in ids:
                    ids[thing] = writer.add_object(step, thing)
                    given = Annotation(State.ACCEPTED, mask_to_rle(mask), How.IMPORTED, "benchmark")
                    writer.put(step, [(Place(ids[thing], ego.id, int(frame)), given)])
        workspace.models.tracker()
        workspace.models.matcher()
        wall, processor = time.perf_counter(), time.process_time()
        propagate.start(workspace, take_id, list(ids.values()), 1).wait()
        print(json.dumps({"seconds": time.perf_counter() - wall, "processor": time.process_time() - processor}))


if __name__ == "__main__":
    run(*sys.argv[1:])
