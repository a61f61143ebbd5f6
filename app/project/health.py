"""Says what is wrong with a project's database and what to do about it, without changing the file."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from app.errors import UserError

CURRENT = "8"
"""The newest file in `migrations/versions`. Knowing it here spares most commands the import of Alembic."""
DURABLE = ("synchronous=FULL", "fullfsync=ON")
"""SQLite's pragmas. On macOS, a plain fsync leaves the data in the drive's own cache."""
FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_UPLOADS = "[0-9a-f]" * 12
_OWN_TABLES = {"alembic_version", "takes", "views", "revisions"}


class StorageError(UserError):
    """The database cannot be read or written for now; the same change may succeed later."""


class Damaged(StorageError):
    def __init__(self, database: Path, cause: str) -> None:
        super().__init__(
            f"{database} is damaged ({cause}), and was left as it is. "
            "Restore a backup into a new folder with `crossview restore`."
        )
        self.cause = cause


def explained(error: BaseException | None, database: Path) -> StorageError:
    """Put SQLite's or the system's error in the user's terms."""
    cause, folder = getattr(error, "strerror", None) or str(error), database.parent
    kind = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if kind in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return Damaged(database, cause)
    if getattr(error, "errno", 0) in FULL or kind in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        advice = "If its disk is full, free some space and try again. What was saved before is safe."
    elif isinstance(error, OSError) or kind in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        advice = (
            f"Check that {getattr(error, 'filename', None) or 'the folder'} is there, and that you may write to it."
        )
    elif kind == sqlite3.SQLITE_BUSY:
        advice = "Another program is writing to it. Try again when that has finished."
    else:
        advice = "Nothing was changed."
    return StorageError(f"Cannot use the project in {folder}: {cause}. {advice}")


def require_writable(database: Path) -> None:
    folder = next(path for path in database.parents if os.path.lexists(path))
    if not folder.is_dir():
        raise UserError(f"Cannot keep a project in {database.parent}: {folder} is not a folder.")
    for path in (folder, database):
        if os.path.exists(path) and not os.access(path, os.R_OK | os.W_OK):  # noqa: PTH110 (Path's can raise)
            raise StorageError(f"{path} is read-only. Allow writing to it, or copy the project to where you may write.")


def stored_format(database: Path) -> str | None:
    """Return the format, if this release can open it, or None if there is no project yet."""
    folder = database.parent
    # Looked for first: a project that is being made gets its database before either.
    remains = _has_log(database) or any((folder / "media").glob(_UPLOADS))
    if not database.exists():
        if remains:
            raise Damaged(database, "it is missing, but the project's other files are there")
        return None
    # SQLite would take an empty file for a new database, and delete its log.
    if not database.stat().st_size:
        raise Damaged(database, "it is empty")
    with inspected(database) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if not tables >= _OWN_TABLES:
            raise UserError(f"{database} is another program's database. Choose another folder for the project.")
        stamps = [str(stamp) for (stamp,) in connection.execute("SELECT version_num FROM alembic_version")]
    if len(stamps) != 1:
        raise Damaged(database, "it does not say which format it has")
    if stamps[0] not in map(str, range(1, int(CURRENT) + 1)):
        raise UserError(
            f"The project in {folder} was saved by a newer Crossview: its format is {stamps[0][:40]!r}, "
            f"and this one reads up to {CURRENT}. Upgrade Crossview to open it."
        )
    return stamps[0]


def require_sound(database: Path, thorough: bool = False) -> None:
    """Read every page. `thorough` also checks each index against its table, and each reference."""
    with inspected(database) as connection:
        (verdict,) = connection.execute(f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)").fetchone()
        if verdict != "ok":
            raise Damaged(database, verdict.splitlines()[-1])
        if thorough and (broken := connection.execute("PRAGMA foreign_key_check").fetchone()):
            raise Damaged(database, f"a row of {broken[0]} refers to a missing one of {broken[2]}")


@contextmanager
def inspected(database: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection for reading."""
    # On closing, a writable one would fold a log into the file, and a read-only one would leave an empty log behind.
    address = f"{database.as_uri()}?mode={'ro' if _has_log(database) else 'rw'}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=60)) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise explained(error, database) from error
    except UnicodeDecodeError as error:
        raise Damaged(database, "its list of tables cannot be read") from error


def _has_log(database: Path) -> bool:
    return any(Path(f"{database}{ending}").exists() for ending in ("-wal", "-journal"))
