"""The routes that the page's scripts call. They answer several times sooner than Gradio's events."""

from starlette.routing import BaseRoute

from app.ui.api import (
    classes,
    edits,
    files,
    grid,
    imitation,
    models,
    prelabel,
    procedures,
    review,
    status,
    takes,
    tasks,
    team,
    transfer,
    viewer,
)


def routes() -> list[BaseRoute]:
    groups = [viewer, edits, files, status, imitation, procedures, review, team, classes, takes, grid]
    groups += [tasks, prelabel, transfer, models]
    return [route for group in groups for route in group.router.routes]
