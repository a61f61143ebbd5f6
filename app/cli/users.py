"""`crossview users`."""

import json
import sys
from typing import Annotated

import typer

from app.cli.options import JsonOption, ProjectOption
from app.cli.project import opened
from app.errors import UserError
from app.formats.words import counted

cli = typer.Typer(help="Add, list and remove accounts, and hand takes out.", rich_markup_mode=None)
Name = Annotated[str, typer.Argument(help="The account's name.")]
_ROLES = "annotator, reviewer or admin."
FromInput = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]


@cli.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


@cli.command()
def add(
    name: Name,
    role: Annotated[str | None, typer.Option(help=f"{_ROLES} By default, only the first account is an admin.")] = None,
    password_stdin: FromInput = False,
    project: ProjectOption = None,
) -> None:
    """Add an account. From then on, the page needs a login."""
    from app.workflows.team import accounts

    password = _password(password_stdin)
    with opened(project) as workspace:
        account = accounts.add(workspace.project, name, password, role)
    print(f"Added {account.name}, as {account.role}.")


@cli.command()
def role(name: Name, role: Annotated[str, typer.Argument(help=_ROLES)], project: ProjectOption = None) -> None:
    """Give an account another role."""
    from app.workflows.team import accounts

    with opened(project) as workspace:
        accounts.set_role(workspace.project, name, role)
    print(f"Changed the role of {name} to {role.lower()}.")


@cli.command()
def password(name: Name, password_stdin: FromInput = False, project: ProjectOption = None) -> None:
    """Give an account a new password, and log it out everywhere."""
    from app.workflows.team import accounts

    new = _password(password_stdin)
    with opened(project) as workspace:
        accounts.set_password(workspace.project, name, new)
    print(f"Changed the password of {name}.")


@cli.command("list")
def list_(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """List the accounts."""
    from app.workflows.team import accounts

    with opened(project) as workspace:
        names = accounts.names(workspace.project)
    print(json.dumps(names) if as_json else "\n".join(names) or "This project has no accounts.")


@cli.command()
def remove(name: Name, project: ProjectOption = None) -> None:
    """Remove an account. Its work stays."""
    from app.workflows.team import accounts

    with opened(project) as workspace:
        accounts.remove(workspace.project, name)
        last = not accounts.names(workspace.project)
    print(f"Removed {name}." + " No account is left, so the project is served only on localhost." * last)


@cli.command()
def assign(
    takes: Annotated[list[str], typer.Argument(help="Each is a take's name or id.")],
    to: Annotated[str | None, typer.Option(metavar="NAME", help='An account, or "" for nobody.')] = None,
    status: Annotated[str | None, typer.Option(help="to-do, in-progress, done, sent-back or reviewed.")] = None,
    project: ProjectOption = None,
) -> None:
    """Give takes to someone, or set their status."""
    if to is None and status is None:
        raise UserError("Give --to, --status or both.")
    from app.workflows.takes import find_take
    from app.workflows.team import assignments

    with opened(project) as workspace:
        assignments.assign(workspace, [find_take(workspace, take).take.id for take in takes], to, status)
    print(f"Changed {counted(len(takes), 'take')}.")


@cli.command()
def progress(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show each person's role, and their takes by status. The JSON lists each take too."""
    from app.workflows.team import assignments

    with opened(project) as workspace:
        found = assignments.progress(workspace, with_takes=as_json)
    if as_json:
        print(json.dumps({"people": found.people, "takes": found.takes}))
        return
    print(*(f"{title.capitalize():>11}" for title in (*assignments.STATUSES, "masks")), " Person")
    for person in found.people:
        counts = *person["takes"].values(), person["decided"]
        print(
            *(f"{count:>11,}" for count in counts),
            "",
            person["name"] or "(nobody)",
            f"({person['role']})" * bool(person["role"]),
        )


def _password(from_input: bool) -> str:
    if from_input:
        return sys.stdin.buffer.readline(8192).decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
    if not sys.stdin.isatty():
        raise UserError("There is no terminal to ask for the password on. Pipe it in, with --password-stdin.")
    return typer.prompt("Password", hide_input=True, confirmation_prompt=True)
