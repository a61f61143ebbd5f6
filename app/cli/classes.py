"""`crossview classes`."""

import typer

cli = typer.Typer(help="List and edit the project's classes.")
attributes_cli = typer.Typer(help="List and edit the project's attributes.")
