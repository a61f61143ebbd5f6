"""The `crossview` command. Each module imports its workflow inside the command, so that all of them start quickly."""

import sys

import typer

from app.cli import (
    attributes,
    backup,
    classes,
    compare,
    evaluate,
    exporting,
    importing,
    match,
    models,
    prelabel,
    publish,
    runs,
    serve,
    takes,
    track,
    train,
    users,
)
from app.errors import UserError
from model_zoo import ModelError
from model_zoo.runtime import process

cli = typer.Typer(
    help="Annotate the same object across first-person and third-person video.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
cli.command()(serve.serve)
cli.command()(match.match)
cli.command()(track.track)
cli.command()(track.propagate)
cli.command()(prelabel.prelabel)
cli.command()(compare.compare)
cli.command("import")(importing.import_)
cli.command()(exporting.export)
cli.command()(backup.backup)
cli.command()(backup.restore)
cli.add_typer(takes.cli, name="takes")
cli.add_typer(classes.cli, name="classes")
cli.add_typer(attributes.cli, name="attributes")
cli.add_typer(models.cli, name="models")
cli.command()(train.train)
cli.command()(runs.predict)
cli.command()(evaluate.evaluate)
cli.command()(runs.runs)
cli.add_typer(users.cli, name="users")
cli.command()(publish.publish)


def main() -> None:
    process.for_commands()
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments = ["serve", *arguments]
    try:
        sys.exit(cli(arguments, prog_name="crossview", standalone_mode=False))
    except (UserError, ModelError, OSError) as error:
        _fail(str(error), 1)
    except typer.Abort:
        _fail("Stopped.", 130)
    except typer.TyperException as error:
        _fail(error.format_message(), 2)


def _fail(message: str, status: int) -> None:
    print("crossview:", *message.split(), file=sys.stderr)
    sys.exit(status)
