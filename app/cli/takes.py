"""`crossview takes`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import JsonOption, ProjectOption, lists_by_default
from app.cli.project import opened
from app.errors import UserError

cli = typer.Typer(help="List, add and edit takes.", rich_markup_mode=None)

TakeArgument = Annotated[
    str, typer.Argument(help="Its id or its name. Where that could be two takes, id:ID or name:NAME.")
]
ViewArgument = Annotated[str, typer.Argument(help="The view's name.")]
CopyOption = Annotated[bool, typer.Option("--copy", help="Keep a copy in the project, not a reference.")]
FpsOption = Annotated[float | None, typer.Option(help="In a folder, frame N is at N / FPS seconds. By default, 30.")]


@cli.command("list")
def list_takes(
    containing: Annotated[str, typer.Argument(help="Only takes with this in their name.")] = "",
    removed: Annotated[bool, typer.Option("--removed", help="List the removed takes.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List takes and their views."""
    from app.workflows import takes

    with opened(project) as workspace:
        found, _ = takes.list_takes(workspace, containing, removed)
    if as_json:
        kept = ("name", "role", "path", "width", "height", "frame_count", "offset")
        rows = [
            {"id": listed.take.id, "name": listed.take.name, "split": listed.take.split, "objects": listed.objects}
            | {"views": [{k: getattr(v, k) for k in kept} | {"missing": not v.path.exists()} for v in listed.views]}
            for listed in found
        ]
        print(json.dumps(rows, default=str))
        return
    for listed in found:
        print(
            f"{listed.take.id}  {listed.take.name}  (split: {listed.take.split or 'none'}, objects: {listed.objects})"
        )
        for view in listed.views:
            size = f"{view.width}x{view.height}  frames: {view.frame_count:,}  offset: {view.offset:+.3f} s"
            print(f"    {view.role}  {view.name}  {size}  {view.path}{'' if view.path.exists() else '  MISSING'}")
    if not found:
        print("No takes.")


lists_by_default(cli, list_takes)


@cli.command()
def add(
    ego: Annotated[Path, typer.Argument(help="A video, a picture or a folder of frames.")],
    exos: Annotated[list[Path] | None, typer.Argument(help="The same for each exo view.")] = None,
    name: Annotated[str, typer.Option(help="By default, the ego file's.")] = "",
    split: Annotated[str, typer.Option(help="train, val, test or none.")] = "none",
    egos: Annotated[int, typer.Option(metavar="N", help="The first N files are ego views. It may be 0.")] = 1,
    copy: CopyOption = False,
    fps: FpsOption = None,
    project: ProjectOption = None,
) -> None:
    """Add a take."""
    from app.workflows import takes

    with opened(project) as workspace:
        print(f"Added take {takes.create_take(workspace, name, ego, exos or [], copy, fps, split, egos=egos)}.")


@cli.command()
def add_view(
    take: TakeArgument, exos: list[Path], copy: CopyOption = False, fps: FpsOption = None, project: ProjectOption = None
) -> None:
    """Add exo views to a take."""
    from app.workflows import takes

    with opened(project) as workspace:
        takes.add_exos(workspace, takes.find_take(workspace, take).take.id, exos, copy, fps)


@cli.command()
def relink(
    path: Annotated[Path, typer.Argument(help="The folder that moved footage is in now, or one view's new place.")],
    take: Annotated[str | None, typer.Option(help="With --view, relink only that view.")] = None,
    view: Annotated[str | None, typer.Option(help="The view's name.")] = None,
    project: ProjectOption = None,
) -> None:
    """Find footage that has moved."""
    from app.workflows import takes
    from app.workflows.takes.relinks import relink_folder, relink_view

    with opened(project) as workspace:
        if take and view:
            relink_view(workspace, takes.find_view(takes.find_take(workspace, take), view).id, path)
            return
        if take or view or path.is_file():
            raise UserError("To relink one view, give both --take and --view. To relink all, give only a folder.")
        relinked = relink_folder(workspace, path)
    for problem in relinked.problems:
        print(problem)
    if relinked.problems:
        raise UserError(str(relinked))
    print(relinked)


@cli.command(context_settings={"ignore_unknown_options": True})
def offset(
    take: TakeArgument,
    view: ViewArgument,
    amount: Annotated[float, typer.Argument(help="Seconds after the take's start that this camera started.")],
    frames: Annotated[bool, typer.Option("--frames", help="AMOUNT counts the view's frame numbers.")] = False,
    project: ProjectOption = None,
) -> None:
    """Set a view's time offset."""
    from app.workflows import takes

    with opened(project) as workspace:
        takes.set_offset(workspace, takes.find_view(takes.find_take(workspace, take), view).id, amount, frames)


@cli.command()
def ego(
    take: TakeArgument,
    view: Annotated[str | None, typer.Argument(help="The view's name. Without it, no view is ego.")] = None,
    project: ProjectOption = None,
) -> None:
    """Make one view the only first-person one."""
    from app.workflows import takes

    with opened(project) as workspace:
        listed = takes.find_take(workspace, take)
        takes.set_ego(workspace, listed.take.id, None if view is None else takes.find_view(listed, view).id)


@cli.command()
def role(
    take: TakeArgument,
    view: ViewArgument,
    role: Annotated[str, typer.Argument(help="ego or exo.")],
    project: ProjectOption = None,
) -> None:
    """Change one view's role. A take may have several ego views, or none."""
    from app.workflows import takes

    with opened(project) as workspace:
        takes.set_role(workspace, takes.find_view(takes.find_take(workspace, take), view).id, role.lower())


@cli.command()
def remove_view(take: TakeArgument, view: ViewArgument, project: ProjectOption = None) -> None:
    """Hide a view. Its masks and files stay, and restore-view brings it back."""
    from app.workflows import takes

    with opened(project) as workspace:
        takes.set_view_removed(workspace, takes.find_take(workspace, take).take.id, view, True)


@cli.command()
def restore_view(take: TakeArgument, view: ViewArgument, project: ProjectOption = None) -> None:
    """Bring a removed view back, with its masks."""
    from app.workflows import takes

    with opened(project) as workspace:
        takes.set_view_removed(workspace, takes.find_take(workspace, take).take.id, view, False)


@cli.command()
def sync(take: TakeArgument, project: ProjectOption = None) -> None:
    """Set a take's offsets from its sound. Exits with 1 if a view could not be lined up."""
    from app.workflows import takes
    from app.workflows.takes.sound_offsets import sync_by_sound

    with opened(project) as workspace:
        outcomes = sync_by_sound(workspace, takes.find_take(workspace, take).take.id)
    for outcome in outcomes:
        print(outcome.message, file=sys.stdout if outcome.applied else sys.stderr)
    if not all(outcome.applied for outcome in outcomes):
        sys.exit(1)


@cli.command()
def calibrate(
    take: TakeArgument,
    files: Annotated[list[Path] | None, typer.Argument(help="A calibration.json, or Ego-Exo4D's files.")] = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Estimate the fixed cameras from the videos.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the calibration, or else the estimate.")] = False,
    project: ProjectOption = None,
) -> None:
    """Import, estimate or remove a take's calibration. With only the take, say what it has."""
    from app.workflows import takes
    from app.workflows.geometry import calibration, estimates, status_of
    from app.workflows.runtime.console import follow

    if bool(files) + estimate + remove > 1:
        raise UserError("Give only one of a calibration's files, --estimate and --remove.")
    with opened(project) as workspace:
        take_id = takes.find_take(workspace, take).take.id
        notes = calibration.calibrate(workspace, take_id, files) if files else []
        if estimate:
            follow(estimates.start_anew(workspace, take_id))
        if remove:
            calibration.remove_calibration(workspace, take_id)
        print(*status_of(workspace, take_id).lines, *notes, sep="\n")


@cli.command()
def split(
    take: TakeArgument,
    split: Annotated[str, typer.Argument(help="train, val, test or none.")],
    project: ProjectOption = None,
) -> None:
    """Set a take's split."""
    from app.workflows import takes

    with opened(project) as workspace:
        takes.set_split(workspace, takes.find_take(workspace, take).take.id, split)


@cli.command()
def rename(take: TakeArgument, name: str, project: ProjectOption = None) -> None:
    """Rename a take."""
    from app.workflows import takes

    with opened(project) as workspace:
        takes.rename(workspace, takes.find_take(workspace, take).take.id, name)


@cli.command()
def remove(take: TakeArgument, project: ProjectOption = None) -> None:
    """Hide a take. Its masks and files stay."""
    from app.workflows import takes

    with opened(project) as workspace:
        take_id = takes.find_take(workspace, take).take.id
        takes.set_removed(workspace, take_id, True)
    print(f"Removed. To bring it back: crossview takes restore id:{take_id}")


@cli.command()
def restore(take: TakeArgument, project: ProjectOption = None) -> None:
    """Bring a removed take back."""
    from app.workflows import takes

    with opened(project) as workspace:
        takes.set_removed(workspace, takes.find_take(workspace, take).take.id, False)
