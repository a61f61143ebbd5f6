"""Where pre-labelling stands in each take."""

from collections import Counter
from typing import Any

from app.project.prelabellings import Prelabelling, all_prelabellings
from app.workflows.runtime.workspace import Workspace

_STATES = "failed", "begun", "done", "not yet"


def overview(workspace: Workspace, most: int) -> dict[str, Any]:
    """Count the takes by state, and list some: the failed ones first, and within a state the latest."""
    with workspace.project.read() as reader:
        names, found = {take.id: take.name for take in reader.takes()}, all_prelabellings(reader)
        states = {key: _state(found.get(key)) for key in [*found, *names]}
        rows = [
            {"id": key, "name": names[key], "state": states[key], "remark": found[key].remark if key in found else ""}
            | {"first_view": reader.views(key)[0].id}
            for key in sorted(states, key=lambda key: _STATES.index(states[key]))[:most]
        ]
    counts = Counter(states.values())
    return {"takes": rows, "counts": {state: counts[state] for state in _STATES if counts[state]}}


def _state(own: Prelabelling | None) -> str:
    if own is None:
        return "not yet"
    if own.status == "done":
        return "done"
    return "failed" if own.remark else "begun"
