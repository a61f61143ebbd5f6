"""What an import did, and what it skipped and why."""

from collections import Counter
from dataclasses import dataclass, field

from app.formats.names import printable
from app.formats.words import counted, some_of

_LINES = 200
"""How many failures, and how many notes, are spelt out."""


@dataclass
class Report:
    new_takes: list[int] = field(default_factory=list)
    updated: int = 0
    unchanged: int = 0
    masks: int = 0
    prompts: int = 0
    """Boxes and points, which pre-labelling outlines."""
    classes: list[str] = field(default_factory=list)
    """The names that the project's list has gained."""
    calibrated: int = 0
    failed: int = 0
    failures: list[str] = field(default_factory=list)
    """Why the first of the failed takes and files were left out whole."""
    notes: Counter[str] = field(default_factory=Counter)

    def fail(self, message: str) -> None:
        self.failed += 1
        if len(self.failures) < _LINES:
            self.failures.append(printable(message))

    def note(self, message: str, times: int = 1) -> None:
        message = printable(message)
        is_room = message in self.notes or len(self.notes) < _LINES
        self.notes[message if is_room else "Further notes are not listed."] += times

    def replace(self, old: str, new: str) -> None:
        self.failures = [line.replace(old, new) for line in self.failures]
        self.notes = Counter({note.replace(old, new): times for note, times in self.notes.items()})

    @property
    def takes(self) -> int:
        return len(self.new_takes) + self.updated + self.unchanged

    def headline(self) -> str:
        parts = [f"Imported {counted(len(self.new_takes), 'new take')} and {counted(self.masks, 'mask')}."]
        for number, what in (
            (self.updated, "Updated"),
            (self.unchanged, "Already had"),
            (self.calibrated, "Calibrated"),
        ):
            if number:
                parts.append(f"{what} {counted(number, 'take')}.")
        return " ".join([*parts, f"Skipped {self.failed:,}."] if self.failed else parts)

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        more = [f"{self.failed - len(self.failures):,} more were skipped."] if self.failed > len(self.failures) else []
        notes = [note if times == 1 else f"{note} ({times:,} times)" for note, times in self.notes.items()]
        gains = [f"Added to the list of classes: {some_of(self.classes)}."] * bool(self.classes)
        if self.prompts:
            gains.append(f"Boxes and points: {self.prompts:,}. `crossview prelabel` makes suggested masks of them.")
        return [self.headline(), *self.failures, *more, *gains, *notes]
