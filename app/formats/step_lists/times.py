"""Times as people write them: 65, 65.5, 65,5 s, 1:05 or 0:01:05.5."""

import re

from app.errors import UserError

_FRACTION = r"(?:[.,]\d{1,20})?"
CLOCK = rf"\d{{1,3}}(?::[0-5]\d){{1,2}}{_FRACTION}"
NUMBER = rf"\d{{1,9}}{_FRACTION}"
UNIT = r" ?s(?:ec(?:ond)?s?)?\b"
_TIME = re.compile(rf"(-?)({CLOCK}|{NUMBER}(?:e[+-]?\d{{1,2}})?|[.,]\d+)(?:{UNIT})?", re.IGNORECASE)


def is_time(text: str) -> bool:
    return bool(_TIME.fullmatch(text))


def to_seconds(text: str, where: str) -> float | None:
    """Return None for a blank."""
    if not text:
        return None
    if not (found := _TIME.fullmatch(text)):
        raise UserError(f"{where}: {text[:40]!r} is not a time. Write seconds, such as 65.5, or minutes, such as 1:05.")
    parts = reversed(found[2].replace(",", ".").split(":"))
    seconds = sum(float(part) * 60**power for power, part in enumerate(parts))
    return -seconds if found[1] else seconds


def to_clock(seconds: float) -> str:
    """Write minutes and seconds, with no more decimals than a millisecond needs."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes}:{milliseconds / 1000:06.3f}".rstrip("0").rstrip(".")
