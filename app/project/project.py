"""A project folder and the connections to its database."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
from sqlalchemy import URL, Engine, create_engine, event, text
from sqlalchemy.exc import DatabaseError, IntegrityError

from app.project.claim import Claim
from app.project.health import CURRENT, DURABLE, Damaged, StorageError, explained, require_sound, require_writable
from app.project.migrations import upgrade
from app.project.privacy import keep_private
from app.project.reader import Reader
from app.project.writer import Writer
from model_zoo.runtime.weights import to_path

DATABASE = "project.sqlite"
_TURN_SECONDS = 0.005
"""The pause in which a waiting writer gets the lock."""


def default_folder() -> Path:
    return platformdirs.user_data_path("crossview", appauthor=False) / "project"


class Project:
    """Opens the project in `folder`, creating it if need be. Safe to share between threads."""

    def __init__(self, folder: Path, on_change: Callable[[set[int]], None] = lambda edited: None) -> None:
        # Resolved, as imported footage is, or paths inside the folder would not be known as such.
        self.folder = to_path(folder).resolve()
        self.database = self.folder / DATABASE
        self.media = self.folder / "media"
        self.cache = self.folder / "cache"
        self._on_change = on_change
        # SQLite's own waiting polls; a lock hands over at once.
        self._writing = threading.Lock()
        self._claim = Claim(self.folder)
        self._checked = False
        self._damage: Damaged | None = None
        self._data_version: int | None = None
        try:
            require_writable(self.database)
            upgrade(self.database)
            keep_private(self.database)
            self.media.mkdir(exist_ok=True)
            self.cache.mkdir(exist_ok=True)
        except OSError as error:
            raise explained(error, self.database) from error
        self._readers = _engine(self.database, pool_size=16, max_overflow=-1)
        # One connection makes all of this process's writes, so that it can tell them from another's.
        self._writer = _engine(self.database, pool_size=1)

    @contextmanager
    def read(self) -> Iterator[Reader]:
        with self._explaining(), self._readers.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield Reader(connection, self.folder)

    @contextmanager
    def write(self, after_others: bool = False) -> Iterator[Writer]:
        """Everything written is on disk when the block ends, or nothing is. Run no model inside it.

        Neither our lock nor SQLite's is fair, so one transaction of a long series lets the others go first.
        """
        if after_others:
            time.sleep(_TURN_SECONDS)
        with self._writing, self._explaining():
            self._require_sound()
            with self._writer.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                if connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() != CURRENT:
                    raise StorageError(f"A newer Crossview has upgraded the project in {self.folder}. Use that one.")
                yield (writer := Writer(connection, self.folder))
        self._on_change(writer.edited)

    def claim_for_serving(self, address: str | None = None) -> None:
        """Refuse any other server until `close`. Call it again once the address is known, so that they are told."""
        with self._writing, self._explaining():
            self._require_sound()
        doing = f"already served at {address}" if address else "being opened by another server"
        try:
            self._claim.take(doing, "Use that one, or stop it first.")
        except OSError as error:
            raise explained(error, self.database) from error

    def written_elsewhere(self) -> bool:
        """Say whether another process has written since the last call. It never waits for a writer."""
        if not self._writing.acquire(blocking=False):
            return False
        try:
            with self._explaining(), self._writer.connect() as connection:
                before, self._data_version = self._data_version, connection.scalar(text("PRAGMA data_version"))
        finally:
            self._writing.release()
        return before not in (None, self._data_version)

    def to_stored(self, source: str | None) -> str | None:
        """Return a model's hub name or path as it is to be stored: what lies in the project moves with it."""
        path = Path(source).resolve() if source and Path(source).is_absolute() else None
        return f"./{path.relative_to(self.folder).as_posix()}" if path and path.is_relative_to(self.folder) else source

    def from_stored(self, source: str | None) -> str | None:
        return str(self.folder / source) if source and source.startswith("./") else source

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()
        self._claim.release()

    def _require_sound(self) -> None:
        """Writing to a damaged file spreads the damage. Reading is let be, so that what is left can be exported."""
        if self._damage:
            raise self._damage.with_traceback(None)
        if not self._checked:
            require_sound(self.database)
            self._checked = True

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            try:
                yield
            except IntegrityError:
                raise
            except DatabaseError as error:
                raise explained(error.orig, self.database) from error
        except Damaged as damage:
            self._damage = damage
            raise


def _engine(database: Path, **pool: int) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(database)), connect_args={"timeout": 60}, **pool)
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", *DURABLE, "foreign_keys=ON", f"journal_size_limit={64 << 20}"):
        connection.execute(f"PRAGMA {pragma}")
