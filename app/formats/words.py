"""Counts things in the messages that a person reads."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from app.formats.names import printable

_NAMED = 3
"""Names that a message spells out before it only counts."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


class Findings:
    """Counts what is wrong with a file, and keeps the first example of each kind."""

    def __init__(self, found: Mapping[str, Iterable[str]] | None = None) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        for kind, examples in (found or {}).items():
            for example in examples:
                self.add(kind, example)

    def add(self, kind: str, example: str) -> None:
        self._counts[kind] += 1
        self._examples.setdefault(kind, printable(example))

    def lines(self) -> list[str]:
        return [f"{kind}: {count:,}, such as {self._examples[kind]}." for kind, count in self._counts.items()]
