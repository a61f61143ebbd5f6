"""The changes that a person can make to a timeline. Each returns the new segments and the one to select."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from app.errors import UserError
from app.project.procedures import Procedure
from app.project.segments import TOUCHING, Segment
from app.workflows.compare.segments import SIDES, Side, along, kind_at, to_step, unplaced
from app.workflows.compare.suggestions import making_room
from model_zoo.imitation import ERRORS, Kind
from model_zoo.imitation.spans import Span

SHORTEST = 0.05
"""Seconds. No edit leaves a shorter step."""
Result = tuple[list[Segment], int | None]


@dataclass(frozen=True)
class Editor:
    """What it does to the imitation's side of a step accepts that step. The demonstration's side is no verdict."""

    segments: list[Segment]
    lengths: dict[Side, float]
    author: str
    threshold: float
    """A step is accepted as the kind that it was shown to be."""
    new_id: int
    procedure: Procedure = field(default_factory=Procedure)

    def move(self, segment: Segment, side: Side, edge: int, time: float) -> Result:
        """Move the start (edge 0) or the end. A neighbour that touches it there follows, and any other stops it.

        In the imitation it goes on over suggestions.
        """
        span, row = list(self._span(segment, side)), along(self.segments, side)
        position, way = [each for _, each in row].index(segment), 1 if edge else -1
        ahead = row[position + 1 :] if edge else row[:position][::-1]
        while side == "span" and ahead and not ahead[0][1].accepted and way * (time - ahead[0][0][edge]) > -SHORTEST:
            ahead.pop(0)
        theirs, neighbour = ahead[0] if ahead else (None, None)
        joined = theirs is not None and abs(theirs[1 - edge] - span[edge]) <= TOUCHING
        if theirs is None or neighbour is None:
            limit = self.lengths[side] if edge else 0
        elif joined or (side == "span" and not neighbour.accepted):
            limit = theirs[edge] - way * SHORTEST
        else:
            limit = theirs[1 - edge]
        low, high = (span[0] + SHORTEST, limit) if edge else (limit, span[1] - SHORTEST)
        span[edge] = min(max(time, min(low, span[edge])), max(high, span[edge]))
        changed = [self._moved(segment, side, (span[0], span[1]))]
        if joined and theirs and neighbour:
            changed.append(self._moved(neighbour, side, (span[1], theirs[1]) if edge else (theirs[0], span[0])))
        return making_room(changed[0], self._with(*changed)), segment.id

    def place(self, segment: Segment, start: float, end: float) -> Result:
        """Say that this stretch of the imitation is that step. Whatever else is there gives way."""
        start, end = self._within("span", start, end)
        if end - start < SHORTEST:
            raise UserError("Drag over the stretch of the imitation in which the step is done.")
        placed = self._own(segment, span=(start, end), kind="ok" if segment.demo_span else "extra")
        timeline = making_room(placed, self._with(placed))
        right = [each for each in timeline if each.accepted and each.kind != "out_of_order"]
        if segment.accepted and segment.kind == "wrong":
            placed = replace(placed, kind="wrong")
        elif any(segment.step_id in pair for pair in self.procedure.inversions(right)):
            placed = replace(placed, kind="out_of_order")
        return [placed if each.id == placed.id else each for each in timeline], segment.id

    def split(self, segment: Segment, times: dict[Side, float], lead: Side = "span") -> Result:
        """Cut where the players stand. A video whose player is outside the step is cut at the same share."""
        spans = {side: span for side in SIDES if (span := getattr(segment, side))}
        shares = {
            side: (times[side] - start) / (end - start)
            for side, (start, end) in spans.items()
            if start + SHORTEST <= times[side] <= end - SHORTEST
        }
        if not shares:
            raise UserError("Move the player to where the step should be split, inside it.")
        cuts = {side: a + (b - a) * shares.get(side, max(shares.values())) for side, (a, b) in spans.items()}
        change = self._changer(lead, segment)
        first = change(segment, step_id=None, **{side: (spans[side][0], cut) for side, cut in cuts.items()})
        second = change(first, id=self.new_id, **{side: (cut, spans[side][1]) for side, cut in cuts.items()})
        return self._with(first, second), second.id

    def merge(self, segment: Segment, lead: Side = "span") -> Result:
        """Join it with the next step of the video that leads, or of the one that has it."""
        lead = lead if getattr(segment, lead) else "span" if segment.span else "demo_span"
        row = [each for _, each in along(self.segments, lead)]
        if segment == row[-1]:
            raise UserError("There is no later step to merge this one with.")
        pair = segment, row[row.index(segment) + 1]
        only_the_procedure = lead == "demo_span" and not any(each.accepted for each in pair)
        spans: dict[str, Any] = {}
        for side in SIDES:
            row = [each for _, each in along(self.segments, side)]
            if inside := [each for each in row if each in pair]:
                if row.index(inside[-1]) - row.index(inside[0]) <= 1:
                    spans[side] = getattr(inside[0], side)[0], getattr(inside[-1], side)[1]
                elif not only_the_procedure:
                    raise UserError("Another step lies between these two in the other video. Merge or delete it first.")
        kinds = {kind_at(each, self.threshold) for each in pair}
        kind = kinds.pop() if len(kinds) == 1 else "uncertain" if kinds == {"ok", "uncertain"} else "wrong"
        shown = [each for each in pair if each.demo_span] or pair
        words = {name: _together([getattr(each, name) for each in shown]) for name in ("text", "demo_text")}
        fields = {"text": words["text"], "demo_text": words["demo_text"] or None, **spans}
        fields["step_id"] = shown[0].step_id if len(shown) == 1 else None
        if only_the_procedure:
            merged = replace(segment, kind="uncertain", evidence=None, **fields)
        else:
            merged = self._own(segment, kind=kind, **fields)
        return self._with(merged, without=pair[1]), segment.id

    def add(self, selected: Segment | None, side: Side, start: float, end: float) -> Result:
        """Fill the free time around the middle of a stretch. It goes to the selected step if that has none there."""
        start, end = self._within(side, start, end)
        middle = (start + end) / 2
        for (left, right), _ in along(self.segments, side):
            start, end = (max(start, right), end) if (left + right) / 2 < middle else (start, min(end, left))
        if end - start < SHORTEST:
            raise UserError("There is no free time there. Split a step, or shorten one first.")
        if selected and side == "span" and not selected.span:
            return self.place(selected, start, end)
        if selected and side == "demo_span" and not selected.demo_span:
            kind = selected.kind if selected.kind in ("wrong", "out_of_order") else "ok"
            return self._with(self._own(selected, kind=kind, demo_span=(start, end), step_id=None)), selected.id
        new = Segment(self.new_id, "extra", (start, end), None, "", self.author, accepted=True)
        return self._with(new if side == "span" else unplaced(replace(new, demo_span=(start, end)))), new.id

    def delete(self, segment: Segment) -> Result:
        return self._with(without=segment), None

    def set_kind(self, segment: Segment, kind: Kind) -> Result:
        """A step that turns out missed or extra leaves its stretch of the other video, with no verdict."""
        if kind == "missed" and segment.demo_span is None:
            raise UserError("Only a step of the demonstration can be missed.")
        if kind not in ("missed", "uncertain") and segment.span is None:
            raise UserError("The imitation does not have this step. Shift+drag in its lane to say where it is.")
        if kind not in ("missed", "extra") or not (segment.span and segment.demo_span):
            return self._with(self._own(segment, kind=kind)), segment.id
        shown = replace(segment, span=None, text=segment.demo_words, demo_text=None, evidence=None)
        tried = replace(segment, demo_span=None, demo_text=None, step_id=None, evidence=None)
        own, rest = (shown, tried) if kind == "missed" else (tried, shown)
        if segment.accepted:
            rest = self._own(rest, kind="uncertain" if kind == "missed" else "missed")
        else:
            rest = replace(rest, kind="uncertain")
        return self._with(self._own(own, kind=kind), replace(rest, id=self.new_id)), segment.id

    def set_text(self, segment: Segment, text: str) -> Result:
        """They are the procedure's words, unless the imitation has its own."""
        text = " ".join(text.split())
        if segment.span and (segment.demo_text is not None or not segment.demo_span):
            return self._with(self._own(segment, text=text)), segment.id
        return self._with(replace(segment, text=text, demo_text=None)), segment.id

    def accept(self, ids: Collection[int], selected: int | None) -> Result:
        return self._with(*(self._own(s) for s in self.segments if s.id in ids and not s.accepted)), selected

    def _moved(self, segment: Segment, side: Side, span: Span) -> Segment:
        return self._changer(side, segment)(segment, **{side: span})

    def _changer(self, lead: Side, segment: Segment) -> Any:
        return self._own if lead == "span" or not segment.demo_span else _without_evidence

    def _own(self, segment: Segment, **changes: Any) -> Segment:
        """The evidence stays as long as the step is the very error that it is about."""
        shown = to_step(segment, self.threshold)
        same = replace(segment, kind=shown.kind, accepted=True, author=self.author, evidence=shown.evidence)
        own = replace(same, **changes)
        holds = (own.kind, own.span, own.demo_span) == (same.kind, same.span, same.demo_span)
        return own if holds and own.kind in ERRORS else replace(own, evidence=None)

    def _with(self, *changed: Segment, without: Segment | None = None) -> list[Segment]:
        return list(({s.id: s for s in self.segments if s is not without} | {s.id: s for s in changed}).values())

    def _within(self, side: Side, start: float, end: float) -> Span:
        return max(min(start, end), 0), min(max(start, end), self.lengths[side])

    def _span(self, segment: Segment, side: Side) -> Span:
        if (span := getattr(segment, side)) is None:
            raise UserError("That video does not have this step.")
        return span


def _without_evidence(segment: Segment, **changes: Any) -> Segment:
    return replace(segment, evidence=None, **changes)


def _together(texts: list[str | None]) -> str:
    return " ".join(dict.fromkeys(filter(None, texts)))
