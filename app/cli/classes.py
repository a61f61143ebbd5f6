"""`crossview classes`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import JsonOption, ProjectOption, lists_by_default
from app.cli.project import opened
from app.formats.words import counted

cli = typer.Typer(help="List and edit the project's classes.", rich_markup_mode=None)

ClassArgument = Annotated[str, typer.Argument(metavar="CLASS", help="Its name or its id.")]


@cli.command("list")
def list_classes(
    removed: Annotated[bool, typer.Option("--removed", help="List the removed classes.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the classes, with their ids, colours, keys and numbers of objects."""
    from app.workflows.classes import listing

    with opened(project) as workspace:
        rows = [row for row in listing.whole(workspace)["classes"] if row.pop("removed") == removed]
    if as_json:
        print(json.dumps(rows))
        return
    for row in rows:
        group, key = (
            f"  in {row['supercategory']}" * bool(row["supercategory"]),
            f"  key {row['key']}" * bool(row["key"]),
        )
        print(f"{row['id']}  {row['name']}{group}  {row['colour']}{key}  {counted(row['objects'], 'object')}")
    if not rows:
        print("No classes.")


lists_by_default(cli, list_classes)


@cli.command()
def add(
    names: Annotated[list[str], typer.Argument(metavar="NAME...")],
    supercategory: str = "",
    class_id: Annotated[int | None, typer.Option("--id", help="By default, the next that is free.")] = None,
    project: ProjectOption = None,
) -> None:
    """Add classes. Objects that have such a name, and no class, get it."""
    from app.workflows import classes

    with opened(project) as workspace:
        print(*classes.add(workspace, names, supercategory, class_id).lines(), sep="\n")


@cli.command("import")
def import_list(
    file: Annotated[Path, typer.Argument(help="A name to a line, a COCO file, or YOLO's data.yaml.")],
    project: ProjectOption = None,
) -> None:
    """Add the classes of a file, with its ids."""
    from app.workflows import classes

    with opened(project) as workspace:
        print(*classes.import_list(workspace, file).lines(), sep="\n")


@cli.command()
def edit(
    which: ClassArgument,
    name: str | None = None,
    supercategory: str | None = None,
    colour: Annotated[str | None, typer.Option(help="Like e69f00.")] = None,
    key: Annotated[str | None, typer.Option(help="A digit, or an empty text for none.")] = None,
    project: ProjectOption = None,
) -> None:
    """Change a class. Its id stays."""
    from app.workflows import classes

    with opened(project) as workspace:
        classes.edit(workspace, which, name, supercategory, colour, key)


@cli.command()
def remove(
    which: ClassArgument,
    move_to: Annotated[str | None, typer.Option(metavar="CLASS", help="Give its objects this class.")] = None,
    unclass: Annotated[bool, typer.Option("--unclass", help="Leave its objects with no class.")] = False,
    project: ProjectOption = None,
) -> None:
    """Take a class off the list. No object or mask is deleted."""
    from app.workflows import classes

    with opened(project) as workspace:
        classes.remove(workspace, which, move_to, unclass)


@cli.command()
def restore(which: ClassArgument, project: ProjectOption = None) -> None:
    """Bring a removed class back, with the objects that were left with none."""
    from app.workflows import classes

    with opened(project) as workspace:
        classes.restore(workspace, which)
