"""How a take's cameras relate."""

from app.workflows.geometry import stored
from app.workflows.geometry.sightings import sighting_of
from app.workflows.runtime.workspace import Workspace
from model_zoo.geometry import Expectation, Rig, Sighting

__all__ = ["Expectation", "Rig", "Sighting", "rig_of", "sighting_of"]


def rig_of(workspace: Workspace, take_id: int) -> Rig | None:
    """Return the take's cameras, by view id: imported or else estimated."""
    with workspace.project.read() as reader:
        found = stored.load(reader, take_id, "imported") or stored.load(reader, take_id, "estimated")
    return found.rig if found else None
