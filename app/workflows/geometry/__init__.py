"""How a take's cameras relate."""

from app.workflows.geometry.estimates import estimate
from app.workflows.geometry.sightings import sighting_of
from app.workflows.geometry.status import status_of
from app.workflows.runtime.workspace import Workspace
from model_zoo.geometry import Expectation, Rig, Sighting

__all__ = ["Expectation", "Rig", "Sighting", "estimate", "rig_of", "sighting_of", "status_of"]


def rig_of(workspace: Workspace, take_id: int) -> Rig | None:
    """Return the take's cameras by view id, imported or else estimated, but for those that accepted masks refute."""
    return status_of(workspace, take_id).rig
