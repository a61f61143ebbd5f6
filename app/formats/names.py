"""Turns people's names for things into names that files and JSON keys can have."""

import re
import unicodedata
from collections.abc import Iterable

_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$')
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_MAX_BYTES = 120
"""Of a file's name. It leaves room for a number and an ending within the usual limit of 255."""


def file_name(text: str) -> str:
    """Return one visible path component that Linux, macOS and Windows all allow."""
    short = unicodedata.normalize("NFC", text).encode(errors="replace")[:_MAX_BYTES].decode(errors="ignore")
    name = _FORBIDDEN.sub("_", short)
    return f"_{name}" if not name or _DEVICE.match(name) else name


def folded(name: str) -> str:
    """Return what is left of a name on a disk that ignores case and how accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


def printable(text: str) -> str:
    """File names and JSON need not be valid Unicode, but what is stored or shown must be."""
    return text.encode(errors="replace").decode()


def on_one_line(text: str) -> str:
    """Return the name as a person reads it: with no stray spaces, and with accents composed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def tidy(text: str) -> str:
    """Like `on_one_line`, for a name from a file, which is mended where a typed one would be refused."""
    return on_one_line(printable(_CONTROL.sub(" ", text)))


def natural(name: str) -> list[tuple[str, int]]:
    """A sort key that puts 2 before 10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d{0,18})", folded(name))]


def distinct(names: Iterable[str], exact: bool = False) -> list[str]:
    """Add a counter to each name that an earlier one has. Unless `exact`, names that a disk confuses count too."""
    names = list(names)
    key = str if exact else folded
    taken = set(map(key, names))
    counters: dict[str, int] = {}
    result = []
    for name in names:
        stem = key(name)
        if stem in counters:
            while f"{stem}_{counters[stem]}" in taken:
                counters[stem] += 1
            name = f"{name}_{counters[stem]}"
            taken.add(key(name))
        else:
            counters[stem] = 2
        result.append(name)
    return result
