"""`crossview attributes`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import JsonOption, ProjectOption, lists_by_default
from app.cli.project import opened

if TYPE_CHECKING:
    from app.workflows.runtime.workspace import Workspace

cli = typer.Typer(help="List and edit the project's attributes.", rich_markup_mode=None)

ChoiceOption = Annotated[list[str] | None, typer.Option("--choice", help="May be repeated.")]
ClassOption = Annotated[
    list[str] | None, typer.Option("--class", help="Offer it only for this class; may be repeated.")
]


@cli.command("list")
def list_attributes(
    removed: Annotated[bool, typer.Option("--removed", help="List the removed attributes.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the attributes and their choices."""
    from app.workflows.classes import listing

    with opened(project) as workspace:
        rows = [row for row in listing.whole(workspace)["attributes"] if row.pop("removed") == removed]
    lines = [f"{row['name']}  {row['kind']}  {', '.join(row['choices'])}".strip() for row in rows]
    print(json.dumps(rows) if as_json else "\n".join(lines) or "No attributes.")


lists_by_default(cli, list_attributes)


@cli.command()
def add(
    name: str,
    kind: Annotated[str, typer.Argument(help="choice, flag or text.")],
    choices: ChoiceOption = None,
    only: ClassOption = None,
    project: ProjectOption = None,
) -> None:
    """Add an attribute."""
    from app.workflows.classes import attributes

    with opened(project) as workspace:
        attributes.add(workspace, name, kind, choices or (), _class_ids(workspace, only) or ())


@cli.command()
def edit(
    attribute: str,
    name: str | None = None,
    choices: ChoiceOption = None,
    only: ClassOption = None,
    project: ProjectOption = None,
) -> None:
    """Rename an attribute, or give all its choices or classes anew."""
    from app.workflows.classes import attributes

    with opened(project) as workspace:
        attributes.edit(workspace, attribute, name, choices, _class_ids(workspace, only))


@cli.command()
def remove(attribute: str, project: ProjectOption = None) -> None:
    """Hide an attribute. Its values are kept, and are not exported."""
    from app.workflows.classes import attributes

    with opened(project) as workspace:
        attributes.set_removed(workspace, attribute, True)


@cli.command()
def restore(attribute: str, project: ProjectOption = None) -> None:
    """Bring a removed attribute back, with its values."""
    from app.workflows.classes import attributes

    with opened(project) as workspace:
        attributes.set_removed(workspace, attribute, False)


def _class_ids(workspace: "Workspace", names: list[str] | None) -> list[int] | None:
    from app.workflows import classes

    with workspace.project.read() as reader:
        return [each.id for each in classes.find_all(reader, names)] if names else None
