"""Keeps what models make of names and of objects, in the project's cache. Losing it only costs time."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from model_zoo.encoders import Floats

_TABLE = "CREATE TABLE IF NOT EXISTS vectors (shelf TEXT, key TEXT, vector BLOB, PRIMARY KEY (shelf, key))"
_GIVEN = "SELECT key, vector FROM vectors WHERE shelf = ? AND key IN (SELECT value FROM json_each(?))"
_NAMES_AT_ONCE = 256
"""So that work which is stopped part way through a long list is not lost."""


class Shelf:
    """One model's vectors of one kind, by text."""

    def __init__(self, cache: Path, model: str, kind: str) -> None:
        self._file, self._name = cache / "vectors.sqlite", f"{kind} by {model}"

    def held(self) -> list[str]:
        with suppress(sqlite3.Error), self._opened() as database:
            return [key for (key,) in database.execute("SELECT key FROM vectors WHERE shelf = ?", (self._name,))]
        return []

    def get(self, keys: Iterable[str]) -> dict[str, Floats]:
        with suppress(sqlite3.Error), self._opened() as database:
            rows = database.execute(_GIVEN, (self._name, json.dumps(list(keys))))
            return {key: np.frombuffer(vector, np.float32) for key, vector in rows}
        return {}

    def put(self, vectors: Mapping[str, Floats]) -> None:
        rows = [(self._name, key, vector.astype(np.float32).tobytes()) for key, vector in vectors.items()]
        with suppress(sqlite3.Error), self._opened() as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def rows(self, keys: Sequence[str], embed: Callable[[Sequence[str]], Floats]) -> Floats:
        """Return a row for each key, and embed only those that are not kept."""
        known = self.get(keys)
        while missing := [key for key in keys if key not in known][:_NAMES_AT_ONCE]:
            self.put(new := dict(zip(missing, embed(missing), strict=True)))
            known |= new
        return np.stack([known[key] for key in keys])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._file, timeout=30)) as database:
            database.execute(_TABLE)
            yield database


def fullest_shelf(cache: Path, kind: str) -> Shelf:
    """Return the vectors of this kind by whichever model has made most, without loading one to ask its name."""
    query = "SELECT shelf FROM vectors WHERE shelf GLOB ? GROUP BY shelf ORDER BY count(*) DESC"
    name = ""
    with suppress(sqlite3.Error), Shelf(cache, "", kind)._opened() as database:
        (name,) = database.execute(query, (f"{kind} by *",)).fetchone() or [""]
    return Shelf(cache, name.removeprefix(f"{kind} by "), kind)
