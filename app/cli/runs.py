"""`crossview predict` and `crossview runs`."""

from typing import Annotated

import typer

from app.cli.options import MATCHER_NAMES, ProjectOption, RayOption
from app.cli.project import tell
from app.workflows.runtime.console import follow


def predict(
    run: Annotated[str, typer.Option(metavar="NAME", help="A run that exists goes on from where it stopped.")] = "run",
    matcher: Annotated[str | None, typer.Option(help=f"{MATCHER_NAMES}, package.module:Class, or suggestions.")] = None,
    checkpoint: Annotated[str | None, typer.Option(help="The matcher's weights. By default, the project's.")] = None,
    split: Annotated[str | None, typer.Option(help="train, val or test. By default, all takes.")] = None,
    takes: Annotated[str | None, typer.Option(metavar="TEXT", help="Only takes whose name contains this.")] = None,
    objects: Annotated[str | None, typer.Option(metavar="TEXT", help="Only objects whose name contains this.")] = None,
    direction: Annotated[str | None, typer.Option(help="ego-exo, exo-ego or both.")] = None,
    scored_only: Annotated[bool, typer.Option("--scored-only", help="Only where a person has labelled.")] = False,
    propagate: Annotated[bool, typer.Option("--propagate", help="Match a few frames and track the others.")] = False,
    round_trip: Annotated[
        bool | None, typer.Option(help="Match each answer back, for the queue. By default, where nobody has labelled.")
    ] = None,
    ray: RayOption = None,
    project: ProjectOption = None,
) -> None:
    """Run a matcher on every accepted mask, into a named run."""
    from app.workflows.predict import run_jobs
    from app.workflows.predict.questions import options_from
    from app.workflows.runtime.workspace import Workspace

    options = options_from(
        matcher,
        checkpoint=checkpoint,
        split=split,
        takes=takes,
        objects=objects,
        direction=direction,
        scored_only=scored_only or None,
        propagate=propagate or None,
        round_trip=round_trip,
    )
    with Workspace(project) as workspace:
        job = run_jobs.start(workspace, run, options, ray)
        lines = follow(job).splitlines()
    tell(lines, lines[1:])


def runs(
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Delete this run.")] = None,
    project: ProjectOption = None,
) -> None:
    """List the project's runs."""
    from app.workflows.predict import run_jobs
    from app.workflows.review import gallery
    from app.workflows.runtime.workspace import Workspace

    with Workspace(project) as workspace:
        if delete:
            run_jobs.delete(workspace, delete)
        found = gallery.runs(workspace)["runs"]
    print("\n".join(f"{run['name']}\t{run['model'] or 'not begun'}" for run in found) or "No runs.")
