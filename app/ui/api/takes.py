"""The Takes tab's routes. Those that change something answer with the lines to show."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Body, Form, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from app.errors import UserError
from app.ui.api.answers import KEPT, IdField, TextField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.ui.api.files import on_disk
from app.ui.api.team import Choice, TakeIds
from app.ui.paths import typed_path, uploaded
from app.workflows import takes
from app.workflows.browse import table
from app.workflows.geometry import calibration, estimates
from app.workflows.runtime.ids import Id
from app.workflows.takes import relinks
from app.workflows.takes.sound_offsets import sync_by_sound
from app.workflows.takes.uploads import gathered, known_by_name

router = new_router()
_PROBLEMS_TOLD = 5


class Footage(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    source: Literal["files", "folders", "paths"]
    ego: list[str]
    exo: list[str]
    """Uploads, or paths as they were typed."""
    fps: float | None = None
    name: Annotated[str, Field(max_length=2000)] = ""
    take_id: Id | None = None
    """The take to add exo views to."""


@router.post("/takes/table")
def list_takes(workspace: CallerWorkspace, filter: Annotated[table.Filter, Body()], start: IdField) -> Response:
    return answer(table.table(workspace, filter, start))


@router.post("/takes/names")
def names(workspace: CallerWorkspace, take_ids: TakeIds) -> Response:
    with workspace.project.read() as reader:
        return answer([{"id": key, "name": reader.take(key).name} for key in take_ids])


@router.get("/takes/thumbnail")
def thumbnail(workspace: CallerWorkspace, view: Id) -> Response:
    return Response(table.thumbnail(workspace, view), 200, KEPT, "image/jpeg")


@router.post("/takes/details")
def details(workspace: CallerWorkspace, take_id: IdField) -> Response:
    return answer(table.details(workspace, take_id))


@router.post("/takes/rename")
def rename(workspace: CallerWorkspace, take_id: IdField, name: TextField) -> Response:
    takes.rename(workspace, take_id, name)
    return answer(["Renamed."])


@router.post("/takes/split")
def set_split(workspace: CallerWorkspace, take_ids: TakeIds, split: TextField) -> Response:
    takes.update_all(workspace, take_ids, split=takes.checked_split(split))
    return answer([f"The split is now {split}."])


@router.post("/takes/remove")
def remove(workspace: CallerWorkspace, take_ids: TakeIds, removed: Annotated[bool, Body()]) -> Response:
    takes.set_all_removed(workspace, take_ids, removed)
    return answer(["Removed. Masks and files are kept, and Restore brings them back." if removed else "Restored."])


@router.post("/takes/role")
def set_role(workspace: CallerWorkspace, view_id: IdField, role: TextField) -> Response:
    takes.set_role(workspace, view_id, role)
    return answer([f"It is now an {role} view."])


@router.post("/takes/offset")
def set_offset(
    workspace: CallerWorkspace, view_id: IdField, amount: Annotated[float, Body()], in_frames: Annotated[bool, Body()]
) -> Response:
    takes.set_offset(workspace, view_id, amount, in_frames)
    return answer(["The offset is saved."])


@router.post("/takes/sync")
def sync(workspace: CallerWorkspace, take_id: IdField) -> Response:
    with workspace.jobs.showing("Listening to the views"):
        return answer([outcome.message for outcome in sync_by_sound(workspace, take_id)])


@router.post("/takes/remove_view")
def remove_view(
    workspace: CallerWorkspace, take_id: IdField, name: TextField, removed: Annotated[bool, Body()]
) -> Response:
    takes.set_view_removed(workspace, take_id, name, removed)
    return answer([f"Removed {name}. Its masks and files are kept." if removed else f"Restored {name}."])


@router.post("/takes/relink")
def relink(workspace: CallerWorkspace, path: Choice, view_id: Annotated[Id | None, Body()] = None) -> Response:
    """With no view, every missing one is looked for in that folder."""
    if view_id is not None:
        relinks.relink_view(workspace, view_id, typed_path(workspace, path))
        return answer(["Relinked."])
    with workspace.jobs.showing("Looking for the footage"):
        relinked = relinks.relink_folder(workspace, typed_path(workspace, path))
    return answer([str(relinked), *relinked.problems[:_PROBLEMS_TOLD]])


@router.post("/takes/footage")
def add_footage(workspace: CallerWorkspace, footage: Footage) -> Response:
    """Answers with the take's id. Uploads are copied into the project; paths are referenced."""
    workspace.require_admin("add footage")  # Before anything is read or deleted.
    given, copy = {"ego": footage.ego, "exo": footage.exo}, footage.source != "paths"
    with ExitStack() as stack:
        if copy:
            stack.enter_context(uploaded(footage.ego + footage.exo))
            paths = {role: list(map(Path, own)) for role, own in given.items()}
        else:
            paths = {role: [typed_path(workspace, line) for line in own if line.strip()] for role, own in given.items()}
        if footage.source == "folders":
            paths = {role: own and [stack.enter_context(gathered(own, role))] for role, own in paths.items()}
            stack.enter_context(known_by_name(paths["ego"] + paths["exo"]))
        if footage.take_id is not None:
            takes.add_exos(workspace, footage.take_id, paths["exo"], copy, footage.fps)
            return answer(footage.take_id)
        if not (every := paths["ego"] + paths["exo"]):
            raise UserError("A take needs a video, a photo or a folder of frames.")
        egos = len(paths["ego"])
        return answer(takes.create_take(workspace, footage.name, every[0], every[1:], copy, footage.fps, egos=egos))


@router.post("/takes/calibrate")
def calibrate(workspace: CallerWorkspace, take_id: Annotated[Id, Form()], files: list[UploadFile]) -> Response:
    with on_disk(workspace, files) as paths:
        return answer(["The calibration is saved.", *calibration.calibrate(workspace, take_id, paths)])


@router.post("/takes/estimate")
def estimate(workspace: CallerWorkspace, take_id: IdField) -> Response:
    estimates.start_anew(workspace, take_id)
    return answer([])


@router.post("/takes/uncalibrate")
def uncalibrate(workspace: CallerWorkspace, take_id: IdField) -> Response:
    calibration.remove_calibration(workspace, take_id)
    return answer(["Removed the calibration."])
