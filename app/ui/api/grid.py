"""The Masks tab's routes."""

from typing import Annotated

from fastapi import Body, Response

from app.project import Place
from app.ui.api.answers import TextField, answer, new_router
from app.ui.api.caller import CallerWorkspace, require_project
from app.workflows.browse import grid, oddness, verdicts
from app.workflows.runtime.ids import Id

router = new_router()
Wanted = Annotated[grid.Filter, Body(embed=True)]
PlaceField = tuple[Id, Id, Id]


@router.post("/grid/page")
def page(workspace: CallerWorkspace, filter: Wanted, after: Annotated[PlaceField | None, Body()] = None) -> Response:
    tiles = grid.page(workspace, filter, Place(*after) if after else None)
    return answer({"tiles": tiles, "more": len(tiles) == grid.PAGE})


@router.post("/grid/odd")
def odd(workspace: CallerWorkspace, filter: Wanted) -> Response:
    return answer(oddness.odd_first(workspace, filter))


@router.post("/grid/objects")
def objects(
    workspace: CallerWorkspace, filter: Wanted, objects: Annotated[list[Id], Body(max_length=grid.PAGE)]
) -> Response:
    return answer(grid.of_objects(workspace, filter, objects))


@router.post("/grid/places")
def places(
    workspace: CallerWorkspace, places: Annotated[list[PlaceField], Body(embed=True, max_length=verdicts.MOST_MASKS)]
) -> Response:
    return answer(grid.at_places(workspace, [Place(*each) for each in places]))


@router.post("/grid/counts")
def counts(workspace: CallerWorkspace, filter: Wanted) -> Response:
    return answer(grid.counts(workspace, filter))


@router.post("/grid/edit")
def edit(workspace: CallerWorkspace, project: TextField, edit: Annotated[verdicts.Edit, Body()]) -> Response:
    require_project(project, workspace)
    return answer(verdicts.apply(workspace, edit))
