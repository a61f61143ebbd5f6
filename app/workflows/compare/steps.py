"""How a procedure's steps follow from a list that was given, and from edits of a timeline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.project.procedures import Procedure, ProcedureStep
from app.project.segments import TOUCHING, Segment, clear_of
from app.workflows.compare.segments import along
from model_zoo.imitation import DemoStep
from model_zoo.imitation.spans import overlap, shared

Steps = tuple[ProcedureStep, ...]
_SAME_STEP = 0.5
"""A listed step that overlaps an old one by more is that step, so what was accepted for it follows."""


def listed(given: Sequence[DemoStep], old: Steps, new_ids: Iterator[int]) -> Steps:
    """Take steps in order of time."""
    steps, unmatched = [], list(old)
    for each in given:
        span = each.start, each.end
        same = next((step for step in unmatched if _is_same(step, each)), None)
        unmatched = [step for step in unmatched if step is not same]
        if same and max(abs(a - b) for a, b in zip(same.span, span, strict=True)) <= TOUCHING:
            span = same.span
        if same and same.named_by and each.text in ("", same.text):
            steps.append(replace(same, span=span))
        else:
            steps.append(ProcedureStep(same.id if same else next(new_ids), span, each.text))
    needed = [range(n) if each.after is None else each.after for n, each in enumerate(given)]
    return _ordered(steps, [{steps[position].id for position in positions} for positions in needed])


def seeded(segments: Sequence[Segment], new_ids: Iterator[int]) -> tuple[Steps, list[Segment]]:
    """Return the procedure that a timeline shows, and the timeline joined to it."""
    shown = {
        each.id: ProcedureStep(next(new_ids), span, each.demo_words, None if each.accepted else each.model)
        for span, each in along(segments, "demo_span")
    }
    joined = [replace(each, step_id=shown[each.id].id) if each.id in shown else each for each in segments]
    return tuple(shown.values()), joined


def renumbered(steps: Steps, new_ids: Iterator[int]) -> Steps:
    """Give another project's steps ids of this one."""
    ids = {step.id: next(new_ids) for step in steps}
    return tuple(
        replace(step, id=ids[step.id], needs=step.needs and tuple(ids[each] for each in step.needs if each in ids))
        for step in steps
    )


def joined(segments: Sequence[Segment], procedure: Procedure) -> list[Segment]:
    """Join each segment of a file to the step that has its very span and words, if there is one."""
    labels = procedure.labels()
    ids: dict[object, int] = {(step.span, labels[step.id]): step.id for step in procedure.steps}
    return [replace(each, step_id=ids.get((each.demo_span, each.demo_words))) for each in segments]


def following(
    steps: Steps, before: Sequence[Segment], after: Sequence[Segment], new_ids: Iterator[int]
) -> tuple[Steps, list[Segment]]:
    """Do to the procedure what an edit did to the demonstration's lane. Return it, and the timeline joined to it."""
    lost = {each.step_id for each in before} - {each.step_id for each in after}
    kept, gone = {step.id: step for step in steps if step.id not in lost}, [step for step in steps if step.id in lost]
    shown = {(each.demo_span, each.demo_words) for each in before}
    words = {each.step_id: each.demo_words for each in before}
    changed: dict[int, ProcedureStep] = {}
    for span, segment in along(after, "demo_span"):
        if (span, segment.demo_words) in shown:
            continue
        if step := kept.pop(segment.step_id or 0, None):
            if segment.demo_words != words[step.id]:
                step = replace(step, text=segment.demo_words, named_by=None)
            changed[segment.id] = replace(step, span=span)
        else:
            changed[segment.id] = _heir(ProcedureStep(next(new_ids), span, segment.demo_words), gone)
    taken = [step.span for step in changed.values()]
    rest = [replace(step, span=free) for step in kept.values() if (free := clear_of(step.span, taken))]
    heirs = {old.id: [new.id for new in changed.values() if shared(old.span, new.span) > TOUCHING] for old in gone}
    needed = Procedure(steps).prerequisites()
    # Whatever needed a deleted step needs what that one did.
    heirs = {old: new or needed[old] for old, new in heirs.items()}
    new_steps = (
        replace(step, needs=step.needs and _inherited(step, heirs))
        for step in sorted([*rest, *changed.values()], key=lambda step: step.span)
    )
    timeline = [replace(each, step_id=changed[each.id].id) if each.id in changed else each for each in after]
    return _with_groups_kept(tuple(new_steps), steps), timeline


def allowing(procedure: Procedure, segments: Sequence[Segment], step_id: int | None) -> Steps:
    """Return the steps, allowing the order in which the timeline has this one."""
    needed = {step: set(others) for step, others in procedure.prerequisites().items()}
    required, freed = procedure.requirements(), defaultdict(set)
    for step, other in procedure.inversions(segments):
        if step_id in (step, other):
            freed[step].add(other)
    for step, others in freed.items():
        # Nor may it need one that goes on needing those.
        needed[step] = {
            each for each in required[step] - others if not required[each] & others - freed.get(each, set())
        }
    return _ordered(procedure.steps, list(needed.values()))


def _is_same(old: ProcedureStep, new: DemoStep) -> bool:
    least = 0 if new.text and new.text == old.text else _SAME_STEP
    return overlap(old.span, (new.start, new.end)) > least


def _ordered(steps: Sequence[ProcedureStep], needed: Sequence[set[int]]) -> Steps:
    """Say each step's prerequisites in the plainest way: all before it, all before its group, or the fewest."""
    given = (replace(step, with_previous=False, needs=tuple(needs)) for step, needs in zip(steps, needed, strict=True))
    required = Procedure(tuple(given)).requirements()
    ids, found, group = list(required), [], 0
    for position, step in enumerate(steps):
        needs = required[step.id]
        grouped = position > 0 and needs == set(ids[:group])
        group = group if grouped else position
        fewest = tuple(sorted(needs.difference(*(required[each] for each in needs))))
        found.append(replace(step, with_previous=grouped, needs=None if needs == set(ids[:group]) else fewest))
    return tuple(found)


def _heir(step: ProcedureStep, gone: Sequence[ProcedureStep]) -> ProcedureStep:
    """A step that comes of a split or a merge takes its forebears' order, and a person's words but no model's."""
    if not (forebears := [old for old in gone if shared(old.span, step.span) > TOUCHING]):
        return step
    text = " ".join(dict.fromkeys(filter(None, (old.own_text for old in forebears))))
    return replace(step, text=text, needs=forebears[0].needs)


def _inherited(step: ProcedureStep, heirs: dict[int, list[int]]) -> tuple[int, ...]:
    return tuple(sorted({new for old in step.needs or () for new in heirs.get(old, [old])} - {step.id}))


def _with_groups_kept(steps: Steps, old: Steps) -> Steps:
    """Losing a group's first step, or gaining one inside it, leaves the others free among themselves and no more."""
    groups, group = [], 0
    for step in old:
        group += not step.with_previous
        groups.append(group)
    sizes = {group: groups.count(group) for group in groups}
    extents = {group: (old[groups.index(group)].span[0], step.span[1]) for group, step in zip(groups, old, strict=True)}
    known = dict(zip((step.id for step in old), groups, strict=True))

    def group_of(step: ProcedureStep) -> int | None:
        inside = (each for each, (start, end) in extents.items() if sizes[each] > 1 and start <= step.span[0] < end)
        return known.get(step.id) or next(inside, None)

    own = [None, *map(group_of, steps)]
    return tuple(replace(step, with_previous=bool(own[n]) and own[n] == own[n + 1]) for n, step in enumerate(steps))
