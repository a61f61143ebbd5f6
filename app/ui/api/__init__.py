"""The routes that the page's scripts call. They answer several times sooner than Gradio's events."""

from starlette.routing import BaseRoute

from app.ui.api import classes, edits, files, grid, imitation, prelabel, procedures, review, status, takes, team, viewer


def routes() -> list[BaseRoute]:
    groups = viewer, edits, files, status, imitation, procedures, review, team, classes, prelabel, takes, grid
    return [route for group in groups for route in group.router.routes]
