"""Makes a project's database, or brings it to the current format: whole or not at all."""

import errno
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, NullPool, create_engine
from sqlalchemy.exc import DatabaseError

from app.project.claim import Claim
from app.project.health import CURRENT, DURABLE, Damaged, explained, inspected, require_sound, stored_format
from model_zoo.runtime.atomic_files import put_in_place


def upgrade(database: Path) -> None:
    if stored_format(database) == CURRENT:
        return
    folder = database.parent
    folder.mkdir(parents=True, exist_ok=True)
    draft, claim = folder / "upgrade.partial", Claim(folder)
    # Commands that start together wait here for the first of them.
    with FileLock(folder / "upgrade.lock"):
        try:
            _discard(draft)
            if (stored := stored_format(database)) is None:
                _create(draft)
                put_in_place(draft, database)
            elif stored != CURRENT:
                claim.take("being upgraded", "Stop that server, so that this newer Crossview can upgrade the project.")
                require_sound(database)
                copy_database(database, draft)
                (folder / "backups").mkdir(exist_ok=True)
                put_in_place(draft, folder / "backups" / f"format-{stored}.sqlite")
                migrate(database)
        finally:
            _discard(draft)
            claim.release()


def copy_database(database: Path, copy: Path) -> None:
    """Copy one moment of a database that others may be writing to. They do not have to wait."""
    with inspected(database) as source:
        try:
            with closing(sqlite3.connect(copy)) as target:
                source.backup(target)
        except sqlite3.OperationalError as error:
            # The fault is in the copy's disk, which need not be the project's.
            raise OSError(
                errno.ENOSPC if error.sqlite_errorcode == sqlite3.SQLITE_FULL else errno.EIO, str(error)
            ) from error


def migrate(database: Path, target: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    options = {"timeout": 60, "isolation_level": None}
    engine = create_engine(URL.create("sqlite", database=str(database)), connect_args=options, poolclass=NullPool)
    try:
        # Foreign keys are checked only at the end: SQLite alters a table by dropping it, which would cascade.
        with engine.begin() as connection:
            for pragma in DURABLE:
                connection.exec_driver_sql(f"PRAGMA {pragma}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, target)
            if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise Damaged(database, f"a row of {broken[0]} refers to a missing one of {broken[2]}")
    except DatabaseError as error:
        raise explained(error.orig, database) from error


def _create(draft: Path) -> None:
    migrate(draft)
    with inspected(draft) as connection:
        # From the start, so that every backup knows the takes of later exports as its own.
        with connection:
            connection.execute("INSERT INTO settings VALUES ('uid', json_quote(?))", [str(uuid.uuid4())])
        # Last, so that the draft is one file; and here, since the switch does not wait for other connections.
        connection.execute("PRAGMA journal_mode=WAL")


def _discard(draft: Path) -> None:
    for ending in ("-wal", "-shm", "-journal", ""):
        Path(f"{draft}{ending}").unlink(missing_ok=True)
