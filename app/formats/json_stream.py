"""Reads and writes JSON piece by piece, so that memory does not follow a file's size."""

import codecs
import json
import re
import reprlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TextIO, TypeVar

import ijson
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from app.errors import UserError
from app.formats.json_limits import Limited, PastLimit

Shape = TypeVar("Shape")
_adapter: Any = cache(TypeAdapter)
encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Members(NamedTuple):
    """A JSON object whose members are made as they are written."""

    pairs: Iterable[tuple[str, Any]]


class Spool:
    """An array that waits in a nameless file in `folder` until it is written."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile("w+", encoding="ascii", dir=folder)  # noqa: SIM115
        self._separator = "\n"

    def append(self, item: Any) -> None:
        self._add(encode(item))

    def append_with_numbers(self, item: dict[str, Any], key: str) -> None:
        """Take an object with further members. Pydantic writes the one at `key` several times as fast."""
        others = encode({name: member for name, member in item.items() if name != key})
        self._add(f"{others[:-1]},{encode(key)}:{to_json(item[key]).decode()}}}")

    def _add(self, text: str) -> None:
        self._file.write(self._separator + text)
        self._separator = ",\n"

    def write_to(self, file: TextIO) -> None:
        self._file.seek(0)
        file.write("[")
        shutil.copyfileobj(self._file, file)
        file.write("]")

    def close(self) -> None:
        self._file.close()


def write(file: TextIO, value: Any) -> None:
    """Write `value`, in which `Members` are objects and each `Spool` is an array."""
    if isinstance(value, Members):
        file.write("{")
        for index, (key, member) in enumerate(value.pairs):
            file.write(f"{',' if index else ''}{encode(key)}:")
            write(file, member)
        file.write("}")
    elif isinstance(value, Spool):
        value.write_to(file)
    else:
        file.write(encode(value))


def save(path: Path, value: Any) -> None:
    with path.open("w", encoding="ascii") as file:
        write(file, value)


def items(path: Path, prefix: str) -> Iterator[Any]:
    """Yield the values at `prefix`: keys joined by dots, with `item` for each element of an array."""
    with _opened(path) as file:
        yield from ijson.items(file, prefix, use_float=True)


def members(path: Path, prefix: str) -> Iterator[tuple[str, Any]]:
    with _opened(path) as file:
        yield from ijson.kvitems(file, prefix, use_float=True)


def load(path: Path, shape: type[Shape] = object) -> Shape:  # type: ignore[assignment]
    # Unpacking reads on to the end, so that anything after the value is an error.
    (document,) = items(path, "")
    return checked(document, shape, path)


def top_level(path: Path) -> Iterator[tuple[str, str]]:
    """Yield each key of the outermost object, and what its value starts with, such as `start_array`."""
    with _opened(path) as file:
        events = ijson.parse(file, buf_size=4096, use_float=True)
        for prefix, event, key in events:
            if not prefix and event == "map_key":
                yield key, next(events)[1]
            elif not prefix and event != "start_map":
                return


def checked(value: Any, shape: type[Shape], where: object) -> Shape:
    """Return `value` as `shape`, or say what is wrong with it at `where`."""
    try:
        return _adapter(shape).validate_python(value)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        field = "/".join(map(str, fault["loc"]))
        given = "null" if fault["input"] is None else reprlib.repr(fault["input"])[:60]
        cause = "is missing" if fault["type"] == "missing" else f"is {given}. {fault['msg']}"
        raise UserError(f"{where}: {field or 'the content'} {cause}.") from error


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.peek(4)[:4])
            yield Limited(codecs.EncodedFile(file, "utf-8", encoding).read)
    except PastLimit as error:
        raise UserError(f"{path} {error}, which is past the limit.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not valid JSON: it is not Unicode text. Save it as UTF-8.") from error
    except ijson.JSONError as error:
        raise UserError(f"{path} is not valid JSON: {_cause(error)}.") from error


def _cause(error: ijson.JSONError) -> str:
    """The parser gives its verdict, then a line of the text, then an arrow."""
    detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    verdict, _, rest = detail.partition("\n")
    near = " ".join(rest.partition("(right here)")[0].split())
    if "premature EOF" in verdict:
        return "it is empty or cut off"
    cause = verdict.removeprefix("lexical error: ").removeprefix("parse error: ").rstrip(".")
    advice = ". JSON has no NaN or Infinity: write null" if re.search(r"\b(NaN|Infinity)\b", near) else ""
    return f"{cause}, near {near!r}{advice}" if near else cause
