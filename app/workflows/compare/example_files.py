"""Makes an example of a procedure from another performance's step list or corrected timeline."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from app.errors import UserError
from app.formats.names import folded, on_one_line
from app.formats.step_lists import Finder, StepList
from model_zoo.imitation import DemoStep, Step


def example_steps(listed: StepList, duration: float, find: Finder | None, shown: Sequence[DemoStep]) -> list[Step]:
    """Return the performance's timeline against the demonstration, whose steps are `shown`."""
    steps = listed.performed(duration, find)
    if late := [step.start for step in steps if step.start is not None and step.start >= duration]:
        raise UserError(f"A step starts at {late[0]:g} s, but the example lasts {duration:g} s.")
    if listed.timeline:
        return steps
    done = [step for step in steps if step.kind != "missed"]
    answered = _answered(done, shown)
    timeline = [
        replace(step, kind="extra", error_score=1.0)
        if position is None
        else replace(step, demo_start=shown[position].start, demo_end=shown[position].end)
        for step, position in zip(done, answered, strict=True)
    ]
    missed = (step for position, step in enumerate(shown) if position not in answered)
    return timeline + [Step("missed", None, None, step.start, step.end, 1.0, step.text) for step in missed]


def _answered(done: Sequence[Step], shown: Sequence[DemoStep]) -> list[int | None]:
    """Join steps by their text. Those with the same text are joined in turn, and further ones to the last."""
    positions: dict[str, list[int]] = {}
    for position, step in enumerate(shown):
        positions.setdefault(_key(step.text), []).append(position)
    answered: list[int | None] = []
    seen = Counter[str]()
    for each in done:
        key = _key(each.text)
        if each.kind == "extra":
            answered.append(None)
        elif key in positions:
            answered.append(positions[key][min(seen[key], len(positions[key]) - 1)])
            seen[key] += 1
        else:
            raise UserError(
                f"The demonstration has no step {each.text[:60]!r}. Use its steps' texts, or add a kind of `extra`."
            )
    return answered


def _key(text: str) -> str:
    return folded(on_one_line(text))
