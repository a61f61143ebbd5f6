"""Ways to set up, and to see exactly, what a folder or a database holds."""

import shutil
import sqlite3
import zipfile
from contextlib import closing

from app.project.health import CURRENT, require_sound
from app.project.migrations import migrate
from app.workflows.runtime.workspace import Workspace


def contents(folder):
    """Return each file's bytes by its path within the folder."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def visible(path):
    """Return what a person would find in a folder, a zip archive or a file."""
    if path.suffix == ".zip" and path.exists():
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    if path.is_file():
        return {path.name: path.read_bytes()}
    return {name: content for name, content in contents(path).items() if not name.startswith(".")}


def leftovers(folder):
    patterns = ("*partial*", "INCOMPLETE*", "[0-9a-f]" * 12 + ".lock")
    return [path for pattern in patterns for path in folder.rglob(pattern)]


def sql(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()


def rows(database):
    tables = sql(database, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    return {table: sql(database, f"SELECT * FROM {table}") for (table,) in tables}


def keeps(before, after):
    """Say whether an upgrade has kept every row. It may add tables, and columns at the end."""
    return after["alembic_version"] == [(CURRENT,)] and all(
        old == [row[: len(own)] for row, own in zip(after[table], old, strict=True)]
        for table, old in before.items()
        if table != "alembic_version"
    )


def to_format(database, format):
    """Make the database what an earlier release would have stored."""
    later = database.rename(database.with_name("later.sqlite"))
    migrate(database, format)
    # Triggers fill the tallies.
    tables = rows(database).keys() - {"alembic_version", "tallies"}
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("ATTACH ? AS later", [str(later)])
        for table in tables:
            columns = ", ".join(f'"{column[1]}"' for column in connection.execute(f"PRAGMA main.table_info({table})"))
            connection.execute(f"INSERT INTO main.{table} SELECT {columns} FROM later.{table}")
        connection.commit()
    later.unlink()


def zipped(folder):
    shutil.make_archive(folder, "zip", folder)
    return folder.with_suffix(".zip")


def reopened(folder):
    """Open a project whose every page, index and reference is right, and whose footage can be read."""
    workspace = Workspace(folder)
    require_sound(workspace.project.database, thorough=True)
    with workspace.project.read() as reader:
        for view in (view for take in reader.takes() for view in reader.views(take.id)):
            workspace.picture(view, int(workspace.clip(view).frames[-1]))
    return workspace
